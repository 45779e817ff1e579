"""A YAML file as plain values, with the line of each.

Scalars stay text: YAML would turn `no` into False and `06:00` into 360 whatever was meant.
"""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from ..model import limits
from ..model.errors import ConfigError, KeyPath, Problem
from ..model.secrets import SECRET_WORD, remember

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
_SECRET_KEYS = {"notify", "database", "query"}
_MERGE = "<<"


@dataclass
class Document:
    name: str
    values: Any = None
    """As written, before variables are read."""
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def placed(self, problem: Problem, key: KeyPath | None = None) -> Problem:
        """The problem with the file and line of `key`, or of its nearest parent that is written."""
        key = problem.key if key is None else key
        while key and key not in self.lines:
            key = key[:-1]
        return replace(problem, place=f"{self.name}, line {self.lines.get(key, 1)}")

    def report(self, key: KeyPath, message: str) -> None:
        self.problems.append(self.placed(Problem(key, message)))

    def expand(self, value: Any, key: KeyPath = ()) -> Any:
        """The value with each `${NAME}` read from the environment. `$${NAME}` stays as text."""
        if isinstance(value, dict):
            return {self.expand(k, (*key, k)): self.expand(v, (*key, k)) for k, v in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*key, at)) for at, item in enumerate(value)]
        if not isinstance(value, str):
            return value

        def read(match: re.Match[str]) -> str:
            escaped, name = match.groups()
            if escaped:
                return match[0][1:]
            if name not in os.environ:
                self.report(key, f"The environment variable {name} is not set.")
                return match[0]
            text = os.environ[name]
            if "://" in value + text or SECRET_WORD.search(name) or _SECRET_KEYS & set(key):
                remember(text, match[0])
            return text

        return _VARIABLE.sub(read, value)


def parse_document(name: str, content: bytes) -> Document:
    document = Document(name)
    if len(content) > limits.CONFIG_BYTES:
        raise ConfigError(f"{name} is larger than a config may be ({limits.CONFIG_BYTES:,} bytes).")
    try:
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        mark = error.problem_mark
        advice = "Check the indentation (spaces, not tabs), and quote text that holds : { * or #."
        place = f"{name}, line {mark.line + 1 if mark else 1}"
        raise ConfigError(
            Problem((), f"Not valid YAML: {error.problem}. {advice}", place)
        ) from None
    except yaml.YAMLError:
        raise ConfigError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise _too_deep(name) from None
    if root is not None:
        document.values = _Builder(document).value(root, ())
    return document


def as_yaml(values: Any) -> str:
    return yaml.dump(values, Dumper=_TextDumper, sort_keys=False, allow_unicode=True)


class _TextDumper(yaml.SafeDumper):
    yaml_implicit_resolvers = {}  # noqa: RUF012  (so that `1.5` needs no quotes)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> yaml.Node:
        return super().represent_data(str(data) if isinstance(data, int | float) else data)


def _too_deep(name: str) -> ConfigError:
    return ConfigError(f"{name} nests deeper than a config may ({limits.CONFIG_DEPTH} levels).")


@dataclass
class _Builder:
    document: Document
    count: int = 0

    def value(self, node: yaml.Node, key: KeyPath) -> Any:
        self._count(len(key))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key, len(key))
        if isinstance(node, yaml.SequenceNode):
            for at, item in enumerate(node.value):
                self.document.lines[*key, at] = item.start_mark.line + 1
            return [self.value(item, (*key, at)) for at, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, key: KeyPath, depth: int) -> dict[str, Any]:
        self._count(depth)
        values: dict[str, Any] = {}
        for name_node, item in node.value:
            if name_node.value == _MERGE:
                for base in reversed(item.value) if isinstance(item, yaml.SequenceNode) else [item]:
                    if isinstance(base, yaml.MappingNode):
                        values |= self._mapping(base, key, depth + 1)
                    else:
                        self.document.report(key, "'<<' merges a mapping, such as *common.")
        first_lines: dict[str, int] = {}
        for name_node, item in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str):
                self.document.report(key, "A key must be text. Put a value with { or [ in quotes.")
            elif name in first_lines:
                message = f"This key is repeated: it is also on line {first_lines[name]}. Keep one."
                place = f"{self.document.name}, line {line}"
                self.document.problems.append(Problem((*key, name), message, place))
            elif name != _MERGE:
                first_lines[name] = self.document.lines[*key, name] = line
                values[name] = self.value(item, (*key, name))
        return values

    def _count(self, depth: int) -> None:
        # Aliases let a small file stand for an endless one.
        self.count += 1
        if depth > limits.CONFIG_DEPTH:
            raise _too_deep(self.document.name)
        if self.count > limits.CONFIG_VALUES:
            raise ConfigError(
                f"{self.document.name} holds more values than a config may "
                f"({limits.CONFIG_VALUES:,}, with aliases written out)."
            )
