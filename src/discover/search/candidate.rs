//! A motif that the search has finished with.

use ndarray::Array2;

use super::likeness::Known;
use super::train::Trained;
use crate::Result;
use crate::discover::objective::labels::{LabelCode, Side};
use crate::discover::objective::sequences::Fit;
use crate::discover::objective::worth::Objective;
use crate::discover::options::{Rules, SiteModel};
use crate::discover::results::Effect;
use crate::discover::sites::column_bits;
use crate::sequences::Runs;

/// A matrix is trained on up to so many letters of each set.
const TRAINING_LETTERS: usize = 1_000_000;

pub(in crate::discover) struct Candidate {
    /// The frequencies of its sites' letters, until it is trained.
    pub matrix: Array2<f64>,
    pub site_model: SiteModel,
    pub strands: usize,
    /// The expected number of sites.
    pub sites: f64,
    pub bits_saved: f64,
    /// If it is part of an element wider than the widest motif: the columns before and after it.
    pub overhangs: Option<[usize; 2]>,
    pub effect: Option<Effect>,
    /// With an effect: what it adds to the log odds of the sequences that have a site.
    pub(super) log_odds: Vec<(usize, f64)>,
    pub(super) origin: Origin,
}

/// The code that a candidate was fitted to.
pub(super) enum Origin {
    Sequences(Box<Fit>),
    Labels(Box<Trained>),
}

impl Candidate {
    /// `fit` is on all the sequences, and lists its windows.
    pub(super) fn of_sequences(objective: &Objective, fit: Fit) -> Result<Self> {
        let model = &fit.model;
        let mut matrix = objective.columns.final_estimate(&model.tied(&fit.tally.motif))?;
        if model.is_palindrome {
            matrix = model.tied(&matrix) / 2.0;
        }
        let (site_model, strands, sites) = (model.site_model, model.strands, fit.sites());
        Ok(Self {
            matrix,
            site_model,
            strands,
            sites,
            bits_saved: fit.bits_saved,
            overhangs: None,
            effect: None,
            log_odds: Vec::new(),
            origin: Origin::Sequences(Box::new(fit)),
        })
    }

    pub(super) fn of_labels(objective: &Objective, trained: Trained) -> Result<Self> {
        Ok(Self {
            matrix: objective.columns.final_estimate(&trained.counts)?,
            site_model: objective.rules.site_model.unwrap_or(SiteModel::ZeroOrOne),
            strands: trained.classifier.strands,
            sites: trained.counts.row(0).sum(),
            bits_saved: trained.bits_saved,
            overhangs: None,
            effect: None,
            log_odds: Vec::new(),
            origin: Origin::Labels(Box::new(trained)),
        })
    }

    pub(super) fn fit(&self) -> Option<&Fit> {
        match &self.origin {
            Origin::Sequences(fit) => Some(fit),
            Origin::Labels(_) => None,
        }
    }

    /// Credits a motif of the sequences with what it is worth beside the negatives.
    pub(super) fn weighed(self, objective: &Objective) -> Result<Self> {
        let Some(fit) = self.fit().filter(|fit| fit.bits_saved > 0.0) else { return Ok(self) };
        let mut bits_saved = objective.worth(fit)?;
        // A control may have it as often, yet with other letters: all phosphosites have their serine.
        // Where composition differs, it would be taken for such a difference.
        if let Some(code) = objective
            .control_code()
            .filter(|_| bits_saved <= 0.0 && objective.composition[0].is_empty())
        {
            let trained =
                Trained::from_frequencies(objective, &self.matrix, self.sites, self.strands);
            let trained =
                trained.given(objective, &objective.pooled(&fit.model)?).train(objective, &code)?;
            bits_saved = bits_saved.max(trained.bits_saved.min(fit.bits_saved));
        }
        Ok(Self { bits_saved, ..self })
    }

    /// Whether the sequences have it, though the control may have it too.
    pub(super) fn is_real(&self, rules: &Rules) -> bool {
        self.bits_saved > 0.0
            || (rules.has_control && self.fit().is_some_and(|fit| fit.bits_saved > 0.0))
    }

    /// Trains the matrix to tell the letters in `open` from the negatives.
    pub(super) fn train(
        &mut self,
        objective: &Objective,
        open: &Runs,
        earlier: &Known,
    ) -> Result<()> {
        let Objective { corpus, negatives: Some(negatives), rules, .. } = objective else {
            return Ok(());
        };
        if !rules.discriminative || self.bits_saved <= 0.0 {
            return Ok(());
        }
        // A motif that one sequence in 16 matches by chance is told from chance by its surroundings.
        // So the first may take in composition, which adds 0.03 to the AUROC of CLIP sites. A
        // sharper one would only be blurred by it.
        let windows = (corpus.all.letters * self.strands) as f64 / corpus.sequences.len() as f64;
        let takes_composition = earlier.is_empty()
            && column_bits(&self.matrix, &objective.columns.composition).sum::<f64>()
                < (16.0 * windows).log2();
        let sets = [
            (corpus, open, &objective.composition[0]),
            (negatives, &negatives.unambiguous, &objective.composition[1]),
        ];
        let code = LabelCode::of_sets(sets.map(|(corpus, open, composition)| Side {
            corpus,
            open,
            sample: corpus.sample(TRAINING_LETTERS),
            composition: if takes_composition { &[] } else { composition },
        }));
        let start = match &self.origin {
            Origin::Labels(trained) => Trained::clone(trained),
            Origin::Sequences(_) => {
                Trained::from_frequencies(objective, &self.matrix, self.sites, self.strands)
            }
        };
        let trained = start.train_whole_or_core(objective, &code)?;
        let matrix = trained.probabilities(objective);
        // What an earlier motif left unhidden can draw a weak one to it.
        if earlier.is_new(&matrix) {
            if trained.has_learned() || self.fit().is_none() {
                self.matrix = matrix;
            }
            if !rules.has_control && objective.is_about_labels() && self.overhangs.is_none() {
                self.bits_saved = self.bits_saved.max(trained.bits_saved);
            }
        }
        Ok(())
    }
}
