"""The mean-field method: cluster the places, plan flows between cells, realise them as routes.

Start with :mod:`.planning`, which calls the rest in this order:

``choice``
    Which controller suits the instance.
``clustering``, ``cells``
    Places become cells, and the jobs a :class:`.model.CellModel`.
``control``
    A controller plans the flows: the linear ``program``, the ``policy``, or the ``paper``'s policy.
``rounding``, ``realise``
    The flows become routes. ``sampling`` is the paper's way to do that.
``tuning``
    On request, a policy goes on learning on this instance.

Fleets with other limits than a number of jobs have no cells, and go to ``fleet_plan``.
"""
