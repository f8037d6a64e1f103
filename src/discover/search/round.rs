//! One round of the search: from seeds to the best motif among the open letters.

use super::candidate::Candidate;
use super::finish::finish;
use super::likeness::Known;
use super::race::{Outcome, Race};
use super::refine::first_model;
use super::repeats;
use super::seeds::Seed;
use super::train::Trained;
use crate::discover::objective::model::Model;
use crate::discover::objective::sequences::Fit;
use crate::discover::objective::worth::Objective;
use crate::{Motif, Result};

/// A way to find the motif of each round.
pub(super) trait Rounds {
    /// Whether the elements that many stretches are copies of count as motifs.
    fn takes_elements(&self) -> bool;

    /// The motif that is reached from the user's.
    fn refined(&self, objective: &Objective, motif: &Motif) -> Result<Candidate>;

    /// The best motif among the open letters. If one `is_owed`, it is returned however poor.
    fn best(
        &mut self,
        objective: &Objective,
        known: &Known,
        is_owed: bool,
    ) -> Result<Option<Candidate>>;

    /// Takes note of a motif whose sites are about to be hidden.
    fn note(&mut self, _: &Candidate) {}
}

/// The rounds of a search without a signal.
#[derive(Default)]
pub(super) struct Races {
    /// The three next best models of the last round.
    runners_up: Vec<Model>,
}

impl Rounds for Races {
    fn takes_elements(&self) -> bool {
        true
    }

    fn refined(&self, objective: &Objective, motif: &Motif) -> Result<Candidate> {
        let (all, seed) = (&objective.corpus.all, start_seed(objective, motif));
        finished(objective, first_model(&objective.sequence_code(all), &seed), all.letters)
    }

    /// Runs one race after another, until a candidate is real.
    fn best(
        &mut self,
        objective: &Objective,
        known: &Known,
        is_owed: bool,
    ) -> Result<Option<Candidate>> {
        let (race, mut earlier) = (Race { objective, known }, std::mem::take(&mut self.runners_up));
        let mut best: Option<Candidate> = None;
        let is_settled = |best: &Option<Candidate>| {
            best.as_ref().is_some_and(|best| best.is_real(objective.rules))
        };
        for seeding in race.seedings() {
            let Outcome { fits, contrast, letters } =
                race.run(seeding, std::mem::take(&mut earlier))?;
            // What its sites gain grows with the letters, and with more EM; what it costs hardly does.
            let growth = (objective.corpus.all.letters as f64 / letters as f64).max(1.3);
            let could_pay =
                |fit: &Fit| is_owed || fit.bits_saved + (growth - 1.0) * fit.tally.bits > 0.0;
            let mut fits = fits.into_iter().enumerate().peekable();
            // The winner may turn out to be worth nothing, and then the next that pays has its turn.
            while let Some((_, fit)) = fits.next_if(|(place, fit)| {
                !is_settled(&best) && (fit.bits_saved > 0.0 || (*place == 0 && could_pay(fit)))
            }) {
                best = better(best, finished(objective, fit.model, letters)?);
            }
            let to_beat = best.as_ref().map_or(0.0, |best| best.bits_saved.max(0.0));
            if let Some(seed) = contrast
                .filter(|seed| seed.strength * objective.corpus.all.letters as f64 > to_beat)
            {
                best = from_labels(objective, &seed, letters, to_beat)?.or(best);
            }
            self.runners_up.extend(fits.map(|(_, fit)| fit.model));
            self.runners_up.truncate(3);
            if is_settled(&best) {
                break;
            }
        }
        Ok(best)
    }
}

pub(super) fn start_seed(objective: &Objective, motif: &Motif) -> Seed {
    // As if from ten sites, so that its zeros do not rule letters out for ever.
    let matrix = objective.columns.working_estimate(&(&motif.probabilities() * 10.0));
    let all = &objective.corpus.all;
    Seed::new(
        matrix,
        *objective.rules.strands.end(),
        all.iter().len() as f64 / 2.0 / all.letters as f64,
    )
}

fn finished(objective: &Objective, model: Model, letters: usize) -> Result<Candidate> {
    repeats::marked(objective, finish(objective, model, letters)?)
}

fn better(best: Option<Candidate>, other: Candidate) -> Option<Candidate> {
    best.filter(|best| best.bits_saved >= other.bits_saved).or(Some(other))
}

/// The motif that is trained on the labels from a word, if it saves more than `to_beat`. This finds
/// what the background takes for its own, and what stronger motifs of both sets would hide.
fn from_labels(
    objective: &Objective,
    seed: &Seed,
    letters: usize,
    to_beat: f64,
) -> Result<Option<Candidate>> {
    let Some(code) = objective.control_code() else { return Ok(None) };
    let trained = Trained::from_seed(objective, seed).train(objective, &code)?;
    if trained.bits_saved <= to_beat {
        return Ok(None);
    }
    let candidate = Candidate::of_labels(objective, trained)?;
    // The letters of its sites say more of its matrix than the labels can, if they show it at all.
    let all = &objective.corpus.all;
    let seed = Seed::new(
        candidate.matrix.clone(),
        candidate.strands,
        candidate.sites / all.letters as f64,
    );
    let refined = finished(objective, first_model(&objective.sequence_code(all), &seed), letters)?;
    Ok(better(Some(refined), candidate))
}
