//! Training a matrix to tell the sequences from the negatives.

use std::ops::Range;

use ndarray::{Array2, aview1, s};

use super::refine::first_model;
use super::seeds::Seed;
use super::width::best_run_of_pairs;
use crate::discover::objective::labels::{
    Classifier, DEVIATIONS, Derivatives, LabelCode, WeightPrior,
};
use crate::discover::objective::worth::Objective;
use crate::discover::sites::informative_columns;
use crate::{Result, complement};

/// How far a weight is expected to lie from the log odds of the sites' frequencies, in nats. At
/// 0.15 the matrices of peaks lose 0.003 of AUROC, and at 1 those of peptides lose 0.01.
const DEVIATION_FROM_FREQUENCIES: f64 = 0.4;
/// The columns that are considered beyond each end, in one pass.
const MARGIN: usize = 6;

/// A matrix under training.
#[derive(Clone)]
pub(super) struct Trained {
    pub classifier: Classifier,
    prior: WeightPrior,
    /// The columns that came from the sites' frequencies. They stay.
    fixed: Range<usize>,
    /// The weights that cost nothing to state.
    free: Array2<f64>,
    /// On the labels: with nothing taken off, and with the matrix's description taken off.
    gain_bits: f64,
    pub bits_saved: f64,
    /// The gain before training, and what it takes to state how the weights have moved since.
    untrained_bits: f64,
    change_bits: f64,
    /// The expected letters of the positives' sites.
    pub counts: Array2<f64>,
}

fn log_odds(objective: &Objective, matrix: &Array2<f64>) -> Array2<f64> {
    (matrix / &aview1(&objective.reference)).mapv(|odds| odds.max(1e-6).ln())
}

impl Trained {
    /// From the frequencies of so many sites, which the weights then keep near.
    pub fn from_frequencies(
        objective: &Objective,
        matrix: &Array2<f64>,
        sites: f64,
        strands: usize,
    ) -> Self {
        let (means, zeros) = (log_odds(objective, matrix), Array2::zeros(matrix.dim()));
        Self {
            classifier: Classifier::new(
                means.clone(),
                sites / objective.corpus.sequences.len() as f64,
                strands,
            ),
            prior: WeightPrior {
                means,
                deviations: vec![DEVIATION_FROM_FREQUENCIES; matrix.nrows()],
            },
            fixed: 0..matrix.nrows(),
            free: zeros.clone(),
            gain_bits: f64::NEG_INFINITY,
            bits_saved: f64::NEG_INFINITY,
            untrained_bits: 0.0,
            change_bits: 0.0,
            counts: zeros,
        }
    }

    /// From a seed that the weights keep near.
    pub fn near_seed(objective: &Objective, seed: &Seed) -> Self {
        let all = &objective.corpus.all;
        let matrix = first_model(&objective.sequence_code(all), seed).matrix;
        Self::from_frequencies(objective, &matrix, seed.density * all.letters as f64, seed.strands)
    }

    /// From a mere guess, which the weights need not keep near.
    pub fn from_seed(objective: &Objective, seed: &Seed) -> Self {
        let mut trained = Self::near_seed(objective, seed);
        trained.prior.means.fill(0.0);
        trained.prior.deviations.fill(1.0);
        Self { fixed: 0..0, ..trained }
    }

    /// Ready to be trained on another code.
    pub fn restarted(self) -> Self {
        Self { gain_bits: f64::NEG_INFINITY, bits_saved: f64::NEG_INFINITY, ..self }
    }

    /// Charges only for how the weights differ from those of a matrix that the labels had no part in.
    pub fn given(self, objective: &Objective, matrix: &Array2<f64>) -> Self {
        Self { free: log_odds(objective, matrix), ..self }
    }

    /// The probabilities whose log odds against the objective's reference are the weights.
    pub fn probabilities(&self, objective: &Objective) -> Array2<f64> {
        let mut matrix = self.classifier.weights.mapv(f64::exp) * aview1(&objective.reference);
        for mut row in matrix.rows_mut() {
            row /= row.sum();
        }
        matrix
    }

    /// Trains the matrix as it is, and without its weak outer columns if that gives it a twentieth
    /// more windows. In short reads, the sites near the ends are worth more than weak flanks.
    pub fn train_whole_or_core(self, objective: &Objective, code: &LabelCode) -> Result<Self> {
        let Objective { corpus, rules, columns, .. } = objective;
        let core = informative_columns(&self.probabilities(objective), &columns.composition, 0.5);
        let gains_room =
            20 * (self.width() - core.len()) * corpus.sequences.len() > corpus.all.letters;
        let core = (gains_room && core.len() >= rules.min_width && !rules.palindromes)
            .then(|| self.clone().with_columns(0, core, &[]));
        let (whole, core) = (
            self.train(objective, code)?,
            core.map(|core| core.train(objective, code)).transpose()?,
        );
        let core = core.map(|core| Self { untrained_bits: whole.untrained_bits, ..core });
        Ok(core.filter(|core| core.gain_bits > whole.gain_bits).unwrap_or(whole))
    }

    /// Lists the windows, fits the weights and chooses the columns: twice, or thrice if they change.
    pub fn train(mut self, objective: &Objective, code: &LabelCode) -> Result<Self> {
        let (rules, mut best) = (objective.rules, self.clone());
        for pass in 1..=3 {
            let examples = code.examples(&self.classifier)?;
            if pass == 1 {
                self.untrained_bits = examples.fit(&mut self.classifier, None);
                // A seed that does not pay for its link as it is leads nowhere.
                if self.fixed.is_empty() && self.untrained_bits < code.link_bits() {
                    break;
                }
            }
            self.gain_bits = examples.fit(&mut self.classifier, Some(&self.prior));
            if rules.palindromes {
                let weights = &mut self.classifier.weights;
                *weights = (complement::reverse_matrix(weights.view()) + &*weights) / 2.0;
            }
            let derivatives = examples.derivatives(&self.classifier, MARGIN);
            let unpaid = &self.classifier.weights - &self.free;
            let matrix_bits: f64 = (MARGIN..)
                .zip(unpaid.rows())
                .map(|(column, weights)| derivatives.column_bits(column, weights))
                .sum();
            self.bits_saved = self.gain_bits - matrix_bits - rules.width_bits() - code.link_bits();
            let moved = &self.classifier.weights - &self.prior.means;
            let columns = (MARGIN..).zip(moved.rows()).zip(&self.prior.deviations);
            self.change_bits = columns
                .map(|((at, moved), &deviation)| derivatives.bits_with(at, moved, deviation))
                .sum();
            self.counts =
                derivatives.counts.slice(s![MARGIN..MARGIN + self.width(), ..]).to_owned();
            // More columns can lose more sites at the ends than they gain.
            if self.width() != best.width()
                && self.gain_bits < best.gain_bits
                && self.bits_saved < best.bits_saved
            {
                break;
            }
            best = self.clone();
            self = self.resized(&derivatives, objective);
            if pass > 1 && self.width() == best.width() {
                break;
            }
        }
        Ok(best)
    }

    /// The same motif on one strand alone, if the rules allow that and it saves more.
    pub fn on_one_strand(&self, objective: &Objective, code: &LabelCode) -> Result<Option<Self>> {
        if self.classifier.strands == 1
            || !objective.rules.strands.contains(&1)
            || !self.gain_bits.is_finite()
        {
            return Ok(None);
        }
        for is_reversed in [false, true] {
            let mut one = self.clone();
            one.classifier.strands = 1;
            if is_reversed {
                for matrix in [&mut one.classifier.weights, &mut one.prior.means, &mut one.free] {
                    *matrix = complement::reverse_matrix(matrix.view());
                }
                one.prior.deviations.reverse();
                one.fixed = self.width() - self.fixed.end..self.width() - self.fixed.start;
            }
            // A strand that has half the sites has about half the gain.
            if code.examples(&one.classifier)?.fit(&mut one.classifier, None) > 0.8 * self.gain_bits
            {
                // One bit says that there is one strand, and one which.
                let one = one.train(objective, code)?;
                return Ok(Some(one).filter(|one| one.bits_saved > self.bits_saved + 2.0));
            }
        }
        Ok(None)
    }

    /// Whether training has gained more than its changes cost. If not, they are noise.
    pub fn has_learned(&self) -> bool {
        self.gain_bits - self.change_bits > self.untrained_bits
    }

    fn width(&self) -> usize {
        self.classifier.weights.nrows()
    }

    /// With the run of columns that pays best. A new one has the deviation that the labels call for.
    fn resized(self, derivatives: &Derivatives, objective: &Objective) -> Self {
        let gain_and_deviation =
            |column: usize| match self.prior.deviations.get(column.wrapping_sub(MARGIN)) {
                Some(&deviation) if self.fixed.contains(&(column - MARGIN)) => (1e9, deviation),
                Some(&deviation) => {
                    (objective.columns.saving(derivatives.counts.row(column)), deviation)
                }
                None => {
                    // Two bits say which deviation, and one that there is a column. Four more for the
                    // first on each side keep chance from adding any.
                    let is_first = column + 1 == MARGIN || column == MARGIN + self.width();
                    let cost = 3.0 + 4.0 * f64::from(is_first);
                    let choices = DEVIATIONS.map(|deviation| {
                        (derivatives.evidence(column, deviation) - cost, deviation)
                    });
                    choices.into_iter().fold((f64::NEG_INFINITY, 1.0), |best, next| {
                        if next.0 > best.0 { next } else { best }
                    })
                }
            };
        let (gains, deviations): (Vec<f64>, Vec<f64>) =
            (0..self.width() + 2 * MARGIN).map(gain_and_deviation).unzip();
        let kept =
            best_run_of_pairs(gains.len(), objective.rules.widths(), |left, right| match objective
                .rules
                .palindromes
            {
                true if left + right + 1 != gains.len() => f64::NEG_INFINITY,
                _ => gains[left] + if left < right { gains[right] } else { 0.0 },
            });
        self.with_columns(MARGIN, kept, &deviations)
    }

    /// The `kept` columns, once `margin` empty ones are added at each end. `deviations` are those of
    /// all the columns, or empty to keep the present ones.
    fn with_columns(mut self, margin: usize, kept: Range<usize>, deviations: &[f64]) -> Self {
        let (width, size) = self.classifier.weights.dim();
        for matrix in [&mut self.classifier.weights, &mut self.prior.means, &mut self.free] {
            let mut padded = Array2::zeros((width + 2 * margin, size));
            padded.slice_mut(s![margin..margin + width, ..]).assign(matrix);
            *matrix = padded.slice(s![kept.clone(), ..]).to_owned();
        }
        let moved = |column: usize| (column + margin).clamp(kept.start, kept.end) - kept.start;
        self.fixed = moved(self.fixed.start)..moved(self.fixed.end);
        self.prior.deviations =
            if deviations.is_empty() { &self.prior.deviations } else { deviations }[kept].to_vec();
        self
    }
}
