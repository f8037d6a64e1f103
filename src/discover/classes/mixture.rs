//! A mixture of matrices over the columns of aligned peptides.
//!
//! Classes differ in a few columns and are alike in the rest. So the columns of all the peptides
//! together are stated first, and each class's by how they differ from those.

use ndarray::{Array1, Array2, ArrayView1};

use super::column;
use crate::discover::objective::columns::ColumnCode;
use crate::mdl::exact_model_length;
use crate::simd;
use crate::simd::classes::{CLASS_LANES, Classes, class_posteriors, count_classes};

/// Pseudocounts from the common column while classes are still forming.
const FORMING_PSEUDOCOUNTS: f64 = 10.0;
/// Peptides that are scored and counted together.
const BATCH: usize = 64;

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
    table: Vec<Classes>,
    sizes: Vec<Classes>,
    codes: usize,
}

/// The vectors that hold so many classes, and a new one.
fn vectors_for(classes: usize) -> usize {
    classes / CLASS_LANES + 1
}

fn each_class(vectors: &[Classes]) -> impl Iterator<Item = f64> {
    vectors.iter().flat_map(|vector| vector.0)
}

fn of_class(vectors: &mut [Classes], class: usize) -> &mut f64 {
    &mut vectors[class / CLASS_LANES].0[class % CLASS_LANES]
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
        let vectors = vectors_for(classes);
        let mut table = vec![Classes([1.0; CLASS_LANES]); width * (size + 1) * vectors];
        let common = code.working_estimate(&mixture.pooled());
        for (class, counts) in mixture.counts.iter().enumerate() {
            for (column, (counts, common)) in
                counts.rows().into_iter().zip(common.rows()).enumerate()
            {
                for (letter, p) in estimate(counts, common).into_iter().enumerate() {
                    *of_class(&mut table[(column * (size + 1) + letter) * vectors..], class) = p;
                }
            }
        }
        let mut sizes = vec![Classes::default(); vectors];
        (0..classes).for_each(|class| *of_class(&mut sizes, class) = mixture.sizes[class]);
        Self { table, sizes, codes: size + 1 }
    }

    /// Writes the probability of each class, for each peptide of a batch.
    fn posteriors(&self, batch: &Peptides, shares: &mut Vec<Classes>) {
        shares.resize(batch.len() * self.sizes.len(), Classes::default());
        class_posteriors(simd::level(), batch, (&self.table, self.codes), &self.sizes, shares);
    }

    /// The likeliest class of each peptide, and its probability.
    pub fn classes_of(&self, peptides: &Peptides) -> Vec<(usize, f64)> {
        let likeliest = |shares: &[Classes]| {
            let classes = each_class(shares).enumerate();
            classes.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
        };
        let (mut shares, mut classes) = (Vec::new(), Vec::new());
        for batch in peptides.chunks(BATCH) {
            self.posteriors(batch, &mut shares);
            classes.extend(shares.chunks(self.sizes.len()).map(likeliest));
        }
        classes
    }
}

impl Mixture {
    /// Counts the letters of so many `classes`. `assign` writes the shares of a batch of peptides,
    /// in so many `vectors` each.
    fn count(
        peptides: &Peptides,
        size: usize,
        [classes, vectors]: [usize; 2],
        mut assign: impl FnMut(&Peptides, &mut Vec<Classes>),
    ) -> Self {
        let width = peptides.first().map_or(0, |peptide| peptide.len());
        let mut cells = vec![Classes::default(); width * (size + 1) * vectors];
        let (mut shares, mut sizes) = (Vec::new(), vec![Classes::default(); vectors]);
        for batch in peptides.chunks(BATCH) {
            assign(batch, &mut shares);
            count_classes(simd::level(), batch, (&mut cells, size + 1), &mut sizes, &shares);
        }
        let counts_of = |class: usize| {
            Array2::from_shape_fn((width, size), |(column, letter)| {
                *of_class(&mut cells[(column * (size + 1) + letter) * vectors..], class)
            })
        };
        let sizes = each_class(&sizes).take(classes).collect();
        Self { counts: (0..classes).map(counts_of).collect(), sizes, uncertainty: 0.0 }
    }

    /// One class of them all.
    pub fn whole(peptides: &Peptides, size: usize) -> Self {
        Self::count(peptides, size, [1, 1], |batch, shares| {
            shares.resize(batch.len(), Classes([1.0; CLASS_LANES]))
        })
    }

    /// The classes of this mixture's `scorer`, and a new one of the peptides that it `takes`.
    pub fn with_class(
        &self,
        peptides: &Peptides,
        scorer: &Scorer,
        takes: impl Fn(&[u8]) -> bool,
    ) -> Self {
        let (classes, vectors) = (self.sizes.len(), scorer.sizes.len());
        Self::count(peptides, scorer.codes - 1, [classes + 1, vectors], |batch, shares| {
            scorer.posteriors(batch, shares);
            for (shares, _) in
                shares.chunks_mut(vectors).zip(batch).filter(|(_, peptide)| takes(peptide))
            {
                shares.fill(Classes::default());
                *of_class(shares, classes) = 1.0;
            }
        })
    }

    /// After steps of EM: some in which every column may differ, and then two in which only those
    /// do that pay for it.
    pub fn refined(mut self, peptides: &Peptides, code: &ColumnCode, forming_steps: usize) -> Self {
        let mut uncertainty = 0.0;
        for step in 0..forming_steps + 2 {
            let scorer = match step < forming_steps {
                true => Scorer::with(&self, code, |counts, common| {
                    column::smoothed(counts, common, FORMING_PSEUDOCOUNTS)
                }),
                false => Scorer::new(&self, code),
            };
            let shape = [self.sizes.len(), scorer.sizes.len()];
            self = Self::count(peptides, code.composition.len(), shape, |batch, shares| {
                scorer.posteriors(batch, shares);
                if step > forming_steps {
                    let uncertain = each_class(shares).filter(|&p| p > 1e-4 && p < 1.0 - 1e-4);
                    uncertainty -= uncertain.map(|p| p * p.log2()).sum::<f64>();
                }
            });
        }
        Self { uncertainty, ..self }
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
