"""Asks `ringside` for results."""
import json
import subprocess
from typing import Any

from lib.measure import RINGSIDE


def ask(*arguments: object) -> Any:
    """The JSON that a command prints, whatever its verdict."""
    command = [RINGSIDE, *map(str, arguments), "--format", "json"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode not in (0, 1, 3):
        raise SystemExit(f"{' '.join(command)} failed:\n{ended.stderr}")
    return json.loads(ended.stdout)
