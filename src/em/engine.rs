//! The E step that fitting and discovery share.

use rayon::prelude::*;

use super::position::PositionTable;
pub(crate) use super::query::{Keep, Placement, Query, Tally, Window};
use super::task::Task;
use super::words::Words;
use crate::sequences::{Runs, Sample};
use crate::{Monitor, Result, Sequences};

/// Sequences that are ready for E steps.
pub(crate) struct Engine<'a> {
    pub sequences: &'a Sequences,
    pub monitor: &'a dyn Monitor,
    words: Words,
}

impl<'a> Engine<'a> {
    pub fn new(sequences: &'a Sequences, strands: usize, monitor: &'a dyn Monitor) -> Self {
        Self { sequences, monitor, words: Words::new(sequences, strands) }
    }

    /// One E step over the `runs` of a sample.
    pub fn expect(&self, runs: &Runs, sample: &Sample, query: &Query) -> Result<Tally> {
        let table = self.words.score_table(query.context.scores(query.motif).view());
        let last_start = sample.longest.saturating_sub(query.motif.nrows());
        let positions = query.position.map(|prior| PositionTable::new(prior, last_start));
        let new_task = || {
            Task::new(self.sequences, self.monitor, &self.words, query, &table, positions.as_ref())
        };
        let run = |task: &mut Task, indices: &[u32]| task.run(indices, runs, sample.longest);
        if let Some(indices) = sample.only_task() {
            return run(&mut new_task(), indices);
        }
        let parts: Vec<Tally> = sample.tasks().map_init(new_task, run).collect::<Result<_>>()?;
        Ok(parts.into_iter().reduce(Tally::join).unwrap_or_default())
    }
}
