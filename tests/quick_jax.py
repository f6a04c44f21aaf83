"""For tests that spend their time compiling JAX's programs, and hardly any running them."""

from contextlib import contextmanager

import jax
import pytest


@contextmanager
def compiling_quickly():
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


@pytest.fixture(autouse=True)
def unoptimised_jax():
    """Applies to all tests of a module or a conftest that imports it."""
    with compiling_quickly():
        yield
