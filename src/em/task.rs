//! One thread's share of an E step.
//!
//! Sequences go through each stage in batches. A short sequence is one long chain of dependent
//! operations, and this gives the processor several chains to work on at once.

use fearless_simd::Simd;
use ndarray::Array2;

use super::context::{Baseline, Weights};
use super::placement::{Contender, any_number, at_most_one, at_most_one_in_fixed};
use super::position::PositionTable;
use super::query::{Keep, Placement, Query, Tally, Window};
use super::windows::{BLOCK, Place, Windows};
use super::words::Words;
use crate::sequences::Runs;
use crate::simd::em::{self as kernels, GROUP_LANES, Lanes};
use crate::{Monitor, Result, Sequences, simd};

/// The most sequences, and letters, that go through each stage together.
const BATCH_SEQUENCES: usize = 8;
const BATCH_LETTERS: usize = 1 << 13;
/// Vectors that the single-precision counts take in before they move to double.
const COUNTED_AT_ONCE: usize = 1 << 13;
/// Smaller posteriors are not counted, which keeps subnormal numbers away.
const LEAST_SCALE: f64 = 1e-18;

/// One sequence on its way through the stages.
struct Slot<'a> {
    at: Place<'a>,
    windows: Windows,
    starts: usize,
    baseline: Baseline,
    /// The sum of the valid starts' prior weights.
    total_weight: f64,
    best: f32,
    /// The sums of the odds in each half of the vectors.
    halves: [f64; 2],
    bits: f64,
    weights: Weights,
}

pub(super) struct Task<'a> {
    sequences: &'a Sequences,
    monitor: &'a dyn Monitor,
    words: &'a Words,
    query: &'a Query<'a>,
    scores: &'a [Lanes],
    positions: Option<&'a PositionTable>,
    slots: Vec<Slot<'a>>,
    tally: Tally,
    /// A factor of the likelihood that the tally does not have yet.
    likelihood: f64,
    word_counts: Vec<Lanes>,
    vectors_counted: usize,
    context_counts: [[Vec<f64>; 2]; 2],
    /// Indexed as the table of the position prior is.
    position_sites: Vec<f32>,
    exposure_changes: Vec<f64>,
    scratch: Vec<f64>,
    lanes: Vec<u32>,
    contenders: Vec<Contender>,
}

impl<'a> Task<'a> {
    pub fn new(
        sequences: &'a Sequences,
        monitor: &'a dyn Monitor,
        words: &'a Words,
        query: &'a Query,
        scores: &'a [Lanes],
        positions: Option<&'a PositionTable>,
    ) -> Self {
        let (width, size) = query.motif.dim();
        let entries = positions.map_or(0, |table| table.log_weights.len());
        let zeros = || vec![0.0; size + 1];
        Self {
            sequences,
            monitor,
            words,
            query,
            scores,
            positions,
            slots: Vec::new(),
            tally: Tally::default(),
            likelihood: 1.0,
            word_counts: if query.counts_letters { words.count_table(width) } else { Vec::new() },
            vectors_counted: 0,
            context_counts: [[zeros(), zeros()], [zeros(), zeros()]],
            position_sites: vec![0.0; entries],
            exposure_changes: vec![0.0; entries],
            scratch: Vec::new(),
            lanes: Vec::new(),
            contenders: Vec::new(),
        }
    }

    /// The step on some sequences, none above the `longest`. It leaves the task ready for others.
    pub fn run(&mut self, indices: &[u32], runs: &Runs, longest: usize) -> Result<Tally> {
        self.tally = Tally {
            motif: Array2::zeros(self.query.motif.dim()),
            presence: Vec::with_capacity(indices.len()),
            starts: Vec::with_capacity(indices.len()),
            ..Tally::default()
        };
        let (level, mut slots) = (simd::level(), std::mem::take(&mut self.slots));
        slots.resize_with((BATCH_LETTERS / longest.max(1)).clamp(1, BATCH_SEQUENCES), || {
            self.new_slot()
        });
        for batch in indices.chunks(slots.len()) {
            self.monitor.check()?;
            let slots = &mut slots[..batch.len()];
            simd::dispatch!(level, simd => self.add_batch(simd, slots, batch, runs))?;
        }
        self.slots = slots;
        Ok(self.take_tally())
    }

    #[inline(always)]
    fn add_batch<S: Simd>(
        &mut self,
        simd: S,
        slots: &mut [Slot<'a>],
        batch: &[u32],
        runs: &Runs,
    ) -> Result<()> {
        for (slot, &sequence) in slots.iter_mut().zip(batch) {
            self.prepare(simd, slot, sequence as usize, runs)?;
        }
        for slot in &mut *slots {
            self.score(simd, slot)?;
        }
        if let Placement::AtMostOne(_) = self.query.placement {
            for slot in &mut *slots {
                slot.halves = kernels::exponentiate(simd, slot.windows.all_values(), slot.best);
            }
        }
        for slot in &mut *slots {
            self.place(simd, slot);
        }
        if self.query.counts_letters {
            for slot in &*slots {
                self.count_words(simd, slot)?;
            }
        }
        for slot in slots {
            self.record(simd, slot)?;
        }
        Ok(())
    }

    /// Moves every sum into the tally.
    fn take_tally(&mut self) -> Tally {
        self.drain_counts();
        let mut tally = std::mem::take(&mut self.tally);
        tally.bits += std::mem::replace(&mut self.likelihood, 1.0).log2();
        if !self.query.context.is_fixed() {
            tally.contexts = self.query.context.left_and_right(&self.context_counts, &tally.motif);
            self.context_counts.as_flattened_mut().iter_mut().for_each(|counts| counts.fill(0.0));
        }
        if let Some(table) = self.positions {
            tally.positions = table.by_offset(&self.position_sites, &self.exposure_changes);
            self.position_sites.fill(0.0);
            self.exposure_changes.fill(0.0);
        }
        tally
    }

    fn drain_counts(&mut self) {
        self.words.drain_counts(&mut self.word_counts, &mut self.tally.motif);
        self.vectors_counted = 0;
    }

    fn new_slot(&self) -> Slot<'a> {
        let (sequences, width, strands) =
            (self.sequences, self.query.motif.nrows(), self.words.strands());
        Slot {
            at: Place { sequences, sequence: 0, span: 0..0, width, strands, monitor: None },
            windows: Windows::new(self.words),
            starts: 0,
            baseline: Baseline::default(),
            total_weight: 0.0,
            best: 0.0,
            halves: [0.0; 2],
            bits: 0.0,
            weights: Weights::default(),
        }
    }

    /// The table of the position prior, and what turns a start into an index of it.
    #[inline(always)]
    fn position_table(
        &self,
        at: &Place,
    ) -> Option<(&'a PositionTable, impl Fn(usize) -> usize + use<>)> {
        let table = self.positions?;
        let last_start = at.span.len().checked_sub(at.width)?;
        let (first_slot, first) = (table.first_slot(last_start), at.span.start);
        Some((table, move |start| first_slot + start - first))
    }

    /// Lays the windows out, with all of their score but the motif's part.
    #[inline(always)]
    fn prepare<S: Simd>(
        &mut self,
        simd: S,
        slot: &mut Slot<'a>,
        sequence: usize,
        runs: &Runs,
    ) -> Result<()> {
        let Slot { at, windows, .. } = slot;
        (at.sequence, at.span) = (sequence, self.sequences.span(sequence));
        at.monitor = (at.span.len() > BLOCK).then_some(self.monitor);
        slot.starts = windows.lay_out(at, runs.of(sequence))?;
        self.query.context.fill(simd, at, windows, &mut self.scratch, &mut slot.baseline)?;
        for stretch in &windows.stretches {
            let [before, after] = self.words.edges(stretch);
            windows.values[stretch.groups.start].add(simd, before);
            windows.values[stretch.groups.end - 1].add(simd, after);
        }
        slot.total_weight = slot.starts as f64;
        if let Some((table, index)) = self.position_table(at) {
            slot.total_weight = 0.0;
            for stretch in &windows.stretches {
                let values = &mut windows.values[stretch.groups.clone()];
                let log_weights = &table.log_weights[index(stretch.origin)..];
                kernels::add_by_start(simd, log_weights, at.strands, values);
                slot.total_weight +=
                    table.total(index(stretch.starts.start)..index(stretch.starts.end));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, slot: &mut Slot) -> Result<()> {
        slot.best = f32::NEG_INFINITY;
        for stretch in &slot.windows.stretches {
            slot.at.heed_monitor()?;
            let values = &mut slot.windows.values[stretch.groups.clone()];
            let best = kernels::add_scores(simd, self.words.text(stretch), self.scores, values);
            slot.best = slot.best.max(best);
        }
        Ok(())
    }

    #[inline(always)]
    fn place<S: Simd>(&mut self, simd: S, slot: &mut Slot) {
        let Slot { at, windows, best, halves, baseline, total_weight, starts, .. } = slot;
        let Self { lanes, contenders, .. } = self;
        (slot.bits, slot.weights) = match self.query.placement {
            Placement::AtMostOne(occurrence) if self.query.context.is_fixed() => {
                let prior = [occurrence.of(at.sequence), *total_weight];
                let (bits, ratio) =
                    at_most_one_in_fixed(at, windows, *best, *halves, prior, &mut slot.weights);
                // A logarithm for every sequence would take a tenth of the step.
                self.likelihood *= ratio;
                slot.bits = bits;
                if !(1e-100..1e100).contains(&self.likelihood) {
                    slot.bits += std::mem::replace(&mut self.likelihood, 1.0).log2();
                }
                return;
            }
            Placement::AtMostOne(occurrence) => {
                let occurrence = occurrence.of(at.sequence);
                at_most_one(at, windows, *best, *halves, baseline, occurrence, *total_weight)
            }
            Placement::AnyNumber(rate) => {
                any_number(simd, at, windows, rate, *starts, lanes, contenders)
            }
        };
    }

    #[inline(always)]
    fn count_words<S: Simd>(&mut self, simd: S, slot: &Slot) -> Result<()> {
        let scale = slot.weights.scale;
        for stretch in slot.windows.stretches.iter().take_while(|_| scale > LEAST_SCALE) {
            slot.at.heed_monitor()?;
            if self.vectors_counted >= COUNTED_AT_ONCE {
                self.drain_counts();
            }
            let (text, values) =
                (self.words.text(stretch), &slot.windows.values[stretch.groups.clone()]);
            kernels::add_counts(simd, text, values, scale as f32, &mut self.word_counts);
            self.vectors_counted += stretch.vectors;
        }
        Ok(())
    }

    /// Adds to the tally all but the motif's counts.
    #[inline(always)]
    fn record<S: Simd>(&mut self, simd: S, slot: &mut Slot) -> Result<()> {
        let Slot { at, windows, weights, .. } = slot;
        let presence = weights.site[0] + weights.site[1];
        self.tally.bits += slot.bits;
        self.tally.presence.push(presence);
        self.tally.starts.push(slot.starts as u32);
        if !self.query.context.is_fixed() {
            let (scratch, counts) = (&mut self.scratch, &mut self.context_counts);
            self.query.context.count(at, windows, weights, scratch, counts)?;
        }
        if let Some((_, index)) = self.position_table(at).filter(|_| weights.scale > LEAST_SCALE) {
            for stretch in &windows.stretches {
                let values = &windows.values[stretch.groups.clone()];
                let sums = &mut self.position_sites[index(stretch.origin)..];
                kernels::sum_by_start(simd, values, weights.scale as f32, at.strands, sums);
                self.exposure_changes[index(stretch.starts.start)] += presence / slot.total_weight;
                self.exposure_changes[index(stretch.starts.end)] -= presence / slot.total_weight;
            }
        }
        let least_odds = match self.query.keep {
            // No window's odds are above 1.
            Keep::Above(least) if weights.scale > least.into() => least / weights.scale as f32,
            Keep::NearBest { share, least } if weights.scale > least.into() => share,
            Keep::All => return self.list_posteriors(slot),
            _ => return Ok(()),
        };
        self.list_sites(simd, slot, least_odds);
        Ok(())
    }

    #[inline(always)]
    fn list_sites<S: Simd>(&mut self, simd: S, slot: &Slot, least_odds: f32) {
        let scale = slot.weights.scale as f32;
        for stretch in &slot.windows.stretches {
            let values = &slot.windows.values[stretch.groups.clone()];
            for &lane in kernels::lanes_above(simd, values, least_odds, &mut self.lanes) {
                let lane = lane as usize;
                let (start, strand) = slot.windows.locate(stretch, lane);
                let posterior = values[lane / GROUP_LANES].0[lane % GROUP_LANES] * scale;
                let (sequence, start) = (slot.at.sequence as u32, start as u32);
                self.tally.sites.push(Window { sequence, start, strand, posterior });
            }
        }
    }

    fn list_posteriors(&mut self, slot: &mut Slot) -> Result<()> {
        let (at, scale) = (&slot.at, slot.weights.scale);
        let (starts, first) = ((at.span.len() + 1).saturating_sub(at.width), at.span.start);
        for strand in 0..at.strands {
            let kept = self.tally.posteriors.len();
            at.grow(&mut self.tally.posteriors, kept + starts)?;
            let row = &mut self.tally.posteriors[kept..];
            slot.windows.for_each(at, strand, |start, odds| {
                row[start - first] = f64::from(*odds) * scale
            })?;
        }
        Ok(())
    }
}
