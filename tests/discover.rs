//! EM and discovery take any input without a panic, and keep their own promises.

use std::sync::atomic::{AtomicBool, Ordering};

use parsimotif::discover::{Options, SiteModel, discover};
use parsimotif::em::{FitOptions, Occurrence, Start, e_step, fit_motif};
use parsimotif::{Alphabet, Error, Monitor, Sequences, Silent, io};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Few letters, so that repeats, duplicates and absent letters are common.
fn sequences() -> impl Strategy<Value = Sequences> {
    let alphabets = [Alphabet::Dna, Alphabet::Rna, Alphabet::Protein, "01".parse().unwrap()];
    let rows = prop::collection::vec(prop::collection::vec(0u8..60, 0..70), 1..9);
    (prop::sample::select(alphabets.to_vec()), rows, 1u8..22, 1usize..4).prop_map(
        |(alphabet, rows, used, copies)| {
            let rows = vec![rows; copies].concat();
            let size = alphabet.size() as u8;
            let code = |&draw: &u8| if draw == 0 { size } else { draw % used % size };
            let codes = rows.iter().flatten().map(code).collect();
            Sequences::from_codes(alphabet, codes, rows.iter().map(Vec::len)).unwrap()
        },
    )
}

fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Argument { .. } | Error::Limit { .. })
}

/// Cancels from its second look on.
struct Impatient(AtomicBool);

impl Monitor for Impatient {
    fn is_cancelled(&self) -> bool {
        self.0.swap(true, Ordering::Relaxed)
    }
}

#[test]
fn a_step_can_be_cancelled_within_one_long_sequence() -> Result<(), Error> {
    let short = Sequences::new(["GATTACA"], None)?;
    let model = fit_motif(&short, Start::Width(3), &FitOptions::default(), &Silent)?.model;
    let step = |sequences| e_step(sequences, &model, false, &Impatient(false.into()));
    let long = Sequences::new(["GATTACA".repeat(20_000)], None)?;
    assert!(step(&short).is_ok() && matches!(step(&long), Err(Error::Cancelled)));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_fit_has_finite_likelihoods_and_proper_posteriors(
        sequences in sequences(),
        width in 0usize..14,
        choices in any::<[bool; 4]>(),
        occurrence in prop::sample::select(vec![0.0, 1e-300, 0.5, 1.0]),
    ) {
        let options = FitOptions {
            shared_background: choices[0],
            learn_positions: choices[1],
            both_strands: choices[2] && sequences.alphabet().is_nucleotide(),
            pseudocounts: f64::from(choices[3]),
            occurrence: Occurrence::Shared(occurrence),
            restarts: 2,
            max_iterations: 20,
            ..FitOptions::default()
        };
        match fit_motif(&sequences, Start::Width(width), &options, &Silent) {
            Ok(fit) => {
                prop_assert!(fit.log_likelihoods.iter().all(|nats| (-1e9..1e-3).contains(nats)));
                for sequence in 0..sequences.len() {
                    prop_assert!((0.0..1.001).contains(&fit.posteriors.of(sequence).unwrap().sum()));
                }
            }
            Err(error) => prop_assert!(is_refusal(&error) && !error.to_string().contains("NaN"), "{error}"),
        }
    }

    #[test]
    fn any_signal_gives_sound_motifs_or_is_refused(
        sequences in sequences(),
        values in prop::collection::vec(prop::sample::select(vec![f64::NAN, f64::INFINITY, -0.0, 0.0, 1.0, -3e300]), 24),
        min_motifs in 0usize..3,
        has_start in any::<bool>(),
    ) {
        let start = parsimotif::Motif::from_sites(&Sequences::from_codes(sequences.alphabet().clone(), vec![0, 1, 1, 0], [4]).unwrap()).unwrap();
        let options = Options { signal: Some(&values[..sequences.len()]), min_motifs, start: has_start.then_some(&start), ..Options::default() };
        match discover(&sequences, &options, &Silent) {
            Ok(discovery) => prop_assert!(discovery.motifs.iter().all(|found| found.bits_saved.is_finite() && found.effect.is_some())),
            Err(error) => prop_assert!(error.to_string().contains("signal") || sequences.all_codes().is_empty(), "{error}"),
        }
    }

    #[test]
    fn discovered_sites_lie_on_unambiguous_letters(
        sequences in sequences(),
        site_model in prop::sample::select(vec![SiteModel::ZeroOrOne, SiteModel::One, SiteModel::AnyNumber]),
        widths in (1usize..12, 0usize..25),
        choices in any::<[bool; 3]>(),
        min_motifs in 0usize..3,
        background_order in prop::option::of(0usize..4),
    ) {
        let options = Options {
            site_model,
            min_width: Some(widths.0),
            max_width: Some(widths.0 + widths.1),
            palindromes: choices[0] && sequences.alphabet().is_nucleotide(),
            mask_repeats: choices[1],
            control: choices[2].then_some(&sequences),
            max_motifs: Some(3),
            min_motifs,
            background_order,
            ..Options::default()
        };
        match discover(&sequences, &options, &Silent) {
            Ok(discovery) => {
                prop_assert!(io::discovery::write_sites_tsv(Vec::new(), &discovery.motifs, &sequences).is_ok());
                for found in &discovery.motifs {
                    let width = found.motif.width();
                    prop_assert!((widths.0..=widths.0 + widths.1).contains(&width));
                    prop_assert!(found.bits_saved.is_finite() && (0.0..=1.0).contains(&found.share));
                    for site in &found.sites {
                        let codes = &sequences.codes(site.sequence)[site.start..][..width];
                        prop_assert!(!codes.contains(&(sequences.alphabet().size() as u8)));
                    }
                }
            }
            Err(error) => prop_assert!(sequences.all_codes().is_empty(), "{error}"),
        }
    }
}
