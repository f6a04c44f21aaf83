"""The network that scores candidate stops, for any map, fleet and number of packages.

It has one token for each vehicle and package, made of shortest-path times. Tokens exchange means
over vehicles and over packages, and over the packages that combine well with their own.
"""

from functools import partial

import numpy as np

from mfsolver.learning import arrays
from mfsolver.learning.arrays import Array, scan
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.matac import stops
from mfsolver.methods.matac.stops import DONE, WAITING, Problem, State
from mfsolver.runtime.stopping import Stop

_WIDTH, _FAR = 32, 3.0  # "Far" stands in where there is no such stop.
LAYERS = {
    "pair": (17, _WIDTH),
    "package": (8, _WIDTH),
    "vehicle": (9, _WIDTH),
    "packages": (3 * _WIDTH, _WIDTH),
    "neighbours": (4 * _WIDTH, _WIDTH),
    "vehicles": (2 * _WIDTH, _WIDTH),
    "context": (3 * _WIDTH, 2 * _WIDTH),
    "candidate": (2 * _WIDTH, 2 * _WIDTH),
    "compare": (2 * _WIDTH, _WIDTH),
    "decide": (_WIDTH, 1),
    "overall": (2 * _WIDTH, _WIDTH),
    "decide-overall": (_WIDTH, 2),
}
SHAPES = arrays.shapes_of(LAYERS)


def scores(weights: Weights, problem: Problem, state: State) -> Array:
    """(batch, packages + 1) the logits or the values of the mover's actions."""
    xp = state.at.__array_namespace__()
    dense = partial(arrays.dense, weights)

    def layer(name: str, *parts: Array) -> Array:
        return xp.maximum(dense(name, xp.concatenate(parts, axis=-1)), 0)

    def mean(weight: Array, values: Array) -> Array:
        return (weight / (weight.sum(axis=-1, keepdims=True) + 1e-3)) @ values

    pair, package, vehicle, concerns, affinities = _observe(problem, state)
    package, vehicle = dense("package", package), dense("vehicle", vehicle)
    tokens = xp.maximum(dense("pair", pair) + package[:, None] + vehicle[:, :, None], 0)
    tokens = tokens * concerns[..., None]
    is_mover = (xp.arange(state.at.shape[1]) == stops.mover(state)[:, None]).astype("float32")
    own = xp.take_along_axis(tokens, stops.mover(state)[:, None, None, None], 1)[:, 0]

    # Rivals count by how soon they could finish the package.
    rivalry = concerns * (1 - is_mover[..., None]) * xp.exp(-2 * xp.clip(pair[..., 0], 0, 3))
    rivals = (tokens * (rivalry / (rivalry.sum(axis=1, keepdims=True) + 1e-3))[..., None]).sum(1)
    package = layer("packages", own, rivals, package)
    package = package + layer("neighbours", package, *(mean(one, package) for one in affinities))
    vehicle = layer("vehicles", mean(concerns[:, :, None], tokens)[:, :, 0], vehicle)
    others = (state.active | (state.ready > 0)) * (1 - is_mover)
    left = (state.holder != DONE).astype("float32")
    groups = ((is_mover, vehicle), (others, vehicle), (left, package))
    context = layer("context", *(mean(weight[:, None], values) for weight, values in groups))
    candidates = xp.maximum(dense("candidate", xp.concatenate([package, own], -1)) + context, 0)
    overall = dense("decide-overall", layer("overall", context))[:, 0]
    advantages = dense("decide", layer("compare", candidates))[..., 0]
    return xp.concatenate([advantages, overall[:, :1]], axis=1) + overall[:, 1:]


def rollout(
    weights: Weights, problem: Problem, state: State, noise: Array, stop: Stop | None = None
) -> tuple[Array, Array]:
    """Plays the best scores plus (steps, batch, packages + 1) ``noise``.

    Returns each game's makespan, and the (steps, 2, batch) movers and actions. Raises
    ``TimeoutError`` on ``stop``.
    """
    xp = noise.__array_namespace__()

    def play(state: State, noise: Array) -> tuple[State, Array]:
        if stop is not None and stop():
            raise TimeoutError
        action = choose(weights, problem, state, noise)
        return stops.step(problem, state, action), xp.stack([stops.mover(state), action])

    state, events = scan(play, state, noise)
    return stops.span(problem, state), events


def choose(weights: Weights, problem: Problem, state: State, noise: Array = 0) -> Array:
    xp, values = state.at.__array_namespace__(), scores(weights, problem, state) + noise
    return xp.where(stops.allowed(problem, state), values, -np.inf).argmax(axis=1)


def _observe(problem: Problem, state: State) -> tuple[Array, Array, Array, Array, list[Array]]:
    """The inputs by pair, package and vehicle, which pairs matter, and how packages combine."""
    xp, count = state.at.__array_namespace__(), state.holder.shape[1]
    times, pick, drop = problem.times, slice(count), slice(count, 2 * count)
    loads, is_waiting = problem.loads.astype("float32"), state.holder == WAITING
    holds = state.holder[:, None] == xp.arange(state.at.shape[1])[:, None]
    concerns = holds | (is_waiting[:, None] & state.active[..., None])

    def least(values: Array, where: Array, axis: int = -1) -> Array:
        return xp.minimum(xp.where(where, values, _FAR).min(axis=axis), _FAR)

    def stacked(*columns: Array) -> Array:
        return xp.stack(xp.broadcast_arrays(*columns), axis=-1).astype("float32")

    loaded = xp.diagonal(times[:, pick, drop], axis1=1, axis2=2)
    partner = is_waiting[:, None] & ~xp.eye(count, dtype=bool)
    pooling, chaining = times[:, pick, pick] + times[:, drop, drop], times[:, drop, pick]
    affinities = [xp.exp(-2 * gap) * partner for gap in (pooling, 2 * chaining, 2 * chaining.mT)]
    near = [least(gap, partner) for gap in (pooling, chaining, times[:, pick, pick])]
    package = stacked(
        is_waiting, loaded, loads, *near, *(xp.log1p(a.sum(-1)) for a in affinities[:2])
    )

    now = xp.where(state.active, state.ready, np.inf).min(axis=1, keepdims=True)
    busy, reach = state.ready - now, xp.take_along_axis(times, state.at[..., None], 1)
    to_next = xp.where(holds, reach[..., drop], reach[..., pick])
    finish = busy[..., None] + to_next + loaded[:, None] * ~holds
    on_board, cargo = (holds * loads[:, None]).sum(-1), holds.sum(-1)
    errand = (holds * reach[..., drop]).sum(-1) / xp.maximum(cargo, 1)
    fits = holds | stops.has_room(problem, holds)
    # The mean way from and to the drop-offs of what a vehicle holds.
    share = (holds / xp.maximum(cargo, 1)[..., None]).astype("float32")
    ways = (times[:, pick, drop].mT, times[:, drop, drop].mT, chaining)
    via_pick, via_drop, after = (share @ way for way in ways)
    unloaded = xp.where(fits, finish, busy[..., None] + errand[..., None] + after + loaded[:, None])
    soonest = xp.where(concerns, unloaded, 99).min(axis=1, keepdims=True)
    slack = stops.span(problem, state)[:, None] - now
    pair = stacked(
        *(unloaded - soonest, finish, to_next, holds, fits, via_pick, via_drop, after),
        to_next - least(to_next, concerns & fits)[..., None],
        to_next + via_pick - errand[..., None],
        problem.home[..., drop],
        xp.maximum(finish + problem.home[..., drop] - slack[..., None], 0),
        *(to_next < 0.3, soonest, xp.minimum(to_next, 1), holds * near[1][:, None]),
        finish - xp.where(concerns, finish, 0).max(axis=2, keepdims=True),
    )
    working = state.active.sum(axis=1, keepdims=True)
    work = (is_waiting * (loaded + 0.5)).sum(axis=1, keepdims=True) / working
    vehicle = stacked(
        *(xp.maximum(busy, 0), on_board, xp.minimum(cargo, 4), errand, state.active, slack),
        *(xp.minimum(work, 8) / 2, 1 / working, 2 / (1 + is_waiting.sum(axis=1, keepdims=True))),
    )
    pair, vehicle = xp.clip(pair, -6, 6), xp.clip(vehicle, -6, 6)
    return pair, package, vehicle, concerns.astype("float32"), affinities
