//! How alike two motifs are, at the offset and on the strand where they agree best.

use std::convert::Infallible;

use ndarray::Array2;

use super::Motif;
use crate::background::standard;
use crate::{Alphabet, Monitor, Result, Strand, complement};

/// Similarities closer than this differ by rounding alone, as the two strands of a palindrome do.
const TIE: f64 = 1e-9;
/// Offsets between two looks at the monitor.
const OFFSETS_PER_CHECK: isize = 256;

/// A known motif, laid against the query where they agree best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The known motif's place in its collection.
    pub index: usize,
    /// The query's column at which the known motif starts; negative if it starts before the query.
    pub offset: isize,
    /// The [sign](Strand::sign) of the known motif's strand that starts there.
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
        refuse!(
            "known",
            "these are motifs of {}, but the motif is of {alphabet}",
            first.alphabet()
        );
    }
    let background = standard(alphabet);
    let strands = if *alphabet == Alphabet::Dna { 2 } else { 1 };
    let query = direction(motif, &background);
    let mut matches = Vec::new();
    for (index, other) in known.iter().enumerate().filter(|(_, other)| is_comparable(other)) {
        let target = on_strands(direction(other, &background), strands);
        let mut best = Match { index, offset: 0, strand: 1, similarity: 0.0 };
        for_overlaps(&query, &target, background.len(), |strand, offset, ours, theirs| {
            let similarity = dot(ours, theirs);
            if similarity > best.similarity + TIE {
                best =
                    Match { index, offset, strand: strand.sign(), similarity: similarity.min(1.0) };
            }
            if offset % OFFSETS_PER_CHECK == 0 { monitor.check() } else { Ok(()) }
        })?;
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

/// A motif's departures from a background, for comparisons in which a piece is like the whole.
#[derive(Clone)]
pub(crate) struct Shape {
    /// One for each strand, of shape (width, letters).
    strands: [Vec<f32>; 2],
    letters: usize,
    sum_of_squares: f32,
}

impl Shape {
    pub fn new(motif: &Array2<f64>, background: &[f64], strands: usize) -> Self {
        let forward: Vec<f32> =
            motif.iter().zip(background.iter().cycle()).map(|(p, b)| (p - b) as f32).collect();
        let sum_of_squares = forward.iter().map(|x| x * x).sum();
        Self { strands: on_strands(forward, strands), letters: background.len(), sum_of_squares }
    }

    /// The best cosine of either motif, whole, with the columns of the other that lie under it.
    /// It is 1 for a piece, and the square root of the share in common for a shift.
    pub fn likeness(&self, other: &Self) -> f32 {
        let (mut best, ours) = (0.0f32, &self.strands[0]);
        let Ok(()) = for_overlaps(ours, &other.strands, self.letters, |_, _, ours, theirs| {
            let add = |[x, y, z]: [f32; 3], (a, b): (&f32, &f32)| [x + a * b, y + a * a, z + b * b];
            let [product, ours, theirs] = ours.iter().zip(theirs).fold([0.0; 3], add);
            let square = (self.sum_of_squares * theirs).min(other.sum_of_squares * ours);
            best = best.max(product / square.sqrt().max(1e-9));
            Ok::<_, Infallible>(())
        });
        best
    }
}

/// The rows of a matrix, and those of its reverse complement if there are two `strands`.
fn on_strands<T: Copy>(forward: Vec<T>, strands: usize) -> [Vec<T>; 2] {
    let reverse = (strands == 2).then(|| complement::reverse_rows(&forward).collect());
    [forward, reverse.unwrap_or_default()]
}

/// Visits each strand and offset at which `target` overlaps `query`, in rows of `letters` values,
/// with both from the first column that they share.
#[inline]
fn for_overlaps<T, E>(
    query: &[T],
    target: &[Vec<T>],
    letters: usize,
    mut visit: impl FnMut(Strand, isize, &[T], &[T]) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    for (strand, target) in
        Strand::BOTH.into_iter().zip(target).filter(|(_, rows)| !rows.is_empty())
    {
        for offset in 1 - (target.len() / letters) as isize..(query.len() / letters) as isize {
            let (ours, theirs) = (offset.max(0).unsigned_abs(), offset.min(0).unsigned_abs());
            visit(strand, offset, &query[ours * letters..], &target[theirs * letters..])?;
        }
    }
    Ok(())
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
