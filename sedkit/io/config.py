"""Settings from YAML and `--set`, with every mistake traced to the line that made it."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_type_hints

import yaml
from pydantic import TypeAdapter, ValidationError

from sedkit.core.errors import InputError, suggestion
from sedkit.core.settings.experiment import Settings
from sedkit.io.files import read_text
from sedkit.io.yaml_nodes import MOST_DEPTH, composed, constructed, items, line_of

Key = tuple[str, ...]
Entries = dict[Key, tuple[Any, str]]  # a value, and where it was given

SHARED_BY_MODELS = ("download", "prepare", "data.allow_commands", "data.skip_bad_clips")


def load_config(path: Path, overrides: Sequence[str] = ()) -> dict[str, Settings]:
    """The settings of each model, in order. A config with no `models` gives one, named ''."""
    shared, models = read_entries(path, ())
    given = dict(entry for override in overrides for entry in override_entries(override).items())
    config: dict[str, Settings] = {}
    for name, own in (models or {"": {}}).items():
        entries = shared | own | given
        config[name] = validated(entries, path)
        for key, source in config[name].sources:
            if cause := source_fault(key[0], config[name], None if source == name else config.get(source)):
                raise InputError(f"{entries[key][1]}: {'.'.join(key[:2])} names '{source}', {cause}")
    return config


def source_fault(section: str, own: Settings, source: Settings | None) -> str | None:
    """Why one model cannot build on another, found before either is trained."""
    if source is None:
        return "but must name an earlier entry of models"
    if heard := sorted(set(source.data.train) & {own.data.dev, *own.data.test}):
        return f"which trains on {heard[0]}, where this model is scored"
    outputs = {
        "pseudo_labels": ["tagger"],
        "distillation": ["activity", "monophonic"],
        "agreement": ["activity", "monophonic", "tokens"],
    }.get(section)
    if outputs:
        if source.network.output not in outputs:
            return f"which must have network.output: {' or '.join(outputs)}"
        if not set(own.data.train) <= set(source.data.train):
            return "which must list all of this model's training sets in its data.train"
    elif source.features != own.features:
        return "which has other features"
    elif source.fusion.members:
        return "which is a fusion"
    elif section == "fusion" and source.network.output != own.network.output:
        return "which has another network.output"
    return None


def read_entries(path: Path, including: tuple[Path, ...]) -> tuple[Entries, dict[str, Entries]]:
    """A file's entries over those of its `base`, and each model's own."""
    if path.resolve() in including:
        raise InputError.at(path, None, "this config is its own base")
    shared: Entries = {}
    base: Entries = {}
    models: dict[str, Entries] | None = None
    base_models: dict[str, Entries] = {}
    for name, key_node, node in items(composed(read_text(path), str(path)), str(path)):
        if name == "base":
            base_path = path.parent / str(constructed(node, str(path)))
            if not os.path.isfile(base_path):  # noqa: PTH113 (Path's raises on a long name)
                raise InputError.at(path, line_of(node), f"the base {base_path} does not exist")
            base, base_models = read_entries(base_path, (*including, path.resolve()))
        elif name == "models":
            models = model_entries(node, path)
        else:
            shared |= flattened(tuple(name.split(".")), node, str(path), line_of(key_node))
    return base | shared, base_models if models is None else models


def model_entries(node: yaml.Node, path: Path) -> dict[str, Entries]:
    if not isinstance(node, yaml.SequenceNode):
        raise InputError.at(path, line_of(node), "models must be a list, and each entry needs a name")
    models: dict[str, Entries] = {}
    for model in node.value:
        entries = flattened((), model, str(path), line_of(model))
        name = str(entries.pop(("name",), ("",))[0])
        if not re.fullmatch(r"\w[\w+-]*", name) or name in models:
            raise InputError.at(
                path, line_of(model), "each model needs a name of its own: letters, digits, _ and -"
            )
        for key, (_, where) in entries.items():
            if key[0] in SHARED_BY_MODELS or ".".join(key) in SHARED_BY_MODELS:
                raise InputError(f"{where}: all models share {'.'.join(key)}, so set it outside models")
        models[name] = entries
    return models


def override_entries(override: str) -> Entries:
    name, equals, text = override.partition("=")
    source = f"--set {override}"
    if not equals or not text.strip():
        raise InputError(f"{source}: expected KEY=VALUE, such as training.steps=1000")
    node = composed(text, source)
    if node is None:
        raise InputError(f"{source}: the value is only a comment; put it in quotes")
    entries = flattened(tuple(name.strip().split(".")), node, source, None)
    return {key: (value, source) for key, (value, _) in entries.items()}


def flattened(key: Key, node: yaml.Node, source: str, line: int | None) -> Entries:
    if len(key) > MOST_DEPTH:
        raise InputError.at(source, line, "this is nested too deeply to be a setting")
    if key and not isinstance(node, yaml.MappingNode):
        value = constructed(node, source)
        is_empty_section = value is None and len(key) == 1 and key[0] in names_under(())
        return {} if is_empty_section else {key: (value, f"{source}:{line}")}
    entries: Entries = {}
    for name, key_node, value in items(node, source):
        entries |= flattened((*key, *name.split(".")), value, source, line_of(key_node))
    return entries


def validated(entries: Entries, path: Path) -> Settings:
    tree: dict[str, Any] = {}
    for key, (value, _) in entries.items():
        branch = tree
        for name in key[:-1]:
            if not isinstance(branch.get(name), dict):
                branch[name] = {}
            branch = branch[name]
        branch[key[-1]] = value
    try:
        return TypeAdapter(Settings).validate_python(tree)
    except ValidationError as errors:
        error = errors.errors()[0]
    place = tuple(str(name) for name in error["loc"] if name != "[key]")
    blamed = [key for key in entries if key[: len(place)] == place or place[: len(key)] == key]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "unexpected_keyword_argument":
        name = ".".join(place if len(place) > len(blamed[-1]) else blamed[-1])  # longer inside a list
        raise InputError(f"{entries[blamed[-1]][1]}: unknown setting '{name}'{nearest_setting(name)}")
    if error["type"] == "value_error":  # settings that contradict each other
        named = [key for key in blamed if key[-1] in message]
        where = entries[named[-1]][1] if named else path
        raise InputError(": ".join(filter(None, [str(where), ".".join(place), message])))
    value, where = entries[blamed[-1]]
    wanted = {"tuple_type": "should be a list, such as [a, b]", "dataclass_type": "should hold settings"}
    message = wanted.get(error["type"], message.removeprefix("Input "))
    shown = "a list" if isinstance(value, list) else repr(value)
    raise InputError(f"{where}: {'.'.join(blamed[-1])} is {shown}, but {message[0].lower()}{message[1:]}")


def names_under(key: Key) -> dict[str, Any]:
    kind: Any = Settings
    for name in key:
        kind = get_type_hints(kind)[name]
    return get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}


def all_keys(key: Key = ()) -> list[Key]:
    return [leaf for name in names_under(key) for leaf in all_keys((*key, name))] or [key]


def nearest_setting(name: str) -> str:
    """The right name in the wrong section is the likelier mistake."""
    keys = all_keys()
    moved = [key for key in keys if key[-1] == name.rpartition(".")[2]]
    return f"; did you mean '{'.'.join(moved[0])}'?" if moved else suggestion(name, map(".".join, keys))
