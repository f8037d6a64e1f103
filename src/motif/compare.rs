//! How alike two motifs are, at the offset and on the strand where they agree best.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::str::FromStr;

use ndarray::Array2;

use super::Motif;
use super::chance::Null;
use crate::background::standard;
use crate::checks::choice;
use crate::{Alphabet, Error, Monitor, Result, Strand, complement};

/// Similarities closer than this differ by rounding alone, as the two strands of a palindrome do.
pub(super) const TIE: f64 = 1e-9;
const SIGNIFICANT_EVALUE: f64 = 0.05;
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
    /// The chance that an unrelated motif, with columns as strong as the known one's, is at least
    /// as similar at some offset. Its columns favour letters as its own and the collection's do.
    pub pvalue: f64,
    /// The p-value times the number of motifs that were compared.
    pub evalue: f64,
}

impl Match {
    /// Whether the E-value is at most 0.05.
    pub fn is_significant(&self) -> bool {
        self.evalue <= SIGNIFICANT_EVALUE
    }
}

/// Which matches are the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The most similar.
    Similarity,
    /// The [significant](Match::is_significant) ones by similarity, and then the others by p-value.
    /// P-values tell that a query is a piece of a long motif, but not that it fits a short one whole.
    Significance,
}

/// Reads `similarity` or `significance`.
impl FromStr for Order {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choice(
            "order",
            name,
            &[("similarity", Self::Similarity), ("significance", Self::Significance)],
        )
    }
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
    best_matches(motif, known, count, Order::Similarity, monitor)
}

/// [`closest_matches`] in either order.
pub fn best_matches(
    motif: &Motif,
    known: &[Motif],
    count: usize,
    order: Order,
    monitor: &dyn Monitor,
) -> Result<Vec<Match>> {
    let alphabet = motif.alphabet();
    let collection = Collection::new(known, alphabet);
    if let Some(first) = known.first().filter(|_| collection.motifs.is_empty()) {
        refuse!(
            "known",
            "these are motifs of {}, but the motif is of {alphabet}",
            first.alphabet()
        );
    }
    let query = collection.direction(motif);
    let null = Null::new(&query, collection.motifs.values().flatten(), alphabet.size(), monitor)?;
    let compared = collection.motifs.len() as f64;
    // The p-values up to this count as equal, and leave the order to the similarity.
    let floor = if order == Order::Similarity { 1.0 } else { SIGNIFICANT_EVALUE / compared };
    let mut best = Vec::<Match>::new();
    for found in collection.ranked(&query, monitor)? {
        let last = best.last().map_or(0.0, |last| last.pvalue);
        let limit = if best.len() == count { last } else { f64::INFINITY };
        if limit <= floor {
            break;
        }
        let target = &collection.motifs[&found.index];
        let pvalue = null.pvalue(target, found.similarity, limit, monitor)?;
        let place = best.partition_point(|other| other.pvalue <= pvalue.max(floor));
        best.insert(place, Match { pvalue, evalue: pvalue * compared, ..found });
        best.truncate(count);
    }
    Ok(best)
}

/// The known motifs that compare with those of some alphabet.
pub(super) struct Collection {
    /// By their places, the [`direction`](Self::direction) on each strand.
    motifs: BTreeMap<usize, [Vec<f64>; 2]>,
    background: Vec<f64>,
}

impl Collection {
    pub fn new(known: &[Motif], alphabet: &Alphabet) -> Self {
        let strands = if *alphabet == Alphabet::Dna { 2 } else { 1 };
        let mut collection = Self { motifs: BTreeMap::new(), background: standard(alphabet) };
        for (index, motif) in known.iter().enumerate() {
            if motif.alphabet().shares_codes_with(alphabet) {
                collection.motifs.insert(index, on_strands(collection.direction(motif), strands));
            }
        }
        collection
    }

    /// The matrix less the background, row after row, scaled to length 1; zeros if nothing is left.
    pub fn direction(&self, motif: &Motif) -> Vec<f64> {
        let cells = motif.probabilities.iter().zip(self.background.iter().cycle());
        let mut values: Vec<_> = cells.map(|(value, usual)| value - usual).collect();
        let square = dot(&values, &values);
        let scale = if square > TIE { square.sqrt().recip() } else { 0.0 };
        values.iter_mut().for_each(|value| *value *= scale);
        values
    }

    /// All that have any similarity to a direction, best first. Their p-values are not worked out.
    pub fn ranked(&self, query: &[f64], monitor: &dyn Monitor) -> Result<Vec<Match>> {
        let mut matches = Vec::new();
        for (&index, target) in &self.motifs {
            let mut best =
                Match { index, offset: 0, strand: 1, similarity: 0.0, pvalue: 1.0, evalue: 1.0 };
            for_overlaps(query, target, self.background.len(), |strand, offset, ours, theirs| {
                let similarity = dot(ours, theirs);
                if similarity > best.similarity + TIE {
                    let (strand, similarity) = (strand.sign(), similarity.min(1.0));
                    best = Match { offset, strand, similarity, ..best };
                }
                if offset % OFFSETS_PER_CHECK == 0 { monitor.check() } else { Ok(()) }
            })?;
            matches.extend(Some(best).filter(|best| best.similarity > 0.0));
        }
        // The sort is stable, so that ties keep the collection's order.
        matches.sort_by_cached_key(|found| Reverse((found.similarity / TIE).round() as u64));
        Ok(matches)
    }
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
pub(super) fn for_overlaps<Q, T, E>(
    query: &[Q],
    target: &[Vec<T>],
    letters: usize,
    mut visit: impl FnMut(Strand, isize, &[Q], &[T]) -> std::result::Result<(), E>,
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
pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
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
