//! From the user's input to one list of sequences, each with a label.

use super::kept::Kept;
use super::{Enrichment, Options};
use crate::mdl::labels::Band;
use crate::scan::Scanner;
use crate::sequences::Runs;
use crate::{Monitor, Result, Sequences, limits, prepare};

/// So many letters of shuffles show an enrichment of a few parts in a hundred.
const SHUFFLED_LETTERS: usize = 25_000_000;
/// A few sequences get this many shuffles each, up to this many letters. Their labels are then worth
/// enough bits to pay for a motif.
const FEW_SHUFFLES: (usize, usize) = (100, 100_000);

pub(super) struct Sets {
    /// The user's sequences, then any negatives.
    pub sequences: Sequences,
    pub runs: Runs,
    /// How many are the user's.
    pub given: usize,
    /// From the lowest label to the highest.
    pub bands: Vec<Band>,
    /// The band of each sequence.
    pub labels: Vec<u8>,
    /// The first band of the sequences that `share` is of. The bands below give `control_share`.
    pub first_high: u8,
}

impl Sets {
    /// The sets for the motifs of a `scanner`, and a result that says what went into them and has no
    /// rows yet.
    pub fn new(
        given: &Sequences,
        options: &Options,
        scanner: &Scanner,
        monitor: &dyn Monitor,
    ) -> Result<(Self, Enrichment)> {
        let mut own = Kept::new("sequences", given, options, monitor)?;
        if options.mask_repeats {
            own.drop_copies(scanner, monitor)?;
        }
        let (negatives, control_duplicates) = match (options.control, options.signal) {
            (Some(control), _) => {
                let control = cut_control(control, &own.sequences, options, scanner, monitor)?;
                (Some(control.sequences), control.duplicates)
            }
            (None, None) => (Some(shuffles(&own.sequences, options.seed, monitor)?), 0),
            (None, Some(_)) => (None, 0),
        };
        let rows: Vec<_> =
            own.sequences.iter().chain(negatives.iter().flat_map(Sequences::iter)).collect();
        limits::FITTED_LETTERS.check(rows.iter().map(|row| row.len()).sum())?;
        if negatives.is_some() {
            own.ranks = (0..rows.len()).map(|row| f64::from(row < own.sequences.len())).collect();
        }
        let (bands, labels) = Band::of_ranks(&own.ranks);
        let unevenness = |&band: &usize| (bands[band].below - 0.5).abs();
        let middle = (1..bands.len()).min_by(|a, b| unevenness(a).total_cmp(&unevenness(b)));
        let Some(first_high) = middle.map(|band| band as u8) else {
            refuse!("signal", "it does not differ between the distinct sequences");
        };

        let high = labels.iter().filter(|&&label| label >= first_high).count();
        let result = Enrichment {
            sequences: high,
            control_sequences: labels.len() - high,
            strands: scanner.strands(),
            duplicates: own.duplicates,
            control_duplicates,
            skipped_sequences: own.skipped,
            missing_signals: own.missing_signals,
            constant_ends: own.constant_ends,
            ..Enrichment::default()
        };
        let sequences = prepare::join(given, &rows)?;
        let (runs, given) = (Runs::unambiguous(&sequences), own.sequences.len());
        Ok((Self { sequences, runs, given, bands, labels, first_high }, result))
    }
}

/// As much of the control as helps, in the lengths of `own`.
fn cut_control(
    control: &Sequences,
    own: &Sequences,
    options: &Options,
    scanner: &Scanner,
    monitor: &dyn Monitor,
) -> Result<Kept> {
    let mut kept = Kept::new("control", control, options, monitor)?;
    kept.sequences = prepare::control_like(&kept.sequences, own, options.seed)?;
    // One long record is cut whole, and its pieces are in a random order.
    kept.sequences = kept.sequences.batch(0, prepare::control_letters(own))?;
    if options.mask_repeats {
        kept.drop_copies(scanner, monitor)?;
    }
    Ok(kept)
}

fn shuffles(set: &Sequences, seed: u64, monitor: &dyn Monitor) -> Result<Sequences> {
    let letters = set.all_codes().len();
    let if_few = letters.saturating_mul(FEW_SHUFFLES.0).min(FEW_SHUFFLES.1);
    let wanted = prepare::negative_letters(letters, SHUFFLED_LETTERS).max(if_few);
    prepare::shuffles(set, &Runs::unambiguous(set), wanted, seed, monitor)
}
