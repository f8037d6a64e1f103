//! Sequences under search: which letters are still open, and what the background charges for them.

use std::ops::Range;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::background::Background;
use super::options::{Options, Rules};
use super::repeats;
use crate::em::context::CodeLengths;
use crate::em::engine::Engine;
use crate::sequences::{Runs, Sample};
use crate::{Monitor, Result, Sequences};

/// Letters that pin down the background's few parameters.
const BACKGROUND_LETTERS: usize = 4_000_000;

pub(super) struct Corpus<'a> {
    pub engine: Engine<'a>,
    /// Where motifs are searched for.
    pub open: Runs,
    /// Those letters, the repeats and the sites of motifs.
    pub unambiguous: Runs,
    pub lengths: CodeLengths,
    /// Of the open letters.
    pub composition: Vec<f64>,
    pub background_order: usize,
    pub all: Sample,
    /// The sequences in a seeded random order.
    pub shuffled: Vec<u32>,
    given_order: Option<usize>,
}

impl<'a> Corpus<'a> {
    pub fn new(
        sequences: &'a Sequences,
        rules: &Rules,
        options: &Options,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let (engine, all) =
            (Engine::new(sequences, rules.strands, monitor), Sample::all(sequences));
        let unambiguous = Runs::unambiguous(sequences);
        let repeats = if options.mask_repeats {
            repeats::find(&engine, &unambiguous, &all, rules)?
        } else {
            Vec::new()
        };
        let mut shuffled: Vec<u32> = (0..sequences.len() as u32).collect();
        shuffled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(options.seed));
        let mut corpus = Self {
            engine,
            open: unambiguous.without(repeats),
            unambiguous,
            lengths: CodeLengths::default(),
            composition: Vec::new(),
            background_order: 0,
            all,
            shuffled,
            given_order: options.background_order,
        };
        corpus.fit_background()?;
        Ok(corpus)
    }

    pub fn codes(&self) -> &'a [u8] {
        self.engine.sequences.all_codes()
    }

    /// A random sample of about so many letters. A larger one holds every smaller one.
    pub fn sample(&self, letters: usize) -> Sample {
        // Most of the data is as dear as all of it, and less telling.
        if letters >= self.all.letters / 4 * 3 {
            return self.all.clone();
        }
        Sample::first_of(self.engine.sequences, &self.shuffled, letters)
    }

    /// Takes letters out of the search, and refits the background to what is left.
    pub fn close(&mut self, mut cuts: Vec<Range<usize>>) -> Result<()> {
        cuts.sort_by_key(|cut| cut.start);
        self.open = self.open.without(cuts);
        self.fit_background()
    }

    /// Ends the search, and makes ready to call sites in the sequences that these were cut from.
    pub fn join_pieces(&mut self, whole: &'a Sequences) {
        if whole.offsets() != self.engine.sequences.offsets() {
            self.engine.sequences = whole;
            (self.unambiguous, self.all) = (Runs::unambiguous(whole), Sample::all(whole));
        }
    }

    fn fit_background(&mut self) -> Result<()> {
        let sample = self.sample(BACKGROUND_LETTERS);
        let background = Background::new(&self.engine, &self.open, &sample, self.given_order)?;
        background.write(&self.engine, &self.open, &self.all, &mut self.lengths)?;
        (self.composition, self.background_order) = (background.composition, background.order);
        Ok(())
    }
}
