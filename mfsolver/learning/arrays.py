"""Pieces of networks that run on NumPy and on JAX alike, so that a CPU needs no compilation."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from mfsolver.learning.checkpoint import Weights

Array: TypeAlias = Any  # NumPy's or JAX's.
Layers: TypeAlias = Mapping[str, tuple[int, int]]  # Inputs and outputs, by name.


def shapes_of(layers: Layers) -> dict[str, tuple[int, ...]]:
    kernels = {f"{name}/kernel": shape for name, shape in layers.items()}
    return {**kernels, **{f"{name}/bias": shape[1:] for name, shape in layers.items()}}


def random_weights(layers: Layers, rng: np.random.Generator) -> Weights:
    """Weights for which the layers whose names begin with ``decide`` give nearly 0."""
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes_of(layers).items()}
    for name, shape in layers.items():
        gain = 0.01 if name.startswith("decide") else 1.0
        weights[f"{name}/kernel"] += rng.normal(0, gain / shape[0] ** 0.5, shape)
    return weights


def dense(weights: Weights, name: str, x: Array) -> Array:
    kernel = weights[f"{name}/kernel"]
    flat = x.reshape(-1, len(kernel)) @ kernel + weights[f"{name}/bias"]
    return flat.reshape(*x.shape[:-1], -1)


def scan(step: Callable[[Any, Array], tuple[Any, Array]], state: Any, inputs: Array) -> Any:
    """``jax.lax.scan``, which is a plain loop for NumPy."""
    if not isinstance(inputs, np.ndarray):
        import jax

        return jax.lax.scan(step, state, inputs)
    results = []
    for one in inputs:
        state, result = step(state, one)
        results.append(result)
    return state, np.stack(results)
