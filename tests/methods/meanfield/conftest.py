from tests.quick_jax import unoptimised_jax  # noqa: F401
