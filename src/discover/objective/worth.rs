//! Putting the two messages together: the bits that a motif is credited with.

use std::ops::Range;

use ndarray::Array2;

use super::columns::ColumnCode;
use super::composition;
use super::labels::{LabelCode, Side};
use super::model::Model;
use super::rates::Rates;
use super::sequences::{Fit, SequenceCode};
use crate::Result;
use crate::discover::corpus::Corpus;
use crate::discover::options::Rules;
use crate::sequences::Sample;

/// The sequences, what they are set against, and the codes for both.
pub(in crate::discover) struct Objective<'a> {
    pub corpus: Corpus<'a>,
    /// The control, or shuffles. A small input without a control has none.
    pub negatives: Option<Corpus<'a>>,
    pub rules: &'a Rules,
    pub columns: ColumnCode,
    /// The frequencies that a reported matrix is to be scored against: equal ones for bases, as in
    /// a scan, and otherwise the negatives'.
    pub reference: Vec<f64>,
    /// With a control, what composition says of each sequence's label.
    pub composition: [Vec<f32>; 2],
}

impl<'a> Objective<'a> {
    pub fn new(corpus: Corpus<'a>, negatives: Option<Corpus<'a>>, rules: &'a Rules) -> Self {
        let columns = ColumnCode::new(corpus.sequences.alphabet(), &corpus.composition);
        // A peptide is too short to have a composition apart from its motif.
        let are_peptides =
            corpus.composition.len() > 4 && corpus.all.longest <= rules.widest_motif();
        let control = negatives.as_ref().filter(|_| rules.has_control && !are_peptides);
        let composition = control.map(|control| composition::log_odds([&corpus, control]));
        let reference = match corpus.sequences.alphabet().is_nucleotide() {
            true => vec![0.25; 4],
            false => negatives.as_ref().unwrap_or(&corpus).composition.clone(),
        };
        Self {
            corpus,
            negatives,
            rules,
            columns,
            reference,
            composition: composition.unwrap_or_default(),
        }
    }

    pub fn control(&self) -> Option<&Corpus<'a>> {
        self.negatives.as_ref().filter(|_| self.rules.has_control)
    }

    /// Takes letters out of the sequences, and out of the control.
    pub fn close(&mut self, [cuts, control_cuts]: [Vec<Range<usize>>; 2]) -> Result<()> {
        self.corpus.close(cuts)?;
        self.negatives.as_mut().map_or(Ok(()), |negatives| negatives.close(control_cuts))
    }

    /// Whether a motif is credited with no more than it saves on the labels.
    pub fn is_about_labels(&self) -> bool {
        let is_nucleotide = self.corpus.sequences.alphabet().is_nucleotide();
        self.rules.has_control
            || (self.negatives.is_some() && self.rules.discriminative && is_nucleotide)
    }

    pub fn sequence_code<'s>(&'s self, sample: &'s Sample) -> SequenceCode<'s> {
        SequenceCode { corpus: &self.corpus, rules: self.rules, columns: &self.columns, sample }
    }

    /// The code that says which sequences are the control's, given their composition.
    pub fn control_code(&self) -> Option<LabelCode<'_>> {
        let sets = [(&self.corpus, &self.composition[0]), (self.control()?, &self.composition[1])];
        Some(LabelCode::of_sets(
            sets.map(|(corpus, composition)| Side::all_of(corpus, composition)),
        ))
    }

    /// A model's matrix after a step of EM on both sets together. It knows no labels.
    pub fn pooled(&self, model: &Model) -> Result<Array2<f64>> {
        let mut counts = Array2::zeros(model.matrix.dim());
        for set in [&self.corpus].into_iter().chain(&self.negatives) {
            counts += &model.expect(set, &set.all, false)?.motif;
        }
        Ok(self.columns.working_estimate(&model.tied(&counts)))
    }

    /// The bits that a motif is credited with. The fit is to all the sequences, and lists its windows.
    ///
    /// The letters have paid for its matrix, so on the labels it pays for a second rate alone.
    pub fn worth(&self, fit: &Fit) -> Result<f64> {
        let Some(negatives) = &self.negatives else { return Ok(fit.bits_saved) };
        let rates = |model: &Model, set: &Corpus| -> Result<Rates> {
            Ok(Fit { tally: model.weigh(set, &set.all)?, model: model.clone(), bits_saved: 0.0 }
                .rates())
        };
        let excess = |model: &Model| -> Result<f64> {
            let (here, there) =
                rayon::join(|| rates(model, &self.corpus), || rates(model, negatives));
            Ok(here?.excess_over(&there?))
        };
        // Only the rate may differ between the sets, and it must be free to.
        let model = Model { rate: fit.model.rate.min(0.5), ..fit.model.with_free_rate() };
        let mut label_bits = match model.rate == fit.model.rate {
            true => fit.rates().excess_over(&rates(&model, negatives)?),
            false => excess(&model)?,
        };
        // A matrix suits the set that it was fitted to, by up to about a bit for each cell. Where
        // that could decide, it is fitted to both.
        if (0.0..model.matrix.len() as f64).contains(&label_bits) {
            label_bits = label_bits.min(excess(&Model { matrix: self.pooled(&model)?, ..model })?);
        }
        Ok(if self.is_about_labels() || label_bits <= 0.0 {
            label_bits.min(fit.bits_saved)
        } else {
            fit.bits_saved
        })
    }
}
