"""Least makespan on road graphs: MATAC-RG, its baselines, and a policy for unseen maps.

There are two games, and one way to learn either.

The game at stops, which the shipped policies play on any map
    ``stops`` has its rules, ``observation`` and ``scorer`` the network, and ``stop_arena`` the
    games to train on. ``rollouts`` and ``dispatcher`` plan with it.
The Markov game of the paper (Cheon et al.), whose policy is tied to one map
    All of it is in ``paper``.
Learning
    ``episodes`` plays in an arena, ``agents`` learns from a sample, and ``trainer`` joins them.

``planning`` and ``baselines`` are what the backends call, and ``scope`` says what they take.
"""
