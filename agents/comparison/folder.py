"""The folder that a comparison is written to. Nothing in it is ever overwritten."""

from pathlib import Path

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ..storage.comparisons import JSON, Comparison
from ..storage.files import claim_new_folder, write_atomically, write_json
from .reports import csv_table, html_report

DEFAULT_FOLDER = Path("results/comparison")
CSV, REPORT = "comparison.csv", "report.html"


def check_unused(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if exists(path))
    if not nearest.is_dir():
        raise CasinoError(f"{quoted_path(nearest)} is a file. Give --out a folder.")
    for name in (JSON, CSV, REPORT):
        if exists(folder / name):
            raise CasinoError(
                f"{quoted_path(folder)} already holds a {name}. Choose another --out."
            )


def write_comparison(comparison: Comparison, folder: Path | None) -> Path:
    """Write to `folder`, or else to a new one under results/, and return it."""
    folder = folder or claim_new_folder(DEFAULT_FOLDER)
    check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / JSON, comparison)
    write_atomically(folder / CSV, csv_table(comparison).encode("utf-8-sig"))
    write_atomically(folder / REPORT, html_report(comparison).encode())
    return folder
