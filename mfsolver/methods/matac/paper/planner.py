"""Plans with a policy of the paper's recipe, by playing its game. It runs in JAX on any device."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.methods.matac.episodes import Episodes, Opening, play_episodes
from mfsolver.methods.matac.holders import DONE, WAITING, all_delivered
from mfsolver.methods.matac.paper.arena import MarkovArena
from mfsolver.methods.matac.paper.game import MarkovMap, MarkovState, Packages
from mfsolver.methods.matac.paper.map_tie import tied_step_length
from mfsolver.methods.matac.stops import StopGame
from mfsolver.model import RoadGraph
from mfsolver.model.arrays import Ints
from mfsolver.runtime.run import Run

_BATCH = 257  # Episodes between two looks at the clock: all of them at effort 1.
# The scale of the noise on MADQN's values, which lie closer together than logits. A rule of thumb.
_HEAT_ON_VALUES = 0.02

_play = jax.jit(play_episodes, static_argnames="arena")
# Each new arena is compiled anew, so the last one is kept for the next instance on its map.
_arena_for = functools.lru_cache(maxsize=1)(MarkovArena)


def offer_episodes(policy: Checkpoint, samples: int, run: Run) -> None:
    """The greedy episode and ``samples`` others. Those that leave packages give no plan."""
    game = StopGame(run.instance)
    metric = run.instance.metric
    if not isinstance(metric, RoadGraph):
        raise InputError(f"{policy.path} needs the map {policy.settings['roads']}. Give --roads.")
    arena = _tied_arena(policy, metric, game)
    key = jax.random.key(run.seed)
    shapes = jax.eval_shape(arena.initial_weights, key)
    weights = policy.fitting({name: array.shape for name, array in shapes.items()})

    num_episodes = 1 + samples
    batch_size = min(num_episodes, _BATCH)
    opening = _opening(metric.used[game.places], game.num_packages, batch_size)
    heat = _HEAT_ON_VALUES if policy.kind == "madqn-paper" else 1
    for first in range(0, num_episodes, batch_size):
        if run.should_stop():
            return
        if first == 0:
            run.begin(policy.label)
        # The last batch is as large as the others, so that one compilation serves them all.
        numbers = first + np.arange(batch_size)
        heats = np.where(numbers == 0, 0, heat)[:, None, None]
        batch = jax.device_get(
            _play(arena, weights, opening, jax.random.fold_in(key, first), heats)
        )
        is_plan = all_delivered(batch.states.holder[:, -1]) & (numbers < num_episodes)
        for row in np.flatnonzero(is_plan):
            episode = jax.tree.map(lambda array, row=row: array[row], batch)
            run.offer(game.solution(*_stops_of(episode, arena.map)))


def _tied_arena(policy: Checkpoint, metric: RoadGraph, game: StopGame) -> MarkovArena:
    """The arena that the policy was trained in, which must be that of the game."""
    settings = policy.settings
    step_length = tied_step_length(metric.network, settings)
    if step_length is None:
        raise InputError(f"{policy.path} was trained on another map: {settings['roads']}.")
    capacity = int(1 / max(game.loads.max(), 1e-9))  # In packages, which may weigh nothing.
    fleet = (game.num_vehicles, capacity)
    trained = (settings["vehicles"], settings["capacity"])
    if fleet != trained:
        raise InputError(f"{policy.path} is for (vehicles, capacity) {trained}, not {fleet}.")
    return _arena_for(metric.network, step_length, game.num_vehicles, capacity)


def _opening(nodes: Ints, num_packages: int, batch_size: int) -> Opening:
    """So many copies of the game whose points are at ``nodes``."""
    pickups, dropoffs, starts = jnp.split(nodes, [num_packages, 2 * num_packages])
    one = Opening(Packages(pickups, dropoffs), MarkovState.at(starts, num_packages))
    return jax.tree.map(lambda array: np.repeat(np.asarray(array)[None], batch_size, axis=0), one)


def _stops_of(episode: Episodes, roads: MarkovMap) -> tuple[Ints, Ints]:
    """The vehicle and the package of each pickup and drop-off of one episode, in order."""
    holders = episode.states.holder
    steps, packages = np.nonzero(holders[:-1] != holders[1:])
    before, after = holders[steps, packages], holders[steps + 1, packages]
    vehicles = np.maximum(before, after)  # The other is WAITING or DONE, which are negative.

    # A package that goes nowhere is loaded and unloaded in one step, so no state shows its holder.
    is_instant = (before == WAITING) & (after == DONE)
    load_actions = roads.first_load_action + episode.setting.destinations[packages, None]
    is_at_origin = episode.states.source[steps] == episode.setting.origins[packages, None]
    is_loader = (episode.actions[steps] == load_actions) & is_at_origin
    vehicles = np.where(is_instant, is_loader.argmax(axis=1), vehicles)
    num_stops = np.where(is_instant, 2, 1)
    return vehicles.repeat(num_stops), packages.repeat(num_stops)
