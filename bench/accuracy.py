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


def measured(part: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        importlib.import_module(f"accuracy_parts.{part}").main()
    return f"\n{printed.getvalue().strip()}\n\n"


def page_around(part: str) -> tuple[str, str, str]:
    """The page before the part's figures, the figures, and the page after them."""
    begin, end = f"<!-- begin {part} -->\n", f"<!-- end {part} -->\n"
    before, _, rest = PAGE.read_text().partition(begin)
    figures, found, after = rest.partition(end)
    if not found:
        raise SystemExit(f"{PAGE} lacks the lines {begin.strip()} and {end.strip()}")
    return before + begin, figures, end + after


def regenerate(part: str) -> None:
    figures = measured(part)
    print(figures, end="", flush=True)
    before, _, after = page_around(part)
    PAGE.write_text(before + figures + after)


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
