"""The steps that make up each stage: what each reads, and where it writes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sedkit.core.errors import InputError, suggestion
from sedkit.core.settings.experiment import Settings
from sedkit.io.files import file_digest, read_text, value_digest
from sedkit.recipe.plan import dump_folder
from sedkit.recipe.stamps import CORPUS, Stamp, dotted

STAGES = ("fetch the corpus", "prepare the data", "compute features", "train", "decode", "score")
# Moving a folder outdates the paths inside it, but not the models that were trained from it.
LOCATION = "its location"


@dataclass(frozen=True)
class Step:
    stage: int
    target: Path
    settings: Settings
    reads: dict[str, Any]  # settings, by dotted name
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def stamp(self) -> Stamp | None:
        return Stamp.read(self.target, self.stage)

    @property
    def fingerprint(self) -> str:
        return value_digest([self.stage, self.reads, {k: v for k, v in self.inputs.items() if k != LOCATION}])

    def changes(self) -> list[str] | None:
        """None if the step has never finished here, and empty if it is up to date."""
        if not (stamp := self.stamp):
            return None
        # A setting that was added to sedkit since then has changed only if it is not at its default.
        defaults = section(Settings(), *self.reads)
        stamp = replace(stamp, settings=defaults | stamp.settings)
        changes = list(stamp.changes(self.target, self.reads, self.inputs))
        return [*changes, "another version of sedkit made it"] if stamp.is_outdated(self.stage) else changes


def section(settings: Settings, *names: str) -> dict[str, Any]:
    """The settings at or under these dotted names."""
    everything = {
        key: leaf for part, value in asdict(settings).items() for key, leaf in dotted(part, value).items()
    }
    return {
        key: leaf for key, leaf in everything.items() if any(f"{key}.".startswith(f"{n}.") for n in names)
    }


@dataclass(frozen=True)
class Run:
    """One call of a recipe's run.sh."""

    recipe: Path
    workdir: Path
    given_corpus: Path | None
    tag: str
    models: dict[str, Settings]

    @property
    def shared(self) -> Settings:
        return next(iter(self.models.values()))

    @cached_property
    def corpus(self) -> Path:
        """`--corpus` is remembered, so that `--stage 3` need not repeat it."""
        if self.given_corpus:
            return self.given_corpus
        stamp = Stamp.read(self.workdir / "data", 1)
        remembered = stamp and stamp.settings.get("--corpus")
        return Path(remembered) if remembered else self.downloaded

    @property
    def downloaded(self) -> Path:
        return self.workdir / "downloads" / "corpus"

    def experiment(self, model: str) -> Path:
        return self.workdir / "exp" / self.tag / model

    def steps(self, stage: int, list_corpus: bool = True) -> Iterator[Step]:
        """Lazily: a step's inputs are what the steps before it provide by then."""
        if stage == 0:
            yield from self.download_step()
        elif stage == 1:
            yield self.data_step(list_corpus)
        elif stage == 2:
            needed = {
                dump_folder(self.workdir, settings.features) / name: settings
                for settings in self.models.values()
                for name in (*settings.data.train, *settings.scored_sets)
            }
            for target, settings in needed.items():
                inputs = self.of_data("audio", [target.name]) | {LOCATION: str(target)}
                if settings.features.kind == "external":
                    inputs |= self.of_data("features", [target.name])
                files = (source.model or source.soundnet for source in settings.features.sources)
                inputs |= {file: file_digest(self.workdir / file) for file in files if file}
                yield Step(2, target, settings, section(settings, "features"), inputs)
        else:
            build = {3: self.training_step, 4: self.decoding_step, 5: self.scoring_step}[stage]
            yield from (build(self.experiment(name), settings) for name, settings in self.models.items())

    def download_step(self) -> Iterator[Step]:
        brought = (
            self.downloaded.is_dir() and not Stamp.read(self.downloaded, 0) and any(self.downloaded.iterdir())
        )
        if self.corpus == self.downloaded and not brought:
            yield Step(
                0, self.downloaded, self.shared, section(self.shared, "download"), self.local("download")
            )

    def data_step(self, list_corpus: bool) -> Step:
        reads = section(self.shared, "prepare", "data.skip_bad_clips")
        reads["--corpus"] = None if self.corpus == self.downloaded else str(self.corpus)
        inputs = self.local("prepare") | {LOCATION: str(self.corpus)}
        # The files that prepare.py may read: those that its settings name, and those kept with the configs.
        named = [self.recipe / value for value in self.shared.prepare.values() if isinstance(value, str)]
        kept = [path for path in (self.recipe / "conf").glob("[!.]*[!~]") if path.suffix != ".yaml"]
        inputs |= {path.name: file_digest(path) for path in filter(os.path.isfile, kept + named)}
        if list_corpus:
            inputs[CORPUS] = listing_digest(self.corpus, self.workdir)
        return Step(1, self.workdir / "data", self.shared, reads, inputs)

    def training_step(self, target: Path, settings: Settings) -> Step:
        data = "data.train", "data.dev", "data.labels", "data.held_out", "data.fold", "data.folds"
        model = "features", "network", "loss", "augmentation", "training", "scoring.collar"
        teaching = "self_training", "mean_teacher", "pseudo_labels", "agreement", "distillation", "fusion"
        reads = section(settings, *data, *model, *teaching)
        inputs = self.of_sets(settings, settings.data.learned_from)
        for _, source in settings.sources:
            inputs[f"the model {source}"] = provided(self.experiment(source), 3)
        return Step(3, target, settings, reads, inputs)

    def decoding_step(self, target: Path, settings: Settings) -> Step:
        scoring = "scoring.collar", "scoring.segment", "scoring.training_set"
        reads = section(settings, "decoding", "data.test", *scoring)
        inputs = self.of_sets(settings, settings.scored_sets) | {"the model": provided(target, 3)}
        return Step(4, target, settings, reads, inputs | {LOCATION: str(target)})

    def scoring_step(self, target: Path, settings: Settings) -> Step:
        return Step(
            5, target, settings, section(settings, "scoring"), {"the decoded output": provided(target, 4)}
        )

    def local(self, script: str) -> dict[str, str]:
        """The recipe's own code: the named script, and the helpers beside it that it imports."""
        files = {path.stem: path for path in sorted((self.recipe / "local").glob("*.py"))}
        used = [script] if script in files else []
        for name in used:
            imported = re.findall(r"^\s*(?:from|import) (\w+)", read_text(files[name]), re.MULTILINE)
            used += [helper for helper in dict.fromkeys(imported) if helper in files and helper not in used]
        return {f"local/{name}.py": file_digest(files[name]) for name in used}

    def of_data(self, what: str, sets: list[str] | tuple[str, ...]) -> dict[str, str]:
        stamp = Stamp.read(self.workdir / "data", 1)
        provides = stamp.provides if stamp else {}
        prepared = [key.removeprefix("the audio of ") for key in provides if key.startswith("the audio of ")]
        for name in sets:
            if name not in prepared:
                hint = suggestion(name, prepared) or f"; it made {', '.join(prepared)}"
                raise InputError(f"the config names the set '{name}', which stage 1 did not make{hint}")
        return {f"the {what} of {name}": provides[f"the {what} of {name}"] for name in sets}

    def of_sets(self, settings: Settings, sets: tuple[str, ...]) -> dict[str, str]:
        dump = dump_folder(self.workdir, settings.features)
        return self.of_data("labels", sets) | {
            f"the features of {name}": provided(dump / name, 2) for name in sets
        }


def provided(folder: Path, stage: int) -> str:
    stamp = Stamp.read(folder, stage)
    return value_digest(stamp and stamp.provides)


def listing_digest(corpus: Path, workdir: Path) -> str:
    """Of the files' names, sizes and times. Reading a corpus on every run would take too long."""
    seen = {str((workdir / name).resolve()) for name in ("data", "dump", "exp")}
    digests = []
    for folder, folders, files in os.walk(corpus, followlinks=True):
        real, place = os.path.realpath(folder), Path(folder)
        ours = Path(real).parent == workdir and place.name.startswith("data.")
        folders[:] = [] if real in seen or ours else sorted(name for name in folders if name[0] != ".")
        if real not in seen and not ours:
            paths = [place / name for name in sorted(files) if name[0] != "."]
            stats = [(path.name, path.stat()) for path in paths if path.exists()]
            facts = [(name, status.st_size, status.st_mtime_ns) for name, status in stats]
            digests.append(value_digest([str(place.relative_to(corpus)), facts]))
        seen.add(real)
    return value_digest(digests)
