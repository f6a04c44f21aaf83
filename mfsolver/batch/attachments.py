"""Files that travel with a task as bytes, so that a worker needs no shared file system."""

import dataclasses
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from mfsolver.errors import InputError, OutputError
from mfsolver.io.options import is_path

Options = TypeVar("Options", bound=Any)


@dataclass(frozen=True)
class Attached:
    """A file, by the path that the user gave and its content."""

    path: str
    content: bytes = field(repr=False)


def attach(thing: Any) -> Any:
    """The file if ``thing`` is a path, and otherwise ``thing`` itself."""
    if not is_path(thing):
        return thing
    try:
        return Attached(str(thing), Path(thing).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {thing}: {error.strerror}.") from None


def with_attached(options: Options, *names: str) -> Options:
    """A dataclass of options, with the files in place of the paths in those fields."""
    return dataclasses.replace(options, **{name: attach(getattr(options, name)) for name in names})


class TemporaryCopies:
    """Files for what is attached. They last until :meth:`close`."""

    def __init__(self) -> None:
        self._folders = ExitStack()
        self._originals: dict[str, str] = {}  # By the copy's path.

    def close(self) -> None:
        self._folders.close()

    def new(self, original: str, content: bytes = b"") -> str:
        """The path of a copy. It has a folder of its own, so that it can keep its name."""
        try:
            folder = self._folders.enter_context(tempfile.TemporaryDirectory())
            path = Path(folder) / Path(original).name
            path.write_bytes(content)
        except OSError as error:
            raise OutputError(
                f"Cannot write a temporary copy of {original}: {error.strerror}. "
                "Make room, or set TMPDIR to another folder."
            ) from None
        self._originals[str(path)] = original
        return str(path)

    def unpack(self, thing: Any) -> Any:
        """The inverse of :func:`attach`."""
        return self.new(thing.path, thing.content) if isinstance(thing, Attached) else thing

    def unpack_options(self, options: Options) -> Options:
        """The inverse of :func:`with_attached`."""
        values = {name: self.unpack(value) for name, value in vars(options).items()}
        return dataclasses.replace(options, **values)

    def with_original_names(self, message: str) -> str:
        """The message with the user's files in place of the copies."""
        for copy, original in self._originals.items():
            message = message.replace(copy, original)
        return message
