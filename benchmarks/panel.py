"""Discovery on six other kinds of assay, with and without a control, against STREME."""

import argparse
import gzip
import importlib
import statistics
import sys
import tempfile
from pathlib import Path

from common import DATA, PARSIMOTIF, SHARED, has_peer, print_table, time_command

sys.path.append(str(SHARED / "tools"))
scoring = importlib.import_module("score_panel")

KINDS = scoring.sets(DATA / "panel")
# The sets that the design of discovery was chosen on.
DEVELOPMENT = {
    "selex": "CEBPB ELK1 MAX TFAP2A USF1",
    "pbm": "Cebpb Foxo1 Gmeb2 Pou3f1",
    "wide": "ATOH1 STAT6",
    "clip": "ELAVL1 HNRNPL TIA1",
    "kinase": "AURKB CSNK2A1 PRKCA",
    "hla": "A01-01 A24-02 B27-05",
}
STREME_WIDTHS = {"clip": ["--minw", 5], "kinase": ["--minw", 3], "hla": ["--minw", 3]}


def command(program: str, kind: str, train: Path, control: Path | None) -> list[object]:
    """The command that prints three motifs in MEME's format."""
    alphabet = scoring.ALPHABETS[kind]
    if program == "streme":
        options = [f"--{alphabet}", "--nmotifs", 3, "--text", *STREME_WIDTHS.get(kind, [])]
        return [program, "--p", train, *(["--n", control] if control else []), *options]
    options = ["--alphabet", alphabet, "--max-motifs", 3, "--threads", 1, "--format", "meme"]
    return [*PARSIMOTIF, "discover", train, *(["--control", control] if control else []), *options]


def run(folder: Path, programs: list[str], with_control: bool) -> None:
    """Prints each program's mean AUROC on each kind, for each half of the sets, and its time."""
    seconds = dict.fromkeys(programs, 0.0)
    for name, kind in KINDS.items():
        train, control = (folder / f"{part}.fa" for part in ("train", "control"))
        for path in (train, control):
            path.write_bytes(gzip.decompress((DATA / f"panel/{name}.{path.name}.gz").read_bytes()))
        for program in programs:
            (folder / program).mkdir(exist_ok=True)
            words = command(program, kind, train, control if with_control else None)
            seconds[program] += time_command(words, folder / program / f"{name}.meme").cpu
    rows = []
    for program in programs:
        areas = scoring.score(folder / program, DATA / "panel")
        for part, wanted in (("all", {True, False}), ("development", {True}), ("others", {False})):
            means = [
                statistics.mean(
                    area
                    for name, area in areas.items()
                    if KINDS[name] == kind and (name.split("_")[1] in names.split()) in wanted
                )
                for kind, names in DEVELOPMENT.items()
            ]
            rows.append((program, part, *means, seconds[program] if part == "all" else None))
    title = "With the control" if with_control else "Alone"
    print_table(title, ("program", "sets", *DEVELOPMENT, "CPU s"), rows)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    peers = ["streme"] if has_peer("streme") else []
    for has_control in (True, False):
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), ["parsimotif", *peers], has_control)
