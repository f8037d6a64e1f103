//! Many seeds get a little EM on a sample, which shows the ones that deserve more.

use rayon::prelude::*;

use super::likeness::Known;
use super::refine::{Effort, first_model, has_sites, refine};
use super::seeds::{self, Seed};
use crate::Result;
use crate::discover::objective::model::Model;
use crate::discover::objective::sequences::{Fit, SequenceCode};
use crate::discover::objective::worth::Objective;

/// The race is run on enough letters for the best seed to save this many bits, and on no fewer than
/// these, on which a step takes a tenth of a millisecond.
const BITS_TO_RACE_ON: f64 = 150.0;
const LEAST_LETTERS: usize = 60_000;
/// Seeds more alike than this lead EM to the same motif.
const SAME_SEED: f32 = 0.62;

/// The seeds of one race.
#[derive(Clone, Copy)]
pub(super) struct Seeding {
    /// The sizes of words, in bits.
    words: &'static [usize],
    spaced: bool,
    /// Whether to try the words that a control or the sequences' ends lack.
    contrasts: bool,
    windows: bool,
}

/// What a race leaves.
pub(super) struct Outcome {
    /// Best first.
    pub fits: Vec<Fit>,
    /// The word that the labels favour most, if that is more than chance.
    pub contrast: Option<Seed>,
    /// The size of the sample.
    pub letters: usize,
}

pub(super) struct Race<'a> {
    pub objective: &'a Objective<'a>,
    /// The motifs of earlier rounds. Seeds and fits like them are passed over.
    pub known: &'a Known,
}

impl Race<'_> {
    /// The races of a round, each to be run only if those before it fail.
    pub fn seedings(&self) -> Vec<Seeding> {
        let (corpus, is_first) = (&self.objective.corpus, self.known.is_empty());
        let words = Seeding { words: &[16, 12], spaced: is_first, contrasts: true, windows: false };
        // In protein, and in a few dozen sequences, words say too little to rely on.
        if corpus.sequences.len() <= 50 || !corpus.sequences.alphabet().is_nucleotide() {
            return vec![Seeding { spaced: true, windows: true, ..words }];
        }
        // In much data, a rare motif's short words drown among chance ones; and a chain of high
        // order has learned them.
        let needs_long_words = corpus.all.letters >= 400_000 || corpus.background_order() > 3;
        let rarer: &[usize] = if needs_long_words { &[20, 8] } else { &[8] };
        vec![
            words,
            Seeding { words: rarer, spaced: !is_first, contrasts: false, windows: false },
            Seeding { words: &[], spaced: false, contrasts: false, windows: true },
        ]
    }

    /// `runners_up` did well in an earlier race, and join this one.
    pub fn run(&self, seeding: Seeding, runners_up: Vec<Model>) -> Result<Outcome> {
        let corpus = &self.objective.corpus;
        let (seeds, contrast) = self.counted_seeds(seeding, &runners_up)?;
        let strongest = seeds.iter().fold(0.0, |most, seed| seed.strength.max(most));
        let is_idle = seeds.is_empty() && runners_up.is_empty();
        let sample = corpus.sample(
            if is_idle { 0 } else { (BITS_TO_RACE_ON / strongest) as usize }.max(LEAST_LETTERS),
        );
        let code = self.objective.sequence_code(&sample);
        let start = |seed: &Seed| first_model(&code, seed);

        // A word's matrix is near its motif's, and needs only its width.
        let counted = seeds.iter().map(start).chain(runners_up).collect();
        let mut fits = heat(&code, counted, Effort { steps: 2, look_every: 1 })?;
        if seeding.windows {
            let seeds =
                seeds::windows::resembled(&code)?.into_iter().chain(seeds::aligned::columns(&code));
            let models = seeds.map(|seed| start(&seed)).collect();
            if corpus.sequences.len() > 200 || !corpus.sequences.alphabet().is_nucleotide() {
                fits.extend(heat(&code, models, Effort { steps: 4, look_every: 2 })?);
            } else {
                // With few sites a motif grows slowly, and must not be narrowed before it has.
                fits.extend(heat(&code, models, Effort { steps: 12, look_every: 4 })?);
                let finalists =
                    self.best_distinct(fits).into_iter().take(4).map(|fit| fit.model).collect();
                fits = heat(&code, finalists, Effort { steps: 24, look_every: 3 })?;
            }
        }
        if seeding.contrasts {
            // Such a motif shows only once its positions are learned, which is worth it if the word
            // alone says more than the best fit does.
            let to_beat = fits.iter().fold(0.0, |most, fit| fit.bits_saved.max(most));
            let central = seeds::central::enriched(corpus, code.rules)?
                .into_iter()
                .find(|seed| self.known.is_new(&seed.matrix));
            let central = central.filter(|seed| seed.strength * sample.letters as f64 > to_beat);
            fits.extend(heat(
                &code,
                central.iter().map(start).collect(),
                Effort { steps: 6, look_every: 2 },
            )?);
        }
        Ok(Outcome { fits: self.best_distinct(fits), contrast, letters: sample.letters })
    }

    /// The fits that are new and unlike each other, best first.
    fn best_distinct(&self, mut fits: Vec<Fit>) -> Vec<Fit> {
        fits.sort_by(|a, b| b.bits_saved.total_cmp(&a.bits_saved));
        let mut taken = self.known.clone();
        fits.retain(|fit| has_sites(fit) && taken.add_if_new(&fit.model.matrix));
        fits
    }

    /// Up to eight words and two spaced pairs that are unlike each other, and the best contrast.
    fn counted_seeds(
        &self,
        seeding: Seeding,
        runners_up: &[Model],
    ) -> Result<(Vec<Seed>, Option<Seed>)> {
        let Objective { corpus, rules, .. } = self.objective;
        let (words, spaced) = rayon::join(
            || seeds::words::enriched(self.objective, seeding.words, seeding.contrasts),
            || if seeding.spaced { seeds::spaced::enriched(corpus, rules) } else { Ok(Vec::new()) },
        );
        let [words, contrasts] = words?;
        let [mut words, mut spaced, mut contrasts] = [words, spaced?, contrasts].map(|seeds| {
            seeds.into_iter().filter(|seed| self.known.is_new(&seed.matrix)).peekable()
        });
        // A seed with under a tenth of the best one's strength can wait for a later round.
        let least = [words.peek(), spaced.peek()]
            .into_iter()
            .flatten()
            .fold(0.0, |most, seed| (seed.strength / 10.0).max(most));
        let distinct = |seeds: &mut dyn Iterator<Item = Seed>, earlier: &[Model], count: usize| {
            let mut taken = Known::new(&corpus.composition, rules);
            earlier.iter().for_each(|model| taken.add(&model.matrix));
            let seeds = seeds.filter(|seed| {
                seed.strength >= least && taken.add_if_below(SAME_SEED, &seed.matrix)
            });
            seeds.take(count - earlier.len()).collect::<Vec<_>>()
        };
        let mut seeds = distinct(&mut words, runners_up, 8);
        seeds.extend(distinct(&mut spaced, &[], 2));
        Ok((seeds, contrasts.next()))
    }
}

/// Refines models side by side.
fn heat(code: &SequenceCode, models: Vec<Model>, effort: Effort) -> Result<Vec<Fit>> {
    models.into_par_iter().with_max_len(1).map(|model| refine(code, model, effort)).collect()
}
