"""Chooses where JAX computes. Nothing here imports it unless it has to.

Planning uses a GPU only on request: importing JAX and compiling take seconds, and a plan in NumPy
takes a fraction of one. Training needs JAX anyway, so it takes a GPU if there is one.
"""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mfsolver.errors import UnsupportedError, unknown_name

DEVICES = ("cpu", "gpu")


def wants_gpu(device: str | None) -> bool:
    """Whether a GPU was asked for. Raises if it was, and there is none."""
    if device not in (None, *DEVICES):
        raise unknown_name("device", device, DEVICES)
    if device != "gpu":
        return False
    if not _has_plugins():
        raise UnsupportedError(
            "JAX has no GPU support here. Install mfsolver with its [cuda] extra, or use "
            "--device cpu."
        )
    if not _devices("gpu"):
        raise UnsupportedError(
            "JAX finds no GPU. Check the driver, CUDA_VISIBLE_DEVICES and JAX_PLATFORMS, or use "
            "--device cpu."
        )
    return True


def training_device(device: str | None) -> str:
    """The device that was asked for, or else a GPU if there is one."""
    if device is not None:
        return device
    return "gpu" if _has_plugins() and _devices("gpu") else "cpu"


@contextmanager
def on_device(device: str | None) -> Iterator[str]:
    """Makes ``device``, or else the CPU, JAX's default for the block, and gives its description."""
    found = _devices("gpu" if wants_gpu(device) else "cpu")
    if not found:
        raise UnsupportedError("JAX may not use the CPU. Add cpu to JAX_PLATFORMS, or unset it.")
    import jax

    chosen = found[0]
    with (
        jax.default_device(chosen),
        # Some GPUs multiply with 10-bit mantissas by default, which is too coarse for transport.
        jax.default_matmul_precision("float32"),
        # Checkpoints and random draws must not depend on the user's JAX_ENABLE_X64.
        jax.enable_x64(False),
    ):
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
