"""The method as Cui et al. give it: their decision process, their network, and PPO.

*Mean-Field RL for Large-Scale Unit-Capacity Pickup-and-Delivery Problems.* Sections, equations and
algorithms are numbered as there. ``..sampling`` has the routes that go with it.
"""
