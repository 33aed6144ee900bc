"""The model of a bladder, the forces on it, and the two solvers.

Each node obeys Newton's second law, under the forces of the wall, the air, gravity and any
fixtures. `equilibrium` searches for a shape in which they cancel, and `simulate` integrates the
motion through time. `bladderlib` itself exports the public names.
"""
