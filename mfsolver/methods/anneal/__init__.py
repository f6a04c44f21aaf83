"""Simulated annealing of the empty links, for vehicles that carry one job at a time.

From the outside in:

- ``start`` chooses one of two annealers, ``plain`` or ``limits``. Each has a kernel of its own,
  because the plain one's speed comes from sums that are simple enough for SIMD lanes.
- ``driver`` spends the run's budget on *cycles*, which go from hot to cold as ``schedule`` says.
- In each *step* of a ``cycle``, the routes are dealt out to ``parts``, and each part's go through
  the kernel for some *rounds*.
- A round lays the links out along one of the ``landscape``'s curves, and makes *passes*. A pass
  tries a move on every link.
"""
