//! The E step that fitting and discovery share.

use ndarray::Array2;
use rayon::prelude::*;

use super::context::Context;
use super::position::{PositionCounts, PositionPrior, PositionTable};
use super::runs::Runs;
use super::sample::Sample;
use super::task::Task;
use super::words::Words;
use super::{Occurrence, add_to};
use crate::{Monitor, Result, Sequences};

/// The most sequences, and letters, that go through each stage of an E step together.
const BATCH_SEQUENCES: usize = 8;
const BATCH_LETTERS: usize = 1 << 13;

/// How many sites a sequence may hold.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    AtMostOne(&'a Occurrence),
    /// With the prior of a site at each start, and the least posterior odds that count.
    AnyNumber([f64; 2]),
}

/// Which posteriors an E step keeps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    None,
    /// As [`Tally::sites`].
    Above(f32),
    /// As [`Tally::posteriors`].
    All,
}

/// The model of one E step.
pub(crate) struct Query<'a> {
    pub motif: &'a Array2<f64>,
    pub context: Context<'a>,
    pub placement: Placement<'a>,
    pub position: Option<&'a PositionPrior>,
    pub keep: Keep,
    /// Gives the weight of a sequence's motif counts from its log-likelihood in bits.
    pub weight: Option<fn(f64) -> f64>,
}

impl<'a> Query<'a> {
    pub fn new(
        motif: &'a Array2<f64>,
        context: Context<'a>,
        placement: Placement<'a>,
        keep: Keep,
    ) -> Self {
        Self { motif, context, placement, position: None, keep, weight: None }
    }
}

/// A window and its posterior.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub sequence: u32,
    /// In the coordinates of all the sequences.
    pub start: u32,
    pub reverse: bool,
    pub posterior: f32,
}

/// What an E step found.
#[derive(Default)]
pub(crate) struct Tally {
    /// The log-likelihood in bits.
    pub bits: f64,
    pub motif: Array2<f64>,
    /// The left and right contexts' letters.
    pub contexts: [Vec<f64>; 2],
    pub positions: PositionCounts,
    /// The expected number of sites in each sequence of the sample.
    pub presence: Vec<f64>,
    /// The number of valid starts in each.
    pub starts: Vec<u32>,
    pub sites: Vec<Window>,
    /// For each sequence and strand, one for every start, valid or not.
    pub posteriors: Vec<f64>,
}

/// Sequences that are ready for E steps.
pub(crate) struct Engine<'a> {
    pub sequences: &'a Sequences,
    pub monitor: &'a dyn Monitor,
    pub(super) words: Words,
}

impl<'a> Engine<'a> {
    pub fn new(sequences: &'a Sequences, strands: usize, monitor: &'a dyn Monitor) -> Self {
        Self { sequences, monitor, words: Words::new(sequences, strands) }
    }

    pub fn strands(&self) -> usize {
        self.words.strands()
    }

    /// One E step over the `runs` of a sample.
    pub fn expect(&self, runs: &Runs, sample: &Sample, query: &Query) -> Result<Tally> {
        let table = self.words.score_table(query.context.scores(query.motif).view());
        let last_start = sample.longest.saturating_sub(query.motif.nrows());
        let positions = query.position.map(|prior| PositionTable::new(prior, last_start));
        let run_task = |indices: &[u32]| {
            let mut task = Task::new(self, query, &table, positions.as_ref());
            for batch in
                indices.chunks((BATCH_LETTERS / sample.longest.max(1)).clamp(1, BATCH_SEQUENCES))
            {
                self.monitor.check()?;
                task.add_batch(batch, runs)?;
            }
            Ok(task.finish())
        };
        if let Some(indices) = sample.only_task() {
            return run_task(indices);
        }
        let parts: Vec<Tally> = sample.tasks().map(run_task).collect::<Result<_>>()?;
        Ok(parts.into_iter().reduce(Tally::join).unwrap_or_default())
    }
}

impl Tally {
    fn join(mut self, later: Self) -> Self {
        self.bits += later.bits;
        self.motif += &later.motif;
        self.contexts.iter_mut().zip(&later.contexts).for_each(|(sum, part)| add_to(sum, part));
        self.positions += &later.positions;
        self.presence.extend(later.presence);
        self.starts.extend(later.starts);
        self.sites.extend(later.sites);
        self.posteriors.extend(later.posteriors);
        self
    }
}
