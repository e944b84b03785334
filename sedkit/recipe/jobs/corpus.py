"""Stages 0 and 1, around the recipe's own local/download.py and local/prepare.py."""

import inspect
import logging
import runpy
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sedkit.core.errors import InputError, suggestion
from sedkit.io.archives import read_scp, write_scp
from sedkit.io.audio import is_command
from sedkit.io.data_dir import DataDir, classes_of, raise_all, read_data_dir, write_data_dir
from sedkit.io.data_labels import label_rows
from sedkit.io.files import file_digest, value_digest
from sedkit.io.kaldi_tables import unescaped
from sedkit.recipe.checking import Checked, check_sets, summary
from sedkit.recipe.corpus import Corpus
from sedkit.recipe.plan import Plan
from sedkit.recipe.stamps import size_and_time

logger = logging.getLogger(__name__)


def call_local(recipe: Path, name: str, folder: Path, options: Mapping[str, Any]) -> Any:
    """Call `name(folder, **options)` in local/<name>.py, holding the options to its signature."""
    script = recipe / "local" / f"{name}.py"
    sys.path.insert(0, str(script.parent))
    sys.dont_write_bytecode = True
    function = runpy.run_path(str(script)).get(name)
    if function is None:
        raise InputError.at(script, None, f"this script must define a function named {name}")
    parameters = dict(list(inspect.signature(function, eval_str=True).parameters.items())[1:])
    values = {}
    for key, value in options.items():
        if key not in parameters:
            hint = suggestion(key, parameters) or f"; {script} takes {', '.join(parameters) or 'none'}"
            raise InputError(f"unknown setting '{name}.{key}'{hint}")
        kind = parameters[key].annotation
        try:
            values[key] = (
                value if kind is inspect.Parameter.empty else TypeAdapter(kind).validate_python(value)
            )
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Input ")
            raise InputError(f"{name}.{key} is {value!r}, but {cause}") from None
    for key, parameter in parameters.items():
        if values.setdefault(key, parameter.default) is inspect.Parameter.empty:
            raise InputError(f"{script} needs the setting {name}.{key}")
    return function(
        folder, **{key: recipe / it if isinstance(it, Path) else it for key, it in values.items()}
    )


def download(plan: Plan) -> None:
    if not (plan.recipe / "local" / "download.py").exists():
        raise InputError(
            f"this recipe cannot fetch its corpus: name it with --corpus, or put it in {plan.target}"
        )
    call_local(plan.recipe, "download", plan.out, plan.settings.download)


def prepare(plan: Plan) -> None:
    corpus: Corpus = call_local(plan.recipe, "prepare", plan.corpus, plan.settings.prepare)
    classes = corpus.classes or classes_of(clip for clips in corpus.sets.values() for clip in clips)
    sets = {
        name: DataDir(clips, classes, corpus.missing.get(name, ())) for name, clips in corpus.sets.items()
    }
    checked = check_sets(sets, plan.settings.data.allow_commands, plan.nj)
    if not plan.settings.data.skip_bad_clips:
        advice = "to go on without such clips, add --set data.skip_bad_clips=true"
        raise_all([fault.error for fault in checked.faults], advice)
    provides = {}
    for name, data in without_faults(checked).items():
        check_ids(name, data)
        write_data_dir(plan.out / name, data)
        read_data_dir(plan.out / name)  # holds the recipe's labels to the rules of the format
        logger.info("  %s", summary(name, data))
        provides[f"the audio of {name}"] = audio_digest(data, checked)
        provides[f"the labels of {name}"] = labels_digest(data)
        provides[f"the features of {name}"] = write_features(corpus.features, data, plan.out / name)
    for name, content in corpus.files.items():
        (plan.out / name).parent.mkdir(parents=True, exist_ok=True)
        (plan.out / name).write_bytes(content)
    sources = (clip.audio for data in sets.values() for clip in data.clips if not is_command(clip.audio))
    inside = f"{plan.corpus}/"
    read = {Path(source) for source in sources if not source.startswith(inside)}
    if corpus.features:
        read |= {corpus.features, *(ark for ark, _ in read_scp(corpus.features).values())}
    outside = sorted(path for path in read if not path.is_relative_to(plan.corpus))
    plan.declare(provides, {str(path): size_and_time(path) for path in outside})


def audio_digest(data: DataDir, checked: Checked) -> str:
    clips = sorted(data.clips, key=lambda clip: clip.id)
    return value_digest([(clip.id, checked.audio[clip.audio].digest, clip.segment) for clip in clips])


def labels_digest(data: DataDir) -> str:
    clips = sorted(data.clips, key=lambda clip: clip.id)
    labels = [(it.id, it.speaker, it.labels.level, it.labels.level and label_rows(it)) for it in clips]
    return value_digest([labels, data.classes, data.names(), data.missing])


def without_faults(checked: Checked) -> dict[str, DataDir]:
    """Clips that are left out count as missing, so that coverage shows them."""
    for fault in checked.faults:
        logger.warning("left out: %s", fault.error)
    sets = {}
    for name, data in checked.sets.items():
        bad = {fault.clip for fault in checked.faults if fault.set == name}
        clips = [clip for clip in data.clips if clip.id not in bad]
        sets[name] = replace(data, clips=clips, missing=[*data.missing, *map(unescaped, sorted(bad))])
    return sets


def check_ids(name: str, data: DataDir) -> None:
    if not data.clips:
        raise InputError(f"the set '{name}' has no usable clips")
    for clip_id, uses in Counter(clip.id for clip in data.clips).items():
        if uses > 1 or clip_id.split() != [clip_id]:
            raise InputError(f"the id '{clip_id}' of the set '{name}' is used twice, or has white space")


def write_features(scp: Path | None, data: DataDir, folder: Path) -> str:
    """List the set's outside features, and give their digest."""
    if scp is None:
        return ""
    entries = read_scp(scp)
    raise_all(
        [InputError.at(scp, None, f"'{c.id}' has no features") for c in data.clips if c.id not in entries]
    )
    own = {clip.id: entries[clip.id] for clip in data.clips}
    write_scp(folder / "feats.scp", own)
    digests = {ark: file_digest(ark) for ark in {ark for ark, _ in own.values()}}
    return value_digest({key: (digests[ark], offset) for key, (ark, offset) in own.items()})
