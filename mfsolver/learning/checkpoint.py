"""Checkpoints: plain arrays and a JSON header in one ``.npz`` file, with no pickle."""

import functools
import json
import os
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing

FORMAT = "mfsolver-checkpoint"
VERSION = 1
MAX_BYTES = 2**30  # Unpacked. A small archive could otherwise fill the memory.

_HEADER = ("kind", "settings", "step", "seconds", "device", "history")  # The fields kept as JSON.
_WEIGHTS, _STATE = "weights/", "state/"  # How the names of those arrays begin.
_READ_ERRORS = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)

Weights: TypeAlias = dict[str, Any]
"""Arrays by their path in the network, such as ``hidden/kernel``."""


@dataclass(frozen=True)
class Checkpoint:
    """A policy, and all that is needed to go on training it.

    Attributes
    ----------
    kind, settings
        The recipe, and the options that it was given.
    weights
        Those that did best in validation.
    step, seconds, device, history
        How far training got, how long that took, where, and each validation's figures.
    state
        The trainer's arrays at ``step``. Planning does not need them.
    path
        The file that it was read from, for messages.
    """

    kind: str
    settings: dict[str, Any]
    weights: Weights
    step: int = 0
    seconds: float = 0.0
    device: str = ""
    history: list[dict[str, float]] = field(default_factory=list)
    state: list[np.ndarray] = field(default_factory=list)
    path: str = ""

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.seconds:.0f} s on {self.device}"

    @property
    def label(self) -> str:
        """What a result's stages call this policy."""
        return self.kind if self.step else f"{self.kind}:untrained"

    @property
    def is_stripped(self) -> bool:
        """Whether it is of a run that has begun, but cannot go on."""
        return bool(self.history) and not self.state

    def stripped(self) -> "Checkpoint":
        """All but the training state, which is most of the bytes."""
        return replace(self, state=[])

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {name: getattr(self, name) for name in _HEADER}
        arrays = {
            "header": np.array(json.dumps({"format": FORMAT, "version": VERSION, **header})),
            **{f"{_WEIGHTS}{name}": array for name, array in self.weights.items()},
            **{f"{_STATE}{index}": array for index, array in enumerate(self.state)},
        }
        with replacing(path) as scratch, scratch.open("wb") as stream:
            np.savez_compressed(stream, **arrays)

    def fitting(self, shapes: Mapping[str, tuple[int, ...]]) -> Weights:
        """The weights, which must be finite and have exactly these shapes."""
        for name in sorted({*shapes, *self.weights}):
            array = self.weights.get(name, np.empty(0))
            is_sound = array.dtype.kind == "f" and np.isfinite(array).all()
            if array.shape != shapes.get(name) or not is_sound:
                raise InputError(
                    f"{self.path}: the weights {name!r} do not fit a {self.kind} policy. "
                    "Train it again with `mfsolver train`."
                )
        return {name: array.astype(np.float32) for name, array in self.weights.items()}


def load_checkpoint(path: str | os.PathLike[str], kinds: Collection[str]) -> Checkpoint:
    """Reads a checkpoint, which must be of one of ``kinds``."""
    try:
        checkpoint = _read(path)
    except InputError:
        raise
    except _READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or no checkpoint"
        raise InputError(f"Cannot read {path}: {cause}. `mfsolver train` makes one.") from None
    if checkpoint.kind not in kinds:
        wanted = " or ".join(kinds)
        raise InputError(f"{path} holds a {checkpoint.kind} policy; this needs {wanted}.")
    return checkpoint


@functools.cache
def shipped(kind: str) -> Checkpoint:
    """The weights that come with the package."""
    return load_checkpoint(Path(__file__).with_name("weights") / f"{kind}.npz", [kind])


def _read(path: str | os.PathLike[str]) -> Checkpoint:
    with Path(path).open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
        assert archive.zip is not None
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_BYTES >> 30} GB, the limit.")
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").item())
    if header["format"] != FORMAT or not isinstance(header["settings"], dict):
        raise ValueError(header["format"])
    if header["version"] != VERSION:
        raise InputError(
            f"{path} has version {header['version']!r}, and this mfsolver reads {VERSION}. "
            "Upgrade mfsolver."
        )
    weights = {
        name.removeprefix(_WEIGHTS): array
        for name, array in arrays.items()
        if name.startswith(_WEIGHTS)
    }
    state = [arrays[f"{_STATE}{index}"] for index in range(len(arrays) - len(weights))]
    fields = {name: header[name] for name in _HEADER}
    return Checkpoint(weights=weights, state=state, path=str(path), **fields)
