//! The E step that fitting and discovery share.

use ndarray::Array2;
use rayon::prelude::*;

use super::context::{Context, Place, Weights};
use super::placement::{self, Contender};
use super::position::{PositionCounts, PositionPrior, PositionTable};
use super::runs::Runs;
use super::windows::Windows;
use super::words::Words;
use super::{Occurrence, add_to};
use crate::simd::em::{self as kernels, LANES, Lanes};
use crate::{Monitor, Result, Sequences, simd};

/// Letters in one parallel task. Tasks do not depend on the threads, so neither do the sums.
const TASK_LETTERS: usize = 1 << 15;
/// Vectors that the single-precision counts take in before they move to double.
const COUNTED_AT_ONCE: usize = 1 << 14;
/// Smaller posteriors are not counted, which keeps subnormal numbers away.
const LEAST_SCALE: f64 = 1e-18;

/// Some of the sequences, cut into parallel tasks.
#[derive(Clone)]
pub(crate) struct Sample {
    indices: Vec<u32>,
    /// Task `i` has `indices[cuts[i]..cuts[i + 1]]`.
    cuts: Vec<usize>,
    pub longest: usize,
    pub letters: usize,
}

impl Sample {
    pub fn all(sequences: &Sequences) -> Self {
        Self::new(sequences, (0..sequences.len() as u32).collect())
    }

    /// The first sequences of `order` that together have `letters` letters.
    pub fn first_of(sequences: &Sequences, order: &[u32], letters: usize) -> Self {
        let mut taken = 0;
        let more = |&index: &u32| {
            let before = taken;
            taken += sequences.span(index as usize).len();
            before < letters
        };
        let mut indices: Vec<u32> = order.iter().copied().take_while(more).collect();
        indices.sort_unstable();
        Self::new(sequences, indices)
    }

    fn new(sequences: &Sequences, indices: Vec<u32>) -> Self {
        let lengths = || indices.iter().map(|&index| sequences.span(index as usize).len());
        let (longest, letters) = (lengths().max().unwrap_or(0), lengths().sum::<usize>());
        // A task's position counts are as long as the longest sequence, so it gets as many letters.
        let task_letters = TASK_LETTERS.max(longest).max(letters / 32).min(longest.max(1 << 21));
        let (mut cuts, mut filled) = (vec![0], 0);
        for (place, length) in lengths().enumerate() {
            if filled >= task_letters {
                cuts.push(place);
                filled = 0;
            }
            filled += length + 1;
        }
        cuts.push(indices.len());
        Self { indices, cuts, longest, letters }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.indices.iter().map(|&index| index as usize)
    }

    pub fn tasks(&self) -> impl IndexedParallelIterator<Item = &[u32]> {
        self.cuts.par_windows(2).map(|ends| &self.indices[ends[0]..ends[1]])
    }
}

/// How many sites a sequence may hold.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    AtMostOne(&'a Occurrence),
    /// With the prior of a site at each start.
    AnyNumber(f64),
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
    words: Words,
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
            for &sequence in indices {
                self.monitor.check()?;
                task.add_sequence(sequence as usize, runs);
            }
            Ok(task.finish())
        };
        if sample.cuts.len() == 2 {
            return run_task(&sample.indices);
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

/// One thread's share of an E step.
struct Task<'a> {
    words: &'a Words,
    query: &'a Query<'a>,
    scores: &'a [Lanes],
    positions: Option<&'a PositionTable>,
    at: Place<'a>,
    windows: Windows,
    tally: Tally,
    word_counts: Vec<Lanes>,
    vectors_counted: usize,
    context_counts: [[Vec<f64>; 2]; 2],
    sites_by_slot: Vec<f32>,
    exposure_changes: Vec<f64>,
    scratch: Vec<f64>,
    lanes: Vec<usize>,
    contenders: Vec<Contender>,
}

impl<'a> Task<'a> {
    fn new(
        engine: &'a Engine,
        query: &'a Query,
        scores: &'a [Lanes],
        positions: Option<&'a PositionTable>,
    ) -> Self {
        let (words, sequences, (width, size)) = (&engine.words, engine.sequences, query.motif.dim());
        let slots = positions.map_or(0, |table| table.log_weights.len());
        let zeros = || vec![0.0; size + 1];
        Self {
            words,
            query,
            scores,
            positions,
            at: Place { level: simd::level(), sequences, sequence: 0, width, strands: words.strands() },
            windows: Windows::new(words),
            tally: Tally { motif: Array2::zeros((width, size)), ..Tally::default() },
            word_counts: words.count_table(width),
            vectors_counted: 0,
            context_counts: [[zeros(), zeros()], [zeros(), zeros()]],
            sites_by_slot: vec![0.0; slots],
            exposure_changes: vec![0.0; slots],
            scratch: Vec::new(),
            lanes: Vec::new(),
            contenders: Vec::new(),
        }
    }

    fn add_sequence(&mut self, sequence: usize, runs: &Runs) {
        self.at.sequence = sequence;
        let starts = self.windows.lay_out(runs.of(sequence), self.at.width);
        let baseline = self.query.context.fill(&self.at, &mut self.windows, &mut self.scratch);
        let total_weight = self.add_position_prior().unwrap_or(starts as f64);
        let best = self.add_scores();
        let (at, windows) = (&self.at, &mut self.windows);
        let (bits, weights) = match self.query.placement {
            Placement::AtMostOne(occurrence) => {
                placement::at_most_one(at, windows, best, &baseline, occurrence.of(sequence), total_weight)
            }
            Placement::AnyNumber(rate) => {
                placement::any_number(at, windows, rate, starts, &mut self.lanes, &mut self.contenders)
            }
        };
        let presence = weights.site[0] + weights.site[1];
        self.tally.bits += bits;
        self.tally.presence.push(presence);
        self.tally.starts.push(starts as u32);
        self.query.context.count(at, windows, &weights, &mut self.scratch, &mut self.context_counts);
        if weights.scale > LEAST_SCALE {
            self.count_words(weights.scale as f32);
            self.count_positions(weights.scale as f32, presence / total_weight);
        }
        self.keep_posteriors(&weights);
    }

    /// The table of the position prior, and what turns a start into a slot of it.
    fn slots(&self) -> Option<(&'a PositionTable, impl Fn(usize) -> usize + use<>)> {
        let table = self.positions?;
        let last_start = self.at.codes().len().checked_sub(self.at.width)?;
        let (first_slot, first) = (table.first_slot(last_start), self.at.first());
        Some((table, move |start| first_slot + start - first))
    }

    /// Returns the total weight of the valid starts.
    fn add_position_prior(&mut self) -> Option<f64> {
        let (table, slot) = self.slots()?;
        let mut total = 0.0;
        for stretch in &self.windows.stretches {
            let values = &mut self.windows.values[stretch.vectors.clone()];
            let log_weights = &table.log_weights[slot(stretch.origin)..];
            kernels::add_by_start(self.at.level, log_weights, self.at.strands, values);
            total += table.total(slot(stretch.starts.start)..slot(stretch.starts.end));
        }
        Some(total)
    }

    /// Returns the best score.
    fn add_scores(&mut self) -> f32 {
        let mut best = f32::NEG_INFINITY;
        for stretch in &self.windows.stretches {
            let values = &mut self.windows.values[stretch.vectors.clone()];
            let (text, edges) = (self.words.text(stretch.origin), self.words.edges(&stretch.starts));
            best = best.max(kernels::add_scores(self.at.level, text, self.scores, edges, values));
        }
        best
    }

    fn count_words(&mut self, scale: f32) {
        for stretch in &self.windows.stretches {
            let mut origin = stretch.origin;
            for values in self.windows.values[stretch.vectors.clone()].chunks(COUNTED_AT_ONCE) {
                if self.vectors_counted >= COUNTED_AT_ONCE {
                    self.words.drain_counts(&mut self.word_counts, &mut self.tally.motif);
                    self.vectors_counted = 0;
                }
                let text = self.words.text(origin);
                kernels::add_counts(self.at.level, text, values, scale, &mut self.word_counts);
                self.vectors_counted += values.len();
                origin += values.len() << self.words.vector_shift();
            }
        }
    }

    fn count_positions(&mut self, scale: f32, exposure: f64) {
        let Some((_, slot)) = self.slots() else { return };
        for stretch in &self.windows.stretches {
            let values = &self.windows.values[stretch.vectors.clone()];
            let sums = &mut self.sites_by_slot[slot(stretch.origin)..];
            kernels::sum_by_start(self.at.level, values, scale, self.at.strands, sums);
            self.exposure_changes[slot(stretch.starts.start)] += exposure;
            self.exposure_changes[slot(stretch.starts.end)] -= exposure;
        }
    }

    fn keep_posteriors(&mut self, weights: &Weights) {
        let (at, windows, scale) = (&self.at, &mut self.windows, weights.scale);
        match self.query.keep {
            Keep::Above(least) if scale > f64::from(least) => {
                for stretch in &windows.stretches {
                    let values = &windows.values[stretch.vectors.clone()];
                    kernels::lanes_above(at.level, values, least / scale as f32, &mut self.lanes);
                    self.tally.sites.extend(self.lanes.iter().map(|&lane| {
                        let (start, strand) = windows.locate(stretch, lane);
                        Window {
                            sequence: at.sequence as u32,
                            start: start as u32,
                            reverse: strand == 1,
                            posterior: values[lane / LANES].0[lane % LANES] * scale as f32,
                        }
                    }));
                }
            }
            Keep::All => {
                let (starts, first) = ((at.codes().len() + 1).saturating_sub(at.width), at.first());
                for strand in 0..at.strands {
                    let kept = self.tally.posteriors.len();
                    self.tally.posteriors.resize(kept + starts, 0.0);
                    let row = &mut self.tally.posteriors[kept..];
                    windows.for_each(strand, |start, odds| row[start - first] = f64::from(*odds) * scale);
                }
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Tally {
        self.words.drain_counts(&mut self.word_counts, &mut self.tally.motif);
        self.tally.contexts = self.query.context.left_and_right(&self.context_counts, &self.tally.motif);
        if let Some(table) = self.positions {
            self.tally.positions = table.by_distance(&self.sites_by_slot, &self.exposure_changes);
        }
        self.tally
    }
}
