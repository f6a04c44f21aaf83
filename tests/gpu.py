"""Runs the GPU branches on JAX's CPU device."""

import jax

from mfsolver.learning import devices


def pretend_gpu(monkeypatch):
    """Makes the CPU pass for a GPU too. Returns the platforms that get asked for from now on."""
    platforms = []

    def find(platform):
        platforms.append(platform)
        return jax.devices("cpu")

    monkeypatch.setattr(devices, "_has_plugins", lambda: True)
    monkeypatch.setattr(devices, "_devices", find)
    return platforms
