"""`check` on a machine that names its hosts, where runs on the same leaves share one simulation."""
from commands import ringside_json
from fleets import log_text


def expected_of(folder, pairs, setting):
    for number, pair in enumerate(pairs):
        (folder / f"{number}.log").write_text(log_text("allgather", pair.split()))
    result = ringside_json("check", folder, "--machine", "dgx-h100", "--set", "hosts=n[1-4] n[5-8]", "--set", setting,
                           status=None)
    return [one["expected_busbw_gbs"] for one in result["runs"]]


def test_each_run_is_held_against_its_own_leaves(tmp_path):
    within, across, also_within, also_across = expected_of(tmp_path, ["n1 n2", "n1 n5", "n3 n4", "n2 n6"],
                                                           "oversubscription=8")
    assert within == also_within > across == also_across


def test_a_host_with_a_fault_lowers_nothing_for_its_neighbours(tmp_path):
    faulty, sound = expected_of(tmp_path, ["n3 n4", "n1 n2"], "faults.slow_link=n3.nic0=0.25")
    assert faulty < 100 and sound != faulty
