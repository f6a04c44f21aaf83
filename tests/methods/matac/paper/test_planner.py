"""The paper's recipe, from training to a plan."""

from functools import partial

import jax
import networkx
import numpy as np
import pytest

from mfsolver import InputError, read, solve, train
from mfsolver.generators import generate_roadmap
from mfsolver.methods.matac.trainer import ReplayTrainer
from tests.gpu import pretend_gpu
from tests.io.maps.test_graphml import trips

RULES = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan", "pickup_service": 1}


def write_cycle(path, length):
    graph = networkx.cycle_graph(4)
    networkx.set_edge_attributes(graph, length, "length")
    networkx.write_graphml(graph, path)


def test_the_papers_recipe_trains_and_is_tied_to_its_map(tmp_path, monkeypatch, quick_training):
    """Compiling an update would double the time, so updates are only traced.

    The same code is seen to learn in ``test_trainer.py``. Here, some random episodes are plans.
    """
    real_step = ReplayTrainer.step

    def traced_step(trainer, state, *arguments):
        after = jax.eval_shape(partial(real_step, trainer), state, *arguments)
        assert jax.tree.map(np.shape, after) == jax.tree.map(np.shape, state)
        return state

    monkeypatch.setattr(ReplayTrainer, "step", traced_step)
    path, policy = tmp_path / "map.graphml", tmp_path / "a.npz"
    write_cycle(path, length=1)
    instance = read(trips((0, 2), (1, 3), (2, 2)), roads=path, depots=[0], **RULES)
    with jax.enable_x64(True):
        train("matac", policy, recipe="paper", roads=path, steps=1, batch=2)
        result = solve(instance, "matac", checkpoint=policy)
    assert (result.feasible, [stage.name for stage in result.stages]) == (True, ["matac-paper"])
    platforms = pretend_gpu(monkeypatch)
    assert solve(instance, "matac", checkpoint=policy, device="gpu").cost == result.cost
    assert set(platforms) == {"gpu"}
    with pytest.raises(InputError, match="another map"):
        solve(generate_roadmap(3).instance(), "matac", checkpoint=policy)
    write_cycle(path, length=3)
    with pytest.raises(InputError, match="has changed"):
        train("matac", policy, recipe="paper", steps=3)
