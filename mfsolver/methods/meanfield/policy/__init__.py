"""The improved recipe: one policy for any number of cells, trained through the dynamics.

In each epoch of :mod:`.dynamics`, an ``observation`` of the ``scenario`` goes through the
``network``, whose outputs make an ``action``. That code runs on NumPy and on JAX alike. ``loss``,
``gradients``, ``random_scenarios`` and ``tuner`` train the policy, and need JAX.

The constants of the observation, the network and the action are rules of thumb, and part of the
policy: stored weights were trained with them, and would plan badly with others.
"""
