"""Plans with a trained policy: all at once, or one decision at a time."""

import math
import numbers
import os
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.evaluation import why_infeasible
from mfsolver.learning.arrays import Array
from mfsolver.learning.checkpoint import Checkpoint, Weights, load_checkpoint, shipped
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.methods.matac import scorer, stops
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats
from mfsolver.model.features import Feature, features
from mfsolver.runtime.run import Run

FEATURES = frozenset(
    {
        Feature.SHIPMENTS,
        Feature.SHARED_LOADS,
        Feature.LIMITED_FLEET,
        Feature.MIXED_FLEET,
        Feature.OTHER_END,
        Feature.OPEN_ROUTES,
        Feature.MAKESPAN,
    }
)
MAX_PACKAGES, MAX_VEHICLES = 300, 100
_TOKENS = 8000  # Vehicles × packages × rollouts in one batch.
_SURE_PACKAGES = 40  # A first rollout of so few is worth the milliseconds past any deadline.
_NO_ROAD = -1e30  # Added to the score of an action that no road allows.


def why_not(instance: Instance, max_packages: int, max_vehicles: int) -> str | None:
    """What keeps ``instance`` from being a :class:`stops.Game` of that size."""
    if Feature.MAKESPAN not in features(instance):
        return "minimises the makespan; give --objective makespan"
    if len(np.unique(instance.fleet.capacity[instance.fleet.count > 0])) > 1:
        return "needs vehicles of one capacity; use ortools"
    size = (instance.num_jobs, stops.vehicle_counts(instance).sum())
    if size[0] > max_packages or size[1] > max_vehicles:
        return (
            f"takes up to {max_packages:,} jobs and {max_vehicles:,} vehicles, and this is "
            f"too large, with {size[0]:,} and {size[1]:,}; use ortools"
        )
    return None


def stage_of(checkpoint: Checkpoint) -> str:
    """What the result's stages call this policy."""
    return checkpoint.kind if checkpoint.step else f"{checkpoint.kind}:untrained"


def offer_rollouts(checkpoint: Checkpoint, device: str | None, samples: int, run: Run) -> None:
    """The greedy rollout, then the best of ``samples`` with ever more noise."""
    game, weights = stops.Game(run.instance), checkpoint.fitting(scorer.SHAPES)
    count, fleet = run.instance.num_jobs, len(game.types)
    scale = 1 if checkpoint.kind == "matac" else 0.03  # Values lie closer together than logits.
    heats = np.append(0, np.geomspace(0.5, 4, samples) * scale)
    size = max(min(_TOKENS // (count * (fleet + count // 8)), samples), 1)
    for index, batch in enumerate(np.split(heats, range(1, len(heats), size))):
        is_sure = index == 0 and count <= _SURE_PACKAGES and run.best is None
        stop = None if is_sure else run.should_stop
        if stop is not None and stop():
            return
        if index == 0:
            run.begin(stage_of(checkpoint))
        noise = run.rng.gumbel(size=(2 * count + fleet - 1, len(batch), count + 1)) * batch[:, None]
        noise = noise.astype(np.float32)
        if wants_gpu(device):
            spans, events = _rollout_on_gpu(weights, game, noise, size)
        else:
            try:
                first = game.start(len(batch))
                spans, events = scorer.rollout(weights, game.problem, first, noise, stop)
            except TimeoutError:
                return
        run.offer(game.solution(*events[:, :, spans.argmin()].T))


def _rollout_on_gpu(
    weights: Weights, game: stops.Game, noise: Array, size: int
) -> tuple[Array, Array]:
    """Every batch is padded to ``size`` games, so that one compilation serves them all."""
    wanted = noise.shape[1]
    noise = np.pad(noise, ((0, 0), (0, size - wanted), (0, 0)))
    with on_device("gpu"):
        import jax

        # float32 cannot tell a full vehicle from one just too full. The network stays in float32.
        with jax.enable_x64(True):
            played = jax.jit(scorer.rollout)(weights, game.problem, game.start(size), noise)
            spans, events = jax.device_get(played)
    return spans[:wanted], events[:, :, :wanted]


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
            bars = np.where(np.isinf(self._times_of_actions(vehicle)), _NO_ROAD, 0)
            action = scorer.choose(self._weights, game.problem, self._state, bars)
            if bars[action[0]]:
                raise UnsupportedError(
                    f"Vehicle {vehicle} has no road to the jobs that are left, and the dispatcher "
                    "does not plan around dead ends. Use solve."
                )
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
        if not isinstance(time, numbers.Real) or not 0 <= time < math.inf:
            raise InputError(f"time is {time!r}; give the time since the start, as in a Decision.")
        self._state.ready[0, self._checked(vehicle)] = time / self._game.unit

    def _times_of_actions(self, vehicle: int) -> Floats:
        """(packages + 1,) to finish each package and then the route, and 0 to retire."""
        game, count = self._game, self._game.instance.num_jobs
        dropoffs = count + np.arange(count)
        points = np.where(self._state.holder[0] == stops.WAITING, dropoffs - count, dropoffs)
        times = game.times(self._state.at[0, vehicle], points) + game.times(points, dropoffs)
        return np.append(times + game.times_home(vehicle, dropoffs), 0)

    def _checked(self, vehicle: int) -> int:
        if vehicle not in range(len(self._game.types)):
            raise InputError(f"There is no vehicle {vehicle!r}; they count from 0.")
        return vehicle
