"""A result as a few lines for people."""

import math
from typing import NamedTuple

from mfsolver.evaluation import Evaluation, Violation
from mfsolver.model import Objective
from mfsolver.pipeline.result import Result

_MOST_VIOLATIONS = 20  # With the figures, they fit on a screen.
_LARGEST_GAP = 10  # That is 1,000%. A larger one says only that the bound is weak.
_SIGNIFICANT_DIGITS = 6  # Of the distance. The other figures get as many decimals.
_MOST_DECIMALS = 12


class _FigureRow(NamedTuple):
    """One line of the table of figures."""

    name: str
    value: float
    bound: float | None = None
    gap: float | None = None


def summarise(result: Result, output: str | None = None) -> str:
    """``output`` is the file that the plan was written to."""
    title = f"{result.instance.name or 'Plan'}: {result.status}"
    if result.evaluation is None:
        return "\n".join([f"{title}. {result.message}", *_notes(result)])
    lines = [
        f"{title}, {_headline(result, result.evaluation)}",
        "",
        *_table(result, result.evaluation),
        "",
        *_violations(result.evaluation.violations),
        *_about_the_run(result),
        *_notes(result),
    ]
    if output:
        lines.append(_labelled("Written:", output))
    return "\n".join(lines).rstrip()


def _headline(result: Result, evaluation: Evaluation) -> str:
    text = f"{_count(evaluation.num_jobs, 'job')} on {_count(evaluation.num_vehicles, 'vehicle')}"
    if result.backend:
        text += f", by {result.backend} in {result.seconds:.1f} s"
    if result.interrupted:
        text += " (interrupted)"
    return text


def _table(result: Result, evaluation: Evaluation) -> list[str]:
    lines = []
    if result.lower_bound is not None:
        lines.append(f"  {'':<14}{'plan':>16}{'lower bound':>16}{'gap':>9}")
    decimals = _decimals(evaluation.distance)
    for row in _rows(result, evaluation):
        line = f"  {row.name:<14}{row.value:>16,.{decimals}f}"
        if row.bound is not None:
            line += f"{row.bound:>16,.{decimals}f}"
        if row.gap is not None and row.gap <= _LARGEST_GAP:
            line += f"{row.gap:>9.2%}"
        lines.append(line)
    return lines


def _rows(result: Result, evaluation: Evaluation) -> list[_FigureRow]:
    """The cost comes first, with its bound. Often it is the distance."""
    unit = result.instance.metric.unit
    distance = f"Distance ({unit})" if unit else "Distance"
    if evaluation.cost == evaluation.distance:
        rows = [_FigureRow(distance, evaluation.distance, result.lower_bound, result.gap)]
    else:
        cost = "Makespan" if evaluation.cost == evaluation.makespan else "Cost"
        rows = [
            _FigureRow(cost, evaluation.cost, result.lower_bound, result.gap),
            _FigureRow(distance, evaluation.distance),
        ]
    if evaluation.loaded_distance is not None and evaluation.empty_distance is not None:
        rows.append(_FigureRow("  loaded", evaluation.loaded_distance))
        rows.append(
            _FigureRow("  empty", evaluation.empty_distance, result.empty_bound, result.empty_gap)
        )
    return rows


def _decimals(distance: float) -> int:
    whole_digits = math.floor(math.log10(distance)) + 1 if distance > 0 else 1
    return min(max(_SIGNIFICANT_DIGITS - whole_digits, 1), _MOST_DECIMALS)


def _violations(violations: list[Violation]) -> list[str]:
    if not violations:
        return []
    lines = [f"{_count(len(violations), 'violation')}:"]
    lines += [f"  {violation}" for violation in violations[:_MOST_VIOLATIONS]]
    if len(violations) > _MOST_VIOLATIONS:
        lines.append("  ... (--json lists them all)")
    return lines


def _about_the_run(result: Result) -> list[str]:
    lines = []
    fleet_matters = bool(result.unserved) or result.instance.objective is Objective.VEHICLES
    if result.min_vehicles and fleet_matters:
        fewest = _count(result.min_vehicles, "vehicle")
        lines.append(_labelled("Proven:", f"at least {fewest} for all usable jobs"))
    if result.choice:
        lines.append(_labelled("Chosen:", result.choice))
    if result.stages:
        stages = ", ".join(f"{stage.name} {stage.seconds:.1f}" for stage in result.stages)
        lines.append(_labelled("Seconds:", stages))
    return lines


def _notes(result: Result) -> list[str]:
    lines = []
    if result.unserved:
        first = result.unserved[0]
        jobs = _count(len(result.unserved), "job")
        lines.append(_labelled("Unserved:", f"{jobs}, first {first.job}: {first.reason}"))
    for index, assumption in enumerate(result.assumptions):
        lines.append(_labelled("Assumed:" if index == 0 else "", assumption))
    return lines


def _labelled(label: str, text: str) -> str:
    return f"{label:<10}{text}"


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
