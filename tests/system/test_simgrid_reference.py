"""Every answer of SimGrid's in the reference data. The unit tests leave out the long traces, which ASan slows."""
import csv
import os
from pathlib import Path

import pytest

from commands import PROJECT, ringside_json

FOLDER = Path(os.environ.get("RINGSIDE_DATA", PROJECT.parent / "shared/data")) / "simgrid"


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the reference data is absent; RINGSIDE_DATA names its folder")
@pytest.mark.parametrize("table", ["expected.csv", "expected_multi.csv"])
@pytest.mark.parametrize("precision, error", [(["--exact"], 1e-6), ([], 1e-3)], ids=["exact", "default"])
def test_every_case_takes_simgrids_time(table, precision, error):
    cases = list(csv.DictReader((FOLDER / table).read_text().splitlines()))
    assert cases
    for case in cases:
        words = [case["trace"]] if "trace" in case else ["--apps", case["description"]]
        words += ["--hostfile", case["hostfile"]] if case["hostfile"] else []
        words += [f"--cfg={option.removeprefix('--cfg=')}" for option in case.get("options", "").split()]
        result = ringside_json("replay", *words, "--machine", case["platform"], *precision, cwd=FOLDER)
        assert result["seconds"] == pytest.approx(float(case["full_update_12_digits"]), rel=error), case["case"]
        assert "ranks" not in case or len(result["ranks"]) == int(case["ranks"])
