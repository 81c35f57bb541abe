"""Regenerates the figures of docs/accuracy.md: `./dev bench accuracy [PART...]`.

Each bench/accuracy_parts/NAME.py has a `main()` that prints Markdown. What it prints replaces the text between
`<!-- begin NAME -->` and `<!-- end NAME -->`.
"""
import contextlib
import importlib
import io
import sys

from lib.measure import PROJECT, REFERENCE_DATA

PAGE = PROJECT / "docs/accuracy.md"
PARTS = sorted(path.stem for path in (PROJECT / "bench/accuracy_parts").glob("[!_]*.py"))


def regenerate(part: str) -> None:
    begin, end = f"<!-- begin {part} -->\n", f"<!-- end {part} -->\n"
    if begin not in PAGE.read_text() or end not in PAGE.read_text():
        raise SystemExit(f"{PAGE} lacks the lines {begin.strip()} and {end.strip()}")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        importlib.import_module(f"accuracy_parts.{part}").main()
    figures = f"\n{printed.getvalue().strip()}\n\n"
    print(figures, end="", flush=True)
    before, _, rest = PAGE.read_text().partition(begin)
    PAGE.write_text(before + begin + figures + end + rest.partition(end)[2])


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"unknown part {', '.join(sorted(unknown))}; expected any of: {', '.join(PARTS)}")
    if not REFERENCE_DATA.is_dir():
        print("Skipping accuracy: the reference data is absent; RINGSIDE_DATA names its folder.", file=sys.stderr)
        return
    for part in sys.argv[1:] or PARTS:
        regenerate(part)


if __name__ == "__main__":
    main()
