"""docs/diagnosis.md lists exactly the finding codes that the source can give."""
import re

from commands import PROJECT

WORD = r'"([a-z][a-z0-9]*(?:-[a-z0-9]+)*)"'
# A code stands before its severity, or is a designated field, or is a row in compare's table of stated values.
CODE = re.compile(rf'{WORD},\s*[^;{{}}"]*?(?:Severity::|severity_of|\.severity,)|\.code = {WORD}|"([a-z]+-changed)"')
COMPOSED = {"algorithm-changed", "protocol-changed"}  # from a noun and "-changed"


def source():
    return "\n".join(path.read_text() for path in (PROJECT / "src").rglob("*.cpp"))


def documented():
    return re.findall(r"^\| `([a-z0-9-]+)` \|", (PROJECT / "docs/diagnosis.md").read_text(), re.MULTILINE)


def test_every_code_has_a_row():
    codes = {"".join(groups) for groups in CODE.findall(source())}
    assert {"wrong-data", "gdr-off", "deadlock", "slow-node", "peer-lost", "gpu-changed"} <= codes
    assert (codes | COMPOSED) - set(documented()) == set()


def test_every_row_is_a_code_and_stands_once():
    rows = documented()
    assert set(rows) - set(re.findall(WORD, source())) - COMPOSED == set()
    assert len(rows) == len(set(rows))
