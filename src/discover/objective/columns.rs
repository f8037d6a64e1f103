//! What a motif's column costs to describe, and how its counts become probabilities.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView1, ArrayView2, aview1};

use crate::em::placement::add_bits;
use crate::mdl::exact_model_length;
use crate::pseudocount::{INITIAL_PSEUDOCOUNTS, PseudocountModel};
use crate::simd::em::{GROUP_LANES, Group};
use crate::{Alphabet, Result, simd};

/// Pseudocounts while EM is under way, and before the optimum is sought.
const WORKING_PSEUDOCOUNTS: f64 = 1.0;
/// What a column seeded from one site gives to that site's letter, before substitution.
const SEED_SHARE: f64 = 0.5;
const SEED_SHARE_FOR_PROTEIN: f64 = 0.15;
/// The shares of substitution in the typical columns of proteins, and the background's weight.
const BACKGROUND_WEIGHT: f64 = 0.2;
const DIVERGENCES: [f64; 4] = [0.1, 0.3, 0.6, 1.0];

/// The share of the code space for a column that says nothing, as in a dimer's gap.
const EMPTY_SHARE: f64 = 1.0 / 16.0;

pub(in crate::discover) struct ColumnCode {
    /// The source of pseudocounts for protein; other alphabets draw on `composition`.
    substitution: Option<&'static PseudocountModel>,
    /// Of the sequences, before any sites were hidden.
    pub composition: Vec<f64>,
    /// The pseudocounts that follow it, once they have been needed.
    plain: OnceLock<PseudocountModel>,
}

impl ColumnCode {
    pub fn new(alphabet: &Alphabet, composition: &[f64]) -> Self {
        let substitution = (*alphabet == Alphabet::Protein).then(PseudocountModel::blosum62);
        Self { substitution, composition: composition.to_vec(), plain: OnceLock::new() }
    }

    /// The bits of a column's letters, the model's included.
    ///
    /// This is the normalised maximum likelihood code. Its price for twenty letters is more than a
    /// few sites can earn, so for protein half of the code space goes to [`TypicalColumns`].
    pub fn length(&self, counts: &[f64]) -> f64 {
        let n: f64 = counts.iter().sum();
        let data: f64 = counts
            .iter()
            .filter(|&&count| count > 1e-9)
            .map(|count| count * (n / count).log2())
            .sum();
        let free = data + exact_model_length(n, counts.len());
        let telling = match self.substitution {
            Some(model) => add_bits(-free, TypicalColumns::of(model).log_probability(counts)) - 1.0,
            None => -free,
        };
        let empty: f64 =
            counts.iter().zip(&self.composition).map(|(count, p)| count * p.log2()).sum();
        -add_bits(telling + (1.0 - EMPTY_SHARE).log2(), empty + EMPTY_SHARE.log2())
    }

    /// The bits by which a column is shorter than its letters are by the composition.
    pub fn saving(&self, counts: ArrayView1<f64>) -> f64 {
        let plain: f64 =
            counts.iter().zip(&self.composition).map(|(count, p)| -count * p.log2()).sum();
        plain - self.length(&counts.to_vec())
    }

    /// The bits of all the columns of a matrix of counts.
    pub fn total_length(&self, counts: ArrayView2<f64>) -> f64 {
        counts.rows().into_iter().map(|row| self.length(&row.to_vec())).sum()
    }

    /// The probability of each letter in place of `letter`, in a motif known from one site.
    pub fn one_site(&self, letter: usize) -> Vec<f64> {
        let (kept, others) = match self.substitution {
            Some(model) => (SEED_SHARE_FOR_PROTEIN, model.matrix().column(letter).to_vec()),
            None => (SEED_SHARE, self.composition.clone()),
        };
        others
            .iter()
            .enumerate()
            .map(|(a, p)| (1.0 - kept) * p + if a == letter { kept } else { 0.0 })
            .collect()
    }

    /// Probabilities for the next step of EM.
    pub fn working_estimate(&self, counts: &Array2<f64>) -> Array2<f64> {
        let mut motif = counts.clone();
        for mut row in motif.rows_mut() {
            let (n, pseudocounts) = (row.sum(), self.working_pseudocounts());
            match self.substitution {
                Some(model) if n > 1e-9 => {
                    let substituted = model.matrix().dot(&row);
                    row.scaled_add(pseudocounts / n, &substituted);
                }
                _ => row.scaled_add(pseudocounts, &aview1(&self.composition)),
            }
            row /= n + pseudocounts;
        }
        motif
    }

    fn working_pseudocounts(&self) -> f64 {
        if self.substitution.is_some() { INITIAL_PSEUDOCOUNTS } else { WORKING_PSEUDOCOUNTS }
    }

    /// Probabilities to report, with the pseudocounts that describe each column in the fewest bits.
    pub fn final_estimate(&self, counts: &Array2<f64>) -> Result<Array2<f64>> {
        let model = match self.substitution.or(self.plain.get()) {
            Some(model) => model,
            None => {
                let model = PseudocountModel::from_background(&self.composition)?;
                self.plain.get_or_init(|| model)
            }
        };
        let mut motif = self.working_estimate(counts);
        for (mut row, counts) in motif.rows_mut().into_iter().zip(counts.rows()) {
            let n = counts.sum();
            if n > 1e-9 {
                let (best, depth) = model.optimize_deep(&row.to_vec(), n)?;
                // The same pseudocounts beside n sites. They may be infinite, so go through α.
                let alpha = best.alpha * depth / (best.alpha * depth + (1.0 - best.alpha) * n);
                row.assign(&aview1(&model.smooth(&(&counts / n).to_vec(), alpha)?));
            }
        }
        Ok(motif)
    }
}

/// A mixture of columns that proteins tend to have: one amino acid, or two that replace each other,
/// smoothed by substitution to each of the [`DIVERGENCES`]; and the background.
struct TypicalColumns {
    /// log2 of each column's weight.
    weights: Vec<Group>,
    /// For each letter, log2 of its probability in each column.
    letters: Vec<Vec<Group>>,
}

impl TypicalColumns {
    fn of(model: &PseudocountModel) -> &'static Self {
        static COLUMNS: OnceLock<TypicalColumns> = OnceLock::new();
        // Built outside the lock, which a fork could otherwise inherit held.
        COLUMNS.get().unwrap_or_else(|| {
            let columns = Self::new(model);
            COLUMNS.get_or_init(|| columns)
        })
    }

    fn new(model: &PseudocountModel) -> Self {
        let (matrix, background) = (model.matrix(), model.background());
        let size = background.len();
        let mut columns = vec![(BACKGROUND_WEIGHT, ArrayView1::from(background).to_owned())];
        for (first, second) in
            (0..size).flat_map(|first| (first..size).map(move |second| (first, second)))
        {
            // BLOSUM62's own frequency of the pair, which is a third for equal letters.
            let pair = matrix[[first, second]]
                * background[second]
                * if first == second { 1.0 } else { 2.0 };
            for alpha in DIVERGENCES {
                let mut column = (&matrix.column(first) + &matrix.column(second)) * (alpha / 2.0);
                column[first] += (1.0 - alpha) / 2.0;
                column[second] += (1.0 - alpha) / 2.0;
                columns.push(((1.0 - BACKGROUND_WEIGHT) * pair / DIVERGENCES.len() as f64, column));
            }
        }
        let in_lanes = |value: &dyn Fn(usize) -> f64, padding: f32| -> Vec<Group> {
            let lane = |at: usize| {
                if at < columns.len() { (value(at) as f32).log2() } else { padding }
            };
            (0..columns.len())
                .step_by(GROUP_LANES)
                .map(|first| Group(std::array::from_fn(|i| lane(first + i))))
                .collect()
        };
        Self {
            weights: in_lanes(&|at| columns[at].0, f32::NEG_INFINITY),
            letters: (0..size).map(|letter| in_lanes(&|at| columns[at].1[letter], 0.0)).collect(),
        }
    }

    fn log_probability(&self, counts: &[f64]) -> f64 {
        let seen = self.letters.iter().zip(counts).filter(|(_, count)| **count > 1e-6);
        let rows = seen.map(|(row, &count)| (&row[..], count as f32));
        simd::discover::log_mixture(simd::level(), self.weights.clone(), rows)
    }
}
