//! One round of the search with a signal: from the words that go with high or low ranks to a motif.

use ndarray::s;

use super::candidate::{Candidate, Origin};
use super::likeness::Known;
use super::refine::{Effort, first_model, refine};
use super::round::{Rounds, start_seed};
use super::seeds::{self, Seed};
use super::train::Trained;
use crate::discover::objective::ranks::Ranks;
use crate::discover::objective::worth::Objective;
use crate::discover::results::Effect;
use crate::discover::sites::informative_columns;
use crate::motif::Shape;
use crate::{Motif, Result};

/// Seeds that are tried before the search gives up.
const TRIES: usize = 3;
/// The letters on which a seed is tried as a motif of the sequences themselves.
const FITTED_LETTERS: usize = 200_000;
/// EM has left a seed for another motif if their likeness is below this.
const LIKE_SEED: f32 = 0.6;
/// The sequences at one end of the ranks that a matrix is sharpened on.
const EXTREMES: usize = 1500;
const FAINT_BITS: f64 = 0.15;

impl Rounds for Ranks {
    /// That an element is common says nothing of a signal.
    fn takes_elements(&self) -> bool {
        false
    }

    /// The motif that training reaches from the user's, with the effect that saves more.
    fn refined(&self, objective: &Objective, motif: &Motif) -> Result<Candidate> {
        let start = Trained::near_seed(objective, &start_seed(objective, motif));
        let with = |effect| trained(objective, self, effect, start.clone());
        let (raising, lowering) = (with(Effect::Raises)?, with(Effect::Lowers)?);
        match raising.bits_saved >= lowering.bits_saved {
            true => candidate(objective, self, Effect::Raises, raising),
            false => candidate(objective, self, Effect::Lowers, lowering),
        }
    }

    /// The motif of the best word that leads to one. If a motif `is_owed`, any word will do.
    fn best(
        &mut self,
        objective: &Objective,
        known: &Known,
        is_owed: bool,
    ) -> Result<Option<Candidate>> {
        let mut tried = known.clone();
        let seeds = seeds::words::ranked(objective, &self.residuals(), is_owed)?;
        for (effect, seed) in
            seeds.iter().filter(|(_, seed)| tried.add_if_new(&seed.matrix)).take(TRIES)
        {
            let (found, other) = rayon::join(
                || trained(objective, self, *effect, Trained::from_seed(objective, seed)),
                || from_letters(objective, self, *effect, seed),
            );
            let found = found?;
            let found = other?.filter(|other| other.bits_saved > found.bits_saved).unwrap_or(found);
            if found.bits_saved > 0.0 {
                let found = candidate(objective, self, *effect, found)?;
                let is_new = known.is_new(&found.matrix);
                return Ok(Some(if is_new { sharpened(objective, self, found)? } else { found }));
            }
        }
        let owed = seeds.iter().find(|(_, seed)| is_owed && known.is_new(&seed.matrix));
        let near = |&(effect, ref seed): &(Effect, Seed)| {
            let found = trained(objective, self, effect, Trained::near_seed(objective, seed))?;
            candidate(objective, self, effect, found)
        };
        owed.map(near).transpose()
    }

    /// Lets later motifs be credited only with what they add to this one.
    fn note(&mut self, candidate: &Candidate) {
        if let Some(effect) = candidate.effect {
            self.explain(effect, &candidate.log_odds);
        }
    }
}

/// The matrix to report. Among very many sequences, most of the bits are in weak sites, which blur
/// it; so it is trained again on the extreme ranks. Faint outer columns go: in short probes they
/// stand for a site's distance from the end.
fn sharpened(objective: &Objective, ranks: &Ranks, mut candidate: Candidate) -> Result<Candidate> {
    if let (Origin::Labels(trained), Some(effect)) = (&candidate.origin, candidate.effect)
        && objective.corpus.sequences.len() > 5 * EXTREMES
    {
        let code = ranks.code_of_extremes(&objective.corpus, effect, EXTREMES);
        let sharp = Trained::clone(trained).restarted().train(objective, &code)?;
        if sharp.bits_saved > candidate.bits_saved / 5.0 {
            candidate.matrix = sharp.probabilities(objective);
        }
    }
    let core = informative_columns(&candidate.matrix, &objective.reference, FAINT_BITS);
    if core.len() >= objective.rules.min_width && !objective.rules.palindromes {
        candidate.matrix = candidate.matrix.slice(s![core, ..]).to_owned();
    }
    Ok(candidate)
}

fn trained(
    objective: &Objective,
    ranks: &Ranks,
    effect: Effect,
    start: Trained,
) -> Result<Trained> {
    let code = ranks.code(&objective.corpus, effect);
    let trained = start.train(objective, &code)?;
    Ok(trained.on_one_strand(objective, &code)?.unwrap_or(trained))
}

fn candidate(
    objective: &Objective,
    ranks: &Ranks,
    effect: Effect,
    trained: Trained,
) -> Result<Candidate> {
    let code = ranks.code(&objective.corpus, effect);
    let log_odds = code.examples(&trained.classifier)?.log_odds(&trained.classifier);
    let mut effects: Vec<f64> = log_odds.iter().map(|each| each.1).collect();
    effects.resize(objective.corpus.sequences.len(), 0.0);
    let (matrix, sites) = (trained.probabilities(objective), sequences_with_sites(effects));
    Ok(Candidate {
        matrix,
        sites,
        effect: Some(effect),
        log_odds,
        ..Candidate::of_labels(objective, trained)?
    })
}

/// Effects are graded. This many sequences with one effect above the median would give the same second
/// and fourth moments, in which the many slight effects count for little.
fn sequences_with_sites(mut effects: Vec<f64>) -> f64 {
    effects.sort_by(f64::total_cmp);
    let median = effects.get(effects.len() / 2).copied().unwrap_or(0.0);
    let moment =
        |power: i32| effects.iter().map(|nats| (nats - median).max(0.0).powi(power)).sum::<f64>();
    moment(2).powi(2) / moment(4).max(1e-12)
}

/// If the sequences have a motif like the seed in excess, their letters pay for its matrix and say
/// more of it than the ranks can. This is that motif, trained on the ranks.
fn from_letters(
    objective: &Objective,
    ranks: &Ranks,
    effect: Effect,
    seed: &Seed,
) -> Result<Option<Trained>> {
    let (all, sample) = (&objective.corpus.all, objective.corpus.sample(FITTED_LETTERS));
    let code = objective.sequence_code(&sample);
    let fit = refine(&code, first_model(&code, seed), Effort { steps: 8, look_every: 2 })?;
    let [reached, seed] = [&fit.model.matrix, &seed.matrix].map(|matrix| {
        Shape::new(matrix, &objective.corpus.composition, *objective.rules.strands.end())
    });
    if fit.bits_saved <= 0.0 || reached.likeness(&seed) < LIKE_SEED {
        return Ok(None);
    }
    let matrix = objective.columns.final_estimate(&fit.model.tied(&fit.tally.motif))?;
    let sites = fit.sites() * all.letters as f64 / sample.letters as f64;
    let start = Trained::from_frequencies(objective, &matrix, sites, fit.model.strands);
    trained(objective, ranks, effect, start.given(objective, &matrix)).map(Some)
}
