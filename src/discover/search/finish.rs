//! From the winner of a race to its best form on all the sequences.

use super::candidate::Candidate;
use super::refine::{Effort, choose_arrangement, maximise, refine, with_windows};
use super::split;
use crate::Result;
use crate::discover::objective::model::Model;
use crate::discover::objective::sequences::Fit;
use crate::discover::objective::worth::Objective;
use crate::discover::options::SiteModel;
use crate::discover::sites::Matcher;

/// For a model that is nearly there.
const POLISH: Effort = Effort { steps: 3, look_every: 1 };

/// Refines a model that was raced on so many letters, and parts it if it is a blend. The result
/// lists its windows.
pub(super) fn finish(objective: &Objective, model: Model, letters: usize) -> Result<Fit> {
    let (rules, code) = (objective.rules, objective.sequence_code(&objective.corpus.all));
    let mut fit = on_growing_samples(objective, model, letters)?;
    while fit.bits_saved > 0.0 && rules.site_model != Some(SiteModel::One) && !rules.palindromes {
        let Some((matrix, share)) = split::best_part(&code, &fit) else { break };
        let model = Model { matrix, rate: fit.model.rate * share, ..fit.model.with_free_rate() };
        let part = on_growing_samples(objective, model, letters)?;
        // EM may find its way back to the blend.
        if part.bits_saved <= 0.0 || part.sites() > 0.9 * fit.sites() {
            break;
        }
        fit = part;
    }
    Ok(fit)
}

/// A motif whose sites are over a fifth of the letters has distorted the chain, which then costs it
/// columns or lends it empty ones. This fits the chain to the other letters, and the motif to that
/// chain. Its bits stay those against the first chain, which is the best code without it.
pub(super) fn with_own_background(
    objective: &mut Objective,
    candidate: Candidate,
) -> Result<Candidate> {
    let corpus = &mut objective.corpus;
    let is_dominant =
        |fit: &&Fit| 5.0 * fit.sites() * fit.model.width() as f64 > corpus.all.letters as f64;
    let Some(fit) = candidate.fit().filter(is_dominant) else { return Ok(candidate) };
    let matcher = Matcher::new(
        &candidate.matrix,
        &corpus.composition,
        candidate.site_model,
        candidate.strands,
        candidate.sites,
        &corpus.all,
    );
    let likely = fit.tally.sites.iter().filter(|site| site.posterior > 0.5);
    let cuts: Vec<_> = likely.map(|site| matcher.core_letters(site)).collect();
    // Aligned sites leave no letters to fit a chain to.
    if 4 * cuts.iter().map(|cut| cut.len()).sum::<usize>() > 3 * corpus.open.letters() {
        return Ok(candidate);
    }
    corpus.refit_without(cuts)?;
    let code = objective.sequence_code(&objective.corpus.all);
    let refit = with_windows(&code, refine(&code, fit.model.clone(), POLISH)?)?;
    let refit = Candidate::of_sequences(objective, refit)?;
    let is_narrower = refit.matrix.nrows() < candidate.matrix.nrows();
    let refit = if is_narrower { refit } else { refit.weighed(objective)? };
    Ok(match is_narrower || refit.bits_saved >= candidate.bits_saved {
        true => {
            Candidate { bits_saved: candidate.bits_saved, overhangs: candidate.overhangs, ..refit }
        }
        false => candidate,
    })
}

/// Works on twice the letters of the race, and then briefly on ever larger samples.
fn on_growing_samples(objective: &Objective, model: Model, letters: usize) -> Result<Fit> {
    let mut sample = objective.corpus.sample(2 * letters);
    let code = objective.sequence_code(&sample);
    // With few sites a motif grows slowly, and steps are cheap.
    let effort = Effort { steps: (2_000_000 / sample.letters.max(1)).clamp(6, 24), look_every: 3 };
    let mut fit = choose_arrangement(&code, refine(&code, model, effort)?, POLISH)?;
    while sample.letters < objective.corpus.all.letters {
        let next = maximise(&objective.sequence_code(&sample), &fit, false);
        sample = objective.corpus.sample(8 * sample.letters);
        fit = refine(&objective.sequence_code(&sample), next, POLISH)?;
    }
    with_windows(&objective.sequence_code(&sample), fit)
}
