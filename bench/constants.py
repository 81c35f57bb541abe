"""Fits the catalogue's costs to all healthy public sites, and writes machines/parts/fitted.yaml. Rebuild afterwards."""
import sys

from lib.measure import REFERENCE_DATA
from lib.spread import FITTED, fitted_text


def main() -> None:
    if not REFERENCE_DATA.is_dir():
        print("Skipping constants: the reference data is absent; RINGSIDE_DATA names its folder.", file=sys.stderr)
        return
    FITTED.write_text(fitted_text())
    print(f"Wrote {FITTED}")


if __name__ == "__main__":
    main()
