"""Prints __init__.pyi. The wheel's build runs it, so that the stubs have every command and option."""
from __future__ import annotations

import textwrap
from inspect import Signature

from ._commands import COMMANDS, Command, Option

HEAD = """\
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

_Word = str | float | PathLike[str]

__version__: str

class InputError(ValueError):
    file: str | None
    line: int | None
    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None: ...
"""
PATH = "str | PathLike[str]"
TYPES_BY_VALUE_NAME = {"": PATH, "FILE": PATH, "LOG": PATH, "M": PATH, "N": "int | str", "NUMBER": "float | str",
                       "PERCENT": "float | str", "SIZES": "str | float | Iterable[str | float]", "SIZE": "int | str",
                       "STAGE": "int | str", "YES|NO": "bool | str", "LAYERS": "str | Iterable[int]"}


def type_of(option: Option) -> str:
    if option.is_flag:
        return "bool"
    one = TYPES_BY_VALUE_NAME.get(option.value_name, "str")
    return one + (f" | Iterable[{one}]" if option.repeats else "") + (
        " | Mapping[Any, _Word | Iterable[_Word]]" if option.pair_sign else "")


class Source(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def stub_of(command: Command) -> str:
    types = {option.identifier: type_of(option) for option in command.options}
    types["progress"] = "Callable[[float], object]"
    parameters = [one.replace(annotation=Source(types[one.name] + (" | None" if one.default is None else "")))
                  for one in command.signature().parameters.values()]
    body = textwrap.indent(f'"""{command.documentation()}\n"""', "    ")
    return f"def {command.name}{Signature(parameters)} -> dict[str, Any]:\n{body}\n"


if __name__ == "__main__":
    print(HEAD, *map(stub_of, COMMANDS), sep="\n", end="")
