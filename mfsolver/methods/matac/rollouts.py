"""Plans with a policy for the game at stops, by playing whole games in batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array, scan
from mfsolver.learning.checkpoint import Checkpoint, Weights
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.methods.matac import scorer, stops
from mfsolver.methods.matac.stops import StopGame, StopState, StopTables
from mfsolver.model.arrays import Floats
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import Stop

# All of these are rules of thumb.
_FIRST_HEAT, _LAST_HEAT = 0.5, 4  # The scale of the Gumbel noise on logits. 1 samples the policy.
_HEAT_ON_VALUES = 0.03  # A factor on those for MADQN, whose values lie closer together than logits.
_BATCH_TOKENS = 8000  # Keeps a batch's arrays near a megabyte.
_PAIRS_PER_TOKEN = 8  # So many pairs of packages are reckoned to cost as much as a token.
_SURE_PACKAGES = 40  # A first rollout of so few is worth the milliseconds past any deadline.


class Rollouts(NamedTuple):
    """The (games,) makespans in typical legs, and the (steps, games) movers and their actions."""

    makespans: Array
    movers: Array
    actions: Array


class _Abandoned(Exception):
    """The run ended in the middle of a batch."""


def offer_rollouts(policy: Checkpoint, device: str | None, samples: int, run: Run) -> None:
    """The greedy rollout, then the best of ``samples`` with ever more noise."""
    game = StopGame(run.instance)
    weights = policy.fitting(scorer.SHAPES)
    batch_size = _batch_size(game, samples)
    for index, heats in enumerate(_batches_of_heats(policy, samples, batch_size)):
        is_first = index == 0
        is_sure = is_first and game.num_packages <= _SURE_PACKAGES and run.best is None
        if not is_sure and run.should_stop():
            return
        if is_first:
            run.begin(policy.label)
        noise = _noise(game, heats, run.rng)
        if wants_gpu(device):
            played = _play_on_gpu(weights, game, noise, batch_size)
        else:
            stop = None if is_sure else run.should_stop
            try:
                played = _play(weights, game.tables, game.first_state(len(heats)), noise, stop)
            except _Abandoned:
                return
        best = played.makespans.argmin()
        run.offer(game.solution(played.movers[:, best], played.actions[:, best]))


def _batch_size(game: StopGame, samples: int) -> int:
    tokens = game.num_packages * (game.num_vehicles + game.num_packages // _PAIRS_PER_TOKEN)
    return max(min(_BATCH_TOKENS // tokens, samples), 1)


def _batches_of_heats(policy: Checkpoint, samples: int, batch_size: int) -> Iterator[Floats]:
    """The greedy rollout goes alone, so that there is a plan soon."""
    yield np.zeros(1)
    heats = np.geomspace(_FIRST_HEAT, _LAST_HEAT, samples)
    if policy.kind == "madqn":
        heats *= _HEAT_ON_VALUES
    for first in range(0, samples, batch_size):
        yield heats[first : first + batch_size]


def _noise(game: StopGame, heats: Floats, rng: np.random.Generator) -> Array:
    """(steps, games, actions) to add to the scores."""
    steps = stops.longest_game(game.num_packages, game.num_vehicles)
    noise = rng.gumbel(size=(steps, len(heats), game.num_packages + 1)) * heats[:, None]
    return noise.astype(np.float32)


def _play(
    weights: Weights, tables: StopTables, state: StopState, noise: Array, stop: Stop | None = None
) -> Rollouts:
    """Takes the best scores plus ``noise``, in NumPy or JAX. Only NumPy can ``stop``."""
    xp = noise.__array_namespace__()

    def decide(state: StopState, noise: Array) -> tuple[StopState, Array]:
        if stop is not None and stop():
            raise _Abandoned
        action = scorer.best_stop(weights, tables, state, noise)
        return stops.go_to_stop(tables, state, action), xp.stack([stops.mover(state), action])

    last, decisions = scan(decide, state, noise)
    movers, actions = decisions.swapaxes(0, 1)
    return Rollouts(stops.makespan_so_far(tables, last), movers, actions)


def _play_on_gpu(weights: Weights, game: StopGame, noise: Array, batch_size: int) -> Rollouts:
    """Every batch is padded to ``batch_size`` games, so that one compilation serves them all."""
    wanted = noise.shape[1]
    noise = np.pad(noise, ((0, 0), (0, batch_size - wanted), (0, 0)))
    with on_device("gpu"):
        import jax

        # float32 cannot tell a full vehicle from one just too full. The network stays in float32.
        with jax.enable_x64(True):
            played = jax.jit(_play)(weights, game.tables, game.first_state(batch_size), noise)
            played = jax.device_get(played)
    return Rollouts(*(array[..., :wanted] for array in played))
