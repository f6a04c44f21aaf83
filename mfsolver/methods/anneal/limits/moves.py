"""The two moves of the annealer with limits.

- A *swap* exchanges the futures of two links in different routes.
- A *stretch move* takes the jobs between two links of one route, and puts them into a third link.

Before and after each, every link's sums and every route's price are as :func:`terms.refresh` makes
them. No move makes a route late, or changes anything before a locked job.

Both first look at the windows and the change in length alone, as though every vehicle had the
dearest cost of distance. That rules out nearly all moves cheaply. It also misses a few good ones:
where vehicles differ in that cost, and where a stretch moves among the windows of its own route.
"""

import numpy as np

from mfsolver.kernels import terms
from mfsolver.kernels.jit import Index, helper, inlined
from mfsolver.kernels.terms import LinkedRoutes, Prices, Record, Tables, bill, leg
from mfsolver.methods.anneal.schedule import FREE_CHANGE, FREE_NOISE


@inlined
def _way(tables: Tables, past: Record, future: Record, end: int) -> float:
    """The length of the link from one's tail to another's head, or else to ``end``."""
    if future.after:
        return leg(tables.geometry, past.tail, future.head)
    return leg(tables.geometry, past.tail, end) if past.before else 0.0


@inlined
def _is_late(past: Record, future: Record) -> bool:
    """Whether one link's past ends too late for another's future, even with no way between."""
    ready = past.past_earliest + past.past_duration
    return future.after > 0 and ready > future.future_latest + terms.ROUNDING


@inlined
def try_swap(
    tables: Tables,
    prices: Prices,
    linked: LinkedRoutes,
    a: Record,
    b: Record,
    noise: float,
    merges: int,
) -> int:
    """Exchanges two links' futures if that adds less to the price than ``a.heat * noise``.

    At most ``merges`` more routes may be emptied. Returns what is left of that allowance, which
    grows when an idle vehicle gets jobs.
    """
    if a.route == b.route or a.is_locked or b.is_locked or _is_late(a, b) or _is_late(b, a):
        return merges
    one, other = linked.routes[a.route], linked.routes[b.route]
    has_past, has_future = a.before > 0 or b.before > 0, a.after > 0 or b.after > 0
    if not has_future or (not has_past and one.row == other.row):  # Nothing would change.
        return merges
    empty_before = int(a.before + a.after == 0) + int(b.before + b.after == 0)
    empty_after = int(a.before + b.after == 0) + int(b.before + a.after == 0)
    emptied = empty_after - empty_before
    if emptied > 0 and merges <= 0:
        return merges

    added = _way(tables, a, b, one.end) + _way(tables, b, a, other.end) - a.length - b.length
    if one.end != other.end:  # Each future then has another way home.
        for link, old, new in ((a, one.end, other.end), (b, other.end, one.end)):
            if link.after:
                added += leg(tables.geometry, link.last, new) - leg(tables.geometry, link.last, old)
    # Most swaps fail on length alone, even if they were to end both routes' penalties. That does
    # not tell where a vehicle is saved, or where whole routes change vehicles.
    limit = a.heat * noise
    if added - (one.penalty + other.penalty) > limit and emptied <= 0 and has_past:
        return merges

    change = bill(tables, prices, one.row, a, b).total - one.price - other.price
    if change < np.inf:
        change += bill(tables, prices, other.row, b, a).total
    is_free = abs(change) < FREE_CHANGE * a.heat
    if not change < limit or (is_free and noise < FREE_NOISE):  # Between infinities it is NaN.
        return merges
    a.next, b.next = b.next, a.next
    for route in (a.route, b.route):
        terms.refresh(tables, prices, linked, np.int64(route))
    return merges - emptied


@inlined
def _refresh_both(
    tables: Tables, prices: Prices, linked: LinkedRoutes, one: Index, other: Index
) -> float:
    """Refreshes two routes, which may be the same, and returns what they then pay together."""
    terms.refresh(tables, prices, linked, one)
    if other == one:
        return linked.routes[one].price
    terms.refresh(tables, prices, linked, other)
    return linked.routes[one].price + linked.routes[other].price


@helper
def try_stretch_move(
    tables: Tables,
    prices: Prices,
    linked: LinkedRoutes,
    a: Record,
    b: Record,
    c: Record,
    noise: float,
) -> None:
    """Moves the jobs between ``a`` and ``b`` into ``c`` if that adds less than ``a.heat * noise``.

    ``b`` must come after ``a`` in one route. ``c`` may be any link.
    """
    is_inside = c.route == a.route and a.before <= c.before <= b.before
    if is_inside or a.is_locked or c.is_locked:
        return
    first_task, last_task = tables.tasks[linked.links[a.next].job], tables.tasks[b.job]
    if c.past_earliest + c.past_duration > first_task.latest + terms.ROUNDING:
        return
    if c.after and last_task.earliest > c.future_latest + terms.ROUNDING:
        return

    source, target = np.int64(a.route), np.int64(c.route)
    one, other = linked.routes[source], linked.routes[target]
    added = _way(tables, a, b, one.end) + _way(tables, c, a, other.end)
    added += _way(tables, b, c, other.end) - a.length - b.length - c.length
    most_saved = one.penalty
    if a.before + b.after == 0:  # The stretch is the whole route.
        most_saved += one.price
    limit = a.heat * noise
    if added - most_saved > limit or (most_saved == 0 and abs(added) < FREE_CHANGE * a.heat):
        return

    # A stretch has no sums of its own, so the move is made, and taken back if it does not pay.
    before = one.price if source == target else one.price + other.price
    a.next, b.next, c.next = b.next, c.next, a.next
    if _refresh_both(tables, prices, linked, source, target) - before < limit:
        return
    a.next, b.next, c.next = c.next, a.next, b.next
    _refresh_both(tables, prices, linked, source, target)
