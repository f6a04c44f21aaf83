"""Plans with a trained policy: all at once, or one decision at a time."""

import os
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.evaluation import why_infeasible
from mfsolver.features import Feature, features
from mfsolver.learning.checkpoint import Checkpoint, load_checkpoint, shipped
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.model import Instance, RoadGraph
from mfsolver.roadgraph import scorer, stops
from mfsolver.run import Run

FEATURES = frozenset(Feature) - {
    *(Feature.DELIVERIES, Feature.MAX_JOBS, Feature.MAX_DISTANCE, Feature.MAX_DURATION),
    *(Feature.TIME_WINDOWS, Feature.TRAVEL_TIMES, Feature.VEHICLE_COSTS, Feature.FEWEST_VEHICLES),
}
MAX_PACKAGES, MAX_VEHICLES = 300, 100
_TOKENS = 8000  # Vehicles × packages × rollouts in one batch.


def why_not(instance: Instance, max_packages: int, max_vehicles: int) -> str | None:
    """What keeps ``instance`` from being a :class:`stops.Game` of that size."""
    if Feature.MAKESPAN not in features(instance):
        return "minimises the makespan; give --objective makespan"
    if (instance.fleet.capacity != instance.fleet.capacity[0]).any():
        return "needs vehicles of one capacity; use ortools"
    size = (instance.num_jobs, stops.vehicle_counts(instance).sum())
    if size[0] > max_packages or size[1] > max_vehicles:
        return (
            f"takes up to {max_packages:,} jobs and {max_vehicles:,} vehicles, and this is "
            f"too large, with {size[0]:,} and {size[1]:,}; use ortools"
        )
    return None


def offer_rollouts(checkpoint: Checkpoint, device: str | None, samples: int, run: Run) -> None:
    """The greedy rollout, then the best of ``samples`` with ever more noise."""
    game, weights = stops.Game(run.instance), checkpoint.fitting(scorer.SHAPES)
    count, fleet = run.instance.num_jobs, len(game.types)
    heats = np.append(
        0, np.geomspace(0.5, 4, samples) * (1 if checkpoint.kind == "matac" else 0.03)
    )
    size = max(_TOKENS // (count * (fleet + count // 8)), 1)
    for batch in np.split(heats, range(1, len(heats), size)):
        if run.best is not None and run.should_stop():
            return
        noise = run.rng.gumbel(size=(2 * count + fleet - 1, len(batch), count + 1)) * batch[:, None]
        arguments = (weights, game.problem, game.start(len(batch)), noise.astype(np.float32))
        if wants_gpu(device):
            with on_device(device):
                import jax

                spans, events = jax.device_get(jax.jit(scorer.rollout)(*arguments))
        else:
            try:
                spans, events = scorer.rollout(*arguments, partial(_is_late, run, run.best is None))
            except TimeoutError:
                return
        run.offer(game.solution(*events[:, :, spans.argmin()].T))


def _is_late(run: Run, is_first: bool) -> bool:
    """A first rollout of a few jobs is worth the milliseconds past any deadline."""
    return run.should_stop() and not (is_first and run.instance.num_jobs <= 40)


def offer_episodes(checkpoint: Checkpoint, device: str | None, samples: int, run: Run) -> None:
    """The same with a policy of the paper's recipe. An episode may end with packages left."""
    instance, settings, game = run.instance, checkpoint.settings, stops.Game(run.instance)
    with on_device(device):
        import jax

        from mfsolver.roadgraph import arenas, learner
        from mfsolver.roadgraph.game import Packages, start

        metric, count = instance.metric, instance.num_jobs
        fleet = (len(game.types), int(1 / max(game.problem.loads.max(), 1e-9) + 1e-9))
        if (
            not isinstance(metric, RoadGraph)
            or arenas.fingerprint(metric.network) != settings["map"]
        ):
            raise InputError(f"{checkpoint.path} was trained on another map: {settings['roads']}.")
        if fleet != (trained := (settings["vehicles"], settings["capacity"])):
            raise InputError(
                f"{checkpoint.path} is for (vehicles, capacity) {trained}, not {fleet}."
            )
        arena, key = arenas.PaperArena(metric.network, *fleet), jax.random.key(run.seed)
        shapes = jax.eval_shape(arena.initial_weights, key)
        weights = checkpoint.fitting({name: array.shape for name, array in shapes.items()})
        pickups, dropoffs, starts = jax.numpy.split(metric.used[game.places], [count, 2 * count])
        one = (Packages(pickups, dropoffs), start(starts, count))
        begin = jax.tree.map(lambda x: np.repeat(np.asarray(x)[None], samples + 1, axis=0), one)
        heat = np.append(0, np.full(samples, 1 if checkpoint.kind == "matac-paper" else 0.02))
        episodes = jax.jit(learner.play, static_argnums=0)(
            arena, weights, begin, key, heat[:, None, None]
        )
    for holders in np.asarray(episodes.states.holder):
        if (holders[-1] == stops.DONE).all():
            when, packages = np.nonzero(holders[1:] != holders[:-1])
            vehicles = np.maximum(holders[when, packages], holders[when + 1, packages])
            if (vehicles >= 0).all():
                run.offer(game.solution(vehicles, packages))


class Decision(NamedTuple):
    """``vehicle``, counted from 0, should go to ``place`` for ``job``. It is done at ``time``."""

    vehicle: int
    action: str
    job: int | str
    place: dict[str, object]
    time: float


class Dispatcher:
    """The learned policy, one decision at a time, for callers who dispatch as things happen.

    When new jobs come in, make a new dispatcher whose vehicles start where they are, and give it
    ``on_board``: for the ids of the jobs that are already loaded, their vehicles.
    """

    def __init__(
        self,
        instance: Instance,
        checkpoint: str | os.PathLike[str] | None = None,
        on_board: Mapping[int | str, int] | None = None,
    ) -> None:
        missing = ", ".join(sorted(features(instance) - FEATURES))
        reason = f"does not support {missing}" if missing else None
        if (
            reason := reason
            or why_not(instance, MAX_PACKAGES, MAX_VEHICLES)
            or why_infeasible(instance)
        ):
            raise UnsupportedError(f"The dispatcher cannot take this instance: {reason}")
        policy = load_checkpoint(checkpoint, ["matac", "madqn"]) if checkpoint else shipped("matac")
        self._weights, self._game = policy.fitting(scorer.SHAPES), stops.Game(instance)
        self._state, ids = self._game.start(), instance.jobs.ids.tolist()
        for job, vehicle in (on_board or {}).items():
            if job not in ids:
                raise InputError(f"on_board names {job!r}, which is no job of the instance.")
            self._state.holder[0, ids.index(job)] = self._checked(vehicle)

    def decide(self) -> Decision | None:
        """The next stop of the vehicle that is free first, or ``None`` once all is assigned."""
        game, jobs = self._game, self._game.instance.jobs
        while not stops.is_over(self._state)[0]:
            vehicle = int(stops.mover(self._state)[0])
            action = scorer.choose(self._weights, game.problem, self._state)
            self._state = state = stops.step(game.problem, self._state, action)
            if action[0] < len(jobs):
                point = state.at[:, vehicle]
                columns = game.instance.metric.describe(game.places[point])
                place = {name: column.item(0) for name, column in columns.items()}
                kind, time = (
                    jobs.actions[point[0] // len(jobs)],
                    state.ready[0, vehicle] * game.unit,
                )
                return Decision(vehicle, kind, jobs.ids.item(action[0]), place, float(time))
        return None

    def report(self, vehicle: int, time: float) -> None:
        """Says when ``vehicle`` really is, or will be, done with its last stop."""
        self._state.ready[0, self._checked(vehicle)] = time / self._game.unit

    def _checked(self, vehicle: int) -> int:
        if vehicle not in range(len(self._game.types)):
            raise InputError(f"There is no vehicle {vehicle!r}; they count from 0.")
        return vehicle
