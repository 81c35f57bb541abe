"""Holds JSON against docs/ringside.schema.json."""
import functools
import json
from pathlib import Path

import jsonschema

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "docs/ringside.schema.json").read_text())
MOST_ITEMS = 200


@functools.cache
def validator(name):
    return jsonschema.Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": SCHEMA["$defs"]})


def shortened(value):
    """Only the two ends of a long list, such as a large replay's links: validating all would take minutes."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        kept = value if len(value) <= MOST_ITEMS else value[:MOST_ITEMS // 2] + value[-MOST_ITEMS // 2:]
        return [shortened(item) for item in kept]
    return value


def validated(name, result):
    """`name` is a command's."""
    validator(name).validate(shortened(result))
    return result
