//! What an E step is asked, and what it answers.

use ndarray::Array2;

use super::context::Context;
use super::model::Occurrence;
use super::placement::SiteRate;
use super::position::OffsetCounts;
use crate::Strand;
use crate::sums::add_to;

/// How many sites a sequence may hold.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    AtMostOne(&'a Occurrence),
    AnyNumber(&'a SiteRate),
}

/// Which posteriors an E step keeps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    None,
    /// As [`Tally::sites`].
    Above(f32),
    /// As [`Tally::sites`]: those above a `share` of their sequence's largest, if that is above
    /// `least`. It needs [`Placement::AtMostOne`].
    NearBest {
        share: f32,
        least: f32,
    },
    /// As [`Tally::posteriors`].
    All,
}

/// The model of one E step.
pub(crate) struct Query<'a> {
    pub motif: &'a Array2<f64>,
    pub context: Context<'a>,
    pub placement: Placement<'a>,
    /// The prior weight of a start, by how many half letters its window lies past the centre.
    pub position: Option<&'a (dyn Fn(isize) -> f64 + Sync)>,
    pub keep: Keep,
    /// Whether to fill [`Tally::motif`], which takes a third of the time.
    pub counts_letters: bool,
}

impl<'a> Query<'a> {
    /// The step that only lists windows, with every start equally likely.
    pub fn listing(
        motif: &'a Array2<f64>,
        context: Context<'a>,
        placement: Placement<'a>,
        keep: Keep,
    ) -> Self {
        Self { motif, context, placement, position: None, keep, counts_letters: false }
    }
}

/// A window and its posterior.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub sequence: u32,
    /// In the coordinates of all the sequences.
    pub start: u32,
    pub strand: Strand,
    pub posterior: f32,
}

/// What an E step found.
#[derive(Default)]
pub(crate) struct Tally {
    /// The log-likelihood in bits.
    pub bits: f64,
    pub motif: Array2<f64>,
    /// The left and right contexts' letters, unless the context is fixed.
    pub contexts: [Vec<f64>; 2],
    pub positions: OffsetCounts,
    /// The expected number of sites in each sequence of the sample.
    pub presence: Vec<f64>,
    /// The number of valid starts in each.
    pub starts: Vec<u32>,
    pub sites: Vec<Window>,
    /// For each sequence and strand, one for every start, valid or not.
    pub posteriors: Vec<f64>,
}

impl Tally {
    pub(super) fn join(mut self, later: Self) -> Self {
        self.bits += later.bits;
        self.motif += &later.motif;
        self.contexts.iter_mut().zip(&later.contexts).for_each(|(sum, part)| add_to(sum, part));
        add_to(&mut self.positions.sites, &later.positions.sites);
        add_to(&mut self.positions.exposure, &later.positions.exposure);
        self.presence.extend(later.presence);
        self.starts.extend(later.starts);
        self.sites.extend(later.sites);
        self.posteriors.extend(later.posteriors);
        self
    }
}
