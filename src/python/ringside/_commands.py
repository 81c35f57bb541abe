"""Makes a function of each command, from the options that the command declares for its command line."""
from __future__ import annotations

import inspect
import json
import keyword
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from . import _core


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def items_of(value: Any) -> list[object]:
    return list(value) if is_list(value) else [value]


def word_of(value: object) -> str:
    """A list becomes one word with commas."""
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        return ",".join(word_of(item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value)


@dataclass(frozen=True)
class Option:
    name: str  # "--ranks-per-node", or "LOG" for a positional argument
    value_name: str  # as the help shows it: "N", "KEY=VALUE"
    help: str
    required: bool
    is_flag: bool
    repeats: bool

    @property
    def positional(self) -> bool:
        return not self.name.startswith("-")

    @property
    def identifier(self) -> str:
        name = self.name.lstrip("-").replace("-", "_").lower()
        return name + "_" if keyword.iskeyword(name) else name

    @property
    def pair_sign(self) -> str | None:
        """What stands between a key and its value, if the option takes such pairs."""
        return next((sign for sign in "=:" if sign in self.value_name and self.repeats), None)

    def parameter(self) -> Parameter:
        if self.positional and self.repeats:
            return Parameter(self.identifier, Parameter.VAR_POSITIONAL)
        kind = Parameter.POSITIONAL_OR_KEYWORD if self.positional else Parameter.KEYWORD_ONLY
        default = Parameter.empty if self.required else False if self.is_flag else None
        return Parameter(self.identifier, kind, default=default)

    def words(self, value: object) -> list[str]:
        if value is None:
            return []
        if self.is_flag:
            if not isinstance(value, bool):
                raise TypeError(f"{self.identifier} is {value!r}; expected True or False")
            return [self.name] if value else []
        if isinstance(value, Mapping):
            if self.pair_sign is None:
                raise TypeError(f"{self.identifier} takes no mapping")
            for key, item in value.items():
                if word_of(key).endswith("version") and any(isinstance(one, float) for one in items_of(item)):
                    raise TypeError(f"{key} is {item!r}; expected a string, since the number 2.30 is 2.3")
            value = [f"{word_of(key)}{self.pair_sign}{word_of(item)}"
                     for key, item in value.items() if item is not None]
        if self.positional and self.repeats:
            arguments = [item for item in items_of(value) if item is not None]
            # Joined into one, compare(base_logs, new_logs) could compare two of the base's logs.
            if len(arguments) > 1 and any(map(is_list, arguments)):
                raise TypeError(f"{self.identifier} takes several arguments or one list, not several lists")
            value = arguments[0] if len(arguments) == 1 else arguments
        values = [word_of(item) for item in (items_of(value) if self.repeats else [value])]
        if any("\0" in word for word in values):
            raise ValueError(f"{self.identifier} holds a null character")
        return values if self.positional else [word for one in values for word in (self.name, one)]


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    options: list[Option]

    def signature(self) -> inspect.Signature:
        progress = Parameter("progress", Parameter.KEYWORD_ONLY, default=None)
        return inspect.Signature(sorted([*(option.parameter() for option in self.options), progress],
                                        key=lambda parameter: parameter.kind))

    def documentation(self) -> str:
        lines = [f"{option.identifier}: {option.help}" for option in self.options]
        return "\n".join([self.summary + ".", "", *lines, "progress: Called now and then with the fraction done"])

    def words(self, arguments: Mapping[str, object]) -> list[bytes]:
        named = [word for option in self.options if not option.positional
                 for word in option.words(arguments.get(option.identifier))]
        placed = [word for option in self.options if option.positional
                  for word in option.words(arguments.get(option.identifier))]
        return [os.fsencode(word) for word in [*named, *(["--", *placed] if placed else [])]]

    def function(self) -> Callable[..., dict[str, Any]]:
        signature = self.signature()

        def call(*positional: object, **keywords: object) -> dict[str, Any]:
            arguments = signature.bind(*positional, **keywords).arguments
            if arguments.get("format") == "json" and arguments.get("output") is None:
                del arguments["format"]
            elif arguments.get("format") is not None and arguments.get("output") is None:
                raise TypeError("format is that of the file which output names; the result is always a dictionary")
            text, messages = _core.run(self.name, self.words(arguments), arguments.get("progress"))
            for message in messages:
                warnings.warn(message, stacklevel=2)
            result: dict[str, Any] = json.loads(text)
            return result

        call.__name__ = call.__qualname__ = self.name
        call.__module__ = "ringside"
        call.__doc__ = self.documentation()
        setattr(call, "__signature__", signature)
        return call


COMMANDS = [Command(name, summary, [Option(*option) for option in options])
            for name, summary, options in _core.commands()]
