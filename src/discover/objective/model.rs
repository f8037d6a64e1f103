//! A motif, with how its sites are laid into sequences.

use ndarray::Array2;

use super::positions::Positions;
use crate::Result;
use crate::complement;
use crate::discover::corpus::Corpus;
use crate::discover::options::SiteModel;
use crate::em::Occurrence;
use crate::em::context::Context;
use crate::em::engine::{Keep, Placement, Query, Tally};
use crate::em::placement::SiteRate;
use crate::sequences::Sample;

/// With any number of sites, windows with smaller posterior odds are taken to hold none.
const LEAST_ODDS: f64 = 1e-3;
/// Windows with a smaller posterior are not listed: they hardly move a count.
pub(in crate::discover) const LISTED: Keep = Keep::Above(0.02);

#[derive(Clone)]
pub(in crate::discover) struct Model {
    /// Of shape (width, letters).
    pub matrix: Array2<f64>,
    pub site_model: SiteModel,
    /// The prior of a site in a sequence, or with any number of sites, at a start.
    pub rate: f64,
    pub strands: usize,
    pub positions: Positions,
    /// Whether its columns are tied in complementary pairs.
    pub is_palindrome: bool,
}

impl Model {
    pub fn width(&self) -> usize {
        self.matrix.nrows()
    }

    /// The E step on the open letters of a sample. A `full` one also lists the likely windows, and
    /// counts where they lie.
    pub fn expect(&self, corpus: &Corpus, sample: &Sample, full: bool) -> Result<Tally> {
        self.step(corpus, sample, if full { LISTED } else { Keep::None }, true)
    }

    /// The E step that lists the likely windows, and counts nothing.
    pub fn list(&self, corpus: &Corpus, sample: &Sample) -> Result<Tally> {
        self.step(corpus, sample, LISTED, false)
    }

    /// The E step that gives the likelihood of every rate, and no more.
    pub fn weigh(&self, corpus: &Corpus, sample: &Sample) -> Result<Tally> {
        self.step(
            corpus,
            sample,
            if self.site_model == SiteModel::AnyNumber { LISTED } else { Keep::None },
            false,
        )
    }

    /// The same model, but that a sequence need not have a site.
    pub fn with_free_rate(&self) -> Self {
        let site_model =
            if self.site_model == SiteModel::One { SiteModel::ZeroOrOne } else { self.site_model };
        Self { site_model, ..self.clone() }
    }

    fn step(
        &self,
        corpus: &Corpus,
        sample: &Sample,
        keep: Keep,
        counts_letters: bool,
    ) -> Result<Tally> {
        let full = counts_letters && keep != Keep::None;
        let (occurrence, weight) =
            (Occurrence::Shared(self.rate), |offset| self.positions.weight(offset));
        let is_any_number = self.site_model == SiteModel::AnyNumber;
        // Counting by position takes tables as long as the longest sequence.
        let has_positions =
            !is_any_number && sample.longest <= 20_000 && (full || !self.positions.is_flat());
        let site_rate = SiteRate::new(self.rate, LEAST_ODDS, self.strands);
        let query = Query {
            motif: &self.matrix,
            context: Context::Coded(&corpus.lengths),
            placement: match is_any_number {
                true => Placement::AnyNumber(&site_rate),
                false => Placement::AtMostOne(&occurrence),
            },
            position: has_positions.then_some(&weight),
            keep,
            counts_letters,
        };
        corpus.engine(self.strands).expect(&corpus.open, sample, &query)
    }

    /// For a palindrome, each column plus the complement of its partner.
    pub fn tied(&self, counts: &Array2<f64>) -> Array2<f64> {
        if self.is_palindrome {
            counts + &complement::reverse_matrix(counts.view())
        } else {
            counts.clone()
        }
    }
}
