"""Our own JSON documents, each of which begins with its format and version."""

import json
import os
from typing import Any

from mfsolver.errors import InputError
from mfsolver.io.files import read_text


def load_json(path: str | os.PathLike[str], expected_format: str, version: int) -> dict[str, Any]:
    """One of our own documents, of a version that this release can read."""
    try:
        document = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != expected_format:
        raise InputError(f'{path} lacks "format": "{expected_format}". Is it the right file?')
    if document.get("version") != version:
        raise InputError(
            f"{path} has version {document.get('version')!r}, and this mfsolver reads {version}. "
            "Upgrade mfsolver."
        )
    return document
