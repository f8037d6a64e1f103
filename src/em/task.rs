//! One thread's share of an E step.
//!
//! Sequences go through each stage in batches. A short sequence is one long chain of dependent
//! operations, and this gives the processor several chains to work on at once.

use ndarray::Array2;

use super::context::{Baseline, Weights};
use super::placement::{Contender, any_number, at_most_one, at_most_one_in_fixed};
use super::position::PositionTable;
use super::query::{Keep, Placement, Query, Tally, Window};
use super::windows::{BLOCK, Place, Windows};
use super::words::Words;
use crate::sequences::Runs;
use crate::simd::em::{self as kernels, LANES, Lanes};
use crate::{Monitor, Result, Sequences, simd};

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
    lanes: Vec<usize>,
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
            tally: Tally { motif: Array2::zeros((width, size)), ..Tally::default() },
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

    pub fn add_batch(&mut self, batch: &[u32], runs: &Runs) -> Result<()> {
        let mut all_slots = std::mem::take(&mut self.slots);
        all_slots.resize_with(all_slots.len().max(batch.len()), || self.new_slot());
        let slots = &mut all_slots[..batch.len()];
        slots
            .iter_mut()
            .zip(batch)
            .try_for_each(|(slot, &sequence)| self.prepare(slot, sequence as usize, runs))?;
        slots.iter_mut().try_for_each(|slot| self.score(slot))?;
        slots.iter_mut().for_each(|slot| self.place(slot));
        if self.query.counts_letters {
            slots.iter().try_for_each(|slot| self.count_words(slot))?;
        }
        slots.iter_mut().try_for_each(|slot| self.record(slot))?;
        self.slots = all_slots;
        Ok(())
    }

    pub fn finish(mut self) -> Tally {
        self.tally.bits += self.likelihood.log2();
        self.words.drain_counts(&mut self.word_counts, &mut self.tally.motif);
        self.tally.contexts =
            self.query.context.left_and_right(&self.context_counts, &self.tally.motif);
        if let Some(table) = self.positions {
            self.tally.positions = table.by_offset(&self.position_sites, &self.exposure_changes);
        }
        self.tally
    }

    fn new_slot(&self) -> Slot<'a> {
        let (level, sequences) = (simd::level(), self.sequences);
        let (width, strands) = (self.query.motif.nrows(), self.words.strands());
        Slot {
            at: Place { level, sequences, sequence: 0, width, strands, monitor: None },
            windows: Windows::new(self.words),
            starts: 0,
            baseline: Baseline::default(),
            total_weight: 0.0,
            best: 0.0,
            bits: 0.0,
            weights: Weights::default(),
        }
    }

    /// The table of the position prior, and what turns a start into an index of it.
    fn position_table(
        &self,
        at: &Place,
    ) -> Option<(&'a PositionTable, impl Fn(usize) -> usize + use<>)> {
        let table = self.positions?;
        let last_start = at.codes().len().checked_sub(at.width)?;
        let (first_slot, first) = (table.first_slot(last_start), at.first());
        Some((table, move |start| first_slot + start - first))
    }

    /// Lays the windows out, with all of their score but the motif's part.
    fn prepare(&mut self, slot: &mut Slot<'a>, sequence: usize, runs: &Runs) -> Result<()> {
        let Slot { at, windows, .. } = slot;
        at.sequence = sequence;
        at.monitor = (at.codes().len() > BLOCK).then_some(self.monitor);
        slot.starts = windows.lay_out(at, runs.of(sequence))?;
        self.query.context.fill(at, windows, &mut self.scratch, &mut slot.baseline)?;
        slot.total_weight = slot.starts as f64;
        if let Some((table, index)) = self.position_table(at) {
            slot.total_weight = 0.0;
            for stretch in &windows.stretches {
                let values = &mut windows.values[stretch.vectors.clone()];
                let log_weights = &table.log_weights[index(stretch.origin)..];
                kernels::add_by_start(at.level, log_weights, at.strands, values);
                slot.total_weight +=
                    table.total(index(stretch.starts.start)..index(stretch.starts.end));
            }
        }
        Ok(())
    }

    fn score(&self, slot: &mut Slot) -> Result<()> {
        slot.best = f32::NEG_INFINITY;
        for stretch in &slot.windows.stretches {
            slot.at.heed_monitor()?;
            let values = &mut slot.windows.values[stretch.vectors.clone()];
            let (text, edges) =
                (self.words.text(stretch.origin), self.words.edges(&stretch.starts));
            slot.best =
                slot.best.max(kernels::add_scores(slot.at.level, text, self.scores, edges, values));
        }
        Ok(())
    }

    fn place(&mut self, slot: &mut Slot) {
        let Slot { at, windows, best, baseline, total_weight, starts, .. } = slot;
        let Self { lanes, contenders, .. } = self;
        (slot.bits, slot.weights) = match self.query.placement {
            Placement::AtMostOne(occurrence) if self.query.context.is_fixed() => {
                let prior = [occurrence.of(at.sequence), *total_weight];
                let (bits, ratio) =
                    at_most_one_in_fixed(at, windows, *best, prior, &mut slot.weights);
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
                at_most_one(at, windows, *best, baseline, occurrence, *total_weight)
            }
            Placement::AnyNumber(limits) => {
                any_number(at, windows, limits, *starts, lanes, contenders)
            }
        };
    }

    fn count_words(&mut self, slot: &Slot) -> Result<()> {
        let scale = slot.weights.scale;
        for stretch in slot.windows.stretches.iter().take_while(|_| scale > LEAST_SCALE) {
            slot.at.heed_monitor()?;
            if self.vectors_counted >= COUNTED_AT_ONCE {
                self.words.drain_counts(&mut self.word_counts, &mut self.tally.motif);
                self.vectors_counted = 0;
            }
            let (text, values) =
                (self.words.text(stretch.origin), &slot.windows.values[stretch.vectors.clone()]);
            kernels::add_counts(slot.at.level, text, values, scale as f32, &mut self.word_counts);
            self.vectors_counted += values.len();
        }
        Ok(())
    }

    /// Adds to the tally all but the motif's counts.
    fn record(&mut self, slot: &mut Slot) -> Result<()> {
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
                let values = &windows.values[stretch.vectors.clone()];
                let sums = &mut self.position_sites[index(stretch.origin)..];
                kernels::sum_by_start(at.level, values, weights.scale as f32, at.strands, sums);
                self.exposure_changes[index(stretch.starts.start)] += presence / slot.total_weight;
                self.exposure_changes[index(stretch.starts.end)] -= presence / slot.total_weight;
            }
        }
        match self.query.keep {
            // No window's odds are above 1.
            Keep::Above(least) if weights.scale > least.into() => {
                let least_odds = least / weights.scale as f32;
                self.list_sites(slot, least_odds);
            }
            Keep::NearBest { share, least } if weights.scale > least.into() => {
                self.list_sites(slot, share)
            }
            Keep::All => self.list_posteriors(slot)?,
            _ => {}
        }
        Ok(())
    }

    fn list_sites(&mut self, slot: &Slot, least_odds: f32) {
        let scale = slot.weights.scale as f32;
        for stretch in &slot.windows.stretches {
            let values = &slot.windows.values[stretch.vectors.clone()];
            kernels::lanes_above(slot.at.level, values, least_odds, &mut self.lanes);
            self.tally.sites.extend(self.lanes.iter().map(|&lane| {
                let (start, strand) = slot.windows.locate(stretch, lane);
                let posterior = values[lane / LANES].0[lane % LANES] * scale;
                let (sequence, start) = (slot.at.sequence as u32, start as u32);
                Window { sequence, start, strand, posterior }
            }));
        }
    }

    fn list_posteriors(&mut self, slot: &mut Slot) -> Result<()> {
        let (at, scale) = (&slot.at, slot.weights.scale);
        let (starts, first) = ((at.codes().len() + 1).saturating_sub(at.width), at.first());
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
