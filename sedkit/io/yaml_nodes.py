"""YAML as nodes that know their lines. It builds only plain values, of a bounded size."""

import json
import re
from typing import Any

import yaml

from sedkit.core.errors import InputError

MOST_DEPTH = 12
MOST_CHARACTERS = 100_000


class Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as YAML 1.2 and people do."""


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def composed(text: str, source: str) -> yaml.Node | None:
    if len(text) > MOST_CHARACTERS:
        raise InputError.at(source, None, f"a config may have {MOST_CHARACTERS} characters at most")
    try:
        root = yaml.compose(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise InputError.at(source, line, f"this is not valid YAML: {cause}") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InputError.at(source, None, f"this is not valid YAML: {str(error).splitlines()[0]}") from None
    if root:
        check_expansion(root, source)
    return root


def check_expansion(root: yaml.Node, source: str) -> None:
    """Aliases let a few lines stand for billions of values, or for a value inside itself."""
    waiting, size = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        size += len(node.value)
        if depth > MOST_DEPTH:
            raise InputError.at(source, line_of(node), "this is nested too deeply to be a setting")
        if size > MOST_CHARACTERS:
            raise InputError.at(
                source, line_of(node), f"aliases repeat this past {MOST_CHARACTERS} characters"
            )
        if isinstance(node, yaml.MappingNode):
            waiting += [(part, depth + 1) for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(part, depth + 1) for part in node.value]


def constructed(node: yaml.Node, source: str) -> Any:
    try:
        value = Loader("").construct_document(node)
        json.dumps(value, sort_keys=True, default=str, ensure_ascii=False).encode()  # stamps will hold it
    except (yaml.YAMLError, ValueError) as error:
        raise InputError.at(source, line_of(node), str(getattr(error, "problem", error))) from None
    except (LookupError, AttributeError, TypeError, OverflowError):  # PyYAML's, as for `!!bool x`
        raise InputError.at(
            source, line_of(node), "this value does not fit its tag, or has odd keys"
        ) from None
    return value


def line_of(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def items(node: yaml.Node | None, source: str) -> list[tuple[str, yaml.Node, yaml.Node]]:
    if node is None:
        return []
    if not isinstance(node, yaml.MappingNode):
        raise InputError.at(source, line_of(node), "expected lines of the form `key: value`")
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise InputError.at(source, line_of(key), "a key must be a plain name")
        if key.value in lines:
            raise InputError.at(
                source, line_of(key), f"'{key.value}' is already set on line {lines[key.value]}"
            )
        lines[key.value] = line_of(key)
    return [(key.value, key, value) for key, value in node.value]
