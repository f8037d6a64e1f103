"""The optimiser against vectorised NumPy, and its first call against psiblast's start-up.

Run: python benchmarks/pseudocounts.py [--full]

Both NumPy solvers are handed the curve of savings, and work in blocks that fit the cache. "Grid" is
the usual way to a global minimum: the cost on a grid, then Newton's method. "Port" is this
library's own search, in single precision where it uses that.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["BLAST_USAGE_REPORT"] = "false"

import numpy as np
from numpy.typing import NDArray

import parsimotif as pm
from common import has_peer, print_table, time_call, time_command

Array = NDArray[np.floating]
Search = Callable[[Array, Array, Array], list[Array]]

COLUMNS = 1_000_000
BLOCK = 2000
MODEL = pm.PseudocountModel("BLOSUM62")

# The saving and its derivatives by x = √α, on an even grid, and the model length by log(1 + n).
X = np.linspace(0, 1, 4097)
SAVING = MODEL.saving(X**2)
SLOPE = np.gradient(SAVING, X, edge_order=2)
BEND = np.gradient(SLOPE, X, edge_order=2)
LOG_DEPTH = np.linspace(0, np.log1p(1e9), 4097)
MODEL_LENGTH = pm.mdl.model_length(np.expm1(LOG_DEPTH), 20)

FIRST_CALL = """
import time, parsimotif as pm
model = pm.PseudocountModel
start = time.process_time()
model("BLOSUM62").optimize([0.05] * 20, 500)
print(time.process_time() - start)
"""


def look_up(table: Array, share: Array) -> Array:
    """Linear interpolation on an even grid from 0 to 1, without a search."""
    place = share * (len(table) - 1)
    index = np.minimum(place.astype(np.intp), len(table) - 2)
    return table[index] + (place - index) * (table[index + 1] - table[index])


def cost(f: Array, w: Array, n: Array, x: Array) -> Array:
    """n·D - saving, but for the entropy of f. Letters are on the first axis, and w is Mf - f."""
    return -n * np.einsum("ij,ij->j", f, np.log2(f + x * x * w + 1e-300)) - look_up(SAVING, x)


def newton(f: Array, w: Array, n: Array, low: Array, high: Array, steps: int) -> Array:
    """A zero of the cost's slope between `low` and `high`."""
    x, scale = np.sqrt(low * high), 2 * n / np.log(2)
    for _ in range(steps):
        shift = (x * x).astype(f.dtype) * w
        moved = shift / (f + shift)
        terms = w * moved
        first = terms.sum(axis=0)
        second = first - np.einsum("ij,ij->j", terms, moved)
        slope = scale * x * first - look_up(SLOPE, x)
        bend = scale * (first + 2 * second) - look_up(BEND, x)
        x = np.clip(x - slope / np.maximum(bend, 1e-9), low, high)
    return x


def grid_search(f: Array, w: Array, n: Array) -> list[Array]:
    """The first minimum on a grid, polished. The far end is tried in any case."""
    grid = np.concatenate(
        [np.geomspace(3e-4, 0.1, 6), np.linspace(0.1, 0.6, 6)[1:], np.linspace(0.6, 1, 13)[1:]]
    )
    costs = np.array([cost(f, w, n, x) for x in grid])
    best = (costs[1:] > costs[:-1]).argmax(axis=0)
    return [newton(f, w, n, grid[np.maximum(best - 1, 0)], grid[best + 1], steps=4)]


def ported_search(f: Array, w: Array, n: Array) -> list[Array]:
    """Bisection while the saving is concave, then a scan of the slope's sign."""
    f, w = f.astype(np.float32), w.astype(np.float32)
    squares, scale = w * w, 2 * n / np.log(2)

    def falls(x: Array) -> NDArray[np.bool_]:
        first = (squares / (f + (x * x).astype(np.float32) * w)).sum(axis=0)
        return scale * x**3 * first < look_up(SLOPE, x)

    turn = X[1 + np.argmin(SLOPE[1:] / X[1:])]
    low, ratio = np.full(len(n), 3e-4), turn / 3e-4
    for _ in range(5):
        ratio **= 0.5
        low = np.where(falls(low * ratio), low * ratio, low)
    high = low * ratio
    grid = np.linspace(turn, 1, 11)
    falling = np.array([falls(x) for x in grid])
    turns = falling[:-1] & ~falling[1:]
    late, index = turns.any(axis=0) & falling[0], turns.argmax(axis=0)
    low, high = np.where(late, grid[index], low), np.where(late, grid[index + 1], high)
    return [newton(f, w, n, low, high, steps=2)]


def numpy_optimize(search: Search, columns: Array, depths: Array) -> pm.Optimum:
    """All that `optimize` returns, with the inner minimum from `search`."""
    alpha, bits = np.empty((2, len(columns)))
    smoothed = np.empty_like(columns)
    for start in range(0, len(columns), BLOCK):
        block = slice(start, start + BLOCK)
        f, n = columns[block].T.copy(), depths[block]
        w = MODEL.matrix @ f - f
        top = np.interp(look_up(MODEL_LENGTH, np.log1p(n) / LOG_DEPTH[-1]), SAVING, X)
        points = np.array([0 * top, top, *np.minimum(search(f, w, n), top)])
        costs = np.array([cost(f, w, n, x) for x in points])
        alpha[block] = np.choose(costs.argmin(axis=0), points) ** 2
        bits[block] = costs[0] - costs.min(axis=0)
        smoothed[block] = (f + alpha[block] * w).T
    with np.errstate(divide="ignore"):
        return pm.Optimum(alpha, depths * alpha / (1 - alpha), smoothed, bits)


def compare(name: str, f: Array, n: Array, share: int) -> list[object]:
    """One row of the table. NumPy solves one column in `share`, and its time is scaled up."""
    ours = time_call(lambda: MODEL.optimize(f, n, threads=1), 3)
    two_threads = time_call(lambda: MODEL.optimize(f, n, threads=2), 3)
    f, n = f[: len(f) // share], n[: len(n) // share]
    row, error = [name, ours.cpu], 0.0
    for search in (grid_search, ported_search):
        solve = partial(numpy_optimize, search, f, n)
        seconds = share * time_call(solve, 2).cpu
        row += [seconds, seconds / ours.cpu]
        error = max(error, np.abs(solve().bits_saved - MODEL.optimize(f, n).bits_saved).max())
    return [*row, float(error), ours.wall / two_threads.wall]


def start_up() -> list[list[object]]:
    """CPU milliseconds to a first result."""
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_CALL]) for _ in range(5)]
    rows: list[list[object]] = [["first `optimize`, curve included", 1e3 * min(map(float, runs))]]
    rows.append(["a later one", 1e3 * time_call(partial(MODEL.optimize, [0.05] * 20, 500), 99).cpu])
    if has_peer("psiblast"):
        with tempfile.TemporaryDirectory() as folder:
            protein = Path(folder, "protein.fa")
            protein.write_text(">protein\nMKTAYIAKQRQISFVKSHFSRQ\n")
            command = ["psiblast", "-query", protein, "-subject", protein]
            least = min(time_command(command).cpu for _ in range(5))
        rows.append(["psiblast on one short protein", 1e3 * least])
    return rows


def main() -> None:
    """Prints the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="NumPy solves all columns, not a fifth")
    share = 1 if parser.parse_args().full else 5
    random = np.random.default_rng(0)
    f = random.gamma(10 ** random.uniform(-1, 0.5, (COLUMNS, 1)), size=(COLUMNS, 20))
    f[f < 0.01 * f.mean(axis=1, keepdims=True)] = 0
    f /= f.sum(axis=1, keepdims=True)
    depths = {
        "500": np.full(COLUMNS, 500.0),
        "1 to 100": random.uniform(1, 100, COLUMNS),
        "1 to 1e9": 10 ** random.uniform(0, 9, COLUMNS),
    }
    print_table(
        "A million simulated protein columns: CPU seconds on one thread",
        [
            "n",
            "ours",
            "NumPy grid",
            "ratio",
            "NumPy port",
            "ratio",
            "bits apart",
            "2 threads' gain",
        ],
        (compare(name, f, n, share) for name, n in depths.items()),
    )
    print_table("Start-up", ["call", "CPU ms"], start_up())


if __name__ == "__main__":
    main()
