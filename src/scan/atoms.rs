//! A score distribution as a sorted list of its values, built column by column.
//!
//! The list is exact while it is short. Past that, neighbours are pooled wherever together they
//! weigh less than a small share of all better words. This bounds the *relative* error of a
//! p-value at every depth of the tail, and leaves heavy values such as ties in place, neither of
//! which a fixed grid of scores does.

use super::matrix::{Matrix, TIE};
use crate::{Monitor, Result};

/// Pooling starts once there are more distinct scores than this.
const EXACT_SCORES: usize = 1 << 15;
/// The most that a pool weighs, as a share of all better words.
const POOL_SHARE: f64 = 0.01;
/// Probabilities are held multiplied by this, so that the smallest p-values keep their digits.
const SCALE: f64 = f64::from_bits((1023 + 512) << 52);
/// Scaled probabilities below this cannot add up to a p-value that a float holds.
const NEGLIGIBLE: f64 = f64::MIN_POSITIVE * SCALE * 1e-9;

/// One value of the deficit, with its scaled probability.
#[derive(Clone, Copy, Debug, Default)]
struct Atom {
    deficit: f64,
    mass: f64,
}

/// The p-values of all deficits up to some bound.
#[derive(Debug)]
pub(super) struct Atoms {
    deficits: Vec<f64>,
    pvalues: Vec<f64>,
}

impl Atoms {
    pub fn new(matrix: &Matrix, bound: f64, monitor: &dyn Monitor) -> Result<Self> {
        // With selective columns first, the list stays short for as long as it can.
        let mut columns: Vec<_> = matrix.columns().map(|c| (matrix.mean(c), c)).collect();
        columns.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut convolution = Convolution { bound: bound + TIE, is_exact: true };
        let mut atoms = vec![Atom { deficit: 0.0, mass: SCALE }];
        for (_, column) in columns {
            monitor.check()?;
            atoms = convolution.add_letters(&atoms, &distinct_letters(column, &matrix.background));
        }
        let cumulate = |sum: &mut f64, atom: &Atom| {
            *sum += atom.mass;
            Some(*sum / SCALE)
        };
        Ok(Self {
            deficits: atoms.iter().map(|atom| atom.deficit).collect(),
            pvalues: atoms.iter().scan(0.0, cumulate).collect(),
        })
    }

    pub fn pvalue(&self, deficit: f64) -> f64 {
        let count = self.deficits.partition_point(|&value| value <= deficit + TIE);
        count.checked_sub(1).map_or(0.0, |last| self.pvalues[last])
    }

    /// The largest deficit whose p-value is at most `threshold`, or else that of the best word.
    pub fn cutoff(&self, threshold: f64) -> f64 {
        let count = self.pvalues.partition_point(|&pvalue| pvalue <= threshold);
        count.checked_sub(1).map_or(0.0, |last| self.deficits[last])
    }
}

/// The distribution of one column.
fn distinct_letters(column: &[f64], background: &[f64]) -> Vec<Atom> {
    let letters = column.iter().zip(background).map(|(&deficit, &mass)| Atom { deficit, mass });
    let mut letters: Vec<_> = letters.filter(|letter| letter.deficit.is_finite()).collect();
    letters.sort_by(|a, b| a.deficit.total_cmp(&b.deficit));
    join_ties(&mut letters);
    letters
}

struct Convolution {
    bound: f64,
    is_exact: bool,
}

impl Convolution {
    /// The distribution of a word from `atoms` that is followed by one of `letters`.
    fn add_letters(&mut self, atoms: &[Atom], letters: &[Atom]) -> Vec<Atom> {
        if let [letter] = letters {
            let within = atoms.partition_point(|atom| atom.deficit + letter.deficit <= self.bound);
            let counts = |atom: &Atom| atom.mass > NEGLIGIBLE;
            let end = atoms[..within].iter().rposition(counts).map_or(0, |last| last + 1);
            let start = atoms[..end].iter().position(counts).unwrap_or(end);
            let extend = |atom: &Atom| Atom {
                deficit: atom.deficit + letter.deficit,
                mass: atom.mass * letter.mass,
            };
            return atoms[start..end].iter().map(extend).collect();
        }
        let (better, worse) = letters.split_at(letters.len() / 2);
        let mut merged = merge(self.add_letters(atoms, better), self.add_letters(atoms, worse));
        join_ties(&mut merged);
        self.is_exact &= merged.len() <= EXACT_SCORES;
        if !self.is_exact {
            pool(&mut merged);
        }
        merged
    }
}

fn merge(a: Vec<Atom>, b: Vec<Atom>) -> Vec<Atom> {
    if b.is_empty() {
        return a;
    }
    let mut merged = Vec::with_capacity(a.len() + b.len());
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let from_a = a[i].deficit <= b[j].deficit;
        merged.push(*std::hint::select_unpredictable(from_a, &a[i], &b[j]));
        i += usize::from(from_a);
        j += usize::from(!from_a);
    }
    merged.extend_from_slice(&a[i..]);
    merged.extend_from_slice(&b[j..]);
    merged
}

fn join_ties(atoms: &mut Vec<Atom>) {
    atoms.dedup_by(|next, kept| {
        let is_tie = next.deficit - kept.deficit < TIE / 2.0;
        if is_tie {
            kept.mass += next.mass;
        }
        is_tie
    });
}

/// Replaces each run of light atoms by one at their mean.
fn pool(atoms: &mut Vec<Atom>) {
    let (mut kept, mut next, mut better) = (0, 0, 0.0);
    while let Some(&Atom { deficit, mut mass }) = atoms.get(next) {
        let (most, mut moment) = (POOL_SHARE * better, 0.0);
        next += 1;
        while let Some(atom) = atoms.get(next).filter(|atom| mass + atom.mass <= most) {
            mass += atom.mass;
            moment += atom.mass * (atom.deficit - deficit);
            next += 1;
        }
        let shift = if moment > 0.0 { moment / mass } else { 0.0 };
        atoms[kept] = Atom { deficit: deficit + shift, mass };
        kept += 1;
        better += mass;
    }
    atoms.truncate(kept);
}
