"""Which links the annealing kernels try together: their order, and random offsets in it."""

import numpy as np

from mfsolver.kernels.jit import builder, helper, inlined
from mfsolver.model.arrays import Ints

# Rules of thumb. Most good partners of a link are a few slots away, but a curve has seams.
_NEAR_OFFSET = 6.0  # The mean of most offsets, in slots,
_FAR_SHARE = 0.3  # and the share of offsets that is spread over all scales instead.
_FEW_SLOTS = 4 * _NEAR_OFFSET  # With fewer, near offsets would often point past the last slot.

BUCKETS_PER_LINK = 4  # Enough that few links share a bucket, within which they are not sorted.


@inlined
def draw_uniform(stream: Ints) -> float:
    """The next number in [0, 1) of xorshift64* (Vigna). ``stream`` holds one uint64, not 0."""
    state = stream[0]
    state ^= state >> np.uint64(12)
    state ^= state << np.uint64(25)
    state ^= state >> np.uint64(27)
    stream[0] = state
    return ((state * np.uint64(2685821657736338717)) >> np.uint64(11)) / 2.0**53


@helper
def draw_offset(stream: Ints, num_slots: int) -> int:
    """How far apart the slots of a pass are: at least 1, and possibly more than there are."""
    if draw_uniform(stream) < _FAR_SHARE or num_slots < _FEW_SLOTS:
        return int(np.exp(draw_uniform(stream) * np.log(num_slots)))
    return 1 + int(-_NEAR_OFFSET * np.log(1 - draw_uniform(stream)))


@inlined
def count_jobs(sizes: Ints) -> int:
    """``sizes.sum()``, which would make each later process import SciPy to load the kernel."""
    total = 0
    for size in sizes:
        total += size
    return total


@builder
def slots_by(buckets: Ints, num_buckets: int) -> Ints:
    """Each item's position once they are sorted by ``buckets``, which is overwritten with it.

    This is a stable counting sort. Buckets run from 0 to ``num_buckets`` inclusive.
    """
    next_slot = np.zeros(num_buckets + 2, np.int32)
    for item in range(len(buckets)):
        next_slot[buckets[item] + 1] += 1
    for bucket in range(1, len(next_slot)):
        next_slot[bucket] += next_slot[bucket - 1]
    for item in range(len(buckets)):
        slot = next_slot[buckets[item]]
        next_slot[buckets[item]] = slot + 1
        buckets[item] = slot
    return buckets
