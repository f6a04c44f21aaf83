"""How instances and results show in a notebook."""

import html
from collections.abc import Mapping


def html_table(caption: str, rows: Mapping[str, object]) -> str:
    """One line for each value that is not ``None``. All text stays text."""
    lines = [
        f"<tr><th>{name.replace('_', ' ')}</th><td>{html.escape(_as_text(name, value))}</td></tr>"
        for name, value in rows.items()
        if value is not None
    ]
    return f"<table><caption>{html.escape(caption)}</caption>{''.join(lines)}</table>"


def _as_text(name: str, value: object) -> str:
    if not isinstance(value, float):
        return format(value)
    return f"{value:.2%}" if name.endswith("gap") else f"{value:,.7g}"
