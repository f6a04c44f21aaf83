"""Trip and fleet tables."""
