//! A mixture of matrices over the columns of aligned peptides.
//!
//! Classes differ in a few columns and are alike in the rest. So the columns of all the peptides
//! together are stated first, and each class's by how they differ from those.

use ndarray::{Array1, Array2, ArrayView1};

use super::column;
use crate::discover::objective::columns::ColumnCode;
use crate::mdl::exact_model_length;

/// Pseudocounts from the common column while classes are still forming.
const FORMING_PSEUDOCOUNTS: f64 = 10.0;

/// Peptides of one length. A code past the alphabet is a pad, and counts for nothing.
pub(super) type Peptides<'a> = [&'a [u8]];

/// The classes' expected letters, after an E step.
#[derive(Clone)]
pub(super) struct Mixture {
    /// For each class, of shape (columns, letters).
    pub counts: Vec<Array2<f64>>,
    pub sizes: Vec<f64>,
    /// The entropy of the peptides' classes given their letters, in bits. Summing over the classes
    /// saves this much over naming one.
    uncertainty: f64,
}

/// Scores peptides under each class.
pub(super) struct Scorer {
    /// For each column and code, the probability under each class.
    table: Vec<f64>,
    sizes: Vec<f64>,
    codes: usize,
}

impl Scorer {
    pub fn new(mixture: &Mixture, code: &ColumnCode) -> Self {
        Self::with(mixture, code, |counts, common| column::shortest(counts, common).1)
    }

    /// `estimate` gives a class's column from its counts and the common column.
    fn with(
        mixture: &Mixture,
        code: &ColumnCode,
        estimate: impl Fn(ArrayView1<f64>, ArrayView1<f64>) -> Array1<f64>,
    ) -> Self {
        let (classes, (width, size)) = (mixture.sizes.len(), mixture.counts[0].dim());
        let mut table = vec![1.0; width * (size + 1) * classes];
        let common = code.working_estimate(&mixture.pooled());
        for (class, counts) in mixture.counts.iter().enumerate() {
            for (column, (counts, common)) in
                counts.rows().into_iter().zip(common.rows()).enumerate()
            {
                for (letter, p) in estimate(counts, common).into_iter().enumerate() {
                    table[(column * (size + 1) + letter) * classes + class] = p;
                }
            }
        }
        Self { table, sizes: mixture.sizes.clone(), codes: size + 1 }
    }

    /// Writes the probability of each class.
    pub fn posteriors(&self, peptide: &[u8], out: &mut [f64]) {
        out.copy_from_slice(&self.sizes);
        for (column, &code) in peptide.iter().enumerate() {
            let row = &self.table[(column * self.codes + usize::from(code)) * out.len()..];
            out.iter_mut().zip(row).for_each(|(product, p)| *product *= p);
        }
        let scale = out.iter().sum::<f64>().recip();
        out.iter_mut().for_each(|p| *p *= scale);
    }

    /// The likeliest class, and its probability.
    pub fn class_of(&self, peptide: &[u8]) -> (usize, f64) {
        let mut posteriors = vec![0.0; self.sizes.len()];
        self.posteriors(peptide, &mut posteriors);
        posteriors
            .into_iter()
            .enumerate()
            .fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
    }
}

impl Mixture {
    /// Counts the letters of so many `classes`. `assign` writes a peptide's share in each.
    pub fn count(
        peptides: &Peptides,
        size: usize,
        classes: usize,
        assign: impl Fn(&[u8], &mut [f64]),
    ) -> Self {
        let width = peptides.first().map_or(0, |peptide| peptide.len());
        let mut cells = vec![0.0; width * (size + 1) * classes];
        let (mut shares, mut sizes, mut uncertainty) =
            (vec![0.0; classes], vec![0.0; classes], 0.0);
        for peptide in peptides {
            assign(peptide, &mut shares);
            crate::sums::add_to(&mut sizes, &shares);
            let uncertain = shares.iter().filter(|&&p| p > 1e-4 && p < 1.0 - 1e-4);
            uncertainty -= uncertain.map(|p| p * p.log2()).sum::<f64>();
            for (column, &code) in peptide.iter().enumerate() {
                let cell = (column * (size + 1) + usize::from(code)) * classes;
                cells[cell..].iter_mut().zip(&shares).for_each(|(count, share)| *count += share);
            }
        }
        let of_class = |class: usize| {
            Array2::from_shape_fn((width, size), |(column, letter)| {
                cells[(column * (size + 1) + letter) * classes + class]
            })
        };
        Self { counts: (0..classes).map(of_class).collect(), sizes, uncertainty }
    }

    /// One class of them all.
    pub fn whole(peptides: &Peptides, size: usize) -> Self {
        Self::count(peptides, size, 1, |_, shares| shares.fill(1.0))
    }

    /// After steps of EM: some in which every column may differ, and then two in which only those
    /// do that pay for it.
    pub fn refined(mut self, peptides: &Peptides, code: &ColumnCode, forming_steps: usize) -> Self {
        for step in 0..forming_steps + 2 {
            let size = code.composition.len();
            let scorer = match step < forming_steps {
                true => Scorer::with(&self, code, |counts, common| {
                    column::smoothed(counts, common, FORMING_PSEUDOCOUNTS)
                }),
                false => Scorer::new(&self, code),
            };
            self = Self::count(peptides, size, self.sizes.len(), |peptide, shares| {
                scorer.posteriors(peptide, shares)
            });
        }
        self
    }

    /// The bits that name each peptide's class, if the letters are not looked at.
    pub fn naming_bits(&self) -> f64 {
        let all: f64 = self.sizes.iter().sum();
        self.sizes.iter().filter(|&&size| size > 0.0).map(|size| size * (all / size).log2()).sum()
    }

    /// The description length of the peptides.
    pub fn length(&self, code: &ColumnCode) -> f64 {
        let pooled = self.pooled();
        let common = code.working_estimate(&pooled);
        // The common columns cost what they would if there were one class.
        let common_bits =
            code.total_length(pooled.view()) + (&pooled * common.mapv(f64::log2)).sum();
        // Given the common column, the last class's follows from the others'.
        let paid = 1.0 - 1.0 / self.sizes.len() as f64;
        let column_bits = |(counts, common): (ArrayView1<f64>, ArrayView1<f64>)| {
            let (bits, column) = column::shortest(counts, common);
            let data_bits = -counts.dot(&column.mapv(|p| p.max(1e-300).log2()));
            data_bits + paid * (bits - data_bits)
        };
        let columns =
            self.counts.iter().flat_map(|counts| counts.rows().into_iter().zip(common.rows()));
        let letter_bits: f64 = columns.map(column_bits).sum();
        let shares_bits = exact_model_length(self.sizes.iter().sum(), self.sizes.len());
        common_bits + letter_bits + self.naming_bits() + shares_bits - self.uncertainty
    }

    /// The counts of all the classes together.
    pub fn pooled(&self) -> Array2<f64> {
        self.counts[1..].iter().fold(self.counts[0].clone(), |sum, counts| sum + counts)
    }
}
