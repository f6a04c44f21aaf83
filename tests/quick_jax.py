"""For tests that spend their time compiling JAX's programs, and hardly any running them."""

import jax
import pytest


@pytest.fixture(autouse=True)
def unoptimised_jax():
    """Applies to all tests of a module or a conftest that imports it."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)
