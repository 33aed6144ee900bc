"""Contact with a plate and with a rigid body, as terms on any mesh.

Two things that touch overlap a little, and a normal force that grows with the overlap pushes them
apart. Friction is Coulomb's, smoothed at low speeds. `Contact` holds the constants of both.
"""
