"""How instances and results show in a notebook."""

import html
from collections.abc import Mapping


def html_table(caption: str, rows: Mapping[str, object]) -> str:
    """One line for each value that is not ``None``. All text stays text."""
    lines = []
    for name, value in rows.items():
        if value is not None:
            style = ".2%" if name.endswith("gap") else ",.7g"
            text = html.escape(format(value, style if isinstance(value, float) else ""))
            lines.append(f"<tr><th>{name.replace('_', ' ')}</th><td>{text}</td></tr>")
    return f"<table><caption>{html.escape(caption)}</caption>{''.join(lines)}</table>"
