"""From the :class:`Fields` of any published format to an instance, and to each of its parts."""
