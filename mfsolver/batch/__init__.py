"""Solves many instances, on local processes or a cluster, and picks up where it left off."""

from mfsolver.batch.many import solve_many
from mfsolver.batch.tasks import Outcome

__all__ = ["Outcome", "solve_many"]
