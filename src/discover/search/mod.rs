//! The search for the motifs that save most: find the best, accept it or stop, hide its sites, repeat.

mod candidate;
mod finish;
mod hide;
pub(super) mod likeness;
mod race;
mod refine;
mod repeats;
mod round;
mod seeds;
mod signal;
mod split;
mod train;
pub(super) mod width;

use rayon::prelude::*;

use super::objective::ranks::Ranks;
use super::objective::worth::Objective;
use crate::prepare::copies::Copied;
use crate::sequences::Runs;
use crate::{Motif, Result};
pub(super) use candidate::Candidate;
use likeness::Known;
use round::{Races, Rounds};

/// The first motif found is not always the best, so at least this many are looked for.
const LEAST_SOUGHT: usize = 3;
/// The search ends after this many rounds in a row that only set a motif aside.
const PATIENCE: usize = 3;

/// A motif to report.
pub(super) struct Found {
    pub candidate: Candidate,
    /// The letters that were open when it was found.
    pub open: Runs,
    earlier: Known,
    /// Whether it was refined from the user's motif.
    pub is_given: bool,
}

pub(super) struct Search<'a> {
    pub objective: Objective<'a>,
    /// The motifs whose sites are hidden.
    known: Known,
    rounds: Box<dyn Rounds>,
    pub found: Vec<Found>,
    /// How many to find, if the options limit that.
    sought: Option<usize>,
    /// Motifs that were hidden and not reported: variants of others, and those the control has too.
    pub set_aside: usize,
    /// What the motifs save on the letters of the sequences.
    pub letter_bits_saved: f64,
}

impl<'a> Search<'a> {
    /// With a signal, it has the `ranks` of the sequences.
    pub fn new(objective: Objective<'a>, ranks: Option<Ranks>) -> Self {
        let known = Known::new(&objective.corpus.composition, objective.rules);
        Self {
            objective,
            known,
            rounds: match ranks {
                Some(ranks) => Box::new(ranks),
                None => Box::<Races>::default(),
            },
            found: Vec::new(),
            sought: None,
            set_aside: 0,
            letter_bits_saved: 0.0,
        }
    }

    /// Leaves the motifs in `found`, best first. `copies` are those of the sequences and the control.
    pub fn run(&mut self, start: Option<&Motif>, copies: [Vec<Copied>; 2]) -> Result<()> {
        let rules = self.objective.rules;
        self.take_repeats(copies)?;
        let least_sought = if start.is_some() { 1 } else { LEAST_SOUGHT };
        self.sought = rules.max_motifs.map(|most| self.found.len() + most.max(least_sought));
        if let Some(motif) = start {
            self.accept(self.rounds.refined(&self.objective, motif)?, true)?;
        }
        let mut patience = PATIENCE;
        while Some(self.found.len()) != self.sought {
            self.objective.corpus.monitor.progress(
                "motifs found",
                self.found.len() as u64,
                self.sought.unwrap_or(0) as u64,
            );
            let is_owed = self.found.len() < rules.min_motifs;
            let Some(best) = self.rounds.best(&self.objective, &self.known, is_owed)? else {
                break;
            };
            self.letter_bits_saved += best.fit().map_or(0.0, |fit| fit.bits_saved.max(0.0));
            if best.bits_saved > 0.0 && self.known.is_new(&best.matrix) {
                let best = finish::with_own_background(&mut self.objective, best)?;
                self.accept(best, false)?;
                patience = PATIENCE;
            } else if best.is_real(rules) && patience > 0 {
                self.hide(&best)?;
                (self.set_aside, patience) = (self.set_aside + 1, patience - 1);
            } else if is_owed {
                self.accept(best, false)?;
            } else {
                break;
            }
        }
        self.train()?;
        self.rank();
        Ok(())
    }

    /// Takes the elements that many stretches are copies of, and then hides every copy.
    fn take_repeats(&mut self, [copies, control_copies]: [Vec<Copied>; 2]) -> Result<()> {
        let counted = copies.iter().filter(|_| self.rounds.takes_elements());
        let mut sources = counted.map(|copy| copy.source.clone()).collect();
        while let Some(element) = repeats::commonest_element(&self.objective, &mut sources)? {
            if element.bits_saved > 0.0 {
                self.accept(element, false)?;
            }
        }
        let letters = |copies: Vec<Copied>| copies.into_iter().map(|copy| copy.letters).collect();
        self.objective.close([letters(copies), letters(control_copies)])
    }

    fn accept(&mut self, candidate: Candidate, is_given: bool) -> Result<()> {
        let (open, earlier) = (self.objective.corpus.open.clone(), self.known.clone());
        if self.sought != Some(self.found.len() + 1) {
            self.hide(&candidate)?;
        }
        self.found.push(Found { candidate, open, earlier, is_given });
        Ok(())
    }

    fn hide(&mut self, candidate: &Candidate) -> Result<()> {
        self.rounds.note(candidate);
        // A short motif may well be like a piece of a wide element, and yet be a motif of its own.
        if candidate.overhangs.is_none() {
            self.known.add(&candidate.matrix);
        }
        self.objective.close(hide::letters(
            &self.objective,
            candidate,
            self.found.len() + self.set_aside,
        )?)
    }

    /// Puts the motifs in the order of their bits, after the user's own, and keeps those asked for.
    fn rank(&mut self) {
        let key =
            |found: &Found| if found.is_given { f64::INFINITY } else { found.candidate.bits_saved };
        self.found.sort_by(|a, b| key(b).total_cmp(&key(a)));
        self.found.truncate(self.objective.rules.max_motifs.unwrap_or(usize::MAX));
    }

    fn train(&mut self) -> Result<()> {
        self.found.par_iter_mut().try_for_each(|found| {
            found.candidate.train(&self.objective, &found.open, &found.earlier)
        })
    }
}
