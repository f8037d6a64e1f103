//! From the user's input to one list of sequences, each with a label.

use super::{Enrichment, Options};
use crate::mdl::labels::Band;
use crate::prepare::{self, Distinct, copies};
use crate::scan::Scanner;
use crate::sequences::Runs;
use crate::{Error, Monitor, Result, Sequences, limits};

/// So many letters of shuffles show an enrichment of a few parts in a hundred.
const SHUFFLED_LETTERS: usize = 25_000_000;
/// A few sequences get this many shuffles each, up to this many letters. Their labels are then worth
/// enough bits to pay for a motif.
const FEW_SHUFFLES: (usize, usize) = (100, 100_000);
/// Likeness over this many letters may be a motif's, even if the collection has none so wide.
const WIDE_MOTIF: usize = 30;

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
        let &Options { signal, mask_lower_case, mask_repeats, seed, .. } = options;
        let originals = |set: Sequences| {
            let kept = if mask_repeats {
                originals(&set, scanner, monitor)?
            } else {
                (0..set.len()).collect()
            };
            let rows: Vec<_> = kept.iter().map(|&row| set.codes(row)).collect();
            Ok::<_, Error>((prepare::join(&set, &rows)?, set.len() - kept.len(), kept))
        };
        let given = &*prepare::masked(given, mask_lower_case);
        let distinct = Distinct::new(given, signal, mask_repeats, seed, monitor)?;
        let (own, with_letters) = inserts("sequences", given, &distinct)?;
        let (own, copies, kept) = originals(own)?;

        let mut control_duplicates = 0;
        let negatives = match options.control {
            Some(control) => {
                let control = prepare::masked(control, mask_lower_case);
                let distinct = Distinct::new(&control, None, mask_repeats, seed, monitor)?;
                let pieces =
                    prepare::control_like(&inserts("control", &control, &distinct)?.0, &own, seed)?;
                let (pieces, copies, _) = originals(pieces)?;
                control_duplicates = control.len() - distinct.rows.len() + copies;
                Some(pieces)
            }
            None if signal.is_some() => None,
            None => Some(shuffles(&own, seed, monitor)?),
        };
        let rows: Vec<_> = own.iter().chain(negatives.iter().flat_map(Sequences::iter)).collect();
        limits::FITTED_LETTERS.check(rows.iter().map(|row| row.len()).sum())?;
        let ranks: Vec<f64> = match signal.map(|signal| distinct.ranks(given, signal)) {
            Some(ranks) => kept.iter().map(|&row| ranks[with_letters[row]]).collect(),
            None => (0..rows.len()).map(|row| f64::from(row < own.len())).collect(),
        };
        let (bands, labels) = Band::of_ranks(&ranks);
        let unevenness = |&band: &usize| (bands[band].below - 0.5).abs();
        let Some(first_high) =
            (1..bands.len()).min_by(|a, b| unevenness(a).total_cmp(&unevenness(b)))
        else {
            refuse!(
                "signal",
                "it does not differ between the sequences, once duplicates and empty ones are left out"
            );
        };
        let first_high = first_high as u8;

        let high = labels.iter().filter(|&&label| label >= first_high).count();
        let missing_signals =
            signal.iter().copied().flatten().filter(|value| value.is_nan()).count();
        let result = Enrichment {
            sequences: high,
            control_sequences: labels.len() - high,
            missing_signals,
            duplicates: given.len() - missing_signals - distinct.rows.len() + copies,
            control_duplicates,
            skipped_sequences: distinct.rows.len() - with_letters.len(),
            constant_ends: distinct
                .constant_ends
                .each_ref()
                .map(|end| given.alphabet().decode(end)),
            ..Enrichment::default()
        };
        let sequences = prepare::join(given, &rows)?;
        let runs = Runs::unambiguous(&sequences);
        Ok((Self { sequences, runs, given: own.len(), bands, labels, first_high }, result))
    }
}

/// The rows without their constant or ambiguous ends, which must not count towards their lengths,
/// and the index of each row that has letters left.
fn inserts(
    name: &'static str,
    set: &Sequences,
    distinct: &Distinct,
) -> Result<(Sequences, Vec<usize>)> {
    let is_letter = |&code: &u8| usize::from(code) < set.alphabet().size();
    let trimmed = distinct.rows.iter().enumerate().filter_map(|(index, row)| {
        let insert = &row[distinct.insert(row)];
        Some((
            &insert[insert.iter().position(is_letter)?..=insert.iter().rposition(is_letter)?],
            index,
        ))
    });
    let (rows, indices): (Vec<_>, _) = trimmed.unzip();
    if rows.is_empty() {
        refuse!(name, "every letter is ambiguous or masked");
    }
    Ok((prepare::join(set, &rows)?, indices))
}

/// The indices of the sequences that are not mostly a copy of earlier ones, as overlapping peaks
/// are. Variants of one sequence that make up over a quarter of the set are a design, and stay.
fn originals(set: &Sequences, scanner: &Scanner, monitor: &dyn Monitor) -> Result<Vec<usize>> {
    let widest = scanner.widths().into_iter().fold(WIDE_MOTIF, usize::max);
    let found =
        copies::find(set, &Runs::unambiguous(set), scanner.strands() == 2, widest, monitor)?;
    let row_of = |letter: usize| set.offsets().partition_point(|&offset| offset <= letter) - 1;
    let rows = found
        .iter()
        .map(|copy| (row_of(copy.letters.start), row_of(copy.source.start), &copy.letters));
    let rows: Vec<_> = rows.filter(|(row, source, _)| row != source).collect();
    let mut variants = vec![0; set.len()];
    rows.iter().for_each(|&(_, source, _)| variants[source] += 1);
    let (mut copied, mut end) = (vec![0; set.len()], 0);
    for (row, _, letters) in
        rows.into_iter().filter(|&(_, source, _)| 4 * variants[source] <= set.len())
    {
        copied[row] += letters.end.saturating_sub(letters.start.max(end));
        end = end.max(letters.end);
    }
    Ok((0..set.len()).filter(|&row| 2 * copied[row] <= set.span(row).len()).collect())
}

fn shuffles(set: &Sequences, seed: u64, monitor: &dyn Monitor) -> Result<Sequences> {
    let letters = set.all_codes().len();
    let if_few = letters.saturating_mul(FEW_SHUFFLES.0).min(FEW_SHUFFLES.1);
    let wanted = prepare::negative_letters(letters, SHUFFLED_LETTERS).max(if_few);
    prepare::shuffles(set, &Runs::unambiguous(set), wanted, seed, monitor)
}
