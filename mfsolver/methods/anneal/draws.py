"""Which links the annealing kernels try together: their order, and random offsets in it."""

import numpy as np

from mfsolver.kernels.jit import builder, helper, inlined
from mfsolver.model.arrays import Ints

_NEAR_OFFSET = 6.0  # The mean of most offsets,
_FAR_SHARE = 0.3  # and the share that is spread over all scales instead.


@inlined
def uniform(seed: Ints) -> float:
    """The next number in [0, 1) of a xorshift* stream."""
    x = seed[0]
    x ^= x >> np.uint64(12)
    x ^= x << np.uint64(25)
    seed[0] = x = x ^ (x >> np.uint64(27))
    return ((x * np.uint64(2685821657736338717)) >> np.uint64(11)) / 2.0**53


@helper
def draw_offset(seed: Ints, num_slots: int) -> int:
    if uniform(seed) < _FAR_SHARE or num_slots < 4 * _NEAR_OFFSET:
        return int(np.exp(uniform(seed) * np.log(num_slots)))
    return 1 + int(-_NEAR_OFFSET * np.log(1 - uniform(seed)))


@inlined
def total_and_most(sizes: Ints) -> tuple[int, int]:
    """NumPy's reductions would make each later process import SciPy to load the kernel."""
    total = most = 0
    for size in sizes:
        total, most = total + size, max(most, size)
    return total, most


@builder
def slots_by(bucket: Ints, num_buckets: int) -> Ints:
    """Each item's position once they are sorted by ``bucket``, which is overwritten with it."""
    filled = np.zeros(num_buckets + 2, np.int32)
    for item in range(len(bucket)):
        filled[bucket[item] + 1] += 1
    for index in range(1, len(filled)):
        filled[index] += filled[index - 1]
    for item in range(len(bucket)):
        slot = filled[bucket[item]]
        filled[bucket[item]], bucket[item] = slot + 1, slot
    return bucket
