"""Ringside tells how fast a collective operation should be, how fast it is, and why the two differ.

Each command that launches nothing is a function. Its keywords are the command's options, and its result is the
command's JSON:

    ringside.predict("allreduce", machine="dgx-h100", nodes=4, sizes="1G")["runs"][0]["rows"][0]["busbw_gbs"]
"""
from __future__ import annotations

from . import _commands, _core

__version__: str = _core.version


class InputError(ValueError):
    """Bad input, or a request that can't run. `file` and `line` say where, and are None if that is unknown."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


globals().update({command.name: command.function() for command in _commands.COMMANDS})
__all__ = ["InputError", *(command.name for command in _commands.COMMANDS)]
