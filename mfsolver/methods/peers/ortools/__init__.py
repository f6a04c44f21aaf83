"""OR-Tools' routing solver as a method. Only ``model`` and ``search`` load it."""
