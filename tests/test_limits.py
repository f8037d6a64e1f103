"""What is too large is refused under a cap on memory; long calls stop; threads agree."""

import gzip
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import parsimotif as pm

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "data"
HUGE = 10**12

# One process tries every line of its input, with little more memory than it has at the start.
CAPPED = """
import resource, sys
import numpy as np
import parsimotif as pm

motif, dna = pm.Motif.from_sites(["ACGTAC"]), ["ACGTACGTACGGT"] * 3
pm.scan(motif, dna, threads=1)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (400 << 20),) * 2)
for call in sys.stdin:
    try:
        print(type(eval(call)), flush=True)
    except (ValueError, MemoryError, OSError) as error:
        print("MemoryError" if isinstance(error, MemoryError) else error, flush=True)
"""

MEME = "MEME version 4\nALPHABET= ACGT\nMOTIF m\nletter-probability matrix: {}\n1 0 0 0\n"
CHECKPOINT = pm.build_profile(["MKW"]).to_text("checkpoint")
FILES = {
    "wide.meme": MEME.format(f"w= {HUGE}"),
    "letters.meme": MEME.format(f"alength= {HUGE}"),
    "long.asn": CHECKPOINT.replace("numColumns 3", f"numColumns {HUGE}"),
    "rows.asn": CHECKPOINT.replace("numRows 28", f"numRows {HUGE}"),
    "nested.asn": "PssmWithParameters ::= " + "{ pssm " * 200_000,
    "genome.fa": ">chr1\nACGTACGT\n",
    "genome.fa.fai": f"chr1\t{HUGE}\t6\t{HUGE}\t{HUGE + 1}\n",
    "small.bed": "chr1\t1\t5\n",
    "huge.bed": f"chr1\t1\t{HUGE}\n",
}

CALLS = {
    "pm.read_motifs('wide.meme')": "limit of 100000",
    "pm.read_motifs('letters.meme')": "letters.meme, line 4",
    "pm.read_profile('long.asn')": "long.asn|limit",
    "pm.read_profile('rows.asn')": "rows.asn",
    "pm.read_profile('nested.asn')": "nested.asn",
    "pm.read_peaks('huge.bed', 'genome.fa', size=None)": "total size",
    "pm.read_peaks('small.bed', 'genome.fa', size=10**12)": "total size",
    "pm.read_peaks('small.bed', 'genome.fa', size=10**9)": "Peaks",
    "pm.Sequences('/dev/zero')": "not a text file",
    "pm.Sequences('line.gz')": "MemoryError",
    "pm.Motif(np.broadcast_to(0.25, (10**9, 4)))": "limit of 100000",
    "pm.Motif.from_counts(np.broadcast_to(1.0, (10**9, 4)))": "limit of 100000",
    "pm.Motif.from_sites(['A' * 100_001])": "limit of 100000",
    "pm.Motif(motif, background=np.broadcast_to(0.25, 10**10))": "background|MemoryError",
    "pm.mdl.model_length(5, 10**12)": "limit of 1000000",
    "pm.mdl.model_length(np.broadcast_to(5.0, 10**12), 4)": "MemoryError",
    "pm.mdl.entropy(np.broadcast_to(0.25, (10**12, 4)))": "MemoryError",
    "pm.mdl.data_length(np.broadcast_to(1.0, 10**12))": "MemoryError",
    "pm.PseudocountModel(np.full(129, 1 / 129))": "limit of 128",
    "pm.PseudocountModel(np.broadcast_to(1e-10, (10**5, 10**5)))": "limit of 128|MemoryError",
    "pm.PseudocountModel().optimize([0.05] * 20, 1e13)": "n: ",
    "pm.build_profile(['MKWL' * 25_001])": "limit of 100000",
    "pm.build_profile(['M' + 'k' * 99_999] + ['M'] * 50_000)": "limit of 2000000000",
    "pm.fit_motif(dna, 10**12)": "limit of 300",
    "pm.fit_motif(dna, 4, restarts=10**12)": "limit of 1000000",
    "pm.fit_motif(dna, 4, max_iterations=10**12, threads=1)": "Fit",
    "pm.discover(dna, max_width=10**12)": "limit of 300",
    "pm.discover(dna, min_motifs=10**12)": "limit of 1000",
    "pm.discover(dna, background_order=9)": "limit of 8",
    "pm.discover(dna, max_motifs=10**12, threads=1)": "Discovery",
    "pm.match_motifs(motif, motif, count=10**12)": "list",
    "pm.scan([motif] * 2000, 'ACGT' * 10**6, pvalue=1, threads=1)": "limit of 2000000000",
    "pm.count_hits([motif] * 10**4, ['A'] * 10**5, threads=1)": "exceeds memory",
    "pm.scan(motif, dna, threads=10**6)": "limit of 1024",
    "pm.scan(motif, dna, threads=1024)": "threads: cannot start",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("huge")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "line.gz").write_bytes(gzip.compress(b">a\n") + gzip.compress(b"A" * 2**20) * 3000)
    # Address space is taken for each thread, so the cap must not depend on the number of cores.
    environment = {"PYTHONPATH": str(Path(pm.__file__).parents[1]), "RAYON_NUM_THREADS": "1"}
    environment |= {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input="\n".join(CALLS),
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    lines = done.stdout.splitlines()
    return dict(zip(CALLS, lines + [f"died: {done.stderr[:200]}"] * len(CALLS), strict=False))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
@pytest.mark.parametrize("call", CALLS)
def test_huge_headers_and_arguments(outcomes, call):
    assert any(expected in outcomes[call] for expected in CALLS[call].split("|")), outcomes[call]


def test_calls_from_many_threads_share_their_inputs(tmp_path):
    sequences = pm.Sequences(list(pm.Sequences(EXAMPLES / "peaks.fa"))[:200])
    motif, model = pm.Motif.from_sites(["TGCTGAGTCA"]), pm.PseudocountModel()
    columns = np.random.default_rng(0).dirichlet([1] * 20, 3000)

    def write_and_read():
        pm.write_motifs([motif] * 50, tmp_path / "shared.meme")
        return len(pm.read_motifs(tmp_path / "shared.meme"))

    calls = [
        lambda: pm.discover(sequences, max_motifs=1)[0].probabilities,
        lambda: pm.fit_motif(sequences, start=motif, max_iterations=5).log_likelihoods,
        lambda: pm.scan(motif, sequences).qvalue,
        lambda: model.optimize(columns, 200).alpha,
        lambda: pm.mdl.entropy(columns),
        lambda: pm.build_profile(EXAMPLES / "family.sto", pseudocounts="mdl").probabilities,
        write_and_read,
    ]
    expected = [call() for call in calls]
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda call: call(), calls * 6))
    for found, wanted in zip(results, expected * 6, strict=True):
        np.testing.assert_array_equal(found, wanted)
    assert [path.name for path in tmp_path.iterdir()] == ["shared.meme"]


class Stop(Exception):
    pass


def stop(*_):
    raise Stop


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.parametrize(
    "call",
    [
        lambda long, wide: pm.scan([wide] * 10, long, threads=1),
        lambda long, wide: pm.best_scores(wide, long, threads=1),
        lambda long, wide: pm.scores(wide, long, threads=1),
        lambda long, wide: pm.enrich(wide, long, threads=1),
        lambda long, wide: pm.search("MKWLE" * 20_000, ["MKWLE" * 20_000] * 50, threads=1),
        lambda long, wide: pm.match_motifs(wide, [wide] * 10),
        lambda long, wide: pm.fit_motif(long, 300, tolerance=0, max_iterations=10**9, threads=1),
        lambda long, wide: pm.mdl.model_length(np.arange(1e6) + 0.5, 10**6, threads=1),
    ],
)
def test_a_signal_ends_a_call_that_would_take_minutes(call):
    rng = np.random.default_rng(0)
    long = pm.Sequences(rng.integers(0, 4, (1, 10**7), dtype=np.uint8))
    wide = pm.Motif(rng.dirichlet([1] * 4, 100_000))
    before, started = signal.signal(signal.SIGVTALRM, stop), time.monotonic()
    try:
        with pytest.raises(Stop):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
            call(long, wide)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert time.monotonic() - started < 30


OUTGROWN = """
import resource, numpy as np, parsimotif as pm
random = np.random.default_rng(0)
{setup}
pm.scan(pm.Motif(np.eye(4)), "ACGT", threads=1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + {megabytes} * 10**6,) * 2)
try:
    {call}
except MemoryError:
    print(len(pm.scan(pm.Motif(np.eye(4)), "ACGT", threads=1)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.parametrize("megabytes", [60, 200])
@pytest.mark.parametrize(
    ("setup", "call"),
    [
        (
            "text = pm.Sequences(['A' * 20_000_000])",
            "pm.scan(pm.Motif.from_sites(['A' * 9]), text, threads=1)",
        ),
        (
            "motifs = [pm.Motif(random.dirichlet([1] * 4, 8)) for _ in range(400)]",
            "pm.count_hits(motifs, 'ACGT' * 9, pvalue=1, threads=1)",
        ),
        ("text = pm.Sequences(random.integers(4, size=(99_000, 200)))", "pm.discover(text)"),
        (
            "text = pm.Sequences(random.integers(4, size=(99_000, 400)))",
            "pm.enrich(pm.Motif(np.eye(4)), text)",
        ),
        ("text = pm.Sequences(random.integers(4, size=(99_000, 200)))", "pm.fit_motif(text, 8)"),
        (
            "rows = pm.Alignment(['M' + 'k' * 40_000] + ['W'] * 2000, format='a3m')",
            "pm.build_profile(rows)",
        ),
    ],
)
def test_running_out_of_memory_raises_and_the_process_goes_on(run, setup, call, megabytes):
    assert (
        run(sys.executable, "-c", OUTGROWN.format(setup=setup, call=call, megabytes=megabytes))
        == "2\n"
    )
