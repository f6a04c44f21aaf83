"""Chooses where JAX computes. Nothing here imports it unless it has to."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mfsolver.errors import UnsupportedError, unknown_name

DEVICES = ("cpu", "gpu")


def wants_gpu(device: str | None) -> bool:
    """Whether to use a GPU: the one that was asked for, or by default any that there is."""
    if device not in (None, *DEVICES):
        raise unknown_name("device", device, DEVICES)
    found = device != "cpu" and _has_plugins() and bool(_devices("gpu"))
    if device == "gpu" and not found:
        raise UnsupportedError(
            "JAX finds no GPU. Install mfsolver with its [cuda] extra, or use --device cpu."
        )
    return found


@contextmanager
def on_device(device: str | None) -> Iterator[str]:
    """Makes ``device`` JAX's default for the block, and gives its description."""
    chosen = _devices("gpu" if wants_gpu(device) else "cpu")[0]
    import jax

    # Some GPUs multiply with 10-bit mantissas by default, which is too coarse for transport.
    with jax.default_device(chosen), jax.default_matmul_precision("float32"):
        yield "cpu" if chosen.platform == "cpu" else f"gpu ({chosen.device_kind})"


@functools.cache
def _has_plugins() -> bool:
    """JAX reaches a GPU only through a plugin, so without one its slow import can be skipped."""
    from importlib.metadata import entry_points

    return bool(entry_points(group="jax_plugins"))


def _devices(platform: str) -> list[Any]:
    # By default each process would take three quarters of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    try:
        return jax.devices(platform)
    except RuntimeError:
        return []
