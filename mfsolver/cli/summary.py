"""A result as a few lines for people."""

import math

from mfsolver.pipeline.result import Result

_SHOWN = 20  # Violations.


def summarise(result: Result, output: str | None = None) -> str:
    headline = f"{result.instance.name or 'Plan'}: {result.status}"
    if result.evaluation is None:
        return "\n".join([f"{headline}. {result.message}", *_notes(result)])
    headline += f", {_count(result.num_jobs, 'job')} on {_count(result.num_vehicles, 'vehicle')}"
    if result.backend:
        headline += f", by {result.backend} in {result.seconds:.1f} s"
    if result.interrupted:
        headline += " (interrupted)"
    lines = [headline, "", *_figures(result), ""]
    violations = result.evaluation.violations
    if violations:
        lines.append(f"{_count(len(violations), 'violation')}:")
        lines += [f"  {violation}" for violation in violations[:_SHOWN]]
        lines += ["  ... (--json lists them all)"] * (len(violations) > _SHOWN)
    if result.min_vehicles and (result.unserved or result.instance.objective == "vehicles"):
        lines.append(
            f"Proven:   at least {_count(result.min_vehicles, 'vehicle')} for all usable jobs"
        )
    if result.choice:
        lines.append(f"Chosen:   {result.choice}")
    if result.stages:
        stages = ", ".join(f"{stage.name} {stage.seconds:.1f}" for stage in result.stages)
        lines.append(f"Seconds:  {stages}")
    lines += _notes(result)
    if output:
        lines.append(f"Written:  {output}")
    return "\n".join(lines).rstrip()


def _figures(result: Result) -> list[str]:
    assert result.evaluation is not None
    unit = f" ({result.instance.metric.unit})" if result.instance.metric.unit else ""
    distance, cost = result.evaluation.distance, result.evaluation.cost
    bounded = (result.lower_bound, result.gap)
    rows = [(f"Distance{unit}", distance, *(bounded if cost == distance else (None, None)))]
    if cost != distance:
        rows.insert(0, ("Makespan" if cost == result.makespan else "Cost", cost, *bounded))
    if result.loaded_distance is not None and result.empty_distance is not None:
        rows.append(("  loaded", result.loaded_distance, None, None))
        rows.append(("  empty", result.empty_distance, result.empty_bound, result.empty_gap))
    digits = min(max(5 - math.floor(math.log10(distance or 1)), 1), 12)
    lines = [f"  {'':<14}{'plan':>16}{'lower bound':>16}{'gap':>9}"] * (bounded[0] is not None)
    for name, value, bound, gap in rows:
        line = f"  {name:<14}{value:>16,.{digits}f}"
        line += "" if bound is None else f"{bound:>16,.{digits}f}"
        lines.append(line + ("" if gap is None or gap > 10 else f"{gap:>9.2%}"))
    return lines


def _notes(result: Result) -> list[str]:
    lines = []
    if result.unserved:
        job, reason = result.unserved[0]
        lines.append(f"Unserved: {_count(len(result.unserved), 'job')}, first {job}: {reason}")
    for index, assumption in enumerate(result.assumptions):
        lines.append(f"{'' if index else 'Assumed:':<10}{assumption}")
    return lines


def _count(number: int | None, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
