"""One rest search and one integrator, for any system."""
