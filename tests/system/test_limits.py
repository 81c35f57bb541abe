"""docs/limits.md: input past a limit is refused within 1 GB of memory, and output that can't be written is an error."""
import bz2
import gzip
import io
import lzma
import os
import resource
import signal
import subprocess
import tarfile
import time
import zipfile

import pytest

from commands import PROJECT, RINGSIDE, run

MI = 1 << 20
TRACE, PLATFORM = PROJECT / "examples/stencil/trace.txt", PROJECT / "examples/stencil/fat-tree.xml"
LOG = PROJECT / "examples/logs/healthy.log"

# Every way to hand the program a file, which stands for @.
MACHINE = [["machines", "@"], ["predict", "allreduce", "--machine", "@"], ["replay", TRACE, "--machine", "@"],
           ["check", LOG, "--machine", "@"], ["fit", LOG, "--machine", "@"], ["compare", LOG, LOG, "--machine", "@"]]
TRACES = [["replay", "@", "--machine", "cpu-cluster"], ["convert", "@"]]
LISTS = [["replay", "--apps", "@", "--machine", PLATFORM], ["replay", TRACE, "--machine", PLATFORM, "--hostfile", "@"]]
LOGS = [["read", "@"], ["check", "@"], ["compare", LOG, "@"], ["fit", "@", "--machine", "dgx-h100"]]
PLAN = [["run", "@", "--dry-run"]]
YAML = [MACHINE[0], *PLAN]
XML = MACHINE[:3]


def within_a_gigabyte():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def refusal(words, folder):
    done = run([RINGSIDE, *words], 2, cwd=folder, preexec_fn=within_a_gigabyte)
    assert done.stdout == "" and len(done.stderr) < 1000
    return done.stderr


def platform(inside):
    return f'<platform version="4.1">{inside}</platform>'


def cluster(more="", **changes):
    attributes = {"id": "c", "prefix": "n", "radical": "0-63", "speed": "1Gf", "bw": "1GBps", "lat": "1us", **changes}
    return platform("<cluster " + " ".join(f'{key}="{value}"' for key, value in attributes.items()) + more + "/>")


def machine(**changes):
    level = {"name": "net", "size": 4, "topology": "switch", "bandwidth": "1GB/s", "latency": "1us", **changes}
    return f"format: 1\nname: m\nlevels:\n  - {level}\n"


def aliases():
    return "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}x]\n" for i in range(12))


def four_gigabytes_of(unit):
    return gzip.compress(unit * (4 * MI // len(unit))) * 1024


def zipped(name, contents):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, contents)
    return packed.getvalue()


def nested_zips(depth):
    return zipped("a.zip", nested_zips(depth - 1)) if depth else LOG.read_bytes()


def many_members():
    return gzip.compress(tarfile.TarInfo(".empty").tobuf() * 100_001, 1)


CASES = {
    "zeros.xz": (lambda: lzma.compress(bytes(4 * MI)) * 1024, TRACES + LOGS[:1], "limit of 800 times"),
    "zeros.bz2": (lambda: bz2.compress(bytes(4 * MI)) * 1024, LOGS[:1], "limit of 800 times"),
    "member.zip": (lambda: zipped("a.gz", four_gigabytes_of(b"\0")), LOGS[:1], "limit of 800 times"),
    "hidden.zip": (lambda: zipped(".a", bytes(200 * MI)), LOGS[:1], "limit of 800 times"),
    "nested.zip": (lambda: nested_zips(9), LOGS, "limit of 8 layers"),
    "members.tgz": (many_members, LOGS[:1], "limit of 100,000 members"),
    "zeros.gz": (lambda: four_gigabytes_of(b"\0"), MACHINE + TRACES + LISTS + LOGS + PLAN, "limit of 800 times"),
    "line.txt": (lambda: "x" * (65 * MI), MACHINE[:1] + TRACES + LISTS + LOGS + PLAN, "limit of 64 MiB"),
    "blank-lines.gz": (lambda: four_gigabytes_of(b"\n"), TRACES + LISTS + LOGS[:1], "limit of 800 times"),
    "aliases.yaml": (aliases, YAML, "aliases expanded"),
    "cycle.yaml": (lambda: "a: &a [*a]", YAML, "deeper than the limit of 64"),
    "deep.yaml": (lambda: "a: " + "[" * (2 * MI - 9), YAML, "deeper than the limit of 64"),
    "large.yaml": (lambda: "a: [" + "1," * (2 * MI) + "]", YAML, "limit of 2 MiB"),
    "hosts.yaml": (lambda: machine(size=4_000_000_000), MACHINE, "4,194,304"),
    "nan.yaml": (lambda: machine(latency="nan us"), MACHINE, "is not a time"),
    "negative.yaml": (lambda: machine(bandwidth="-1GB/s"), MACHINE, "is not a bandwidth"),
    "tiny.yaml": (lambda: machine(bandwidth="1e-300B/s"), MACHINE, "out of range"),
    "zones.xml": (lambda: platform("".join(f'<zone id="z{i}" routing="Full">' for i in range(10**5)) +
                                   "</zone>" * 10**5), XML, "deeper than the limit of 64"),
    "tags.xml": (lambda: platform("<a/>" * (15 * MI)), XML[:1], "limit of 6,000,000 tags"),
    "attributes.xml": (lambda: cluster("".join(f' a{i}_file=""' for i in range(10**5))), XML, "limit of 64 attributes"),
    "radical.xml": (lambda: cluster(radical="0-2000000000"), XML, "limit of 1,048,576 hosts"),
    "commas.xml": (lambda: cluster(radical="," * (60 * MI)), XML[:1], "limit of 1 MiB"),
    "prefix.xml": (lambda: cluster(radical="0-1000000", prefix="n" * 10**4), XML, "limit of 200 characters"),
    "torus.xml": (lambda: cluster(topology="TORUS", topo_parameters="65536,65536,65536,65536"), XML, "names only 64"),
    "nan.xml": (lambda: cluster(bw="nanGBps"), XML, "expected a bandwidth"),
    "negative.xml": (lambda: cluster(lat="-1us"), XML, "expected a time"),
    "tiny.xml": (lambda: cluster(bw="1e-320Bps"), XML, "beyond the limits"),
    "rank.txt": (lambda: "4000000000 init", TRACES, "from 0 to 4,194,303"),
    "nan.txt": (lambda: "0 compute nan", TRACES, "not negative"),
    "negative.txt": (lambda: "0 send 1 0 -5\n1 recv 0 0 5", TRACES, "from 0 to 1e15"),
    "forever.txt": (lambda: "0 sleep 1e308\n0 sleep 1e308", TRACES, "limit of 1e30"),
    "apps.txt": (lambda: f"a {TRACE} 4000000000 0", LISTS[:1], "4,194,304 ranks"),
    "hosts.txt": (lambda: "node10:4000000000", LISTS[1:], "limit of 4,194,304 ranks"),
    "deep.json": (lambda: '{"runs": ' + "[" * MI, LOGS, "deeper than the limit of 64"),
    "wide.json": (lambda: '{"runs": [' + "[]," * (20 * MI) + "[]]}", LOGS[:1], "limit of 4,000,000 values"),
    "row.csv": (lambda: "bytes,time_us\n" + "," * (60 * MI), LOGS[:1], "limit of 64 KiB"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_by_name(name, tmp_path):
    make, commands, message = CASES[name]
    contents = make()
    (tmp_path / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    for command in commands:
        said = refusal([name if word == "@" else word for word in command], tmp_path)
        assert said.startswith(name + ":") and message in said, command
    (tmp_path / name).unlink()


@pytest.mark.parametrize("time_us", ["nan", "inf", "-1"])
def test_a_time_that_cannot_be_is_reported_and_not_used(time_us, tmp_path):
    (tmp_path / "t.csv").write_text(f"bytes,time_us\n8,{time_us}\n16,2\n")
    done = run([RINGSIDE, "read", "t.csv", "--collective", "allreduce", "--ranks", "2"], None, cwd=tmp_path)
    assert "t.csv:2" in done.stdout + done.stderr and " 8 B" not in done.stdout


def test_a_long_debug_line_is_cut_rather_than_split(tmp_path):
    (tmp_path / "a.log").write_text("h:1:1 [0] NCCL INFO 12 coll channels" + "," * (60 * MI))
    assert "12" in run([RINGSIDE, "read", "a.log"], cwd=tmp_path, preexec_fn=within_a_gigabyte).stdout


@pytest.mark.parametrize("options, message", [
    ("--nodes 2000000000", "4194304"), ("--set nic_latency=nan", "is not a time"),
    ("--set nic_bandwidth=-1GB/s", "is not a bandwidth"), ("--sizes 2048P", "limit of 1 PiB"),
    ("--sizes 1:1P:1.0000001", "over 4096 sizes")])
def test_an_option_past_a_limit_is_refused(options, message, tmp_path):
    assert message in refusal(["predict", "allreduce", "--machine", "cpu-cluster", *options.split()], tmp_path)


WRITERS = {
    "machines": ["machines", "dgx-h100"], "predict": ["predict", "allreduce", "--machine", "v100-quad"],
    "replay": ["replay", TRACE, "--machine", PLATFORM], "convert": ["convert", TRACE], "read": ["read", LOG],
    "check": ["check", LOG], "compare": ["compare", LOG, LOG],
    "fit": ["fit", LOG, "--machine", "dgx-h100", "--hold", "all", "--free", "nvlink_efficiency"]}
PRINTERS = {**WRITERS, "help": ["--help"], "version": ["--version"], "command help": ["read", "--help"]}
FILE_WRITERS = {**{name: [*words, "-o"] for name, words in WRITERS.items()},
                "timeline": [*WRITERS["replay"], "--timeline"], "save": [*WRITERS["machines"], "--save"],
                "save fit": [*WRITERS["fit"], "--save"]}


@pytest.mark.parametrize("name", PRINTERS)
def test_a_closed_pipe_and_a_full_disk_are_errors(name):
    reader, closed_pipe = os.pipe()
    os.close(reader)
    for output, reason in (closed_pipe, "Broken pipe"), (os.open("/dev/full", os.O_WRONLY), "No space left"):
        done = subprocess.run([RINGSIDE, *PRINTERS[name]], stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        assert done.returncode == 2 and f"standard output: cannot be written: {reason}" in done.stderr


@pytest.mark.parametrize("name", FILE_WRITERS)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(name, tmp_path):
    (tmp_path / "out").write_text("old")
    done = run([RINGSIDE, *FILE_WRITERS[name], "out"], 2, cwd=tmp_path,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    assert "out: cannot be written: File too large" in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_leaves_the_old_file_and_nothing_else(number, status, tmp_path):
    (tmp_path / "out").write_text("old")
    with subprocess.Popen([RINGSIDE, "convert", "-", "-o", "out"], stdin=subprocess.PIPE, cwd=tmp_path) as process:
        while len(os.listdir(tmp_path)) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(30) == status
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}
