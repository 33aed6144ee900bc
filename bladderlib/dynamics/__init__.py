"""The model, its terms, and the two solvers. `bladderlib` itself exports the public names."""
