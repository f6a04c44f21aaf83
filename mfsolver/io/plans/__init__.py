"""Plans as files.

The readers only say what a file states. Which of an instance's jobs and vehicles it means is for
:mod:`mfsolver.pipeline.matching` to find.
"""
