import gzip
import os
import shutil
import signal
import threading
import warnings

import numpy as np
import pytest

import parsimotif as pm
from parsimotif import distributed
from portable import FAMILY, PEAKS, PROTEINS, contents, motifs

dask = pytest.importorskip("distributed")

ROWS = [["MKWLE", "MRWID"], ["HEW"]]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        dask.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def records():
    """Of uneven lengths, some empty, in mixed case and with Ns."""
    random = np.random.default_rng(0)
    letters, shares = list("ACGTacgtN"), [0.24] * 4 + [0.009] * 4 + [0.004]
    lengths = [0, 3, *random.integers(1, 9000, 20), 0, 30_000, 0]
    return {f"chr{i}": "".join(random.choice(letters, n, p=shares)) for i, n in enumerate(lengths)}


@pytest.fixture(scope="module")
def genome(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("genome") / "genome.fa.gz"
    path.write_bytes(gzip.compress("".join(f">{k}\n{v}\n" for k, v in records.items()).encode()))
    return path


@pytest.fixture(scope="module")
def peak_sets():
    peaks = list(pm.Sequences(PEAKS))
    return [peaks[first::8] for first in range(8)]


@pytest.mark.parametrize("batch_letters", [1, 20_001, 2**63 - 1])
@pytest.mark.parametrize("in_memory", [False, True])
def test_a_scan_equals_the_local_one(client, genome, records, in_memory, batch_letters):
    source = records if in_memory else genome
    options = {"pvalue": 1e-3, "background": genome, "mask_lower_case": True}
    hits = distributed.scan(client, motifs(), source, batch_letters=batch_letters, **options)
    assert len(hits) > 100
    assert contents(hits) == contents(pm.scan(motifs(), source, **options))


@pytest.mark.parametrize(
    ("motif", "sequences", "options"),
    [
        ("AGATAAGG", {"c:5-13": "AGATAAGGC", "d:1-9": "CCTTATCTA"}, {"header_base": 1}),
        ("AGATAAGG", ["AGAUAAGG", "CCUUAUCU", "GGGCCC"], {}),
        ("AGATAAGG", ["AGATAAGG", "CCTTATCT"], {"both_strands": False, "pseudocounts": 2}),
        ("AGATAAGG", "CCAGATAAGG", {}),
        ("AGATAAGG", [], {}),
        ("WHEELK", ["ACGT", "MWHEELK"], {}),
    ],
)
def test_other_scans(client, motif, sequences, options):
    motif = pm.Motif.from_sites([motif])
    hits = distributed.scan(client, motif, sequences, batch_letters=1, **options)
    assert contents(hits) == contents(pm.scan(motif, sequences, **options))


@pytest.mark.parametrize("in_memory", [False, True])
def test_searches_equal_the_local_ones(client, in_memory):
    proteins = pm.Database(PROTEINS)
    queries = [*proteins.sequences[:3], "", FAMILY, pm.build_profile(FAMILY), ROWS[0]]
    options = {"iterations": 3, "errors": "return", "evalue": 1}
    found = distributed.search_many(client, queries, proteins if in_memory else PROTEINS, **options)
    assert isinstance(found[3], ValueError)
    assert len(found[4].hits) > 5
    assert contents(found) == contents(pm.search_many(queries, PROTEINS, **options))
    with pytest.raises(FileNotFoundError, match=r"missing\.fa"):
        distributed.search_many(client, queries[:2], "missing.fa")


def test_a_scan_warns_once_at_the_caller(client):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        hits = distributed.scan(client, motifs(), PEAKS, pvalue=1e-6, batch_letters=20_000)
    assert [warning.filename for warning in caught] == [__file__]
    assert list(hits.unreachable) == [1]


def test_a_file_is_read_no_faster_than_it_is_scanned(client, tmp_path):
    """The fault at the end of the file is met only after most batches are done."""
    path, done = tmp_path / "late.fa", []
    path.write_text(">a\nACGTACGTACGT\n" * 20 + ">b\nAC%T\n")
    with pytest.raises(pm.FormatError, match="42"):
        distributed.scan(
            client, motifs(), path, batch_letters=1, progress=lambda *r: done.append(r)
        )
    assert len(done) >= 16


@pytest.mark.parametrize("text", ["", ">a\n>b\n", "chr1\t1\t9\n"])
def test_a_file_without_sequences_is_refused(client, tmp_path, text):
    (tmp_path / "bad.fa").write_text(text)
    with pytest.raises(pm.FormatError, match=r"bad\.fa"):
        distributed.scan(client, motifs(), tmp_path / "bad.fa")


def test_discoveries_equal_the_local_ones(client, peak_sets, tmp_path, monkeypatch):
    shutil.copy(PEAKS, tmp_path)
    monkeypatch.chdir(tmp_path)  # The workers stay where they were started.
    pm.write_motifs(motifs(), "known.meme")
    inputs = ["peaks.fa", peak_sets[0], pm.Sequences(peak_sets[1])]
    options = {"known": "known.meme", "max_motifs": 1, "seed": 3}
    found = distributed.discover_many(client, iter(inputs), **options)
    assert found[0][0].matches[0].label == "TGCTGAGTCA"
    assert contents(found) == contents([pm.discover(each, **options) for each in inputs])


def test_peak_files_are_cut_from_a_genome(client, genome, tmp_path):
    bed = tmp_path / "peaks.bed"
    bed.write_text("".join(f"chr23\t{start}\t{start + 80}\n" for start in range(99, 4000, 200)))
    options = {"genome": genome, "size": 50, "min_motifs": 1}
    found = distributed.discover_many(client, [bed], **options)
    assert contents(found) == contents([pm.discover(bed, **options)])


def test_a_bad_set_loses_no_other(client, peak_sets):
    inputs = ["missing.fa", iter(peak_sets[0]), FAMILY, threading.Lock(), "-"]
    found = distributed.discover_many(client, inputs, errors="return")
    kinds = [FileNotFoundError, pm.Discovery, pm.FormatError, TypeError, ValueError]
    assert [type(each) for each in found] == kinds
    assert (found[2].path, found[2].__notes__) == (str(FAMILY), ["in item 2 of inputs"])
    with pytest.raises(FileNotFoundError):
        distributed.discover_many(client, [peak_sets[0], "missing.fa"])


def test_profiles_equal_the_local_ones_with_errors_in_place(client, tmp_path):
    two = tmp_path / "two.sto"
    two.write_text(FAMILY.read_text() * 2)
    inputs = [FAMILY, *ROWS, ["MKW", "MK"], two, tmp_path / "missing", 5, pm.Alignment(ROWS[0])] * 4
    options = {"pseudocounts": "mdl", "errors": "return"}
    built = distributed.build_profiles(client, inputs, **options)
    assert len(built) == len(inputs) + 4
    assert contents(built) == contents(pm.build_profiles(inputs, **options))
    assert distributed.build_profiles(client, two) == pm.build_profiles(two)
    assert distributed.build_profiles(client, []) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: distributed.discover_many(c, [PEAKS], errors="return", widht=8), "widht"),
        (lambda c: distributed.discover_many(c, [PEAKS], errors="return", width=0), "width"),
        (lambda c: distributed.discover_many(c, [PEAKS], errors="skip"), "errors"),
        (lambda c: distributed.discover_many(c, pm.Sequences(PEAKS)), "inputs"),
        (lambda c: distributed.discover_many(c, ["ACGTACGT", "ACGTTT"]), "inputs"),
        (lambda c: distributed.discover_many("cluster", [PEAKS]), "client"),
        (lambda c: distributed.build_profiles(c, ROWS, errors="return", query=-1), "query"),
        (lambda c: distributed.scan(c, motifs(), PEAKS, batch_letters=0), "batch_letters"),
        (lambda c: distributed.scan(c, motifs(), PEAKS, pvalue=2), "pvalue"),
    ],
)
def test_bad_arguments_are_named(client, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(client)


@pytest.mark.parametrize("kind", ["scan", "discover_many", "build_profiles"])
def test_a_worker_lost_midway_changes_nothing(client, genome, peak_sets, kind):
    client.wait_for_workers(2, timeout=60)
    (address, process), *_ = client.run(os.getpid).items()
    doomed = [process]

    def kill(*_):
        if doomed:
            os.kill(doomed.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    if kind == "scan":
        result = distributed.scan(client, motifs(), genome, batch_letters=1, progress=kill)
        expected = pm.scan(motifs(), genome)
    elif kind == "discover_many":
        result = distributed.discover_many(client, peak_sets, max_motifs=1, progress=kill)
        expected = [pm.discover(peaks, max_motifs=1) for peaks in peak_sets]
    else:
        result = distributed.build_profiles(client, [FAMILY, *ROWS] * 20, progress=kill)
        expected = pm.build_profiles([FAMILY, *ROWS] * 20)
    assert contents(result) == contents(expected)
    assert address not in client.nthreads()


class Fatal:
    """Ends the worker that unpickles it, as running out of memory would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_an_input_that_kills_its_workers_loses_no_other(client, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    fatal, *built = distributed.build_profiles(client, [Fatal(), *ROWS * 8], errors="return")
    assert isinstance(fatal, dask.KilledWorker)
    assert built == pm.build_profiles(ROWS * 8)
