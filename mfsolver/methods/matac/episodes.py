"""Plans with a policy of the paper's recipe, by playing its game. It runs in JAX on any device."""

import jax
import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.methods.matac import arenas, learner
from mfsolver.methods.matac.game import Packages, start
from mfsolver.methods.matac.planning import stage_of
from mfsolver.methods.matac.stops import DONE, WAITING, Game
from mfsolver.model import RoadGraph
from mfsolver.model.arrays import Ints
from mfsolver.runtime.run import Run

_BATCH = 257  # Episodes between two looks at the clock: all of them at effort 1.
_play = jax.jit(learner.play, static_argnums=0)


def offer_episodes(checkpoint: Checkpoint, samples: int, run: Run) -> None:
    """The greedy episode and ``samples`` others. Those that leave packages give no plan."""
    game, count = Game(run.instance), run.instance.num_jobs
    arena, nodes = _arena_and_nodes(checkpoint, game)
    key = jax.random.key(run.seed)
    shapes = jax.eval_shape(arena.initial_weights, key)
    weights = checkpoint.fitting({name: array.shape for name, array in shapes.items()})
    pickups, dropoffs, starts = jax.numpy.split(nodes, [count, 2 * count])
    packages, size = Packages(pickups, dropoffs), min(samples + 1, _BATCH)
    begin = jax.tree.map(
        lambda x: np.repeat(np.asarray(x)[None], size, axis=0), (packages, start(starts, count))
    )
    heat = 1 if checkpoint.kind == "matac-paper" else 0.02
    for first in range(0, samples + 1, size):
        if run.should_stop():
            return
        if first == 0:
            run.begin(stage_of(checkpoint))
        heats = np.where(first + np.arange(size) == 0, 0, heat)[:, None, None]
        batch = jax.device_get(_play(arena, weights, begin, jax.random.fold_in(key, first), heats))
        is_complete = (batch.states.holder[:, -1] == DONE).all(axis=1)
        for row in np.flatnonzero(is_complete[: samples + 1 - first]):
            episode = jax.tree.map(lambda x, row=row: x[row], batch)
            run.offer(game.solution(*_events(episode, len(arena.map.steps))))


def _arena_and_nodes(checkpoint: Checkpoint, game: Game) -> tuple[arenas.PaperArena, Ints]:
    """The arena that the policy is tied to, and the node of each of the game's points."""
    metric, settings = game.instance.metric, checkpoint.settings
    if not isinstance(metric, RoadGraph):
        raise InputError(f"{checkpoint.path} needs the map {settings['roads']}. Give --roads.")
    step_length = arenas.tied_step_length(metric.network, settings)
    if step_length is None:
        raise InputError(f"{checkpoint.path} was trained on another map: {settings['roads']}.")
    fleet = (len(game.types), int(1 / max(game.loads.max(), 1e-9)))
    if fleet != (trained := (settings["vehicles"], settings["capacity"])):
        raise InputError(f"{checkpoint.path} is for (vehicles, capacity) {trained}, not {fleet}.")
    return arenas.PaperArena(metric.network, step_length, *fleet), metric.used[game.places]


def _events(episode: learner.Episodes, num_nodes: int) -> tuple[Ints, Ints]:
    """The vehicle and the package of each pickup and drop-off, in order."""
    origins, destinations = episode.setting
    before, after = episode.states.holder[:-1], episode.states.holder[1:]
    steps, packages = np.nonzero(before != after)
    before, after = before[steps, packages], after[steps, packages]
    vehicles = np.maximum(before, after)
    # A package that goes nowhere is loaded and unloaded in one step, so no state shows its holder.
    is_instant = (before == WAITING) & (after == DONE)
    loaders = episode.actions[steps] == 1 + num_nodes + destinations[packages, None]
    loaders &= episode.states.source[steps] == origins[packages, None]
    vehicles = np.where(is_instant, loaders.argmax(axis=1), vehicles)
    return vehicles.repeat(1 + is_instant), packages.repeat(1 + is_instant)
