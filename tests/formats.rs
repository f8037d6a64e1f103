//! Motif files, matching and peaks never panic, and what is written reads back.

use parsimotif::io::Source;
use parsimotif::io::motifs::{MotifFormat, read_motifs, write_motifs};
use parsimotif::io::peaks::{PeakOptions, read_peaks};
use parsimotif::motif::closest_matches;
use parsimotif::ndarray::Array2;
use parsimotif::{Alphabet, Error, Motif, Result, Silent};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const ODD_WORDS: &[&str] = &[
    "",
    " ",
    "\n",
    "\t",
    ",",
    "=",
    ">",
    "#",
    "//",
    "[",
    "\"",
    "é",
    "0",
    "1",
    "-1",
    "0.5",
    "nan",
    "1e308",
    "1e-320",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "A",
    "T",
    "ACGT",
    "MOTIF",
    "ALPHABET",
    "P0",
    "ID",
    "w=",
    "E=",
    "\nA C G T\n",
    "\n1 2 3 4\n",
];

fn read(text: &[u8]) -> Result<Vec<Motif>> {
    read_motifs(Source::new("memory", text, &Silent)?)
}

fn written(motifs: &[Motif], format: MotifFormat) -> String {
    let mut text = Vec::new();
    write_motifs(&mut text, motifs, format, None).unwrap();
    String::from_utf8(text).unwrap()
}

fn motifs() -> impl Strategy<Value = Vec<Motif>> {
    let motif =
        (vec([0.01..9.0, 0.0..9.0, 0.0..9.0, 0.0..9.0], 1..7), -9..20).prop_map(|(rows, power)| {
            let counts = Array2::<f64>::from(rows) * 10f64.powi(power);
            Motif::from_counts(Alphabet::Dna, counts.view()).unwrap()
        });
    vec(motif, 1..3)
}

fn edits() -> impl Strategy<Value = Vec<(Index, &'static str)>> {
    vec((any::<Index>(), select(ODD_WORDS)), 0..4)
}

/// `text` with some of its words, or the spaces between them, replaced.
fn edited(text: &str, edits: &[(Index, &str)]) -> String {
    let words = text.split_inclusive(char::is_whitespace);
    let mut pieces: Vec<_> =
        words.flat_map(|word| <[_; 2]>::from(word.split_at(word.len() - 1))).collect();
    edits.iter().for_each(|(place, word)| *place.get_mut(&mut pieces) = word);
    pieces.concat()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back(motifs in motifs(), format in select(&MotifFormat::ALL)) {
        let back = read(written(&motifs, format).as_bytes()).unwrap();
        prop_assert_eq!(back.len(), motifs.len());
        for (before, after) in motifs.iter().zip(&back) {
            let differences = &before.probabilities() - &after.probabilities();
            prop_assert!(differences.iter().all(|difference| difference.abs() < 1e-5));
        }
    }

    #[test]
    fn damaged_files_give_motifs_or_one_line(
        motifs in motifs(),
        format in select(&MotifFormat::ALL),
        edits in edits(),
        soup in vec(select(ODD_WORDS), 0..30),
    ) {
        for text in [edited(&written(&motifs, format), &edits), soup.join(" "), soup.concat()] {
            match read(text.as_bytes()) {
                Ok(found) => prop_assert!(found.iter().all(|motif| motif.probabilities().sum().is_finite())),
                Err(error) => prop_assert!(!error.to_string().contains('\n')),
            }
        }
    }

    #[test]
    fn similarity_is_symmetric(motifs in motifs()) {
        let similarity = |query, known| {
            let found = closest_matches(query, std::slice::from_ref(known), 1, &Silent).unwrap();
            found.first().map_or(0.0, |found| found.similarity)
        };
        let (first, last) = (&motifs[0], &motifs[motifs.len() - 1]);
        prop_assert!((similarity(first, last) - similarity(last, first)).abs() < 1e-8);
        prop_assert!((similarity(first, first) - 1.0).abs() < 1e-8);
    }

    #[test]
    fn damaged_peaks_and_indexes_never_give_wrong_letters(
        bed_edits in edits(),
        index_edits in edits(),
        size in select(&[None, Some(1), Some(6), Some(1 << 20)]),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let genome = folder.path().join("genome.fa");
        std::fs::write(&genome, ">A\nACGTT\nGCAAC\nGG\n>T\nTTGAC\n").unwrap();
        let index = edited("A\t12\t3\t5\t6\nT\t5\t21\t5\t6\n", &index_edits);
        std::fs::write(folder.path().join("genome.fa.fai"), index).unwrap();
        let bed = edited("A 2 11 p 0 - 1 1 1 3\nT 0 4\n", &bed_edits);
        let source = Source::new("memory", bed.as_bytes(), &Silent).unwrap();
        match read_peaks(source, genome, &PeakOptions { size, ..Default::default() }, &Silent) {
            Ok(peaks) => for (region, codes) in peaks.regions.iter().zip(peaks.sequences.iter()) {
                let letters = if region.chromosome == "A" { "ACGTTGCAACGG" } else { "TTGAC" };
                let expected = &letters[region.start..region.end];
                prop_assert_eq!(Alphabet::Dna.decode(codes), expected);
            },
            Err(error) => prop_assert!(matches!(error, Error::Format { .. } | Error::Limit { .. }), "{error}"),
        }
    }
}

#[test]
fn matching_can_be_cancelled() {
    let motifs = read(b"1 2 3 4\n").unwrap();
    let outcome =
        closest_matches(&motifs[0], &motifs, 1, &std::sync::atomic::AtomicBool::new(true));
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

#[test]
fn a_peaks_signal_is_read_from_the_named_column() {
    let genome = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&genome, ">c\nACGTACGTACGT\n").unwrap();
    let read = |text: &str, column| {
        let source = Source::new("peaks", text.as_bytes(), &Silent).unwrap();
        let options = Default::default();
        parsimotif::io::peaks::read_peaks_with_signal(source, &genome, column, &options, &Silent)
            .map_or_else(|error| error.to_string(), |(_, signal)| format!("{signal:?}"))
    };
    let narrow = "c 0 8 a 7 . 5.5 -1 2e3 4\nc 2 9 b . . 6.5 3 NA 4\n";
    for (text, column, expected) in [
        (narrow, "score", "[7.0, NaN]"),
        (narrow, "SIGNAL", "[5.5, 6.5]"),
        (narrow, "pvalue", "[NaN, 3.0]"),
        (narrow, "qValue", "[2000.0, NaN]"),
        ("c 0 8 a 7", "signal", "no column is named \"signal\"; there are \"score\""),
        ("chr;start;end;Fold\nc;0;8;1,250\nc;0;8;\n", "fold", "[1.25, NaN]"),
        (
            "chr\tstart\tend\tn\nc\t0\t8\t1,250\n",
            "n",
            "line 2: \"1,250\" in column 4 (\"n\") is not",
        ),
        ("chr start end n\nc 0 8 1\nc 0 8 high\n", "n", "line 3: \"high\" in column 4"),
        ("chr start end n\nc 0 8 1\n", "m", "there are \"chr\", \"start\", \"end\", \"n\""),
        ("chr start end n n\nc 0 8 1 2\n", "n", "columns 4 and 5 are both named"),
    ] {
        let found = read(text, column);
        assert!(found.contains(expected), "{text}: {found}");
    }
}
