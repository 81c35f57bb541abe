"""Runs clang-tidy on each unit of a build folder, except those that have passed before exactly as they are now.

A unit is known by a hash of all the text that it includes, its options, .clang-tidy and clang-tidy's version. So a
change of the configuration lints everything, and so does the first run on a machine.
"""
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ringside/tidy"
TIDY = "clang-tidy-19"


def output_of(words: list[str]) -> bytes:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout


def hash_of(unit: dict[str, str], configuration: bytes) -> str:
    words = shlex.split(unit["command"])
    options = words[:words.index("-o")]
    # Unlike plain preprocessing, this keeps comments, which may say NOLINT.
    source = output_of([*options, "-E", "-frewrite-includes", unit["file"]])
    whole = configuration + shlex.join(options).encode() + source
    return hashlib.sha256(whole.replace(bytes(PROJECT), b".")).hexdigest()


def lint(unit: dict[str, str], build: Path, configuration: bytes) -> str:
    stamp = PASSED / hash_of(unit, configuration)
    if stamp.exists():
        return "unchanged"
    done = subprocess.run([TIDY, "--quiet", "-p", build, unit["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return "faulty"
    stamp.touch()
    return "clean"


def main() -> int:
    build = Path(sys.argv[1])
    units = [unit for unit in json.loads((build / "compile_commands.json").read_text())
             if "/generated/" not in unit["file"]]
    version = output_of([TIDY, "--version"]).strip().splitlines()[0]
    configuration = version + (PROJECT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: lint(unit, build, configuration), units))
    print("clang-tidy:", ", ".join(f"{results.count(result)} {result}" for result in ("clean", "unchanged", "faulty")))
    return 1 if "faulty" in results else 0


if __name__ == "__main__":
    sys.exit(main())
