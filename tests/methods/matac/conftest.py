import pytest

from mfsolver.learning import loop
from mfsolver.methods.matac import trainer
from tests.quick_jax import compiling_quickly


@pytest.fixture
def quick_training(monkeypatch):
    """Compiles without polish, and validates on few episodes and only at the start and the end."""
    monkeypatch.setattr(loop, "NUM_VALIDATIONS", 1)
    monkeypatch.setattr(trainer, "_VALIDATION_EPISODES", 32)
    with compiling_quickly():
        yield
