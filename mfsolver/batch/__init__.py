"""Solves many instances, on local processes or a cluster, and picks up where it left off.

``many`` turns the ``sources`` into ``tasks``. The ``coordinator`` deals those out to ``workers``,
each of which is ``running`` one at a time, and keeps the ``outcomes`` in the folder of ``results``.
"""

from mfsolver.batch.many import solve_many
from mfsolver.batch.outcomes import Outcome

__all__ = ["Outcome", "solve_many"]
