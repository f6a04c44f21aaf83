"""The deliveries or shipments that VRPLIB's fields state."""

from typing import NamedTuple

import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.io.standard.fields import Fields, PairedColumns, limits_from_file
from mfsolver.model import Deliveries, Jobs, Shipments
from mfsolver.model.arrays import Bools, Floats, Ints


class NodeColumns(NamedTuple):
    """One row for each node, depots included, whichever sections the values came from."""

    ids: Ints
    is_client: Bools
    demand: Floats
    earliest: Floats
    latest: Floats
    service: Floats
    pairs: Ints | None = None  # (shipments, 2) nodes, if the jobs are pickups and deliveries.


def node_columns(fields: Fields, depots: Ints) -> NodeColumns:
    if np.ndim(fields.values.get("demand", 0)) > 1:
        where = fields.where("demand")
        raise UnsupportedError(f"{where}: mfsolver cannot honour loads of several dimensions.")
    is_paired = "pickup_and_delivery" in fields
    is_client = ~np.isin(np.arange(fields.num_nodes), depots)
    demand = _by_node(fields, "demand", is_client, minimum=-np.inf if is_paired else 0)
    service = _by_node(fields, "service_time", is_client, minimum=0)
    earliest, latest = fields.array("time_window", (fields.num_nodes, 2), [-np.inf, np.inf]).T
    nodes = NodeColumns(fields.node_ids(), is_client, demand, earliest, latest, service)
    if is_paired:
        nodes = _with_pairs(fields, nodes)
    _require_times_in_order(fields, nodes)
    _require_idle_depots(fields, nodes, depots)
    return _with_open_windows(nodes)


def jobs_of(nodes: NodeColumns) -> Jobs:
    """A job has the load and the id of its first node."""
    kind: type[Jobs]
    if nodes.pairs is None:
        kind, places = Deliveries, np.flatnonzero(nodes.is_client)[:, None]
    else:
        kind, places = Shipments, nodes.pairs
    first = places[:, 0]
    return kind(
        places,
        load=nodes.demand[first],
        earliest=nodes.earliest[places],
        latest=nodes.latest[places],
        service=nodes.service[places],
        ids=nodes.ids[first],
    )


def _by_node(fields: Fields, key: str, is_client: Bools, minimum: float) -> Floats:
    """A section's column. One number stands for every node but the depots."""
    column = fields.array(key, is_client.shape, 0, minimum)
    return column if fields.is_section(key) else np.where(is_client, column, 0)


def _with_pairs(fields: Fields, nodes: NodeColumns) -> NodeColumns:
    """Adds what PICKUP_AND_DELIVERY_SECTION says. Both windows of a node must be kept."""
    shape = (fields.num_nodes, len(PairedColumns._fields))
    paired = PairedColumns(*fields.array("pickup_and_delivery", shape).T)
    nodes = nodes._replace(
        demand=_agreed(fields, "demand", nodes.demand, paired.demand),
        service=_agreed(fields, "service_time", nodes.service, paired.service),
        earliest=np.maximum(nodes.earliest, paired.earliest),
        latest=np.minimum(nodes.latest, paired.latest),
    )
    return nodes._replace(pairs=_pairs(fields, nodes, paired))


def _agreed(fields: Fields, key: str, own: Floats, paired: Floats) -> Floats:
    """What ``key`` and PICKUP_AND_DELIVERY_SECTION say of each node. A 0 says nothing."""
    clashes = (own != 0) & (paired != 0) & (own != paired)
    if clashes.any():
        node = clashes.argmax()
        raise fields.fault(
            key,
            f"gives node {fields.node_ids()[node]} {own[node]:g}, and PICKUP_AND_DELIVERY_SECTION "
            f"gives it {paired[node]:g}. Keep one of the two.",
        )
    return np.where(own != 0, own, paired)


def _pairs(fields: Fields, nodes: NodeColumns, paired: PairedColumns) -> Ints:
    """Each pickup with its delivery. Every client is in one such pair, and no depot is."""
    key = "pickup_and_delivery"
    pickups = np.flatnonzero(nodes.is_client & (paired.delivery != 0))
    deliveries = np.empty(0, np.int64)
    if len(pickups):
        deliveries = fields.nodes(key, paired.delivery[pickups] - 1)
    is_sound = (
        (paired.pickup[deliveries] == pickups + 1)
        & (nodes.demand[deliveries] == -nodes.demand[pickups])
        & (nodes.demand[pickups] >= 0)
    )
    pairs = np.column_stack([pickups, deliveries])
    uses = np.bincount(pairs[is_sound].ravel(), minlength=fields.num_nodes)
    is_wrong = uses != np.where(nodes.is_client, 1, 0)
    if is_wrong.any():
        raise fields.fault(
            key,
            f"gives node {nodes.ids[is_wrong.argmax()]} no matching partner. A pickup and its "
            "delivery name each other, with opposite demands.",
        )
    return pairs


def _require_times_in_order(fields: Fields, nodes: NodeColumns) -> None:
    is_backwards = (nodes.earliest > nodes.latest) | (nodes.service < 0)
    if is_backwards.any():
        key = "time_window" if "time_window" in fields else "pickup_and_delivery"
        node = nodes.ids[is_backwards.argmax()]
        raise fields.fault(key, f"has node {node} end before it starts. Mend its times.")


def _require_idle_depots(fields: Fields, nodes: NodeColumns, depots: Ints) -> None:
    for name, column in (("service", nodes.service), ("a demand", nodes.demand)):
        busy = depots[column[depots] != 0]
        if len(busy):
            raise UnsupportedError(
                f"{fields.label}: mfsolver cannot honour {name} at a depot, and node "
                f"{nodes.ids[busy[0]]} has {column[busy[0]]:g}. Make it 0."
            )


def _with_open_windows(nodes: NodeColumns) -> NodeColumns:
    """A window from 0 to NO_LIMIT is none, unless its 0 can bind."""
    latest = limits_from_file(nodes.latest)
    is_open = (nodes.earliest == 0) & np.isinf(latest)
    if not is_open.all():
        # Some node has a window. So a depot's 0 counts, and a client's if a vehicle can be early.
        leaves_after_0 = (nodes.earliest[~nodes.is_client] >= 0).all()
        is_open &= nodes.is_client & leaves_after_0
    return nodes._replace(earliest=np.where(is_open, -np.inf, nodes.earliest), latest=latest)
