//! One round of the search: many seeds get a little EM on a sample, and the best get more.

use ndarray::Array2;
use rayon::prelude::*;

use super::candidate::{Candidate, Effort, Refiner, Scored};
use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::likeness::{SAME_CANDIDATE, SAME_MOTIF, Shape};
use super::options::{Rules, SiteModel};
use super::seeds::{self, Seed};
use crate::Result;

/// With this few sequences, words say too little to rely on.
const FEW_SEQUENCES: usize = 50;
const LETTERS_FOR_LONG_WORDS: usize = 400_000;
/// The race is run on enough letters for the best seed to save this many bits, within bounds.
const BITS_TO_RACE_ON: f64 = 150.0;
const LEAST_RACE_LETTERS: usize = 60_000;
const MOST_RACE_LETTERS: usize = 8_000_000;
/// A seed needs this share of the best one's strength. The others can wait for a later round.
const LEAST_STRENGTH: f64 = 0.1;
const WORD_SEEDS: usize = 8;
const PAIR_SEEDS: usize = 2;
/// Window seeds of each width, times the letters and the alphabet's size squared: the cost of EM.
const WINDOW_SEED_BUDGET: usize = 1_000_000;
/// Close enough together for EM to reach any width between them.
const WINDOW_WIDTHS: [usize; 4] = [8, 13, 20, 28];
/// On plenty of letters, more steps will not make up for so much.
const HOPELESS_BITS: f64 = -50.0;

/// The two heats of a race.
struct Schedule {
    first: Effort,
    finalists: usize,
    second: Effort,
}

const QUICK: Schedule = Schedule {
    first: Effort { steps: 4, width_every: 2, tolerance: 1e-2, learn_positions: false },
    finalists: 2,
    second: Effort { steps: 4, width_every: 3, tolerance: 1e-2, learn_positions: true },
};

/// With few sites a good candidate grows slowly, and must not be narrowed before it has.
const THOROUGH: Schedule = Schedule {
    first: Effort { steps: 12, width_every: 4, tolerance: 1e-2, learn_positions: false },
    finalists: 8,
    second: Effort { steps: 30, width_every: 3, tolerance: 1e-3, learn_positions: false },
};

/// Where a race's seeds come from.
#[derive(Clone, Copy)]
pub(super) struct Seeding {
    /// The sizes of words, in bits.
    words: &'static [usize],
    pairs: bool,
    pub windows: bool,
}

const WORDS: Seeding = Seeding { words: &[16, 12], pairs: false, windows: false };
const WORDS_AND_PAIRS: Seeding = Seeding { pairs: true, ..WORDS };
const PAIRS: Seeding = Seeding { words: &[], ..WORDS_AND_PAIRS };
/// In much data, a rare motif's short words drown among chance ones.
const LONG_WORDS_AND_PAIRS: Seeding = Seeding { words: &[20], ..PAIRS };
const WINDOWS: Seeding = Seeding { words: &[], pairs: false, windows: true };
const EVERYTHING: Seeding = Seeding { windows: true, ..WORDS_AND_PAIRS };

pub(super) struct Race<'a> {
    pub corpus: &'a Corpus<'a>,
    pub control: Option<&'a Corpus<'a>>,
    pub rules: &'a Rules,
    pub code: &'a ColumnCode,
    /// The motifs of earlier rounds. Seeds like them are passed over.
    pub known: &'a [Shape],
}

impl Race<'_> {
    /// The kinds of seed to try in a round, each only if those before it fail.
    pub fn seedings(&self) -> Vec<Seeding> {
        let all = &self.corpus.all;
        if all.iter().len() <= FEW_SEQUENCES || !self.is_nucleotide() {
            return vec![EVERYTHING];
        }
        let first = if self.known.is_empty() { WORDS_AND_PAIRS } else { WORDS };
        // A chain of high order has learned a motif's short words.
        let needs_long_words =
            all.letters >= LETTERS_FOR_LONG_WORDS || self.corpus.background_order > 3;
        let second = if needs_long_words { LONG_WORDS_AND_PAIRS } else { PAIRS };
        vec![first, second, WINDOWS]
    }

    pub fn shape(&self, motif: &Array2<f64>) -> Shape {
        Shape::new(motif, &self.corpus.composition, self.rules.strands)
    }

    /// Whether a motif is unlike those of earlier rounds.
    pub fn is_new(&self, motif: &Array2<f64>) -> bool {
        let shape = self.shape(motif);
        self.known.iter().all(|known| shape.likeness(known) < SAME_MOTIF)
    }

    /// The best candidates, best first, and the letters of the sample that ranked them. `veterans`
    /// did well in an earlier round. If a motif `is_owed`, hopeless ones stay in.
    pub fn run(
        &self,
        seeding: Seeding,
        veterans: Vec<Candidate>,
        is_owed: bool,
    ) -> Result<(Vec<Scored>, usize)> {
        let Self { corpus, rules, code, .. } = *self;
        let (mut seeds, letters) = self.counted_seeds(seeding, &veterans)?;
        let sample = corpus.sample(letters);
        if seeding.windows {
            seeds.extend(self.window_seeds(sample.letters)?);
        }
        let refiner = Refiner { corpus, rules, code, sample: &sample };
        let start =
            |seed: &Seed| refiner.start_from(&seed.motif, seed.density * sample.letters as f64);
        let schedule = if seeding.windows { THOROUGH } else { QUICK };
        let mut field = self.heat(&refiner, seeds.iter().map(start).collect(), schedule.first)?;
        field.retain(|scored| {
            is_owed || scored.saving > HOPELESS_BITS || sample.letters <= LEAST_RACE_LETTERS / 2
        });
        // One protein site says much about the others, so its best seeds are soon plain.
        field.truncate(if self.is_nucleotide() { schedule.finalists } else { QUICK.finalists });
        let finalists = field.iter().map(|scored| refiner.maximise(scored, false)).chain(veterans);
        Ok((self.heat(&refiner, finalists.collect(), schedule.second)?, sample.letters))
    }

    fn is_nucleotide(&self) -> bool {
        self.corpus.engine.sequences.alphabet().is_nucleotide()
    }

    /// The seeds from words and pairs, and the letters needed to tell which is best.
    fn counted_seeds(
        &self,
        seeding: Seeding,
        veterans: &[Candidate],
    ) -> Result<(Vec<Seed>, usize)> {
        let (words, pairs) = rayon::join(
            || seeds::words::enriched(self.corpus, self.control, self.rules, seeding.words),
            || {
                if seeding.pairs {
                    seeds::spaced::enriched(self.corpus, self.rules)
                } else {
                    Ok(Vec::new())
                }
            },
        );
        let (words, pairs, is_new) = (words?, pairs?, |seed: &Seed| self.is_new(&seed.motif));
        let leaders =
            [&words, &pairs].into_iter().filter_map(|seeds| seeds.iter().find(|seed| is_new(seed)));
        let Some(strongest) = leaders.map(|seed| seed.strength).reduce(f64::max) else {
            return Ok((
                Vec::new(),
                if veterans.is_empty() { LEAST_RACE_LETTERS } else { MOST_RACE_LETTERS },
            ));
        };
        let letters =
            ((BITS_TO_RACE_ON / strongest) as usize).clamp(LEAST_RACE_LETTERS, MOST_RACE_LETTERS);
        // EM from a word that chance explains seldom leads anywhere, so it has to be cheap.
        let is_cheap =
            self.is_nucleotide() && letters.min(self.corpus.all.letters) <= 2 * LEAST_RACE_LETTERS;
        let is_promising = |seed: &Seed| {
            seed.strength >= LEAST_STRENGTH * strongest && (is_cheap || !seed.may_be_chance)
        };
        let mut taken: Vec<Shape> =
            veterans.iter().map(|veteran| self.shape(&veteran.motif)).collect();
        let mut choose = |seeds: Vec<Seed>, count| {
            let promising = seeds.into_iter().filter(is_promising).filter(is_new);
            seeds::distinct(promising, count, &mut taken, |motif| self.shape(motif))
        };
        let mut seeds = choose(words, WORD_SEEDS - veterans.len());
        seeds.extend(choose(pairs, PAIR_SEEDS));
        // Window seeds come from a few thousand letters, and so are motifs that a small sample shows.
        let is_idle = seeds.is_empty() && veterans.is_empty();
        Ok((seeds, if is_idle { LEAST_RACE_LETTERS } else { letters }))
    }

    fn window_seeds(&self, letters: usize) -> Result<Vec<Seed>> {
        let Self { corpus, rules, code, .. } = *self;
        let widest = rules.max_width.min(corpus.open.longest()).max(rules.min_width);
        let mut widths = WINDOW_WIDTHS.map(|width| width.clamp(rules.min_width, widest)).to_vec();
        widths.dedup();
        let count =
            (WINDOW_SEED_BUDGET / letters.max(1) / corpus.composition.len().pow(2)).clamp(2, 16);
        let by_width = widths
            .into_par_iter()
            .map(|width| seeds::windows::resembled(corpus, code, rules, width, count));
        Ok(by_width.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Refines candidates side by side. Returns those that differ, best first.
    fn heat(
        &self,
        refiner: &Refiner,
        candidates: Vec<Candidate>,
        effort: Effort,
    ) -> Result<Vec<Scored>> {
        let by_reach = self.rules.discriminative && self.rules.site_model == SiteModel::ZeroOrOne;
        let refine = |candidate| {
            let scored = refiner.refine(candidate, effort)?;
            Ok((
                if by_reach && scored.saving > 0.0 {
                    scored.reach().max(0.0)
                } else {
                    scored.saving
                },
                scored,
            ))
        };
        let mut ranked =
            candidates.into_par_iter().with_max_len(1).map(refine).collect::<Result<Vec<_>>>()?;
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut shapes: Vec<Shape> = Vec::new();
        let differs = |scored: &Scored| {
            let shape = self.shape(&scored.candidate.motif);
            let differs = shapes.iter().all(|other| shape.likeness(other) < SAME_CANDIDATE);
            shapes.extend(differs.then_some(shape));
            differs
        };
        Ok(ranked
            .into_iter()
            .map(|(_, scored)| scored)
            .filter(Scored::has_sites)
            .filter(differs)
            .collect())
    }
}
