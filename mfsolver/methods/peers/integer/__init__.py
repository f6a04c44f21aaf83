"""The integer model: an instance as whole numbers on matrices, which is how the peers take it."""
