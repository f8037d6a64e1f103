"""Discovery from a number for each sequence."""

import subprocess
import sys

import numpy as np
import pytest

import parsimotif as pm
from planting import likeliest, matches, reverse_complement

UP, DOWN = "TGACGTCC", "GGATTAGC"


def library(seed=0, count=1500, effects=((UP, 1.5), (DOWN, -1.2)), flip=True):
    rng = np.random.default_rng(seed)
    rows, signal = rng.choice(list("ACGT"), (count, 60)), rng.normal(size=count)
    for word, effect in effects:
        for index in np.flatnonzero(rng.random(count) < 0.2):
            start, is_flipped = rng.integers(53), rng.random() < 0.5
            rows[index, start : start + 8] = list(reverse_complement(word) if is_flipped else word)
            signal[index] += effect * (flip or not is_flipped)
    return ["".join(row) for row in rows], signal


def summary(found):
    return [(m.consensus, m.effect, m.bits_saved) for m in found]


@pytest.mark.parametrize("seed", range(3))
def test_each_motif_comes_with_its_effect(seed):
    texts, signal = library(seed)
    up, down = pm.discover(texts, signal=signal)
    assert holds(up, UP) and up.effect == "raises"
    assert holds(down, DOWN) and down.effect == "lowers"
    assert signal[up.sites.sequence].mean() > 0.5 > -0.2 > signal[down.sites.sequence].mean()


def holds(motif, word):
    spelled = f"{likeliest(motif)} {reverse_complement(likeliest(motif))}"
    return matches(motif, word) or any(word[at : at + 6] in spelled for at in range(3))


def test_only_ranks_count_and_not_order_or_threads():
    texts, signal = library()
    expected = summary(pm.discover(texts, signal=signal))
    assert summary(pm.discover(texts[::-1], signal=np.exp(9 * signal[::-1]), threads=1)) == expected
    assert [m.effect for m in pm.discover(texts, signal=-signal)] == ["lowers", "raises"]


def test_ties_and_missing_values_are_ordinary():
    texts, signal = library()
    signal = np.maximum(signal.round(), 0)
    signal[::5] = np.nan
    found, kept = pm.discover(texts, signal=signal), ~np.isnan(signal)
    assert holds(found[0], UP) and found.missing_signals == 300 and found.repeated_letters == 0
    assert summary(found) == summary(
        pm.discover(np.array(texts)[kept].tolist(), signal=signal[kept])
    )


def test_a_motif_that_acts_on_one_strand_is_given_on_it():
    texts, signal = library(effects=[(UP, 2)], flip=False)
    motif = pm.discover(texts, signal=signal)[0]
    assert not motif.both_strands and UP[1:-1] in likeliest(motif)


def test_chance_composition_and_length_give_no_motif():
    rng = np.random.default_rng(3)
    texts, signal = library()
    assert not any(pm.discover(texts, signal=rng.permutation(signal)) for _ in range(10))
    shares, lengths = rng.uniform(0.3, 0.7, 2000), rng.integers(40, 200, 2000)
    odds = np.array([1 - shares, shares, shares, 1 - shares]).T / 2
    texts = ["".join(rng.choice(list("ACGT"), n, p=p)) for n, p in zip(lengths, odds, strict=True)]
    assert not pm.discover(texts, signal=5 * shares + rng.normal(size=2000))
    assert not pm.discover(texts, signal=lengths / 80 + rng.normal(size=2000))


def test_a_start_and_an_owed_motif_have_effects_too():
    texts, signal = library()
    given = pm.discover(texts, signal=signal, start=DOWN, max_motifs=1)[0]
    assert holds(given, DOWN) and given.effect == "lowers"
    (weak,) = pm.discover(texts, signal=signal[::-1], min_motifs=1)
    assert not weak.significant and np.isfinite(weak.bits_saved)


@pytest.mark.parametrize(
    ("signal", "error", "message"),
    [
        ([1, 2], ValueError, "signal.*length is 2.*3 sequences"),
        ([1, 1, np.nan], ValueError, "signal.*every value is 1"),
        ([np.nan] * 3, ValueError, "signal.*missing"),
        (["a", "b", "c"], TypeError, "signal.*numbers"),
        ([[1, 2, 3]], ValueError, "signal.*axes"),
    ],
)
def test_a_bad_signal_is_named(signal, error, message):
    with pytest.raises(error, match=message):
        pm.discover(["ACGTACGTAA", "CCGTAGGTAT", "TTGTACGACA"], signal=signal)


def test_a_signal_goes_with_no_control_and_a_column_needs_a_file():
    texts, signal = library(count=10)
    with pytest.raises(ValueError, match="either a signal or a control"):
        pm.discover(texts, signal=signal, control=texts)
    with pytest.raises(TypeError, match="names a column"):
        pm.discover(texts, signal="activity")


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("name\tsequence\tactivity\n", "s{0}\t{1}\t{2}\n"),
        ('\ufeffMy library\r\n\r\n"ID","Activity","insert"\r\n', '"s{0}",{2},"{1}"\r\n'),
        ("id;Seq;note;activity\n", "s{0};{1};fine;{2}\n"),
    ],
)
def test_tables_give_what_arrays_do(tmp_path, top, row):
    texts, signal = library(count=600)
    rows = (row.format(*cells) for cells in zip(range(600), texts, signal, strict=True))
    (path := tmp_path / "table.txt").write_bytes((top + "".join(rows)).encode())
    found = pm.discover(path, signal="activity")
    assert summary(found) == summary(pm.discover(texts, signal=signal)) != []
    assert found.sequences.names[599] == "s599"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sequence,level\nACGTACGT,1\nCCGTACGT,high\n", 'line 3.*"high".*"level"'),
        ("sequence,level\nACGTACGT,low\nCCGTACGT,high\n", 'line 2.*"low".*"level"'),
        ("sequence,other\nACGTACGT,1\n", 'no column is named "level".*"other"'),
        ("sequence,level\nACGTACGT,1\nAC!TACGT,2\n", "line 3.*!"),
        ("left,right,level\nACGTACGT,ACGTAAAA,1\n", "name the column of sequences"),
        (">a one\nACGTACGT\n", "no table"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        pm.discover(path, signal="level")


def test_the_command_explains_the_signal_of_peaks(tmp_path):
    texts, signal = library()
    (tmp_path / "genome.fa").write_text(">chr1\n" + "".join(texts) + "\n")
    rows = (
        f"chr1\t{60 * i}\t{60 * i + 60}\tp{i}\t0\t.\t{value + 9}\t-1\t-1\t30\n"
        for i, value in enumerate(signal)
    )
    (tmp_path / "a.narrowPeak").write_text("".join(rows))
    words = "discover a.narrowPeak --genome genome.fa --size 60 --signal signalValue -o out"
    printed = subprocess.check_output(
        [sys.executable, "-m", "parsimotif", *words.split()], cwd=tmp_path, text=True
    )
    assert printed.strip() == repr(pm.discover(texts, signal=signal))
    assert "raises" in printed and "lowers the signal" in (tmp_path / "out/report.html").read_text()


def test_real_reporters(shared_data):
    plant = pm.discover(shared_data / "signals/plant_STARR_leaf.tsv.gz", signal="score")[0]
    assert "TATA" in plant.consensus and plant.effect == "raises"
    retina = pm.discover(shared_data / "signals/retina_MPRA.tsv.gz", signal="score")
    assert "GGTCA" in retina[0].consensus and holds(retina[1], "ACAGATGG")
