"""Optimal transport of empty vehicles from drop-offs to pickups, without a dense matrix."""

from mfsolver.methods.bounds.transport.multiscale import Transport
from mfsolver.methods.bounds.transport.sides import OutOfTime, Side

__all__ = ["OutOfTime", "Side", "Transport"]
