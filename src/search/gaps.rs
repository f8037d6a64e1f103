//! How likely a gap is after each column, learned from the alignment.

use crate::profile::Alignment;
use crate::simd::search::striped::Gaps;

/// The chance that an insertion starts after a column, and that a deletion does, before any is seen.
const OPEN: f64 = 0.025;
/// The chance that a gap goes on.
const EXTEND: f64 = 0.65;
/// The observations that those two count as.
const OPEN_PSEUDOCOUNTS: f64 = 6.0;
const EXTEND_PSEUDOCOUNTS: f64 = 3.0;
/// The share of a column's insertions that count as deletions, and the reverse: a loop has both.
const SHARED: f64 = 0.25;

/// How many rows go on from a column in each way.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// With a residue in the column, and with a deletion.
    matched: f64,
    deleted: f64,
    /// The rows that open each kind of gap, and the letters by which gaps are extended.
    gaps: Gaps<f64>,
}

/// The probability of each step out of each column's states.
///
/// `observations` are the effective numbers that each column's rows count as, and `flexibility`
/// multiplies its chances of opening a gap before any is seen.
pub(super) fn gap_probabilities(
    alignment: &Alignment,
    observations: &[f64],
    flexibility: &[f64],
) -> Vec<Gaps<f64>> {
    let counts = count(alignment);
    let column = |((counts, observations), flexibility): ((Counts, &f64), &f64)| {
        let Counts { matched, deleted, gaps } = counts;
        let weight = observations / (matched + deleted).max(1.0);
        let smoothed = |seen: f64, rows: f64, usual: f64, pseudocounts: f64| {
            (weight * seen + pseudocounts * usual) / (weight * rows + pseudocounts)
        };
        let open = |own: f64, other: f64| {
            smoothed(own + SHARED * (other - own), matched, OPEN * flexibility, OPEN_PSEUDOCOUNTS)
        };
        let extend = |seen, rows| smoothed(seen, rows, EXTEND, EXTEND_PSEUDOCOUNTS);
        Gaps {
            insert_open: open(gaps.insert_open, gaps.delete_open),
            insert_extend: extend(gaps.insert_extend, gaps.insert_open + gaps.insert_extend),
            delete_open: open(gaps.delete_open, gaps.insert_open),
            delete_extend: extend(gaps.delete_extend, deleted),
        }
    };
    counts.into_iter().zip(observations).zip(flexibility).map(column).collect()
}

/// Counts the steps of the rows after the first, from each one's first residue to its last.
fn count(alignment: &Alignment) -> Vec<Counts> {
    let mut counts = vec![Counts::default(); alignment.columns()];
    for row in alignment.rows().skip(1) {
        let Some(first) = row.iter().position(u8::is_ascii_uppercase) else { continue };
        let last = row.iter().rposition(u8::is_ascii_uppercase).unwrap_or(first);
        let mut column = row[..first].iter().filter(|cell| !cell.is_ascii_lowercase()).count();
        for cells in row[first..=last].windows(2) {
            let (counts, inserts) = (&mut counts[column], cells[1].is_ascii_lowercase());
            let (insertion, deletion) = (f64::from(inserts), f64::from(cells[1] == b'-'));
            match cells[0] {
                b'a'..=b'z' => counts.gaps.insert_extend += insertion,
                b'-' => {
                    counts.deleted += 1.0;
                    counts.gaps.delete_extend += deletion;
                }
                _ => {
                    counts.matched += 1.0;
                    counts.gaps.insert_open += insertion;
                    counts.gaps.delete_open += deletion;
                }
            }
            column += usize::from(!inserts);
        }
    }
    counts
}

/// Each column's chance of no gap after it, and the weights of its gaps in the kernels' recurrence.
///
/// That recurrence has no weight for leaving a state. So the chance of no gap goes into the column's
/// emissions, and that of closing a gap into its opening. Every path keeps its probability.
pub(super) fn folded(probabilities: &[Gaps<f64>]) -> impl Iterator<Item = (f64, Gaps<f64>)> {
    probabilities.iter().enumerate().map(|(column, gaps)| {
        let no_gap = 1.0 - gaps.insert_open - gaps.delete_open;
        let closes_next = 1.0 - probabilities.get(column + 1).unwrap_or(gaps).delete_extend;
        let weights = Gaps {
            insert_open: gaps.insert_open * (1.0 - gaps.insert_extend) / no_gap,
            insert_extend: gaps.insert_extend,
            delete_open: gaps.delete_open * closes_next / no_gap,
            delete_extend: gaps.delete_extend * closes_next / (1.0 - gaps.delete_extend),
        };
        (no_gap, weights)
    })
}
