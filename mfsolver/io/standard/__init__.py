"""Instance files in the field's standard formats and our own, and PyVRP's data.

The published formats take one way in. A parser (``vrplib_reader``, ``layouts`` or ``dictionary``)
fills :class:`Fields` by VRPLIB's keys, and ``building`` makes the instance from those.
"""
