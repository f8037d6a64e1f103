//! The code for the sequences themselves: the background, and a motif's sites within it.

use std::f64::consts::LN_2;

use ndarray::s;

use super::columns::ColumnCode;
use super::model::Model;
use super::rates::Rates;
use crate::Result;
use crate::discover::corpus::Corpus;
use crate::discover::options::{Rules, SiteModel};
use crate::em::context::bits;
use crate::em::engine::Tally;
use crate::mdl::exact_model_length;
use crate::sequences::Sample;

/// What it takes to say that a motif in DNA lies on one strand. Few do, and for a palindrome it
/// makes no difference.
const ONE_STRAND_BITS: f64 = 4.0;

/// A model after an E step.
pub(in crate::discover) struct Fit {
    pub model: Model,
    pub tally: Tally,
    /// With the motif's own description taken off.
    pub bits_saved: f64,
}

impl Fit {
    /// The expected number of sites.
    pub fn sites(&self) -> f64 {
        self.tally.presence.iter().sum()
    }

    /// The number of sequences, or with any number of sites, of starts, that could hold a site.
    pub fn trials(&self) -> f64 {
        match self.model.site_model {
            SiteModel::AnyNumber => self.starts(),
            _ => self.tally.starts.iter().filter(|&&starts| starts > 0).count() as f64,
        }
    }

    pub fn starts(&self) -> f64 {
        self.tally.starts.iter().map(|&starts| f64::from(starts)).sum()
    }

    /// The likelihood of every rate. The model's own must be below 1, and with any number of
    /// sites, the windows must be listed.
    pub fn rates(&self) -> Rates {
        if self.model.site_model == SiteModel::AnyNumber {
            let posteriors = self.tally.sites.iter().map(|site| site.posterior.into());
            return Rates::new(posteriors, self.trials(), self.model.rate);
        }
        let eligible =
            self.tally.presence.iter().zip(&self.tally.starts).filter(|(_, starts)| **starts > 0);
        Rates::new(eligible.map(|(&presence, _)| presence), self.trials(), self.model.rate)
    }
}

/// The code for the open letters of a sample.
#[derive(Clone, Copy)]
pub(in crate::discover) struct SequenceCode<'a> {
    pub corpus: &'a Corpus<'a>,
    pub rules: &'a Rules,
    pub columns: &'a ColumnCode,
    pub sample: &'a Sample,
}

impl SequenceCode<'_> {
    /// What a model saves. `full` is as for [`Model::expect`].
    ///
    /// The likelihood holds each site's letters at their cost under the model's matrix. Replacing
    /// that by the length of a code for each whole column pays for the matrix.
    pub fn evaluate(&self, model: Model, full: bool) -> Result<Fit> {
        let tally = model.expect(self.corpus, self.sample, full)?;
        let mut fit = Fit { model, tally, bits_saved: 0.0 };
        let cells = fit.tally.motif.iter().zip(&fit.model.matrix);
        let site_letters: f64 = cells.map(|(count, &p)| -count * bits(p)).sum();
        fit.bits_saved =
            fit.tally.bits + site_letters - self.column_bits(&fit) - self.choice_bits(&fit);
        Ok(fit)
    }

    /// What each further column adds to the length of the width. Among many flanks, some save a
    /// little by luck, and this keeps them out.
    pub fn bits_per_column(&self) -> f64 {
        (self.corpus.composition.len() as f64).log2() / 4.0
    }

    fn column_bits(&self, Fit { model, tally, .. }: &Fit) -> f64 {
        if !model.is_palindrome {
            return self.columns.total_length(tally.motif.view());
        }
        let half = model.width() / 2;
        self.columns.total_length(model.tied(&tally.motif).slice(s![..half, ..]))
            + self.columns.total_length(tally.motif.slice(s![half..model.width() - half, ..]))
    }

    /// The width, the site model and its rate, the strands and the positions.
    fn choice_bits(&self, fit: &Fit) -> f64 {
        let (model, rules, step) = (&fit.model, self.rules, self.bits_per_column());
        let widths = (rules.max_width - rules.min_width + 1) as f64;
        let all_widths = (-step * widths * LN_2).exp_m1() / (-step * LN_2).exp_m1();
        let width = step * (model.width() - rules.min_width) as f64 + all_widths.log2();
        let site_model = if rules.site_model.is_some() { 0.0 } else { 3f64.log2() };
        let rate = match model.site_model {
            SiteModel::One => 0.0,
            _ => exact_model_length(fit.trials(), 2),
        };
        let strands = match (rules.strands.clone().count(), model.strands) {
            (1, _) => 0.0,
            (_, 1) => ONE_STRAND_BITS,
            _ => -(1.0 - (-ONE_STRAND_BITS).exp2()).log2(),
        };
        // One bit says whether any intervals follow.
        let positions = f64::from(model.site_model != SiteModel::AnyNumber) + model.positions.bits;
        width + site_model + rate + strands + positions
    }
}
