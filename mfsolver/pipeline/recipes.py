"""What can be trained: each recipe's default settings, and how its trainer is made.

Trainers import JAX, so each is imported only when it is needed.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from mfsolver.errors import InputError, unknown_name
from mfsolver.io.maps.roads import read_roads

if TYPE_CHECKING:
    from mfsolver.learning.loop import Trainer

Settings: TypeAlias = dict[str, Any]

METHODS = ("mfvrp", "matac", "madqn")


class Prepared(NamedTuple):
    """A trainer, and its run's settings with whatever had to be found out to make it."""

    trainer: "Trainer"
    settings: Settings


class Recipe(NamedTuple):
    """It takes only the settings that it has ``defaults`` for, and the seed."""

    prepare: Callable[[Settings], Prepared]
    defaults: Settings


def kind_of(method: str, recipe: str) -> str:
    """The key in :data:`RECIPES`, which is also the kind of the checkpoint."""
    kind = method if recipe == "improved" else f"{method}-{recipe}"
    if kind not in RECIPES:
        raise unknown_name("method", kind, RECIPES)
    return kind


def _prepare_gradients(settings: Settings) -> Prepared:
    from mfsolver.methods.meanfield.policy.gradients import GradientTrainer

    trainer = GradientTrainer(batch=settings["batch"], learning_rate=settings["learning_rate"])
    return Prepared(trainer, settings)


def _prepare_ppo(settings: Settings) -> Prepared:
    from mfsolver.methods.meanfield.paper.ppo import PpoTrainer

    trainer = PpoTrainer(
        clusters=settings["clusters"],
        rank_one=settings["rank_one"],
        batch=settings["batch"],
        final_batch=settings["final_batch"],
        learning_rate=settings["learning_rate"],
    )
    return Prepared(trainer, settings)


def _prepare_game_at_stops(settings: Settings) -> Prepared:
    from mfsolver.methods.matac.stop_arena import StopArena
    from mfsolver.methods.matac.trainer import ReplayTrainer

    roads = settings["roads"]
    arena = StopArena(None if roads is None else read_roads(roads, settings["weight"]))
    has_actor = settings["kind"] == "matac"
    trainer = ReplayTrainer(arena, has_actor, settings["batch"], settings["learning_rate"])
    return Prepared(trainer, settings)


def _prepare_markov_game(settings: Settings) -> Prepared:
    from mfsolver.methods.matac.paper.arena import MarkovArena
    from mfsolver.methods.matac.paper.map_tie import tie_to_map
    from mfsolver.methods.matac.trainer import ReplayTrainer

    if settings["roads"] is None:
        raise InputError("The paper's recipe learns one map. Give it with --roads.")
    network = read_roads(settings["roads"], settings["weight"])
    tied = tie_to_map(network, settings)
    arena = MarkovArena(network, tied["step_length"], tied["vehicles"], tied["capacity"])
    has_actor = tied["kind"] == "matac-paper"
    return Prepared(ReplayTrainer(arena, has_actor, tied["batch"], tied["learning_rate"]), tied)


# The improved recipes' defaults made the shipped weights, each in under five minutes on two cores
# (docs/learning.md). They are rules of thumb, but for the papers' own: PPO's minibatches and rate,
# and the fleet in the Markov game.
_GRADIENTS = {"steps": 8000, "batch": 12, "learning_rate": 3e-3}
_PPO = {
    "steps": 2000,
    "batch": 10_000,
    "final_batch": 250_000,
    "learning_rate": 3e-5,
    "clusters": 5,
    "rank_one": False,
}
_AT_STOPS = {"steps": 2500, "batch": 16, "learning_rate": 2e-3, "roads": None, "weight": None}
_MARKOV = {
    "steps": 1500,
    "batch": 16,
    "learning_rate": 1e-3,
    "roads": None,
    "weight": None,
    "vehicles": 3,
    "capacity": 2,
    "step_length": None,
    "map": None,  # Its fingerprint, once the run has begun.
}

RECIPES = {
    "mfvrp": Recipe(_prepare_gradients, _GRADIENTS),
    "mfvrp-paper": Recipe(_prepare_ppo, _PPO),
    "matac": Recipe(_prepare_game_at_stops, {"kind": "matac", **_AT_STOPS}),
    "matac-paper": Recipe(_prepare_markov_game, {"kind": "matac-paper", **_MARKOV}),
    "madqn": Recipe(_prepare_game_at_stops, {"kind": "madqn", **_AT_STOPS}),
    "madqn-paper": Recipe(_prepare_markov_game, {"kind": "madqn-paper", **_MARKOV}),
}
