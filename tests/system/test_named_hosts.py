"""`check` on a machine that names its hosts, where runs on the same leaves share one simulation."""
import pytest

from commands import ringside_json
from fleets import log_text

PAIRS = ["n1", "n2"], ["n3", "n4"], ["n1", "n5"], ["n2", "n6"]


@pytest.mark.parametrize("options, alike", [
    (["--set", "oversubscription=8"], [0, 0, 2, 2]), (["--set", "faults.slow_link=n3.nic0=0.25"], [0, 1, 0, 0])])
def test_each_run_is_held_against_its_own_leaves_and_faults(options, alike, tmp_path):
    for number, pair in enumerate(PAIRS):
        (tmp_path / f"{number}.log").write_text(log_text("allgather", pair))
    result = ringside_json("check", tmp_path, "--machine", "dgx-h100", "--set", "hosts=n[1-4] n[5-8]", *options,
                           status=None)
    expected = [one["expected_busbw_gbs"] for one in result["runs"]]
    assert [next(at for at, other in enumerate(expected) if other > 0.95 * one > 0.9 * other)
            for one in expected] == alike
