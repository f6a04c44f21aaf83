"""The game at stops, one decision at a time."""

import math
import numbers
import os
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.evaluation import why_infeasible
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.methods.matac import scorer, stops
from mfsolver.methods.matac.holders import WAITING, all_delivered
from mfsolver.methods.matac.scope import FEATURES, POLICY_LIMIT, why_no_game
from mfsolver.model import Fleet, Instance
from mfsolver.model.arrays import Bools, Ints
from mfsolver.model.features import features

# Added to the score of an action that no road allows. It is finite, so that such an action still
# beats one that the game forbids.
_NO_ROAD = -1e30
_MAX_NUMBER = 2**62  # Of a vehicle in an endless fleet, so that it fits an array.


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
        if reason := _why_refused(instance):
            raise UnsupportedError(f"The dispatcher cannot take this instance: {reason}")
        policy = load_checkpoint(checkpoint, ["matac", "madqn"]) if checkpoint else shipped("matac")
        self._weights = policy.fitting(scorer.SHAPES)
        carriers = _carriers(instance, on_board or {})
        # For each of the game's vehicles, its number in the fleet.
        self._vehicles = _players(instance, list(carriers.values()))
        self._game = stops.StopGame(instance, instance.fleet.types_of(self._vehicles + 1))
        self._state = self._game.first_state()  # A batch of one.
        for package, vehicle in carriers.items():
            self._state.holder[0, package] = np.argmax(self._vehicles == vehicle)

    def decide(self) -> Decision | None:
        """The next stop of the vehicle that is free first, or ``None`` once all is assigned."""
        tables = self._game.tables
        while not all_delivered(self._state.holder).item():
            mover = stops.mover(self._state).item()
            has_road = self._has_road(mover)
            bonus = np.where(has_road, 0, _NO_ROAD)
            action = scorer.best_stop(self._weights, tables, self._state, bonus)
            if not has_road[action.item()]:
                raise UnsupportedError(
                    f"Vehicle {self._vehicles[mover]} has no road to the jobs that are left, and "
                    "the dispatcher does not plan around dead ends. Use solve."
                )
            self._state = stops.go_to_stop(tables, self._state, action)
            has_retired = action.item() == self._game.num_packages
            if not has_retired:
                return self._last_decision_of(mover)
        return None

    def report(self, vehicle: int, time: float) -> None:
        """Says when ``vehicle`` really is, or will be, done with its last stop."""
        if not isinstance(time, numbers.Real) or not 0 <= time < math.inf:
            raise InputError(f"time is {time!r}; give the time since the start, as in a Decision.")
        _check_vehicle(self._game.instance.fleet, vehicle)
        # A spare vehicle is not in the game, and then this changes nothing.
        self._state.ready[0, self._vehicles == vehicle] = time / self._game.unit

    def _has_road(self, mover: int) -> Bools:
        """(packages + 1,) whether it can finish each package and then its route. It can retire."""
        game = self._game
        pickups = np.arange(game.num_packages)
        dropoffs = game.dropoffs(pickups)
        points = np.where(self._state.holder[0] == WAITING, pickups, dropoffs)
        times = game.times(self._state.at[0, mover], points) + game.times(points, dropoffs)
        return np.append(np.isfinite(times + game.times_home(mover, dropoffs)), True)

    def _last_decision_of(self, mover: int) -> Decision:
        game, jobs = self._game, self._game.instance.jobs
        points = self._state.at[:, mover]
        end, package = divmod(points.item(), game.num_packages)
        columns = game.instance.metric.describe(game.places[points])
        return Decision(
            vehicle=self._vehicles.item(mover),
            action=jobs.actions[end],
            job=jobs.ids.item(package),
            place={name: column.item(0) for name, column in columns.items()},
            time=float(self._state.ready[0, mover] * game.unit),
        )


def _why_refused(instance: Instance) -> str | None:
    if missing := features(instance) - FEATURES:
        return f"does not support {', '.join(sorted(missing))}"
    return why_no_game(instance, POLICY_LIMIT) or why_infeasible(instance)


def _carriers(instance: Instance, on_board: Mapping[int | str, int]) -> dict[int, int]:
    """``on_board``, checked, and by the jobs' positions instead of their ids."""
    ids = instance.jobs.ids.tolist()
    carriers = {}
    for job, vehicle in on_board.items():
        if job not in ids:
            raise InputError(f"on_board names {job!r}, which is no job of the instance.")
        _check_vehicle(instance.fleet, vehicle)
        carriers[ids.index(job)] = int(vehicle)
    return carriers


def _players(instance: Instance, carriers: list[int]) -> Ints:
    """The vehicles that play, row by row. Of a large fleet, the spare ones are left out."""
    fleet = instance.fleet
    usual = fleet.numbers(stops.playing_types(instance)) - 1
    vehicles = np.union1d(usual, np.array(carriers, np.int64))
    return vehicles[np.argsort(fleet.types_of(vehicles + 1), kind="stable")]


def _check_vehicle(fleet: Fleet, vehicle: int) -> None:
    if not _has_vehicle(fleet, vehicle):
        raise InputError(f"There is no vehicle {vehicle!r}; they count from 0.")


def _has_vehicle(fleet: Fleet, vehicle: int) -> bool:
    """Vehicles are numbered as in :meth:`Fleet.numbers`, but from 0."""
    if not isinstance(vehicle, numbers.Real) or not 0 <= vehicle < _MAX_NUMBER or vehicle % 1:
        return False
    if np.isinf(fleet.count).any():
        earlier_in_row, row = divmod(int(vehicle), fleet.num_types)
        return bool(earlier_in_row < fleet.count[row])
    return bool(vehicle < fleet.count.sum())
