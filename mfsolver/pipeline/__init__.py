"""From a source to a result: read, choose the methods, run them, and report."""
