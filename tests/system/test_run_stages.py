"""Plans in stages: under a Slurm with stand-in GPUs, under both MPIs with ringside-bench, and interrupted."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from commands import PROJECT, RINGSIDE, run
from daemons import slurm_on, wait_until
from plans import Workplace, assert_nothing_is_left, codes, column, launcher_keys
from schema import validated


def fleet_in(folder, node, environment=None, **fleet):
    place = Workplace(folder, node, environment)
    for name in "all_reduce_perf", "all_gather_perf", "alltoall_perf", "mpirun":
        shutil.copy(PROJECT / "tests/system/programs/fleet_double.py", place.programs / name)
    ports = "".join(f"CA 'mlx5_{nic}'\n\tPort 1:\n\t\tState: Active\n\t\tRate: 400\n\t\tLink layer: InfiniBand\n"
                    for nic in range(2))
    gpus = "".join(f"GPU {gpu}: NVIDIA H100 80GB HBM3 (UUID: GPU-{gpu})\n" for gpu in range(2))
    for name, output in ("ibstat", ports), ("nvidia-smi", gpus):
        (place.programs / name).write_text(f'#!/bin/sh\n[ "$1" = topo ] || cat <<END\n{output}END\n')
        (place.programs / name).chmod(0o755)
    (folder / "bin").symlink_to(place.programs)
    (folder / "fleet.json").write_text(json.dumps(fleet))
    return place


def write_for_mpirun_double(place, **keys):
    place.write({"format": 1, "hosts": "n[1-6]", "ssh": {"preflight": False}, "launcher_path": "bin/mpirun",
                 "gpus_per_node": 2, "leaves": 3, "machine": "dgx-h100", "stages": "all"} | keys)


def states(result):
    return {stage["stage"]: stage["verdict"] or stage["state"] for stage in result["staged"]["stages"]}


def places(result):
    return [(fault["kind"], fault["hosts"], fault["rails"]) for fault in result["staged"]["faults"]]


def test_the_standard_plan_under_slurm_learns_the_nodes_and_finds_a_nic(network, tmp_path, tmp_path_factory):
    nodes = network(5).nodes
    topology = "SwitchName=left Nodes=node[1-2]\nSwitchName=right Nodes=node[3-5]\nSwitchName=top Switches=left,right\n"
    with slurm_on(nodes, tmp_path_factory.mktemp("slurm"), gpus=2, topology=topology) as environment:
        environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
        place = fleet_in(tmp_path, nodes[0], environment, nics={"node5": [1]})
        options = ["--programs", place.programs, "--burn-in", "30s", "--launcher-options=--mpi=none"]
        # Each rank of a step would see one GPU of this job.
        job = ["salloc", "--nodes=5", "--ntasks-per-node=2", "--gpus-per-task=1"]
        command = place.command("run", "accept", *options)
        at = command.index("run") - 1
        done = run(command[:at] + job + command[at:], 1, cwd=tmp_path, env=environment)
        result = validated("run", json.loads(done.stdout))
        assert places(result) == [("nic", ["node5"], [1])] and result["blamed"]["hosts"] == ["node5"]
        assert [(host["leaf"], host["verdict"]) for host in result["staged"]["hosts"]] == (
            [("left", "pass")] * 2 + [("right", "pass")] * 2 + [("right", "fail")])
        assert [stage for stage, state in states(result).items() if state != "pass"] == ["pairs"]
        assert "2 GPUs each (as on node1) and 2 NICs of 400 Gb/s" in json.dumps(result["findings"])
        assert "all_gather_perf node1,node3,node2,node4 0,1\n" in (tmp_path / "launches").read_text()

        # Outside a job, each launch asks for its GPUs.
        run(nodes[0].command("scontrol", "update", "NodeName=node3", "State=FAIL", "Reason=test"), env=environment)
        place.write({"format": 1, "launcher": "srun", "launcher_options": "--mpi=none", "hosts": "node[3-5]",
                     "benchmark": {"tool": "nccl-tests", "folder": str(place.programs)}, "stages": ["nodes", "rails"]})
        result = place.run(status=1)
        assert places(result) == [("untested", ["node3"], []), ("rail", [], [1])]
        assert "host-unreachable" in codes(result)
        assert_nothing_is_left(*nodes)


@pytest.mark.parametrize("library", ["openmpi4", "mpich"])
def test_the_stages_run_ringside_bench_and_leave_out_a_dead_host(library, network, request, tmp_path):
    mpi, net = request.getfixturevalue(library), network(5)
    place = Workplace(tmp_path, net.head)
    slots = ":1" if library == "mpich" else " slots=1"
    (tmp_path / "hosts").write_text(f"10.77.0.[1-4]{slots}\n10.77.0.5{slots}  # the dead one\n")
    (tmp_path / "bench").write_text(f'#!/bin/sh\n[ "$(hostname)" != node5 ] && exec {mpi.bench} "$@"\n')
    (tmp_path / "bench").chmod(0o755)
    options = {"openmpi4": f"--bind-to none --mca plm_rsh_agent {net.agent}",
               "mpich": f"-launcher ssh -launcher-exec {net.agent}"}[library]
    place.write({"format": 1, **launcher_keys(mpi), "launcher_options": options, "ssh": {"preflight": False},
                 "env": {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_mpi_yield_when_idle": 1,
                         "UCX_TLS": "self,sm"},
                 "benchmark": {"tool": "ringside-bench", "collectives": "alltoall", "sizes": "64K", "warmup": 0,
                               "iterations": 1, "program": "./bench"},
                 # These nodes share a few cores, so that their speeds mean nothing.
                 "tolerance": "100%", "min_busbw": "1KB/s", "timeout": "30s", "leaves": 2,
                 "stages": ["nodes", "pairs", "rails", "leaves", "across-leaves", "whole",
                            {"burn-in": {"duration": "0.0001s"}}]})
    result = place.run("--hostfile", "hosts", status=1)
    assert_nothing_is_left(net.head, *net.nodes)
    assert places(result) == [("node", ["10.77.0.5"], [])] and "wrong-placement" not in codes(result)
    assert [(stage["state"], stage["hosts"]) for stage in result["staged"]["stages"]] == (
        [("done", 5), ("done", 4), ("needless", 0)] + [("done", 4)] * 4)
    assert [states(result)[stage] for stage in ("pairs", "leaves", "across-leaves", "whole")] == ["pass"] * 4
    assert column(result, "hosts")[-1] == [node.address for node in net.nodes[:4]]


def test_an_interrupted_run_is_resumed_without_repeating_anything(network, tmp_path):
    place = fleet_in(tmp_path, network(0).head, dead=["n2"], hang="alltoall_perf")
    write_for_mpirun_double(place)
    process = subprocess.Popen(place.command("run", "plan.yaml"), cwd=tmp_path, text=True, stdout=subprocess.PIPE)
    launches = tmp_path / "launches"
    wait_until(lambda: launches.exists() and launches.read_text().count("alltoall") == 2, "the stage of leaves")
    process.send_signal(signal.SIGINT)
    stopped = json.loads(process.communicate()[0])
    assert process.returncode == 130 and stopped["blamed"]["hosts"] == ["n2"] and states(stopped)["whole"] == "not-run"
    assert "pass" not in [host["verdict"] for host in stopped["staged"]["hosts"]]

    place.repair()
    before = len(launches.read_text().splitlines())
    result = place.run("--resume", status=1)
    assert len(launches.read_text().splitlines()) - before == len(result["cases"]) - len(stopped["cases"]) + 2
    assert column(result, "id")[:len(stopped["cases"])] == column(stopped, "id")
    assert places(result) == [("node", ["n2"], [])] and states(result)["burn-in"] == "pass"
    assert place.ringside("check", result["folder"], status=1)["findings"] == result["findings"]

    # Once a run has come to its end, resuming it tries the failures again.
    (tmp_path / "fleet.json").write_text("{}")
    result = place.run("--resume")
    assert "not-reproduced" in codes(result) and len(column(result, "hosts")[-1]) == 6


def test_a_fleet_that_is_slow_throughout_or_unproven_does_not_pass(network, tmp_path):
    place = fleet_in(tmp_path, network(0).head, share=0.4)
    write_for_mpirun_double(place, stages=["nodes", "pairs"])
    result = place.run(status=1)
    assert codes(result)[0] == "fleet-slow" and result["blamed"]["hosts"] == []

    write_for_mpirun_double(place, stages="pairs", hosts="n1")
    assert "stage-unfinished" in codes(place.run(status=3))


def test_resuming_does_not_make_up_for_wrong_data(network, tmp_path):
    place = fleet_in(tmp_path, network(0).head, wrong=3)
    write_for_mpirun_double(place, stages="pairs", hosts="n[1-2]")
    assert "wrong-data" in codes(place.run(status=1))
    (tmp_path / "fleet.json").write_text("{}")
    assert codes(place.run("--resume", status=1))[0] == "wrong-data"


@pytest.mark.parametrize("fall, status", [(None, 0), (15, 1)])
def test_an_interrupted_burn_in_goes_on_and_keeps_what_it_saw(fall, status, network, tmp_path):
    place = fleet_in(tmp_path, network(0).head, stall=30, fall=fall)
    write_for_mpirun_double(place, hosts="n[1-2]", stages={"burn-in": {"duration": "60s", "sizes": "1G"}})
    process = subprocess.Popen(place.command("run", "plan.yaml"), cwd=tmp_path, text=True, stdout=subprocess.PIPE)
    wait_until(lambda: any(log.read_text().count(" float ") == 30 for log in tmp_path.glob("runs/*/logs/*")), "a stall")
    process.send_signal(signal.SIGINT)
    stopped = json.loads(process.communicate()[0])
    (tmp_path / "fleet.json").write_text("{}")
    result = place.run("--resume", status=status)
    before, after = (int(one["cases"][1]["command"].split(" -N ")[-1].split()[0]) for one in (stopped, result))
    assert after == before - 30 and ("late-collapse" in codes(result)) == (fall is not None)
    assert place.ringside("check", result["folder"], status=status)["findings"] == result["findings"]


def test_check_draws_the_map_that_run_does(network, tmp_path):
    place = fleet_in(tmp_path, network(0).head, nics={"n5": [1]})
    write_for_mpirun_double(place, stages=["pairs", "rails"])
    folder = tmp_path / place.run(status=1)["folder"]
    pages = (folder / "report.md").read_text(), run([RINGSIDE, "check", folder, "--format", "md"], 1).stdout
    of_run, of_check = (page.split("## Map of")[1].split("\n\n")[1] for page in pages)
    assert of_check == of_run and "leaf1" in of_check


def fleet_behind_ssh_double(folder, node, gpus, active_ports, ports=4, rate=400, card="MT4129"):
    """Each host shows the GPUs and the active ports that are given for it."""
    place = fleet_in(folder, node, os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}"})
    for host, count in gpus.items():
        (folder / f"{host}.nvidia-smi").write_text("".join(
            f"GPU {gpu}: NVIDIA H100 80GB HBM3 (UUID: GPU-{gpu})\n" for gpu in range(count)))
        (folder / f"{host}.ibstat").write_text("".join(
            f"CA 'mlx5_{nic}'\n\tCA type: {card}\n\tPort 1:\n"
            f"\t\tState: {'Active' if nic < active_ports[host] else 'Down'}\n"
            f"\t\tRate: {rate}\n\t\tLink layer: InfiniBand\n" for nic in range(ports)))
    listing = f'[ "$1" = topo ] || cat "{folder}/$ASKED.${{0##*/}}"'
    ssh = 'until [ -f "$1.ibstat" ]; do shift; done; export ASKED=$1; shift; exec sh -c "$*"'
    for name, script in ("ibstat", listing), ("nvidia-smi", listing), ("ssh", ssh):
        (place.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (place.programs / name).chmod(0o755)
    return place


@pytest.mark.parametrize("gpus, ports, hosts", [(4, (4, 3), ["n2"]), (3, (4, 4), ["n2"]), (4, (3, 3), [])])
def test_a_gpu_or_a_port_that_the_nodes_lack_does_not_pass(gpus, ports, hosts, network, tmp_path):
    place = fleet_behind_ssh_double(tmp_path, network(0).head, {"n1": 4, "n2": gpus}, dict(zip(("n1", "n2"), ports)))
    place.write({"format": 1, "hosts": "n[1-2]", "oversubscribe": True, "gpus_per_node": 2, "stages": "nodes"})
    result = place.run(status=3)
    assert [one["hosts"] for one in result["findings"] if one["code"] == "missing-hardware"] == [hosts]
    assert "n1 has 4, and the rest go untested" in json.dumps(result["findings"])
    assert [host["name"] for host in result["staged"]["hosts"] if host["verdict"] != "pass"] == (hosts or ["n1", "n2"])


@pytest.mark.parametrize("active, ports, rate, card, words", [
    (4, 4, 400, "MT4129", "usually has 8 NICs of 400"), (4, 8, 400, "MT4129", "healthy on a lesser machine"),
    (8, 8, 200, "MT4129", "cards of their type can give 400"), (8, 8, 200, "MT4123", None)],
    ids=["absent", "down", "half rate", "older cards"])
def test_nics_that_all_nodes_lack_pass_only_as_a_stated_design(active, ports, rate, card, words, network, tmp_path):
    place = fleet_behind_ssh_double(tmp_path, network(0).head, {"n1": 8, "n2": 8}, {"n1": active, "n2": active}, ports,
                                    rate, card)
    (tmp_path / "fleet.json").write_text('{"share": 0.5}')
    place.write({"format": 1, "hosts": "n[1-2]", "oversubscribe": True, "stages": "pairs"})
    result = place.run(status=3 if words else 0)
    assert (words or "") in json.dumps(result["findings"])
    assert {host["verdict"] for host in result["staged"]["hosts"]} == {result["verdict"]}
    place.ringside("check", result["folder"], "--set", f"nics={active}", "--set", f"nic_bandwidth={rate}Gb/s")
    place.ringside("check", result["folder"], "--machine", "dgx-h100", status=1)


@pytest.mark.parametrize("driver, status", [("\tKernel driver in use: mlx5_core\n", 0), ("", 3)], ids=["taken", "idle"])
def test_a_nic_without_a_driver_in_every_pcie_server_does_not_pass(driver, status, network, tmp_path):
    place = fleet_behind_ssh_double(tmp_path, network(0).head, {"n1": 2, "n2": 2}, {"n1": 1, "n2": 1}, 1, 100, "MT4119")
    for listing in tmp_path.glob("*.nvidia-smi"):
        listing.write_text(listing.read_text().replace("H100 80GB HBM3", "L40S"))
    card = "controller: Mellanox Technologies MT27800 Family [ConnectX-5"
    (place.programs / "lspci").write_text(
        f"#!/bin/sh\ncat <<END\n3b:00.0 Infiniband {card}]\n\tKernel driver in use: mlx5_core\n"
        f"3b:00.2 Ethernet {card} Virtual Function]\n5e:00.0 Infiniband {card}]\n{driver}END\n")
    (place.programs / "lspci").chmod(0o755)
    (tmp_path / "fleet.json").write_text('{"share": 0.11, "gpu": "NVIDIA L40S"}')
    place.write({"format": 1, "hosts": "n[1-2]", "oversubscribe": True, "stages": "pairs"})
    result = place.run(status=status)
    assert ("lspci shows 1 more NIC without a driver" in json.dumps(result["findings"])) == (status == 3)
    place.ringside("check", result["folder"], "--set", "nics=1")


def test_rails_alone_do_not_pass_at_half_their_rate(network, tmp_path):
    place = fleet_behind_ssh_double(tmp_path, network(0).head, {"n1": 2, "n2": 2}, {"n1": 2, "n2": 2}, 2, 200)
    (tmp_path / "fleet.json").write_text('{"share": 0.5}')
    place.write({"format": 1, "hosts": "n[1-2]", "oversubscribe": True, "stages": "rails"})
    assert codes(place.run(status=3))[0] == "missing-hardware"


def test_the_standard_plan_refuses_to_test_less_than_it_seems_to(network, tmp_path):
    place = fleet_behind_ssh_double(tmp_path, network(0).head, {"n1": 2}, {"n1": 2})

    def accept(*words, status):
        return run(place.command("run", "accept", *words), status, cwd=tmp_path, env=place.environment)

    accept("--hosts", "n1", "--burn-in", "0", status=0)
    accept("--resume", "--burn-in", "0", "--gpus-per-node", "2", status=0)
    for option, value in ("--burn-in", "2h"), ("--gpus-per-node", "8"), ("--tool", "osu"):
        assert f"this run has another {option}" in accept("--resume", option, value, status=2).stderr
    (tmp_path / "hosts").write_text("n1\nn2\nn1\n")
    assert "2 slots of 'n1'" in accept("--hostfile", "hosts", "--dry-run", status=2).stderr
