"""Reading, writing and matching motifs against Biopython; cutting peaks against bedtools.

python benchmarks/formats.py
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from Bio import motifs as bio

import parsimotif as pm
from common import DATA, has_peer, print_table, time_call, time_command

JASPAR = DATA / "motifs" / "JASPAR2024_CORE_vertebrates.meme"
PARSERS = {
    "meme": "minimal",
    "jaspar": "jaspar",
    "transfac": "transfac",
    "homer": "pfm-four-columns",
}
CHROMOSOMES, LENGTH, LINE = 5, 20_000_000, 50


def row(task: str, ours: float, theirs: float) -> list[object]:
    return [task, 1000 * ours, 1000 * theirs, theirs / ours]


def parse(path: Path, parser: str) -> list[bio.Motif]:
    with path.open() as handle:
        return list(bio.parse(handle, parser))


def motif_rows(known: list[pm.Motif], folder: Path) -> Iterator[list[object]]:
    for format, parser in PARSERS.items():
        pm.write_motifs(known, path := folder / format, format)
        ours, theirs = partial(pm.read_motifs, path), partial(parse, path, parser)
        yield row(f"read {format}", time_call(ours).cpu, time_call(theirs).cpu)

    converted = [motif.to_biopython() for motif in known]
    for format in ("jaspar", "transfac"):
        ours = partial(pm.write_motifs, known, folder / format, format)
        theirs = partial(bio.write, converted, format)
        yield row(f"write {format}", time_call(ours).cpu, time_call(theirs).cpu)

    for motif in converted:
        motif.pseudocounts = 0.1
    scores, picks = [motif.pssm for motif in converted], range(0, len(known), len(known) // 5)

    def correlate() -> None:
        for pick in picks:
            for strand in (scores[pick], scores[pick].reverse_complement()):
                min(strand.dist_pearson(other) for other in scores)

    matching = time_call(lambda: [pm.match_motifs(known[pick], known) for pick in picks])
    correlating = time_call(correlate, repeats=1)
    yield row("match one against all", matching.cpu / len(picks), correlating.cpu / len(picks))


def peak_rows(folder: Path) -> Iterator[list[object]]:
    rng, genome, bed = np.random.default_rng(0), folder / "genome.fa", folder / "peaks.bed"
    with genome.open("wb") as out:
        for number in range(CHROMOSOMES):
            codes = rng.integers(4, size=(LENGTH // LINE, LINE + 1), dtype=np.uint8)
            codes[:, -1] = 4
            out.write(b">chr%d\n" % number + np.frombuffer(b"ACGT\n", np.uint8)[codes].tobytes())
    command = ["bedtools", "getfasta", "-fi", genome, "-bed", bed]
    for count in (5_000, 200_000):
        places = rng.integers([CHROMOSOMES, LENGTH - 100], size=(count, 2))
        bed.write_text("".join(f"chr{name}\t{start}\t{start + 100}\n" for name, start in places))
        Path(f"{genome}.fai").unlink(missing_ok=True)
        # The first run of bedtools leaves an index for the second round.
        for index in ("no index", "indexed"):
            ours = time_call(partial(pm.read_peaks, bed, genome), repeats=3)
            yield row(f"{count:,} peaks, {index}", ours.cpu, time_command(command).cpu)


def main() -> None:
    known = pm.read_motifs(JASPAR)
    with tempfile.TemporaryDirectory() as name:
        header = ["task", "parsimotif, ms", "Biopython, ms", "ratio"]
        print_table(f"{len(known)} JASPAR motifs, CPU time", header, motif_rows(known, Path(name)))
        if has_peer("bedtools"):
            header[2] = "bedtools getfasta, ms"
            title = f"100 bp peaks in {CHROMOSOMES * LENGTH // 10**6} Mb of random DNA, CPU time"
            print_table(title, header, peak_rows(Path(name)))


if __name__ == "__main__":
    main()
