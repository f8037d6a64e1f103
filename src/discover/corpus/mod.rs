//! Sequences under search: which letters are still open, and what the background charges for them.

pub(super) mod arrange;
mod background;

use std::ops::Range;

use super::options::Rules;
use crate::em::context::CodeLengths;
use crate::em::engine::Engine;
use crate::prepare::copies::{self, Copied};
use crate::sequences::{Runs, Sample};
use crate::{Monitor, Result, Sequences};
use background::{AdaptiveChain, Letters};

pub(super) struct Corpus<'a> {
    /// In a random order, so that the first ones are a sample.
    pub sequences: &'a Sequences,
    pub monitor: &'a dyn Monitor,
    /// For one strand, and for two if motifs may have them.
    engines: Vec<Engine<'a>>,
    pub unambiguous: Runs,
    /// Where motifs are searched for: those letters, less copies and the sites of earlier motifs.
    pub open: Runs,
    /// The background's length of each open letter.
    pub lengths: CodeLengths,
    /// Of the open letters.
    pub composition: Vec<f64>,
    pub all: Sample,
    background: AdaptiveChain,
}

impl<'a> Corpus<'a> {
    /// For motifs on up to so many `strands`. Without an `order`, the background chooses its own.
    pub fn new(
        sequences: &'a Sequences,
        strands: usize,
        order: Option<usize>,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let (all, open) = (Sample::all(sequences), Runs::unambiguous(sequences));
        let letters = Letters { sequences, runs: &open, monitor };
        let (background, mut lengths) =
            (AdaptiveChain::new(letters, order)?, CodeLengths::default());
        background.write(letters, &all, &mut lengths)?;
        Ok(Self {
            sequences,
            monitor,
            engines: (1..=strands)
                .map(|strands| Engine::new(sequences, strands, monitor))
                .collect(),
            unambiguous: open.clone(),
            open,
            lengths,
            composition: background.composition().to_vec(),
            all,
            background,
        })
    }

    pub fn engine(&self, strands: usize) -> &Engine<'a> {
        &self.engines[strands - 1]
    }

    pub fn codes(&self) -> &'a [u8] {
        self.sequences.all_codes()
    }

    /// The stretches that copy earlier ones, if those are to be masked.
    pub fn copies(&self, rules: &Rules) -> Result<Vec<Copied>> {
        if !rules.mask_repeats {
            return Ok(Vec::new());
        }
        let two_strands = rules.strands.contains(&2);
        copies::find(
            self.sequences,
            &self.unambiguous,
            two_strands,
            rules.widest_motif(),
            self.monitor,
        )
    }

    pub fn background_order(&self) -> usize {
        self.background.order()
    }

    /// The bits of the open letters by the background.
    pub fn length(&self) -> f64 {
        self.all
            .iter()
            .flat_map(|index| self.open.of(index))
            .flat_map(|run| self.lengths.each(run))
            .sum()
    }

    /// A random sample of about so many letters. A larger one holds every smaller one.
    pub fn sample(&self, letters: usize) -> Sample {
        // Most of the data is as dear as all of it, and less telling.
        if letters >= self.all.letters / 4 * 3 {
            return self.all.clone();
        }
        Sample::first(
            self.sequences,
            self.sequences.offsets().partition_point(|&offset| offset < letters),
        )
    }

    /// Takes letters out of the search, and refits the background to what is left.
    pub fn close(&mut self, mut cuts: Vec<Range<usize>>) -> Result<()> {
        if cuts.is_empty() {
            return Ok(());
        }
        cuts.sort_by_key(|cut| cut.start);
        self.open = self.open.without(cuts);
        self.refit_without(Vec::new())
    }

    /// Refits the background to the open letters outside the `cuts`. It still codes them all.
    pub fn refit_without(&mut self, mut cuts: Vec<Range<usize>>) -> Result<()> {
        cuts.sort_by_key(|cut| cut.start);
        let letters =
            Letters { sequences: self.sequences, runs: &self.open, monitor: self.monitor };
        self.background.refit(Letters { runs: &self.open.without(cuts), ..letters })?;
        self.composition = self.background.composition().to_vec();
        self.background.write(letters, &self.all, &mut self.lengths)
    }
}
