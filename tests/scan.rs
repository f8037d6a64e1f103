//! The scanner on arbitrary input: it never panics, and its calls agree with each other.

use parsimotif::io::hits::{Format, HitWriter, Layout, read_queries};
use parsimotif::io::{Output, Source, read_background};
use parsimotif::ndarray::Array2;
use parsimotif::scan::{Hits, Options, Scanner, qvalues};
use parsimotif::{Alphabet, Background, Error, Motif, Region, Sequences, Silent};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(5);
    ProptestConfig { cases: 200, rng_seed, failure_persistence: None, ..Default::default() }
}

/// Columns with zeros, ties and vanishing probabilities.
fn motif(alphabet: Alphabet) -> impl Strategy<Value = Motif> {
    let letters = alphabet.size();
    let weight = prop_oneof![Just(0.0), Just(1.0), Just(1e-300), 0.0..1.0];
    let column = vec(weight, letters).prop_map(|mut weights| {
        weights[0] += f64::from(weights.iter().all(|&weight| weight == 0.0));
        let sum: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / sum).collect::<Vec<_>>()
    });
    let columns = prop_oneof![6 => vec(column.clone(), 1..8), 1 => vec(column, 8..400 / letters)];
    (columns, select(vec![1e-300, 1.0, 20.0, 1e300])).prop_map(move |(columns, nsites)| {
        let matrix = Array2::from_shape_vec((columns.len(), letters), columns.concat()).unwrap();
        Motif::new(alphabet.clone(), matrix, nsites).unwrap()
    })
}

fn options(alphabet: Alphabet) -> impl Strategy<Value = Options> {
    let pvalue = select(vec![None, Some(1.0), Some(0.6), Some(0.01), Some(5e-324)]);
    let weights = vec(select(vec![1e-200, 0.3, 1.0]), alphabet.size());
    let background = proptest::option::of(weights.prop_map(move |weights| {
        let shares: Vec<_> =
            weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
        Background::new(&alphabet, &shares).unwrap()
    }));
    (pvalue, background, select(vec![0.0, 0.1, 1e300]), any::<bool>()).prop_map(
        |(pvalue, background, pseudocounts, both_strands)| Options {
            pvalue,
            background,
            pseudocounts,
            both_strands,
            ..Options::default()
        },
    )
}

fn job() -> impl Strategy<Value = (Vec<Motif>, Vec<Vec<u8>>, Options)> {
    select(vec![Alphabet::Dna, Alphabet::Protein, "01".parse().unwrap()]).prop_flat_map(
        |alphabet| {
            let letters = alphabet.size();
            let code = prop_oneof![200 => 0..letters as u8, 1 => Just(letters as u8)];
            (vec(motif(alphabet.clone()), 1..3), vec(vec(code, 0..300), 0..4), options(alphabet))
        },
    )
}

fn encode(alphabet: &Alphabet, records: &[Vec<u8>]) -> Sequences {
    Sequences::from_codes(alphabet.clone(), records.concat(), records.iter().map(Vec::len)).unwrap()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn hits_are_the_windows_above_some_score((motifs, records, options) in job()) {
        let alphabet = motifs[0].alphabet();
        let sequences = encode(alphabet, &records);
        let scanner = Scanner::new(&motifs, alphabet, &options)?;
        let hits = scanner.scan(&sequences, &Silent)?;
        let (counts, best) =
            (scanner.count_hits(&sequences, &Silent)?, scanner.best_scores(&sequences, &Silent)?);
        for (motif, threshold) in scanner.thresholds().into_iter().enumerate() {
            let scores = scanner.scores(motif, &sequences, &Silent)?;
            let own: Vec<_> = hits.iter().filter(|hit| hit.motif == motif).collect();
            prop_assert_eq!(own.len() as i64, counts.column(motif).sum());
            let tested = scores.iter().filter(|score| !score.is_nan()).count();
            prop_assert_eq!(tested as u64, hits.census.tested_windows[motif]);
            let tolerance = |score: f64| 0.05 + 1e-5 * score.abs();
            for hit in &own {
                let row = sequences.span(hit.sequence).start + hit.start;
                let score = scores[[row, hit.strand as usize]];
                prop_assert!((f64::from(score) - hit.score).abs() < tolerance(hit.score));
                prop_assert!(score <= best[[hit.sequence, motif]]);
                prop_assert!(hit.pvalue > 0.0 && hit.pvalue <= threshold);
            }
            let least = own.iter().map(|hit| hit.score).fold(f64::INFINITY, f64::min);
            let above = scores.iter().filter(|&&score| f64::from(score) > least + tolerance(least));
            let found = own.iter().filter(|hit| hit.score > least);
            prop_assert!(above.count() <= found.count());
        }
        let scan_one = |record| scanner.scan(&encode(alphabet, record), &Silent).unwrap();
        let parts: Vec<_> = records.chunks(1).map(scan_one).collect();
        if !parts.is_empty() {
            prop_assert_eq!(Hits::concatenate(&parts, &Silent)?, hits);
        }
    }

    #[test]
    fn any_options_are_used_or_refused(
        motif in motif(Alphabet::Dna),
        pvalue in proptest::option::of(proptest::num::f64::ANY),
        background in proptest::option::of(vec(proptest::num::f64::ANY, 0..6)),
        pseudocounts in proptest::num::f64::ANY,
    ) {
        let background = background.map(|given| Background::new(&Alphabet::Dna, &given)).transpose();
        let options = background.map(|background| Options { pvalue, background, pseudocounts, ..Options::default() });
        match options.and_then(|options| Scanner::new(&[motif], &Alphabet::Dna, &options)) {
            Ok(scanner) => {
                let hits = scanner.scan(&Sequences::new(["ACGTTGCAAGGCTA"], None)?, &Silent)?;
                prop_assert!(hits.score.iter().all(|score| score.is_finite()));
            }
            Err(error) => prop_assert!(matches!(error, Error::Argument { .. }), "{error}"),
        }
    }

    #[test]
    fn any_pvalues_are_adjusted_or_refused(
        hits in vec((0..3usize, prop_oneof![9 => 0.0..1.0, 1 => proptest::num::f64::ANY]), 0..9),
        tests in vec(any::<u64>(), 0..4),
    ) {
        let (motif, pvalue): (Vec<_>, Vec<_>) = hits.into_iter().unzip();
        if let Ok(qvalues) = qvalues(&motif, &pvalue, &tests, &Silent) {
            prop_assert!(qvalues.iter().all(|qvalue| (0.0..=1.0).contains(qvalue)));
        }
    }

    #[test]
    fn any_text_is_read_or_refused(
        text in "([>@#ACGTNé:(),/+\t -]|0|0\\.25|99999999999999999999|MOTIF|\n|\n){0,60}",
        format in select(vec![Format::Tsv, Format::Bed, Format::Gff]),
        header_base in proptest::option::of(0..3usize),
    ) {
        let source = || Source::new("text", text.as_bytes(), &Silent).unwrap();
        if let Ok(background) = read_background(source(), &Alphabet::Dna) {
            prop_assert!((background.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
        let _ = read_queries(source(), &Silent);
        let _ = Region::from_names(&Sequences::new(["A"], None)?.with_names([&text])?, 1);

        let path = tempfile::NamedTempFile::new()?.into_temp_path();
        let motif = Motif::new(Alphabet::Dna, Array2::from_elem((1, 4), 0.25), 1.0)?;
        let layout = Layout { format, header_base, ..Layout::default() };
        let mut writer = HitWriter::new(Output::create(&path)?, vec![motif], Options::default(), layout)?;
        if let Ok(hits) = writer.scan(source(), &Silent).map(|report| report.hits) {
            writer.commit()?;
            let written = std::fs::read_to_string(&path)?;
            let rows = written.lines().filter(|line| !line.starts_with('#')).count();
            prop_assert_eq!(rows as u64, hits + u64::from(format == Format::Tsv));
        }
    }
}

#[test]
fn a_cancelled_scan_fails_and_leaves_the_scanner_usable() -> parsimotif::Result<()> {
    let motif = Motif::new(Alphabet::Dna, Array2::eye(4), 20.0)?;
    let scanner = Scanner::new(&[motif], &Alphabet::Dna, &Options::default())?;
    let sequences = Sequences::new(["TTACGTTT"], None)?;
    let cancelled = std::sync::atomic::AtomicBool::new(true);
    assert!(matches!(scanner.scan(&sequences, &cancelled), Err(Error::Cancelled)));
    assert_eq!(scanner.scan(&sequences, &Silent)?.start, [2, 2]);
    Ok(())
}

#[test]
fn hits_go_to_any_writer() -> parsimotif::Result<()> {
    let motifs = vec![Motif::new(Alphabet::Dna, Array2::eye(4), 20.0)?];
    let layout = Layout { format: Format::Bed, ..Layout::default() };
    let mut writer =
        HitWriter::with_writer("memory".into(), Vec::new(), motifs, Options::default(), layout)?;
    writer.scan(Source::new("memory", &b">c\nTTACGTTT\n"[..], &Silent)?, &Silent)?;
    assert_eq!(writer.finish()?, b"c\t2\t6\tmotif1\t24\t+\nc\t2\t6\tmotif1\t24\t-\n");
    Ok(())
}
