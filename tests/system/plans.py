"""Writes plans, runs them from a node of a Network, and reads what they left."""
import json
import shutil
import subprocess

from commands import PROJECT, RINGSIDE, run
from daemons import wait_until
from schema import validated


class Workplace:
    """A folder with a plan, its run folders, and programs/nccl_double.py under the names of nccl-tests' programs."""

    def __init__(self, folder, node, environment=None):
        self.folder, self.node, self.environment = folder, node, environment
        self.programs = folder / "the programs"
        for made in self.programs, folder / "records":
            made.mkdir()
        for name in "all_reduce_perf", "alltoall_perf":
            shutil.copy(PROJECT / "tests/system/programs/nccl_double.py", self.programs / name)
        (folder / "faulty").touch()

    def write(self, plan):
        """JSON is YAML too."""
        (self.folder / "plan.yaml").write_text(json.dumps(plan, indent=1))

    def write_for_double(self, **keys):
        benchmark = {"tool": "nccl-tests", "folder": str(self.programs), "collectives": "allreduce", "sizes": "1G:2G"}
        self.write({"format": 1, "benchmark": benchmark, "oversubscribe": True} | keys)

    def command(self, *words):
        return self.node.command(RINGSIDE, *words, "--format", "json")

    def ringside(self, *words, status=0):
        done = run(self.command(*words), status, cwd=self.folder, env=self.environment)
        return validated(words[0], json.loads(done.stdout))

    def run(self, *words, status=0):
        return self.ringside("run", "plan.yaml", *words, status=status)

    def start_until_it_hangs(self):
        process = subprocess.Popen(self.command("run", "plan.yaml"), cwd=self.folder, env=self.environment, text=True,
                                   stdout=subprocess.PIPE, start_new_session=True)
        wait_until(lambda: (self.folder / "hanging").exists() and any(
            "\n  1073741824 " in log.read_text() and "concluded" not in log.read_text()
            for log in self.folder.glob("runs/*/logs/*")), "a hanging case's first row")
        return process

    def repair(self):
        (self.folder / "faulty").unlink()

    def records(self):
        """What the ranks were given, in the order of their starts."""
        return [json.loads(path.read_text()) for path in sorted((self.folder / "records").iterdir())]


def launcher_keys(mpi):
    return {"launcher_path": str(mpi.mpirun), "interface": "eth0"}


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def column(result, key):
    return [case[key] for case in result["cases"]]


def processes_on(*nodes):
    """The command lines of all that runs there, apart from the daemons."""
    pids = [pid for node in nodes for pid in run(["ip", "netns", "pids", node.namespace]).stdout.split()]
    lines = []
    for pid in pids:
        try:
            with open(f"/proc/{pid}/cmdline") as file:
                lines.append(file.read().replace("\0", " "))
        except OSError:
            continue
    return [line for line in lines if line and not line.startswith(("sshd:", "slurmctld:", "/usr/sbin/"))]


def assert_nothing_is_left(*nodes):
    try:
        wait_until(lambda: not processes_on(*nodes), "the end of all processes", 15)
    finally:
        left = processes_on(*nodes)
        assert left == [], left
