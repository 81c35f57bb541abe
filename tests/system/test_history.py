"""`ringside history` on the stores that operators keep, with logs from bench/lib/nights.py."""
import datetime
import importlib
import itertools
import json
import os
import random
import re
import shutil
import sys

import pytest

from commands import PROJECT, RINGSIDE, ringside_json, run
from plans import codes

os.environ["RINGSIDE"] = str(RINGSIDE)
sys.path.append(str(PROJECT / "bench"))
trials, nights = importlib.import_module("history"), importlib.import_module("lib.nights")

STATUS = {"pass": 0, "fail": 1, "invalid": 1, "unjudged": 3}
HOSTS = nights.host_names(6)


def alone(hosts):
    return lambda night: [[host] for host in hosts]


def stepping(hosts, start, factor=1.2, end=99):
    return lambda night, host, size: factor if host in hosts and start <= night < end else 1


def drifting(hosts, start):
    return lambda night, host, size: 1.02 ** max(0, night - start + 1) if host in hosts else 1


@pytest.fixture
def store(tmp_path):
    """Writes a log for each night and set of hosts, and gives the folder."""
    def write(count=10, slowdown=nights.steady, sets=alone(HOSTS), name="night{night:02}/{hosts}.log",
              edit=lambda night, hosts, text: text, noise=0.01, whole_sweep=False):
        rng = random.Random(1)
        for night in range(count):
            for hosts in sets(night):
                path = tmp_path / "store" / name.format(night=night, day=night + 1, hosts="_".join(hosts))
                path.parent.mkdir(parents=True, exist_ok=True)
                times = nights.noisy_times(rng, noise, night, hosts, slowdown)
                if whole_sweep:
                    times = {size: usual * slowdown(night, hosts[0], size) * rng.gauss(1, noise)
                             for size, usual in nights.WHOLE_SWEEP.items()}
                path.write_text(edit(night, hosts, nights.log_text(hosts, times)))
        return tmp_path / "store"
    return write


def history(verdict, blamed, *words):
    result = ringside_json("history", *words, status=None)
    assert (result["verdict"], result["blamed"]["hosts"]) == (verdict, blamed), result["findings"]
    return result


def changes(result):
    return [(change["kind"], change["state"], change["start"], change["hosts"]) for change in result["changes"]]


@pytest.mark.parametrize("hosts", [1, 12])
def test_seeded_drifts_are_found_and_steady_fleets_pass(hosts):
    steady, drift = trials.SCENARIOS[0], trials.SCENARIOS[3]
    assert trials.share_of(steady, hosts, 21) < 0.05
    assert trials.share_of(drift, hosts, 10) == 1


def test_a_drift_is_dated_and_its_host_is_blamed(store):
    folder = store(14, drifting(["gpu03"], 6))
    (change,) = history("fail", ["gpu03"], *sorted(folder.iterdir()))["changes"]
    assert (change["kind"], change["hosts"]) == ("drift", ["gpu03"])
    assert (change["start"], change["change_percent"]) == (pytest.approx(6, abs=1), pytest.approx(17, abs=3))
    assert "To blame: gpu03." in run([RINGSIDE, "history", folder], 1).stdout


def test_a_step_of_the_fleet_blames_nobody_and_names_what_changed(store):
    def upgrade(night, hosts, text):
        return "export NCCL_ALGO=Tree\n" + text.replace("22707", "22803") if night >= 4 else text
    result = history("fail", [], store(slowdown=stepping(HOSTS, 4), edit=upgrade))
    assert changes(result) == [("step", "slower", 4, [])]
    assert codes(result)[0] == "step-change"
    assert "from 2.27.7 to 2.28.3" in json.dumps(result["findings"])
    assert {"version-changed", "override-changed"} <= set(result["changes"][0]["changed"])


def test_a_rolling_upgrade_is_the_fleets_change(store):
    folder = store(12, lambda night, host, size: 1.15 if night > 3 + int(host[-1]) // 2 else 1)
    assert [(state, hosts) for _, state, _, hosts in changes(history("fail", [], folder))] == [("slower", [])]


def test_a_hosts_drift_is_told_from_the_fleets_step(store):
    def both(*where):
        return stepping(HOSTS, 3, 1.3)(*where) * drifting(["gpu02"], 6)(*where)
    result = history("fail", ["gpu02"], store(14, both))
    assert [(kind, hosts) for kind, _, _, hosts in changes(result)] == [("step", []), ("drift", ["gpu02"])]


@pytest.mark.parametrize("count, slow", [(2, 1), (4, 2), (4, 3), (16, 8)])
def test_hosts_that_move_the_median_are_still_blamed(store, count, slow):
    hosts = nights.host_names(count)
    result = history("fail", hosts[:slow], store(slowdown=stepping(hosts[:slow], 5, 1.15), sets=alone(hosts)))
    assert {change["scope"] for change in result["changes"]} == {"hosts"}


@pytest.mark.parametrize("count", [2, 6])
def test_a_host_that_is_repaired_makes_nobody_slower(store, count):
    result = history("pass", [], store(slowdown=stepping(["gpu01"], 0, 1.3, 5), sets=alone(HOSTS[:count])))
    assert changes(result) == [("step", "faster", 5, ["gpu01"])]


def changing_partners(night):
    hosts = random.Random(night).sample(nights.host_names(12), 12)
    return [sorted(hosts[at:at + 2]) for at in range(0, 12, 2)]


@pytest.mark.parametrize("slowdown", [stepping(["gpu03"], 6), drifting(["gpu03"], 4)], ids=["step", "drift"])
@pytest.mark.parametrize("sets", [lambda night: list(itertools.combinations(HOSTS[:4], 2)), changing_partners],
                         ids=["all pairs", "changing partners"])
def test_pairs_blame_the_host_and_not_its_partners(store, sets, slowdown):
    result = history("fail", ["gpu03"], store(12, slowdown, sets))
    assert all("gpu03" in change["hosts"] for change in result["changes"] if change["state"] != "faster")


def test_one_fixed_pair_cannot_tell_its_hosts_apart(store):
    folder = store(slowdown=stepping(["gpu03"], 6), sets=lambda night: [HOSTS[:2], HOSTS[2:4], HOSTS[4:]])
    assert changes(history("fail", [], folder)) == [("step", "slower", 6, ["gpu03", "gpu04"])]


@pytest.mark.parametrize("factor, verdict", [(1, "pass"), (1.2, "fail")])
def test_one_log_a_night_on_whichever_hosts_the_scheduler_gave(store, factor, verdict):
    folder = store(slowdown=stepping(nights.host_names(12), 6, factor), name="night{night}.log",
                   sets=lambda night: changing_partners(night)[:1])
    history(verdict, [], *sorted(folder.iterdir()))


@pytest.mark.parametrize("hosts, end", [(["gpu02"], 7), (["gpu02"], 4), (HOSTS, 7)])
def test_a_step_that_recovered_is_reported_and_passes(store, hosts, end):
    (change,) = history("pass", [], store(12, stepping(hosts, 3, 1.25, end)))["changes"]
    assert (change["state"], change["start"], change["recovered"]) == ("recovered", 3, end)


def test_a_step_that_came_back_after_a_short_recovery_fails(store):
    history("fail", ["gpu02"], store(14, lambda night, host, size: 1.2 if host == "gpu02" and night in (
        4, 5, 6, 7, 10, 11, 12, 13) else 1))


@pytest.mark.parametrize("factor, verdict, blamed", [(1.3, "fail", ["gpu02"]), (1.08, "unjudged", [])])
def test_one_slow_point_at_the_end(store, factor, verdict, blamed):
    history(verdict, blamed, store(slowdown=stepping(["gpu02"], 9, factor), noise=0.003))


def test_small_sizes_are_watched_too(store):
    folder = store(slowdown=lambda night, host, size: 1.3 if (host, size) == ("gpu05", 1024) and night > 4 else 1)
    assert history("fail", ["gpu05"], folder)["changes"][0]["max_bytes"] == 1024


@pytest.mark.parametrize("slowdown, bad_size, verdict, blamed", [
    (stepping(["gpu02"], 6), 1 << 20, "fail", ["gpu02"]), (drifting(["gpu02"], 2), 1 << 30, "fail", ["gpu02"]),
    (stepping(HOSTS, 6), 1 << 20, "fail", []), (stepping(["gpu02"], 9, 1.25), 1 << 20, "unjudged", [])])
def test_a_slowdown_at_one_size_is_not_diluted(store, slowdown, bad_size, verdict, blamed):
    folder = store(slowdown=lambda night, host, size: slowdown(night, host, size) if size == bad_size else 1,
                   whole_sweep=True)
    (change,) = history(verdict, blamed, folder)["changes"]
    assert change["min_bytes"] == change["max_bytes"] == bad_size and change["change_percent"] > 12


def test_outliers_of_single_sizes_that_come_every_night_pass(store):
    rng = random.Random(2)
    history("pass", [], store(slowdown=lambda *_: 1.15 if rng.random() < 0.02 else 1, whole_sweep=True))


def test_one_fast_time_at_the_first_point_sets_no_standard(store):
    history("pass", [], store(slowdown=lambda *at: 0.87 if at == (0, "gpu02", 1 << 20) else 1, whole_sweep=True))


def test_a_slowdown_of_all_sizes_is_one_change(store):
    (change,) = history("fail", ["gpu02"], store(slowdown=stepping(["gpu02"], 6), whole_sweep=True))["changes"]
    assert change["min_bytes"] < change["max_bytes"]


def test_a_slowdown_in_place_alone_fails(store):
    def slow_in_place(night, hosts, text):
        return re.sub(r"([\d.]+) +([\d.]+) +([\d.]+) 0$", lambda row: "{:.2f} {:.2f} {:.2f} 0".format(
            2 * float(row[1]), float(row[2]) / 2, float(row[3]) / 2), text, flags=re.M) if (
            night > 5 and hosts == ["gpu02"]) else text
    (change,) = history("fail", ["gpu02"], store(edit=slow_in_place))["changes"]
    assert change["labels"] == {"buffer": "in-place"}


def test_a_sweep_that_just_got_shorter_is_a_doubt(store):
    folder = store(whole_sweep=True)
    (folder / "night09/gpu02.log").write_text(nights.log_text(["gpu02"], dict([*nights.WHOLE_SWEEP.items()][:-2])))
    finding = history("unjudged", [], folder)["findings"][0]
    assert (finding["code"], finding["hosts"]) == ("sizes-unmatched", ["gpu02"])


def test_one_slow_pair_is_named_whole(store):
    folder = store(slowdown=stepping(["gpu03"], 9, 1.5), sets=changing_partners)
    (pair,) = [pair for pair in changing_partners(9) if "gpu03" in pair]
    assert run([RINGSIDE, "history", folder], 1).stdout.startswith(f"Fail: {' + '.join(pair)} is")


def test_names_with_the_year_last_are_ordered_and_those_without_one_refused(store):
    folder = store(7, stepping(["gpu02"], 4))

    def rename(paths, spelling):
        return [path.rename(folder / (datetime.date(2026, 3, 28) + datetime.timedelta(night)).strftime(spelling))
                for night, path in enumerate(paths)]
    paths = rename(sorted(folder.iterdir()), "%d-%m-%Y")
    assert history("fail", ["gpu02"], folder)["changes"][0]["start_time"] == "2026-04-01"
    paths = rename(paths, "%b%d")
    assert "order of the alphabet" in run([RINGSIDE, "history", folder], 2).stderr
    history("fail", ["gpu02"], *paths)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_too_few_points_never_pass(store, count):
    folder = store(count)
    assert "too-few-points" in codes(history("unjudged", [], *sorted(folder.iterdir())))
    assert run([RINGSIDE, "history", folder], 3).stdout.startswith("Unjudged")


def test_noise_that_could_hide_a_step_never_passes(store):
    assert "unstable" in codes(history("unjudged", [], store(noise=0.1, sets=alone(["gpu01"]))))


def test_hosts_of_another_speed_come_and_go_without_alarm(store):
    hosts = nights.host_names(12)
    folder = store(14, stepping(hosts[3:], 0, 1.1), lambda night: [[host] for host in (
        hosts[:4] if night < 5 else hosts[2:11] if night < 12 else hosts[2:])])
    result = history("pass", [], folder)
    assert changes(result) == []
    assert [finding["hosts"] for finding in result["findings"] if finding["code"] == "too-few-points"] == [["gpu12"]]


def test_a_host_that_just_went_missing_is_a_doubt(store):
    folder = store(sets=lambda night: [[host] for host in HOSTS[night == 9:]])
    assert history("unjudged", [], folder)["findings"][0]["hosts"] == ["gpu01"]


def test_a_slow_host_that_was_drained_is_no_longer_blamed(store):
    folder = store(12, stepping(["gpu01"], 5), lambda night: [[host] for host in HOSTS[night >= 8:]])
    assert changes(history("pass", [], folder)) == [("step", "gone", 5, ["gpu01"])]
    assert "newest point: gpu01." in " ".join(run([RINGSIDE, "history", folder]).stdout.split())


def test_a_host_that_was_always_slow_leaves_it_unjudged(store):
    for factor in 1.5, 1.17:
        ended = run([RINGSIDE, "history", store(slowdown=stepping(["gpu04"], 0, factor))], status=3)
        assert "gpu04 got no slower, but is over 10% behind" in " ".join(ended.stdout.split())


def test_a_host_with_another_gpu_is_no_peer(store):
    def older(night, hosts, text):
        return text.replace("H100 80GB HBM3", "A100-SXM4-80GB") if hosts == ["gpu04"] else text
    history("pass", [], store(slowdown=stepping(["gpu04"], 0, 1.5), edit=older))


def test_a_job_that_dies_before_its_table_counts(store):
    def dying(*when):
        refusal = "ssh: connect to host gpu02 port 22: No route to host\n"
        return store(edit=lambda night, hosts, text: refusal if night in when and hosts == ["gpu02"] else text)
    assert "run-failed" in codes(history("invalid", [], dying(5, 9)))
    assert history("unjudged", [], dying(4, 6, 8))["findings"][0]["code"] == "fails-often"
    for repaired in (6, 7, 8), (0, 2, 4):
        assert "point-skipped" in codes(history("pass", [], dying(*repaired)))


def test_a_host_that_lost_a_gpu_does_not_pass_as_a_new_job(store):
    def gpus(night, hosts, text):
        count = 3 if night > 4 and hosts == ["gpu02"] else 4
        more = "".join(f"#  Rank {rank} Group 0 Pid {rank} on {hosts[0]} device {rank} [0000:{rank}9:00] "
                       "NVIDIA H100 80GB HBM3\n" for rank in range(2, count))
        text = re.sub(r"([\d.]+) +([\d.]+) 0(?= |$)", lambda cells: f"{cells[1]} "
                      f"{float(cells[1]) * 2 * (count - 1) / count:.2f} 0", text, flags=re.M)
        return text.replace("#       size", more + "#       size")
    folder = store(edit=gpus)
    first = history("unjudged", [], folder, "--min-busbw", "100GB/s")["findings"][0]
    assert (first["code"], first["hosts"]) == ("missing-hardware", ["gpu02"]) and "had 4 until" in first["message"]
    assert "missing-hardware" in codes(history("unjudged", [], folder, "--last", 5, "--min-busbw", "100GB/s"))


def test_a_pair_that_lost_half_its_gpus_does_not_pass_as_a_new_job(tmp_path):
    for night in range(10):
        text = nights.log_text(sorted(["gpu01", "gpu02"] * (2 if night < 5 else 1)), {1 << 30: 3300.0 + night})
        text = re.sub(r"(Rank (\d) .* device )\d \[0000:\d+", r"\1\2 [0000:\g<2>9", text)
        (tmp_path / f"night{night}.log").write_text(text)
    assert "missing-hardware" in codes(history("unjudged", [], tmp_path, "--min-busbw", "1GB/s"))


def test_a_step_that_overshoots_is_dated_by_its_first_night(tmp_path):
    for night, time in enumerate([3300, 3302, 3299, 3301, 3300, 3302, 4800, 4600, 4602, 4599]):
        (tmp_path / f"night{night}.log").write_text(nights.log_text(["gpu01"], {1 << 30: float(time)}))
    result = history("fail", [], tmp_path)
    assert "step at night6" in result["findings"][0]["message"] and "recovered" not in codes(result)


def test_a_new_host_is_held_against_its_peers(tmp_path):
    for night in range(8):
        (tmp_path / f"night{night}").mkdir()
        for host in range(5 if night > 5 else 4):
            times = {1 << 30: (3900.0 if host == 4 else 3300.0) + (night + host) % 3}
            (tmp_path / f"night{night}" / f"gpu0{host}.log").write_text(nights.log_text([f"gpu0{host}"], times))
    assert history("unjudged", [], tmp_path)["findings"][0]["hosts"] == ["gpu04"]


def test_a_log_that_is_copied_each_night_does_not_pass(tmp_path):
    for night in range(10):
        wobble = 1 + 0.002 * (min(night, 8) % 3)
        times = {1 << power: wobble * (10 + 3300 * 2 ** (power - 30)) for power in range(23, 31)}
        (tmp_path / f"night{night}.log").write_text(nights.log_text(["gpu01"], times))
    assert codes(history("unjudged", [], tmp_path))[0] == "stale-copy"
    (tmp_path / "night9.log").unlink()
    history("pass", [], tmp_path)


def test_a_step_cannot_hide_behind_other_sizes(tmp_path):
    for night in range(10):
        times = {1 << 30: 3300.0} if night < 5 else {1 << 31: 7500.0}
        (tmp_path / f"night{night}.log").write_text(nights.log_text(["gpu01"], times))
    assert "--last 5" in history("unjudged", [], tmp_path)["findings"][0]["next_step"]
    history("pass", [], tmp_path, "--last", 5)


def test_a_fleet_that_was_always_slow_does_not_pass_until_its_speed_is_accepted(store):
    folder = store(5, stepping(HOSTS, 0, 2.5))
    assert codes(history("unjudged", [], folder))[0] == "always-slow"
    history("unjudged", [], folder, "--machine", "dgx-h100")
    history("pass", [], folder, "--min-busbw", "100GB/s")
    assert codes(history("fail", [], folder, "--min-busbw", "200GB/s"))[0] == "below-threshold"


def test_a_pass_without_a_prediction_says_so(store):
    folder = store(5, edit=lambda night, hosts, text: text.replace("NVIDIA H100 80GB HBM3", "Unknown"))
    assert "Not held against any expected speed" in " ".join(run([RINGSIDE, "history", folder]).stdout.split())


def with_first_host(night):
    return [[HOSTS[0], host] for host in HOSTS[1:]]


def test_a_host_that_is_in_every_pair_is_named_and_is_blamed_once_anything_sets_it_apart(store):
    slowdown = stepping(["gpu01"], 6)
    first = history("fail", [], store(slowdown=slowdown, sets=with_first_host))["findings"][0]
    assert first["hosts"] == ["gpu01"] and "drain gpu01" in first["next_step"]

    def with_link_rates(night, hosts, text):
        return "".join(f"{host}:1:1 [0] NCCL INFO NET/IB: [0] mlx5_0:uverbs0:1/IB provider=Mlx5 "
                       f"speed={200000 if host == 'gpu01' and night >= 6 else 400000} context=0x1\n"
                       for host in hosts) + text
    history("fail", ["gpu01"], store(slowdown=slowdown, sets=with_first_host, edit=with_link_rates))
    result = history("fail", ["gpu01"], store(slowdown=slowdown, sets=lambda night: with_first_host(night) + [
        [host] for host in HOSTS]))
    assert {change["scope"] for change in result["changes"]} == {"hosts"}


@pytest.mark.parametrize("start, factor, sizes, verdict, blamed", [
    (11, 1.3, [1 << 30], "pass", []), (11, 2.5, [1 << 30], "fail", ["gpu02"]), (8, 1.3, [1 << 30], "fail", ["gpu02"]),
    (11, 1.3, nights.MICROSECONDS, "fail", ["gpu02"]), (10, 1.3, [1 << 30], "unjudged", [])])
def test_only_what_is_like_the_other_hosts_outliers_is_excused(store, start, factor, sizes, verdict, blamed):
    spikes = {(2, "gpu01", 1 << 10), (4, "gpu04", 1 << 20), (7, "gpu05", 1 << 10)}

    def slowdown(night, host, size):
        if host == "gpu02" and night >= start and size in sizes:
            return factor
        return 1.3 if (night, host, size) in spikes else 1
    result = history(verdict, blamed, store(12, slowdown))
    assert (("step", "outlier", 11, ["gpu02"]) in changes(result)) == (verdict == "pass")


@pytest.mark.parametrize("spoil, newest", [
    (lambda night: [path.unlink() for path in night.iterdir()], "unjudged"),
    (lambda night: (night / "gpu02.log").write_text(""), "invalid"),
    (lambda night: (night / "gpu02.log").write_text(nights.log_text(["gpu02"], {1 << 30: 9.0}, wrong=3)), "invalid")],
    ids=["empty night", "empty log", "wrong data"])
def test_a_failed_night_leaves_a_gap_unless_it_is_the_newest(store, spoil, newest):
    folder = store()
    spoil(folder / "night06")
    assert "point-skipped" in codes(history("pass", [], folder))
    history(newest, [], *sorted(folder.iterdir())[:7])


@pytest.mark.parametrize("name", ["2026-03-{day:02}/{hosts}.log", "{hosts}-202603{day:02}.log", "night{night}/{hosts}",
                                  "{hosts}/2026_03_{day:02}.out", "2026-03-{day:02}/{hosts}/out.log"])
def test_the_layout_of_a_store_does_not_matter(store, name):
    folder = store(12, stepping(["gpu03"], 7), name=name)
    (folder / "README.md").write_text("Nightly runs.\n")
    run([RINGSIDE, "history", folder, "-o", folder / "history.json"], 1)
    assert changes(history("fail", ["gpu03"], folder)) == [("step", "slower", 7, ["gpu03"])]
    (folder / "history.json").unlink()
    paths = [path for path in sorted(folder.iterdir()) if path.name != "README.md"]
    assert changes(history("fail", ["gpu03"], *paths)) == [("step", "slower", 7, ["gpu03"])]


@pytest.mark.parametrize("line", ["Sun Mar {day:2} 02:00:00 UTC 2026", "# Started: 2026-03-{day:02}T02:00:00+01:00",
                                  "[2026-03-{day:02} 02:00:00] gpu01:1:1 [0] NCCL INFO cudaDriverVersion 12080"])
def test_recorded_times_decide_the_order(store, line):
    folder = store(slowdown=stepping(["gpu03"], 7), edit=lambda night, _, text: f"{line.format(day=night + 1)}\n{text}")
    result = history("fail", ["gpu03"], *sorted(folder.iterdir(), reverse=True))
    assert (result["order"], result["changes"][0]["start_time"][:10]) == ("time", "2026-03-08")


def test_without_dates_the_order_is_as_given(store):
    folder = store(slowdown=stepping(["gpu03"], 6), edit=lambda night, _, text: (
        f"MPICH Release date: Thu Apr {night + 1} 12:34:45 CDT 2022\n{text}"))
    result = history("pass", [], *sorted(folder.iterdir(), reverse=True))
    assert (result["order"], changes(result)) == ("given", [("step", "faster", 4, ["gpu03"])])


def test_a_link_to_the_newest_night_counts_once_and_last_takes_the_newest(store):
    folder = store(12, stepping(HOSTS, 3))
    (folder / "latest").symlink_to("night11")
    assert len(history("fail", [], folder)["points"]) == 12
    assert history("pass", [], folder, "--last", 6)["points"][0]["name"] == "night06"


def test_a_table_is_split_by_its_dates(tmp_path):
    rows = [f"2026-03-{day:02},{host},allreduce,8,1,1073741824,{4000 * (1.2 if host == 'gpu02' and day > 5 else 1)}"
            for day in range(9, 0, -1) for host in HOSTS]
    (tmp_path / "all.csv").write_text("\n".join(["date,host,collective,ranks,nodes,size_bytes,time_us", *rows]))
    assert history("fail", ["gpu02"], tmp_path / "all.csv")["changes"][0]["start_time"] == "2026-03-06"
    (tmp_path / "us.csv").write_text((tmp_path / "all.csv").read_text().replace("2026-03-", "03/01/"))
    assert "expected its year first" in run([RINGSIDE, "history", tmp_path / "us.csv"], 2).stderr


def test_run_folders_are_ordered_by_their_manifests_and_show_the_plans_variables(tmp_path):
    shutil.copy(PROJECT / "tests/system/programs/cluster_double.py", tmp_path / "mpirun")
    plan = {"format": 1, "hosts": ["gpu1", "gpu2"], "ssh": {"preflight": False}, "launcher_path": "./mpirun",
            "benchmark": {"tool": "nccl-tests", "collectives": "allreduce", "sizes": "4G:8G"},
            "topologies": {"nodes": 2, "gpus_per_node": 8}}
    for day in range(1, 7):
        (tmp_path / "cluster.json").write_text(json.dumps({"gbs": 470 if day < 4 else 380}))
        (tmp_path / "plan.yaml").write_text(json.dumps(plan | ({} if day < 4 else {"env": {"NCCL_NVLS_ENABLE": 0}})))
        folder = tmp_path / ringside_json("run", "plan.yaml", status=None, cwd=tmp_path)["folder"]
        manifest = json.loads((folder / "manifest.json").read_text()) | {"started": f"2026-03-0{day}T02:00:00Z"}
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
        folder.rename(tmp_path / "runs" / "fedcba"[day - 1])
    result = history("fail", [], tmp_path / "runs")
    assert result["changes"][0]["start_name"] == "c"
    assert "NCCL_NVLS_ENABLE went from unset to 0" in json.dumps(result["findings"])


def test_bad_input_is_refused(store, tmp_path):
    assert "no such file" in run([RINGSIDE, "history", store(4), tmp_path / "absent"], 2).stderr
    (tmp_path / "empty").mkdir()
    assert "no benchmark log" in run([RINGSIDE, "history", tmp_path / "empty"], 2).stderr
