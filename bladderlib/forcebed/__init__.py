"""The force bed: one unit, the whole bed, and the systems that serve them."""
