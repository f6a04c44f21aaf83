"""The MATAC paper's greedy baselines. A package's length is the way to it and on to its end."""

import numpy as np

from mfsolver.model import Solution
from mfsolver.roadgraph.stops import Game
from mfsolver.run import Stop


def greedy_plan(
    game: Game, loads_first: bool, stop: Stop, rng: np.random.Generator | None = None
) -> Solution | None:
    """The vehicle that is free first takes the shortest package (GUF), or as many as fit (GLF).

    It fetches them nearest first, then delivers them likewise. ``rng`` blurs the lengths.
    """
    times, loads, state = game.problem.times[0], game.problem.loads[0], game.start()
    at, ready, count = state.at[0].copy(), state.ready[0], len(loads)
    waiting, events = np.arange(count), []
    while len(waiting):
        if stop():
            return None
        vehicle = ready.argmin()
        lengths = times[at[vehicle], waiting] + times[waiting, count + waiting]
        if rng is not None:
            lengths = lengths * rng.lognormal(0, 0.3, len(lengths))
        order = waiting[np.argsort(lengths, kind="stable")]
        taken = order[
            : np.count_nonzero(np.cumsum(loads[order]) <= 1 + 1e-12) if loads_first else 1
        ]
        waiting = np.setdiff1d(waiting, taken, assume_unique=True)
        for points in (taken.tolist(), (count + taken).tolist()):
            while points:
                point = points.pop(times[at[vehicle], points].argmin())
                ready[vehicle] += times[at[vehicle], point]
                at[vehicle] = point
                events.append((vehicle, point % count))
    return game.solution(*np.transpose(events))
