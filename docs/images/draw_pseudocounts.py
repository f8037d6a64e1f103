"""Draws the pictures of the README and of the pages on pseudocounts and logos, into this folder."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes

import parsimotif as pm
from parsimotif.logo import make_logo

FOLDER = Path(__file__).parent
# Text stays text, which keeps the files small, and the salt makes them repeatable.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "parsimotif"})


def save(ax: Axes, name: str) -> None:
    """Writes the figure of `ax` as SVG."""
    ax.figure.savefig(FOLDER / name, metadata={"Date": None})


blosum, dna = pm.PseudocountModel("BLOSUM62"), pm.PseudocountModel([0.25] * 4)
counts = [20, 5, 3, 2, 6, 5, 4, 4, 3, 90, 210, 5, 45, 30, 3, 6, 10, 3, 8, 38]
hydrophobic = np.divide(counts, 500)
tryptophan = 0.9 * np.eye(20)[17] + 0.1 * blosum.background

ax = pm.plot.saving(blosum, label="BLOSUM62")
save(pm.plot.saving(dna, ax=ax, label="uniform DNA"), "pseudocount-saving.svg")
save(pm.plot.cost(blosum, hydrophobic, 500), "pseudocount-cost.svg")
columns = {"hydrophobic": hydrophobic, "90% tryptophan": tryptophan}
save(pm.plot.pseudocounts(blosum, columns, np.geomspace(150, 1e7, 100)), "pseudocount-depth.svg")

random = np.random.default_rng(1)
make_logo(random.dirichlet([0.2] * 4, 12), "dna").save(FOLDER / "logo-dna.svg")
make_logo(random.dirichlet([0.04] * 20, 12), "protein").save(FOLDER / "logo-protein.svg")

found = pm.discover(FOLDER.parents[1] / "examples" / "data" / "peaks.fa")
found[0].logo(title=found[0].consensus).save(FOLDER / "found.svg")
