"""Pieces of networks that run on NumPy and on JAX alike, so that a CPU needs no compilation."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from mfsolver.learning.checkpoint import Weights

Array: TypeAlias = Any  # NumPy's or JAX's.
Layers: TypeAlias = Mapping[str, tuple[int, int]]  # Inputs and outputs, by name.

_DECISION_GAIN = 0.01  # So that an untrained policy has no favourite action. A rule of thumb.


def shapes_of(layers: Layers) -> dict[str, tuple[int, ...]]:
    """The shape of each array of the weights."""
    kernels = {f"{name}/kernel": shape for name, shape in layers.items()}
    biases = {f"{name}/bias": (outputs,) for name, (_, outputs) in layers.items()}
    return {**kernels, **biases}


def random_weights(layers: Layers, rng: np.random.Generator) -> Weights:
    """Weights for which the layers whose names begin with ``decide`` give nearly 0."""
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes_of(layers).items()}
    for name, (inputs, outputs) in layers.items():
        gain = _DECISION_GAIN if name.startswith("decide") else 1.0
        weights[f"{name}/kernel"] += rng.normal(0, gain / inputs**0.5, (inputs, outputs))
    return weights


def dense(weights: Weights, name: str, x: Array) -> Array:
    """A linear layer over the last axis, as one matrix product."""
    kernel = weights[f"{name}/kernel"]
    flat = x.reshape(-1, len(kernel)) @ kernel
    flat += weights[f"{name}/bias"]  # In NumPy, this spares a large array.
    return flat.reshape(*x.shape[:-1], -1)


def scan(step: Callable[[Any, Array], tuple[Any, Array]], state: Any, inputs: Array) -> Any:
    """``jax.lax.scan`` for steps that give one array each. For NumPy it is a plain loop."""
    if not isinstance(inputs, np.ndarray):
        import jax

        return jax.lax.scan(step, state, inputs)
    results = []
    for one in inputs:
        state, result = step(state, one)
        results.append(result)
    return state, np.stack(results)
