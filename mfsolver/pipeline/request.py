"""What a run asks of a backend beside the instance, and whether a backend can give that."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from mfsolver.backends import Backend, Capability
from mfsolver.backends.base import declared
from mfsolver.errors import Author, blame
from mfsolver.model import Instance
from mfsolver.model.features import features


@dataclasses.dataclass(frozen=True)
class Request:
    """``options`` are values for a backend's fields, where ``None`` asks for nothing."""

    options: Mapping[str, object] = dataclasses.field(default_factory=dict)
    prefers_learned: bool = False
    is_warm: bool = False
    has_locks: bool = False
    is_fleet_short: bool = False

    @property
    def wants_policy(self) -> bool:
        has_checkpoint = self.options.get("checkpoint") is not None
        return self.prefers_learned or has_checkpoint or self.options.get("device") == "gpu"

    @property
    def of_refinement(self) -> "Request":
        return Request(is_warm=True, has_locks=self.has_locks)

    @property
    def flags(self) -> list[str]:
        """What was asked for that not every backend has, as on the command line."""
        names = self._options_for(None)
        flags = ["--device gpu" if name == "device" else f"--{keyword_of(name)}" for name in names]
        if self.has_locks:
            flags.append("--lock")
        return flags

    def missing_option(self, backend: Backend) -> str | None:
        """An option that is given, and that ``backend`` has no field for."""
        for name in self._options_for(backend):
            if not dataclasses.is_dataclass(backend) or not hasattr(backend, name):
                return name
        return None

    def configured(self, backend: Any) -> Backend:
        options = self._options_for(backend)
        return dataclasses.replace(backend, **options) if options else backend

    def _options_for(self, backend: Backend | None) -> dict[str, object]:
        options = {name: value for name, value in self.options.items() if value is not None}
        if options.get("device") == "cpu" and not hasattr(backend, "device"):
            del options["device"]  # What has no choice of device runs on the CPU anyway.
        return options


PLAIN_REQUEST = Request()


def why_not(backend: Backend, instance: Instance, request: Request = PLAIN_REQUEST) -> str | None:
    """What keeps ``backend``, as it is configured, from taking ``instance``, if anything."""
    if missing := features(instance) - backend.features:
        return f"does not support {', '.join(sorted(missing))}"
    declaration = declared(backend)
    if request.has_locks and Capability.KEEPS_LOCKS not in declaration.capabilities:
        return "cannot keep part of a plan locked; use mfvrp as it is"
    if request.is_fleet_short and Capability.LEAVES_UNSERVED not in declaration.capabilities:
        return "cannot plan for a fleet that is too small; use auto as it is"
    with blame(Author.of("backend", backend.name, backend)):
        reason = declaration.why_not(instance)
        if not reason and not request.is_warm:
            reason = declaration.why_not_cold(instance)
    return str(reason) if reason else None


def keyword_of(field: str) -> str:
    """The keyword of ``solve`` that sets a backend's ``field``."""
    return field.removeprefix("num_")
