"""What a search finds, and what it does not."""

import gzip
import re

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import parsimotif as pm
from portable import FAMILY, PROTEINS, contents
from proteins import coiled_coil, decoys, evolved, fasta, protein


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def unrelated():
    return decoys(np.random.default_rng(1), 4000)


@pytest.fixture(scope="module")
def families(unrelated):
    """Ten queries, and a database in which each has a chain of ever more distant relatives."""
    random = np.random.default_rng(2)
    queries = [
        protein(random, length) for length in (50, 80, 100, 120, 150, 200, 250, 300, 450, 900)
    ]
    records = {f"other{index}": letters for index, letters in enumerate(unrelated)}
    for family, ancestor in enumerate(queries):
        for step in range(12):
            for copy in range(2):
                flanks = decoys(random, 2, 0, 100)
                records[f"{family}.{step}.{copy}"] = evolved(random, ancestor, 0.5).join(flanks)
            ancestor = evolved(random, ancestor, 0.4)
    return queries, pm.Database(records)


def included(result):
    return set(result.hits.name[result.hits.evalue <= 0.002])


def test_rounds_reach_relatives_that_the_query_does_not(families):
    first, third = (pm.search_many(*families, iterations=rounds) for rounds in (1, 3))
    for family, result in enumerate(third):
        assert {name.split(".")[0] for name in included(result)} == {str(family)}
    found = [sum(len(included(result)) for result in results) for results in (first, third)]
    assert found[0] > 78
    assert found[1] > 115


def test_each_round_searches_with_the_alignment_of_the_last(families):
    query, database = families[0][3], families[1]
    first, second = (pm.search(query, database, iterations=rounds) for rounds in (1, 2))
    assert (first.rounds, first.converged, second.rounds) == (1, False, 2)
    assert first.profile == pm.build_profile(first.alignment)
    assert len(first.alignment) == 1 + np.sum(first.hits.evalue <= 0.002)
    assert pm.search(first.alignment, database).hits == second.hits
    last = pm.search(query, database, iterations=99)
    assert last.converged
    assert included(last) <= included(pm.search(query, database, iterations=last.rounds - 1))


def test_hits_describe_their_alignments(families):
    query, database = families[0][4], families[1]
    hits = pm.search(query, database, iterations=2, evalue=100).hits
    assert np.all(np.diff(hits.evalue) >= 0)
    assert 30 < hits.evalue[-1] <= 100
    for hit in hits.to_pandas().itertuples():
        target = database.sequences[hit.target]
        assert hit.name == database.names[hit.target]
        assert hit.query_aligned.replace("-", "") == query[hit.query_start : hit.query_end]
        assert hit.target_aligned.replace("-", "") == target[hit.target_start : hit.target_end]
        pairs = list(zip(hit.query_aligned, hit.target_aligned, strict=True))
        assert hit.identity == sum(a == b for a, b in pairs) / len(pairs)
    assert hits[:3].to_polars()["name"].to_list() == list(hits.name[:3])


def test_close_relatives_are_aligned_as_blosum62_aligns_them(random):
    matrix = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(mode="local", substitution_matrix=matrix, gap_score=-1)
    aligner.open_gap_score = -12
    query = protein(random, 300)
    targets = [evolved(random, query, 0.4) for _ in range(10)]
    for hit in pm.search(query, targets, evalue=1e-9).hits.to_pandas().itertuples():
        pairs = zip(hit.query_aligned, hit.target_aligned, strict=True)
        gaps = re.findall("-+", f"{hit.query_aligned} {hit.target_aligned}")
        score = sum(matrix[pair] for pair in pairs if "-" not in pair)
        score -= sum(11 + len(gap) for gap in gaps)
        assert score >= 0.98 * aligner.score(query, targets[hit.target])


def test_a_query_that_has_lost_one_residue_is_found_whole(random):
    query = protein(random, 120)
    hits = pm.search(query[:60] + query[61:], [query], evalue=1e-3).hits
    assert (len(hits), hits.target_start[0], hits.target_end[0]) == (1, 0, 120)
    assert hits.query_aligned[0].count("-") == 1


@pytest.mark.parametrize("linker", [0, 25, 3000])
def test_every_domain_of_a_target_is_found(random, unrelated, linker):
    query, target, middles = protein(random, 90), "", []
    for changed in [0.6, 0.1, 0.5, 0.0, 0.6] * 4:
        target += protein(random, linker) + evolved(random, query, changed)
        middles.append(len(target) - 45)
    hits = pm.search(query, [*unrelated, target], evalue=1e-3).hits
    hits = hits[np.argsort(hits.target_start)]
    assert len(hits) == len(middles)
    assert np.all((hits.target_start < middles) & (middles < hits.target_end))
    assert np.all(hits.target_end[:-1] <= hits.target_start[1:])
    # A weak copy does not borrow the score of the exact one beside it.
    assert hits.bits[4] < 0.7 * hits.bits[3]


@pytest.mark.parametrize("iterations", [1, 5])
def test_alignments_end_where_the_homology_does(random, iterations):
    beyond = []
    for domain in decoys(random, 5, 120, 121):
        relatives = [domain, *(evolved(random, domain, 0.7) for _ in range(20))]
        query, *targets = (each.join(decoys(random, 2, 500, 501)) for each in relatives)
        hits = pm.search(query, targets, iterations=iterations, evalue=1e-4).hits
        beyond += [*(500 - hits.query_start), *(hits.query_end - 620)]
    assert len(beyond) == 200
    assert np.mean(np.abs(beyond)) < 10


def test_a_long_query_finds_its_parts_and_itself(random, unrelated):
    query = protein(random, 6000)
    parts = [evolved(random, query[at : at + 60], 0.4) for at in range(0, 6000, 97)]
    hits = pm.search(query, [query, *parts, *unrelated[:300]], evalue=0.01).hits
    assert set(hits.target) == set(range(len(parts) + 1))
    assert (hits.query_aligned[0], hits.evalue[0]) == (query, 0)
    assert 9000 < hits.bits[0] < 15_000


@pytest.mark.parametrize("length", [20, 150, 600])
@pytest.mark.parametrize("depth", [1, 20])
def test_evalues_count_chance_hits(random, unrelated, length, depth):
    ancestors = decoys(random, 30, length, length + 1)
    queries = [[evolved(random, each, 0.8, gaps=0) for _ in range(depth)] for each in ancestors]
    results = pm.search_many(queries, unrelated)
    for evalue in (1, 10):
        mean = np.mean([np.sum(result.hits.evalue <= evalue) for result in results])
        assert 0.4 < mean / evalue < 2


BIASED = {
    "coiled coil": lambda random: coiled_coil(random, 14),
    "glutamine": lambda random: "".join(random.choice(list("QQQQQQHPL"), 80)),
    "collagen": lambda random: "".join(
        "G" + a + b for a, b in random.choice(list("PPPAEK"), (35, 2))
    ),
    "acidic": lambda random: "".join(random.choice(list("DDEEESK"), 90)),
    "membrane": lambda random: "".join(random.choice(list("LLLIIVVFFAAGMW"), 120)),
}


@pytest.mark.parametrize("kind", BIASED)
def test_a_biased_region_does_not_take_a_profile_over(random, unrelated, kind):
    domain = protein(random, 100)
    relatives = [evolved(random, domain, 0.6) for _ in range(10)]
    biased = [BIASED[kind](random).join(decoys(random, 2, 20, 150)) for _ in range(300)]
    result = pm.search(domain + BIASED[kind](random), relatives + biased + unrelated, iterations=4)
    assert set(result.hits.target[result.hits.evalue <= 0.002]) == set(range(10))


def test_the_filter_loses_next_to_nothing(families):
    found, every = (pm.search_many(*families, evalue=1e-3, filter=on) for on in (True, False))
    counts = [sum(len(result.hits) for result in results) for results in (found, every)]
    assert counts[0] >= 0.99 * counts[1] > 70


@pytest.fixture(scope="module")
def reference(families):
    return pm.search_many(*families, iterations=2, threads=1)


def test_threads_and_instruction_sets_change_nothing(families, reference, simd_level):
    assert pm.search_many(families[0][:4], families[1], iterations=2, threads=3) == reference[:4]


def test_other_queries_and_the_threshold_change_no_hit(families, reference):
    for query, expected in zip(families[0], reference, strict=True):
        alone = pm.search(query, families[1], iterations=2, evalue=1e-5)
        assert alone.hits == expected.hits[expected.hits.evalue <= 1e-5]
        assert alone.alignment.rows == expected.alignment.rows


def test_many_queries_keep_their_order(families):
    queries = families[0] * 8
    results = pm.search_many(queries, families[0], evalue=1e-9)
    assert [result.hits.target[0] for result in results] == list(range(10)) * 8
    assert results[-1].name == "query80"


def test_a_query_without_homologues_gets_its_profile(random, unrelated):
    query = protein(random, 70)
    result = pm.search(query, unrelated, iterations=5, evalue=1e-3)
    assert (len(result.hits), result.rounds, result.converged) == (0, 1, True)
    assert result.profile.query_only
    np.testing.assert_array_equal(result.profile.scores, pm.build_profile([query]).scores)
    assert (result.to_text(), result.alignment.to_text()) == ("", f">query\n{query}\n")


def test_odd_letters_are_ordinary(random):
    query = protein(random, 100)
    odd = query[:20] + "BZJXUO*?" + query[28:]
    targets = [odd.lower() + "*", query[:50] + "--." + query[50:], "X" * 300, ""]
    hits = pm.search(query.lower(), targets, evalue=1e-3).hits
    assert list(hits.target) == [1, 0]
    assert list(hits.target_aligned) == [query, odd.replace("?", "X")]
    assert pm.search(odd + "*", targets, iterations=3).profile.query == odd.replace("?", "X") + "*"
    assert not len(pm.search("X" * 200, targets, evalue=0.01).hits)


def test_every_kind_of_query(tmp_path):
    [family], profile = pm.read_alignments(FAMILY), pm.build_profile(FAMILY)
    expected = pm.search(family, PROTEINS)
    assert expected.name == "example"
    assert expected.alignment.names[:40] == family.names
    assert pm.search(FAMILY, PROTEINS) == expected
    family.write(tmp_path / "family.a3m")
    (tmp_path / "family.txt").write_text(fasta(dict(zip(family.names, family.rows, strict=True))))
    for query in (family.rows, tmp_path / "family.a3m", tmp_path / "family.txt"):
        assert pm.search(query, PROTEINS).hits == expected.hits
    assert len(included(expected)) > len(included(pm.search(profile.query, PROTEINS)))
    for format in ("ascii", "checkpoint", "tsv"):
        profile.write(tmp_path / format, format=format)
        found = included(pm.search(tmp_path / format, PROTEINS))
        assert len(found ^ included(expected)) <= 4
    assert pm.search(profile, ["MKWLE"], iterations=2).profile == profile
    record = SeqRecord(Seq(profile.query), id="mine")
    assert pm.search(record, PROTEINS).name == "mine"
    assert pm.search_many({"mine": profile.query}, PROTEINS) == [pm.search(record, PROTEINS)]


def test_an_alignment_as_a3m_gives_the_same_profile(shared_data):
    for path in sorted((shared_data / "alignments").rglob("*.*"))[::9]:
        for alignment in pm.read_alignments(path) if path.suffix != ".tsv" else []:
            rows = alignment.to_text().splitlines()[1::2]
            scores = pm.build_profile(rows, format="a3m").scores
            np.testing.assert_array_equal(scores, pm.build_profile(alignment).scores)


SAVED = {
    "gzipped": lambda text: gzip.compress(text.encode()),
    "Windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "titled": lambda text: ("My proteins, 2020\n\n" + text.replace("\n>", "\n\n>")).encode(),
    "lower case": lambda text: text.lower().rstrip().encode(),
    "described": lambda text: re.sub(r"(>.*)", r"\1 A->B mutant >5", text).encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_gives_what_its_sequences_give(families, reference, tmp_path, saved):
    queries, database = families
    path, text = (
        tmp_path / "db.fa",
        fasta(dict(zip(database.names, database.sequences, strict=True))),
    )
    path.write_bytes(SAVED[saved](text))
    assert pm.Database(path) == database
    (tmp_path / "q.fa").write_bytes(
        SAVED[saved](fasta({"query1": queries[0], "query2": queries[1]}))
    )
    assert pm.search_many(tmp_path / "q.fa", path, iterations=2) == reference[:2]
    # Each thread parses a part of the file, and must know where that part lies.
    lines = text.splitlines()
    lines[-2] = lines[12_000 + lines[12_000].startswith(">")] = "MKW1E"
    path.write_bytes(SAVED[saved]("\n".join(lines)))
    with pytest.raises(pm.FormatError, match="'1' is not a letter") as caught:
        pm.Database(path)
    if saved != "titled":
        assert caught.value.line == lines.index("MKW1E") + 1


def test_every_kind_of_database(tmp_path):
    database = pm.Database(PROTEINS)
    expected = contents(pm.search(FAMILY, database))
    named = dict(zip(database.names, database.sequences, strict=True))
    for source in (str(PROTEINS), named, SeqIO.parse(PROTEINS, "fasta"), pm.Sequences(PROTEINS)):
        assert contents(pm.search(FAMILY, source)) == expected
    (tmp_path / "list.txt").write_text("\n".join(database.sequences))
    assert pm.Database(tmp_path / "list.txt") == pm.Database(database.sequences)
    (tmp_path / "unnamed.fa").write_text(f">\n{'MKWLE' * 50}\n" * 5000)
    assert pm.Database(tmp_path / "unnamed.fa").names[-1] == "seq5000"


def test_a_file_too_large_to_keep_is_read_in_every_round(families, tmp_path):
    queries, database = families
    path, reports = tmp_path / "large.fa", []
    with path.open("w") as file:
        file.writelines([f">filler\n{'X' * 100_000}\n"] * 1050)
        file.write(fasta(dict(zip(database.names, database.sequences, strict=True))))
    streamed = pm.search(queries[2], path, iterations=2, progress=lambda *r: reports.append(r))
    assert streamed == pm.search(queries[2], pm.Database(path), iterations=2)
    assert streamed.hits.target.min() >= 1050
    assert reports[-1][1:] == (2 * (105_000_000 + database.residues),) * 2
    path.unlink()


@pytest.mark.parametrize(
    ("query", "database", "message"),
    [
        ("MKWLE", ["ACGTTGCAAGCT" * 9, "ggatcc"], "database: these are nucleotide"),
        ("MKWLE", [], "database: .*empty"),
        ("MKWLE", ["", "--"], "database: .*empty"),
        ("MKWLE", ["MKW", "MK1"], "database: item 1: '1' is not a letter"),
        ("", ["MKWLE"], "query: .*empty"),
        (" \n", ["MKWLE"], "query: .*empty"),
        ("ACGTTGCAAGCT" * 9, ["MKWLE"], "query: .*nucleotides"),
        (["---", "MKW"], ["MKWLE"], "query: .*no residues"),
        (">a\nMKWLE\n", ["MKWLE"], "query: got the text of a FASTA file"),
        ("M" * 100_001, ["MKWLE"], "above the limit"),
        (PROTEINS, ["MKWLE"], "231 queries; use search_many"),
    ],
    ids=range(11),
)
def test_bad_input_is_named(query, database, message):
    with pytest.raises(ValueError, match=message):
        pm.search(query, database)


def test_a_bad_query_does_not_lose_the_others(families, reference):
    queries = [families[0][0], families[0][1], "", "no/such/file.fa", 5]
    results = pm.search_many(queries, families[1], iterations=2, errors="return")
    assert results[:2] == reference[:2]
    assert list(map(type, results[2:])) == [ValueError, FileNotFoundError, TypeError]
    with pytest.raises(ValueError, match="query3") as caught:
        pm.search_many(queries, "never opened.fa")
    assert caught.value.__notes__ == ["in item 2 of queries"]


def test_remote_homologues_in_scop(shared_data):
    database = pm.Database(shared_data / "scop40" / "scop40.fa.gz")
    labels = np.array([name.split("/")[1].rpartition(".")[0] for name in database.names])
    folds = np.array([label.rpartition(".")[0] for label in labels])
    chosen = [index for index in range(0, len(labels), 140) if np.sum(labels == labels[index]) > 9]
    results = pm.search_many([database.sequences[i] for i in chosen], database, iterations=3)
    shares, false = [], 0
    for index, result in zip(chosen, results, strict=True):
        found = np.unique(result.hits.target[result.hits.evalue <= 0.002])
        shares.append(np.sum(labels[found] == labels[index]) / np.sum(labels == labels[index]))
        false += np.any(folds[found] != folds[index])
    assert np.mean(shares) > 0.19
    assert false <= 3


@pytest.mark.parametrize("is_first", [True, False])
def test_a_second_copy_of_a_domain_adds_nothing_to_its_score(random, is_first):
    domain, rest = protein(random, 250), protein(random, 400)
    query = domain + rest if is_first else rest + domain
    hits = pm.search(query, [domain, domain * 2], evalue=1e-10).hits
    assert sorted(hits.target) == [0, 1, 1] and hits.bits.max() < hits.bits[hits.target == 0][0] + 5


def test_a_mapping_names_its_records(random):
    letters = protein(random, 50)
    record = SeqRecord(Seq(letters), id="own")
    assert pm.search_many({"key": record}, [letters])[0].name == "key"
    assert pm.search_many([record], [letters])[0].name == "own"


def test_a_duplication_within_a_target_adds_nothing_to_its_score(random):
    first, second, third = decoys(random, 3, 200, 201)
    query = first + second + third
    hits = pm.search(query, [first + second * 2 + third, query], evalue=1e-10).hits
    assert hits.target[0] == 1
    assert hits.bits[1] > 0.85 * hits.bits[0]


def test_a_hyphen_in_a_title_does_not_make_an_alignment(tmp_path):
    (tmp_path / "q.fa").write_text("my-peptides\n>a\nMKWLEHHP\n>b\nMKWIEHYP\n")
    assert [result.name for result in pm.search_many(tmp_path / "q.fa", PROTEINS)] == ["a", "b"]
