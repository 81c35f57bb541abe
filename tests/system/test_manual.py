"""Runs the manual: each ```sh block, each command's example, and the demo. Also follows the links."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from commands import PROJECT, RINGSIDE, command_names

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/**/*.md")),
         *sorted(PROJECT.glob("examples/**/*.md"))]


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return re.findall(r"(?:.*<<'END'\n(?:.*\n)*?END|\S.*)", "".join(blocks).replace("\\\n", ""))


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(PROJECT)))


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{RINGSIDE.parent}:{os.environ['PATH']}", "OMPI_ALLOW_RUN_AS_ROOT": "1",
                   "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return lambda line: subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=tmp_path, env=environment,
                                       stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)


@by_name([page for page in PAGES if commands_of(page)])
def test_the_commands_of_a_page_run_and_print_what_it_quotes(page, shell):
    printed = ""
    for line in commands_of(page):
        done = shell(line)
        status = re.search(r"# exits with (\d)$", line)
        assert done.returncode == (int(status[1]) if status else 0), f"{line}\n{done.stdout}{done.stderr}"
        printed += done.stdout
    for quote in re.findall(r"^```sh\n[^`]*^```\n\n```text\n([^`]*)^```", page.read_text(), re.M):
        for paragraph in quote.split("\n\n"):
            assert " ".join(paragraph.split()) in " ".join(printed.split())


@by_name(PAGES)
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_readme_leads_to_every_page():
    readme = (PROJECT / "README.md").read_text()
    assert [page.name for page in PROJECT.glob("docs/**/*.md") if f"({page.relative_to(PROJECT)})" not in readme] == []


def test_the_readme_shows_real_output(shell):
    examples = re.findall(r"^```console\n\$ (.*?)\n(.*?)^```", PAGES[0].read_text(), re.M | re.S)
    assert examples and [(command, shell(command).stdout) for command, _ in examples] == examples


@pytest.mark.parametrize("command", command_names())
def test_each_help_ends_with_an_example_that_runs(command, shell):
    example = shell(f"ringside {command} --help").stdout.strip().splitlines()[-1].strip()
    assert example.startswith(f"ringside {command}")
    done = shell(example)
    assert done.returncode in (0, 1, 3), done.stderr


def test_the_demo_ends_in_a_report(shell, tmp_path):
    done = shell("examples/demo.sh")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "<canvas" in Path(done.stdout.split()[-1]).read_text()
