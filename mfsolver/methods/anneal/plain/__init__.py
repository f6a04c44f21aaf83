"""The annealer where only ``max_jobs`` and the fleet's size limit the links."""
