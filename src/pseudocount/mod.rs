//! The number of pseudocounts that describes a column in the fewest bits.
//!
//! M(a, c) is the probability of letter a given letter c. A column of frequencies f is smoothed to
//! q = [αM + (1 - α)I] f; beside n observations, m pseudocounts mean α = m / (n + m). Smoothing
//! costs n·D(f‖q) bits on the data. It also shrinks the set of possible columns, which saves bits
//! on the model. The best α balances the two (Altschul et al. 2009, "PSI-BLAST pseudocounts and the
//! minimum description length principle", supplements B to D).
//!
//! ```
//! use parsimotif::pseudocount::PseudocountModel;
//!
//! let counts = [20, 5, 3, 2, 6, 5, 4, 4, 3, 90, 210, 5, 45, 30, 3, 6, 10, 3, 8, 38];
//! let f = counts.map(|count| f64::from(count) / 500.0);
//! let best = PseudocountModel::blosum62().optimize(&f, 500.0, 0.0)?;
//! assert_eq!(best.pseudocounts.round(), 61.0);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod batch;
pub(crate) mod blosum62;
mod cap;
mod curve;
mod matrix;
mod search;
mod volume;

use std::sync::OnceLock;

pub use batch::{COLUMNS_PER_TASK, Optima};
use cap::Cap;
use curve::Curve;
use ndarray::{Array2, ArrayView2};
use search::Search;
use volume::Volume;

use crate::Result;
use crate::checks::{distribution, probability_sum};
use crate::limits::Limit;
use crate::simd::pseudocount::{Columns, each};

/// Letters of a pseudocount model.
pub const LETTERS: Limit = Limit { what: "the number of letters in the model", most: 128 };
/// The largest n. Beyond it, rounding in D(f‖q) would show in the cost.
pub const MOST_OBSERVATIONS: f64 = 1e12;

/// The least depth at which a column's pseudocounts are chosen. The theory holds from a few hundred
/// observations up; at fewer, its optimum discards the data.
pub(crate) const REFERENCE_DEPTH: f64 = 500.0;
/// The pseudocounts that take the zeros out of a protein column before that choice.
pub(crate) const INITIAL_PSEUDOCOUNTS: f64 = 5.5;

/// The best smoothing of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Optimum {
    /// The share α that substitution has in the smoothed column.
    pub alpha: f64,
    /// m = nα / (1 - α). It is infinite where α is 1.
    pub pseudocounts: f64,
    /// The smoothed column.
    pub frequencies: Vec<f64>,
    /// The bits saved on the model, less those lost on the data. It is never negative.
    pub bits_saved: f64,
}

/// A substitution matrix, with the bits that smoothing by it saves.
///
/// Making one integrates its curve of savings, on the calling thread, in a few milliseconds for
/// 20 letters. The same table always gives the same curve.
#[derive(Clone, Debug)]
pub struct PseudocountModel {
    matrix: Array2<f64>,
    background: Vec<f64>,
    volume: Volume,
    curve: Curve,
    cap: Cap,
}

impl PseudocountModel {
    /// The model of BLOSUM62, with letters in the order `ARNDCQEGHILKMFPSTWYV`.
    pub fn blosum62() -> &'static Self {
        use blosum62::{BACKGROUND, RATIOS};
        static MODEL: OnceLock<PseudocountModel> = OnceLock::new();
        MODEL.get().unwrap_or_else(|| {
            // Built outside the lock: a process forked meanwhile would inherit it locked for good.
            let matrix = Array2::from_shape_fn((20, 20), |(a, c)| BACKGROUND[a] * RATIOS[a][c]);
            let sums = matrix.sum_axis(ndarray::Axis(0));
            let model = Self::build(matrix / sums, BACKGROUND.to_vec());
            MODEL.get_or_init(|| model)
        })
    }

    /// The model of a square table of joint probabilities P(a, c), which need not be symmetric.
    pub fn new(joint: ArrayView2<f64>) -> Result<Self> {
        let (matrix, background) = matrix::condition("joint", joint)?;
        Ok(Self::build(matrix, background))
    }

    /// The model whose pseudocounts follow `background`, whatever the column holds.
    pub fn from_background(background: &[f64]) -> Result<Self> {
        let letters = LETTERS.check(background.len())?;
        let b = distribution("background", background, letters)?;
        let joint = Array2::from_shape_fn((letters, letters), |(a, c)| b[a] * b[c]);
        let (matrix, _) = matrix::condition("background", joint.view())?;
        Ok(Self::build(matrix, b))
    }

    fn build(matrix: Array2<f64>, background: Vec<f64>) -> Self {
        let volume = Volume::new(&matrix);
        let curve = Curve::new(|root| volume.saving(root));
        let cap = Cap::new(background.len(), curve.end().highest);
        Self { matrix, background, volume, curve, cap }
    }

    /// M, whose entry (a, c) is the probability of a given c. Its columns sum to 1.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        self.matrix.view()
    }

    /// The frequencies that M leaves unchanged.
    pub fn background(&self) -> &[f64] {
        &self.background
    }

    /// [αM + (1 - α)I] f.
    pub fn smooth(&self, f: &[f64], alpha: f64) -> Result<Vec<f64>> {
        check_alpha(alpha)?;
        let mut smoothed = vec![0.0; f.len()];
        self.column(f)?.store(&[alpha], &[0], &mut smoothed);
        Ok(smoothed)
    }

    /// The bits by which smoothing with `alpha` shortens the model's description, for large n.
    ///
    /// It is log2 V(0) - log2 V(α), where V is the Fisher volume of all smoothed columns, and is
    /// infinite where smoothing cannot be undone.
    pub fn saving(&self, alpha: f64) -> Result<f64> {
        check_alpha(alpha)?;
        let root = alpha.sqrt();
        Ok(self.curve.saving(root).unwrap_or_else(|| self.volume.saving(root)).max(0.0))
    }

    /// The best smoothing of frequencies `f` that come from `n` observations.
    ///
    /// It is the global minimum of n·D(f‖q) - saving(α) on [0, 1], with the saving capped at the
    /// exact model length for `n`. The theory is for large `n`: below about 100 for protein, its
    /// optimum discards most of the data.
    ///
    /// A zero in `f` makes the pseudocounts shrink as `n` grows. `initial_pseudocounts` above 0
    /// avoid that: `f` is first smoothed with so many, and the result is that of the new column.
    pub fn optimize(&self, f: &[f64], n: f64, initial_pseudocounts: f64) -> Result<Optimum> {
        check_count("initial_pseudocounts", initial_pseudocounts)?;
        let mut column = self.column(f)?;
        let ([alpha], [bits_saved]) = self.solve(&mut column, [n], initial_pseudocounts)?;
        let mut frequencies = vec![0.0; f.len()];
        column.store(&[alpha], &[0], &mut frequencies);
        Ok(Optimum { alpha, pseudocounts: pseudocounts(alpha, n), frequencies, bits_saved })
    }

    /// The best smoothing of a column `f` without zeros at its own depth `n`, or at the reference
    /// depth if that is more; and the depth that was taken.
    pub(crate) fn optimize_deep(&self, f: &[f64], n: f64) -> Result<(Optimum, f64)> {
        let depth = n.max(REFERENCE_DEPTH);
        Ok((self.optimize(f, depth, 0.0)?, depth))
    }

    /// Each column's best α and the bits that it saves.
    fn solve<const L: usize>(
        &self,
        columns: &mut Columns<L>,
        n: [f64; L],
        initial_pseudocounts: f64,
    ) -> Result<([f64; L], [f64; L])> {
        n.into_iter().try_for_each(|n| check_count("n", n))?;
        if initial_pseudocounts > 0.0 {
            let alpha = n.map(|n| initial_pseudocounts / (n + initial_pseudocounts));
            columns.presmooth(self.entries(), &alpha);
        }
        Ok(Search::run(&self.curve, columns, n, each(|lane| self.cap.at(n[lane]))))
    }

    fn column(&self, f: &[f64]) -> Result<Columns<1>> {
        self.check_letters(f.len())?;
        let mut column = Columns::new(f.len());
        self.load(&mut column, [f])?;
        Ok(column)
    }

    fn load<const L: usize>(&self, columns: &mut Columns<L>, f: [&[f64]; L]) -> Result<()> {
        for (sum, f) in columns.load(self.entries(), f).into_iter().zip(f) {
            // The full check is slow, so only columns in doubt get it.
            if !(0.999..1.001).contains(&sum) {
                probability_sum("f", f)?;
            }
        }
        Ok(())
    }

    fn entries(&self) -> &[f64] {
        self.matrix.as_slice().unwrap_or_default()
    }

    fn check_letters(&self, letters: usize) -> Result<()> {
        if letters != self.background.len() {
            refuse!("f", "has {letters} letters, but the model has {}", self.background.len());
        }
        Ok(())
    }
}

fn pseudocounts(alpha: f64, n: f64) -> f64 {
    n * alpha / (1.0 - alpha)
}

fn check_alpha(alpha: f64) -> Result<()> {
    check_range("alpha", alpha, 1.0)
}

fn check_count(name: &'static str, count: f64) -> Result<()> {
    check_range(name, count, MOST_OBSERVATIONS)
}

#[inline]
fn check_range(name: &'static str, value: f64, most: f64) -> Result<()> {
    if !(0.0..=most).contains(&value) {
        refuse!(name, "must be from 0 to {most}, but got {value:?}");
    }
    Ok(())
}
