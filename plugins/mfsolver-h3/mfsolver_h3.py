"""``--clusterer h3``: cells of the H3 grid, which are the same from one day's trips to the next."""

import numpy as np

import mfsolver

_FINEST = 12  # H3's resolution with cells of about 10 m.


def h3_cells(sites: mfsolver.Sites, num_clusters: int, seed: int) -> np.ndarray:
    """The finest resolution at which at most ``num_clusters`` cells are in use."""
    import h3.api.basic_int as h3  # Here, because listing the clusterers imports every plugin.

    columns = sites.metric.describe(sites.places)
    if "lat" not in columns:
        raise mfsolver.InputError(
            "The h3 clusterer needs latitudes and longitudes. Use kd instead."
        )
    cell_at = np.vectorize(h3.latlng_to_cell, otypes=[np.int64])
    cells, labels = np.unique(cell_at(columns["lat"], columns["lon"], _FINEST), return_inverse=True)
    for resolution in reversed(range(_FINEST)):
        if len(cells) <= num_clusters:
            break
        parents = [h3.cell_to_parent(cell, resolution) for cell in cells.tolist()]
        cells, merged = np.unique(parents, return_inverse=True)
        labels = merged[labels]
    return labels


@mfsolver.hookimpl
def mfsolver_clusterers() -> dict[str, object]:
    return {"h3": h3_cells}
