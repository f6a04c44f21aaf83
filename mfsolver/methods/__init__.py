"""The algorithms. Backends call them, and they report to a run."""
