"""Instance files in the field's standard formats and our own, and PyVRP's data."""
