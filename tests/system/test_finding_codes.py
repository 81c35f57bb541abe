"""docs/diagnosis.md lists exactly the finding codes that the source can give."""
import re

from commands import PROJECT

CODES = re.findall(r"^  ROW\((\w+),", (PROJECT / "src/core/code.h").read_text(), re.MULTILINE)


def test_every_code_has_one_row():
    rows = re.findall(r"^\| `([a-z0-9-]+)` \|", (PROJECT / "docs/diagnosis.md").read_text(), re.MULTILINE)
    assert "gdr-off" in rows
    assert sorted(rows) == sorted(code.replace("_", "-") for code in CODES)


def test_every_code_is_given_somewhere():
    source = "\n".join(path.read_text() for path in (PROJECT / "src").rglob("*.cpp"))
    assert set(CODES) - set(re.findall(r"Code::(\w+)", source)) == set()
