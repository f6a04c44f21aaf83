"""A recipe that trains in no time, and whose every figure can be worked out by hand."""

import numpy as np

from mfsolver.pipeline import recipes


class Walker:
    """Its one weight counts the steps, and is best at ``best``."""

    def __init__(self, best):
        self._best = best

    def start(self, key):
        return {"position": np.zeros(1, np.float32)}

    def step(self, state, key, step, progress):
        return {"position": np.asarray(state["position"]) + 1}

    def weights(self, state):
        return state

    def validate(self, weights):
        return {"cost": abs(weights["position"].item() - self._best)}


def use_walker(monkeypatch, best=3):
    """Makes it the trainer of every recipe. Their settings stay."""

    def prepare(settings):
        return recipes.Prepared(Walker(best), settings)

    for kind, recipe in recipes.RECIPES.items():
        monkeypatch.setitem(recipes.RECIPES, kind, recipe._replace(prepare=prepare))
