//! Improving one model of the sequences: EM, with choices of width, positions, strands and site model.

use ndarray::{Array2, aview1, s};

use super::seeds::Seed;
use super::width::Frame;
use crate::Result;
use crate::Strand;
use crate::complement;
use crate::discover::objective::model::Model;
use crate::discover::objective::positions::Positions;
use crate::discover::objective::sequences::{Fit, SequenceCode};
use crate::discover::options::SiteModel;

/// One site is no motif.
const LEAST_SITES: f64 = 2.0;
/// A bold step adds this share of an EM step to it, in logarithms.
const OVERSHOOT: f64 = 0.8;

/// How hard to work on a model.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The most E steps.
    pub steps: usize,
    /// E steps between looks at the width and the positions.
    pub look_every: usize,
}

/// The model of a seed, padded or cut to a width that is allowed.
pub(super) fn first_model(code: &SequenceCode, seed: &Seed) -> Model {
    let SequenceCode { corpus, rules, sample, .. } = code;
    let (given, size) = seed.matrix.dim();
    let width = given.clamp(rules.min_width, rules.max_width);
    let mut matrix = Array2::zeros((width, size));
    matrix.assign(&aview1(&corpus.composition));
    let kept = width.min(given);
    let (padding, cut) = ((width - kept) / 2, (given - kept) / 2);
    matrix
        .slice_mut(s![padding..padding + kept, ..])
        .assign(&seed.matrix.slice(s![cut..cut + kept, ..]));
    let (sites, sequences) =
        ((seed.density * sample.letters as f64).max(LEAST_SITES), sample.iter().len() as f64);
    // With one site in a sequence, a few long sequences would have too few to pay for a motif.
    let is_crowded = sites > 3.0 * sequences;
    let site_model = rules.site_model.unwrap_or(if is_crowded {
        SiteModel::AnyNumber
    } else {
        SiteModel::ZeroOrOne
    });
    let rate = match site_model {
        SiteModel::One => 1.0,
        SiteModel::AnyNumber => (sites / sample.letters as f64).min(0.02),
        _ => (sites / sequences).min(0.8),
    };
    let positions = if site_model == SiteModel::AnyNumber {
        Positions::default()
    } else {
        seed.positions.clone()
    };
    Model { matrix, site_model, rate, strands: seed.strands, positions, is_palindrome: false }
}

/// Alternates EM steps with choices of width. Returns the best state that it passed through.
pub(super) fn refine(code: &SequenceCode, mut model: Model, effort: Effort) -> Result<Fit> {
    let mut best: Option<Fit> = None;
    let (mut last_bits, mut at_this_width, mut is_settled) = (f64::NEG_INFINITY, 0, false);
    // Noise in the saving grows as the root of the number of sequences.
    let least_gain = 0.015 * (code.sample.iter().len() as f64).sqrt();
    for step in 1..=effort.steps {
        at_this_width += 1;
        let is_last = step == effort.steps;
        let looks = is_settled || at_this_width % effort.look_every == 0;
        let fit = code.evaluate(model, looks && (!is_last || effort.steps > 2))?;
        let gain = fit.bits_saved - std::mem::replace(&mut last_bits, fit.bits_saved);
        model = maximise(code, &fit, at_this_width > 1 && gain > 0.0);
        is_settled = gain.abs() < (2e-3 * fit.bits_saved).max(least_gain);
        let resized = (looks && !is_last).then(|| resize(code, &fit, &model)).flatten();
        let has_collapsed = at_this_width > 2 && !has_sites(&fit);
        let has_moved = model.positions.is_flat() != fit.model.positions.is_flat();
        let is_allowed = fit.model.is_palindrome == code.rules.palindromes;
        if (is_allowed || is_last)
            && best.as_ref().is_none_or(|best| fit.bits_saved > best.bits_saved)
        {
            best = Some(fit);
        }
        match resized {
            _ if has_collapsed && best.is_some() => break,
            Some(resized) => {
                (model, at_this_width, last_bits, is_settled) =
                    (resized, 0, f64::NEG_INFINITY, false)
            }
            None if is_settled && looks && !has_moved && best.is_some() => break,
            None => {}
        }
    }
    Ok(best.expect("there is at least one step"))
}

/// Whether a fit has sites, and is not just a prior of a few that EM has given up on.
pub(super) fn has_sites(fit: &Fit) -> bool {
    fit.sites() > 0.9 * LEAST_SITES
}

/// The M step. EM creeps where sites are uncertain, so when `boldly`, the columns go further in the
/// same direction and the rate goes straight to its optimum.
pub(super) fn maximise(code: &SequenceCode, fit: &Fit, boldly: bool) -> Model {
    let old = &fit.model;
    let mut matrix = code.columns.working_estimate(&old.tied(&fit.tally.motif));
    if boldly {
        matrix.zip_mut_with(&old.matrix, |new, old| {
            *new *= (*new / old).clamp(0.5, 2.0).powf(OVERSHOOT)
        });
        for mut row in matrix.rows_mut() {
            row /= row.sum();
        }
    }
    let trials = fit.trials().max(1.0);
    let within = |most: f64| (fit.sites().max(LEAST_SITES) / trials).min(most);
    let most_share = 1.0 - 0.25 / (trials + 1.0);
    let rate = match old.site_model {
        SiteModel::One => 1.0,
        SiteModel::AnyNumber => within(0.2),
        _ if boldly => fit
            .rates()
            .best(within(most_share), [(LEAST_SITES / trials).min(most_share), most_share]),
        _ => within(most_share),
    };
    Model { matrix, rate, positions: Positions::fit(&fit.tally.positions), ..*old }
}

/// `next` with the columns that the sites of `fit` call for, if those are other ones.
fn resize(code: &SequenceCode, fit: &Fit, next: &Model) -> Option<Model> {
    let (width, rules) = (next.width(), code.rules);
    let margin = rules.max_width.saturating_sub(width).clamp(4, 24);
    let frame = Frame::new(code.corpus, &code.corpus.open, &fit.tally.sites, width, margin);
    let chosen = frame.best_columns(code);
    if chosen == frame.motif && next.is_palindrome == rules.palindromes {
        return None;
    }
    let mut columns = code.columns.working_estimate(&frame.counts);
    columns.slice_mut(s![frame.motif.clone(), ..]).assign(&next.matrix);
    let moved =
        (chosen.start + chosen.end) as isize - (frame.motif.start + frame.motif.end) as isize;
    let reversed: f32 =
        fit.tally.sites.iter().map(|site| -f32::from(site.strand.sign()) * site.posterior).sum();
    let mut resized = Model {
        matrix: columns.slice(s![chosen, ..]).to_owned(),
        positions: next.positions.clone().shifted(if reversed > 0.0 { -moved } else { moved }),
        is_palindrome: rules.palindromes,
        ..*next
    };
    if resized.is_palindrome {
        resized.matrix = resized.tied(&resized.matrix) / 2.0;
    }
    Some(resized)
}

/// Tries the other strands and site models that the rules leave open, and keeps what saves more.
pub(super) fn choose_arrangement(code: &SequenceCode, fit: Fit, effort: Effort) -> Result<Fit> {
    let mut best = with_windows(code, fit)?;
    for alternative in [other_strands, other_site_model, exactly_one] {
        let Some(model) = alternative(code, &best) else { continue };
        // The first step has the rate still to find, so it need only come near.
        let trial = code.evaluate(model, false)?;
        if trial.bits_saved > best.bits_saved - 5.0 {
            let other = refine(code, maximise(code, &trial, false), effort)?;
            if other.bits_saved > best.bits_saved {
                best = with_windows(code, other)?;
            }
        }
    }
    Ok(best)
}

/// The same fit, with its likely windows listed.
pub(super) fn with_windows(code: &SequenceCode, fit: Fit) -> Result<Fit> {
    if fit.tally.sites.is_empty() { code.evaluate(fit.model, true) } else { Ok(fit) }
}

fn other_strands(code: &SequenceCode, fit: &Fit) -> Option<Model> {
    let mut model = Model { strands: 3 - fit.model.strands, ..fit.model.clone() };
    let on = |strand: Strand| {
        fit.tally
            .sites
            .iter()
            .filter(|site| site.strand == strand)
            .map(|site| site.posterior)
            .sum::<f32>()
    };
    let (forward, reverse) = (on(Strand::Forward), on(Strand::Reverse));
    if reverse > forward {
        model.matrix = complement::reverse_matrix(model.matrix.view());
    }
    // Sites that the strands share evenly are not worth an E step.
    let is_uneven = forward.max(reverse) > 1.5 * forward.min(reverse);
    (code.rules.strands.contains(&model.strands) && is_uneven).then_some(model)
}

fn other_site_model(code: &SequenceCode, fit: &Fit) -> Option<Model> {
    let sequences = fit.tally.presence.len() as f64;
    let (site_model, rate) = match fit.model.site_model {
        _ if code.rules.site_model.is_some() => return None,
        SiteModel::AnyNumber => (SiteModel::ZeroOrOne, (fit.sites() / sequences).min(0.9)),
        _ => (SiteModel::AnyNumber, (fit.sites() / fit.starts().max(1.0)).min(0.2)),
    };
    Some(Model {
        site_model,
        rate: rate.max(1e-12),
        positions: Positions::default(),
        ..fit.model.clone()
    })
}

fn exactly_one(code: &SequenceCode, fit: &Fit) -> Option<Model> {
    let is_open = code.rules.site_model.is_none() && fit.model.site_model == SiteModel::ZeroOrOne;
    (is_open && fit.model.rate > 0.9).then(|| Model {
        site_model: SiteModel::One,
        rate: 1.0,
        ..fit.model.clone()
    })
}
