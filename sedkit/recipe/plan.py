"""What a step's jobs are told. They read nothing else, so editing a config cannot disturb a running stage."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from sedkit.core.settings.experiment import Settings
from sedkit.core.settings.features import FeatureSettings
from sedkit.io.files import value_digest, write_json


@dataclass(frozen=True)
class Plan:
    """Jobs write under `out`. When all have succeeded, that moves to `target`."""

    settings: Settings
    recipe: Path
    workdir: Path
    corpus: Path
    target: Path
    work: Path
    nj: int
    ngpu: int | None

    @property
    def out(self) -> Path:
        return self.work / "out"

    def data(self, name: str) -> Path:
        return self.workdir / "data" / name

    def dump(self, name: str) -> Path:
        return dump_folder(self.workdir, self.settings.features) / name

    def write(self) -> None:
        write_json(self.work / "plan.json", asdict(self))

    @classmethod
    def read(cls, work: Path) -> Plan:
        return TypeAdapter(cls).validate_python(json.loads((work / "plan.json").read_bytes()))

    def declare(self, provides: dict[str, str], outside: dict[str, list[int]]) -> None:
        """Stage 1's part of its stamp."""
        write_json(self.work / "declared.json", [provides, outside])


def dump_folder(workdir: Path, features: FeatureSettings) -> Path:
    """Named for the feature settings, so that experiments share features just when they can."""
    return workdir / "dump" / f"{features.kind}-{value_digest(asdict(features))[:8]}"
