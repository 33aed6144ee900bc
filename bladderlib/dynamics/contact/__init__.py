"""Contact with a plate and with a rigid body, as terms on any mesh."""
