//! Finding the motifs of a collection that are most like a given one.

use super::Motif;
use crate::background::standard;
use crate::{Alphabet, Error, Monitor, Result};

/// Similarities closer than this differ by rounding alone, as the two strands of a palindrome do.
const TIE: f64 = 1e-9;
/// Offsets between two looks at the monitor.
const OFFSETS_PER_CHECK: usize = 256;

/// A known motif, laid against the query where they agree best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The known motif's place in its collection.
    pub index: usize,
    /// The query's column at which the known motif starts; negative if it starts before the query.
    pub offset: isize,
    /// 1, or -1 if it is the known motif's reverse complement that starts there.
    pub strand: i8,
    /// From 0 to 1.
    pub similarity: f64,
}

/// The `count` motifs of `known` that are most like `motif`, best first.
///
/// Similarity is the cosine between the two matrices, each less the [`standard`] background, at
/// their best offset. Columns outside the overlap count as background. So an uninformative flank
/// changes nothing, and an informative one that finds no partner lowers the similarity.
///
/// A DNA query is tried on both strands, any other on one. DNA and RNA compare with each other.
/// Motifs of another alphabet, and those with no similarity at all, are left out.
///
/// ```
/// use parsimotif::{Motif, Sequences, Silent, motif::closest_matches};
///
/// let word = |word| Motif::from_sites(&Sequences::new([word], None)?);
/// let matches = closest_matches(&word("NNTTATCT")?, &[word("CACGTG")?, word("AGATAA")?], 1, &Silent)?;
/// assert_eq!((matches[0].index, matches[0].offset, matches[0].strand), (1, 2, -1));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn closest_matches(
    motif: &Motif,
    known: &[Motif],
    count: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Match>> {
    let alphabet = motif.alphabet();
    let is_comparable = |other: &Motif| other.alphabet().shares_codes_with(alphabet);
    if let Some(first) = known.first().filter(|_| !known.iter().any(is_comparable)) {
        let message =
            format!("these are motifs of {}, but the motif is of {alphabet}", first.alphabet());
        return Err(Error::argument("known", message));
    }
    let background = standard(alphabet);
    let strands: &[i8] = if *alphabet == Alphabet::Dna { &[1, -1] } else { &[1] };
    let query = direction(motif, &background);
    let mut matches = Vec::new();
    for (index, other) in known.iter().enumerate().filter(|(_, other)| is_comparable(other)) {
        let mut target = direction(other, &background);
        let mut best = Match { index, offset: 0, strand: 1, similarity: 0.0 };
        for &strand in strands {
            let (offset, similarity) = best_overlap(&query, &target, background.len(), monitor)?;
            if similarity > best.similarity + TIE {
                best = Match { index, offset, strand, similarity: similarity.min(1.0) };
            }
            // Reversing both the columns and ACGT gives the reverse complement.
            target.reverse();
        }
        matches.extend(Some(best).filter(|best| best.similarity > 0.0));
    }
    // The sort is stable, so that ties keep the collection's order.
    matches.sort_by_cached_key(|found| std::cmp::Reverse((found.similarity / TIE).round() as u64));
    matches.truncate(count);
    Ok(matches)
}

/// The matrix less the background, row after row, scaled to length 1; zeros if nothing is left.
fn direction(motif: &Motif, background: &[f64]) -> Vec<f64> {
    let mut values = motif.probabilities.as_slice().map(Vec::from).unwrap_or_default();
    for row in values.chunks_exact_mut(background.len()) {
        row.iter_mut().zip(background).for_each(|(value, usual)| *value -= usual);
    }
    let square = dot(&values, &values);
    let scale = if square > TIE { square.sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= scale);
    values
}

/// The offset of `target` in `query`, in columns of `letters` values, with the largest product.
fn best_overlap(
    query: &[f64],
    target: &[f64],
    letters: usize,
    monitor: &dyn Monitor,
) -> Result<(isize, f64)> {
    let offsets = 1 - (target.len() / letters) as isize..(query.len() / letters) as isize;
    let mut best = (0, 0.0);
    for (step, offset) in offsets.enumerate() {
        if step % OFFSETS_PER_CHECK == 0 {
            monitor.check()?;
        }
        let (in_query, in_target) = (offset.max(0).unsigned_abs(), offset.min(0).unsigned_abs());
        let product = dot(&query[in_query * letters..], &target[in_target * letters..]);
        if product > best.1 + TIE {
            best = (offset, product);
        }
    }
    Ok(best)
}

/// The product over the shorter length. Four sums at once let the compiler use vectors.
fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) =
        (left[..length].as_chunks::<4>(), right[..length].as_chunks::<4>());
    let add = |sums: [f64; 4], (a, b): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|i| sums[i] + a[i] * b[i])
    };
    let sums = left.iter().zip(right).fold([0.0; 4], add);
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}
