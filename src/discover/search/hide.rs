//! The letters that a motif takes out of the search for later ones.
//!
//! Each window is hidden with the probability that it is a site. Hiding all the good matches would
//! take the chance ones too, and what is left would then lack words that the background expects.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use ndarray::{Array2, s};

use super::candidate::Candidate;
use crate::Result;
use crate::discover::corpus::Corpus;
use crate::discover::objective::worth::Objective;
use crate::discover::sites::{CORE_BITS, Matcher, informative_columns};
use crate::em::engine::Window;

/// The letters to hide in the sequences, and in the control. `round` varies the draws.
pub(super) fn letters(
    objective: &Objective,
    candidate: &Candidate,
    round: usize,
) -> Result<[Vec<Range<usize>>; 2]> {
    let Objective { corpus, rules, .. } = objective;
    let matcher = |matrix: &Array2<f64>| {
        Matcher::new(
            matrix,
            &corpus.composition,
            candidate.site_model,
            candidate.strands,
            candidate.sites,
            &corpus.all,
        )
    };
    let core = informative_columns(&candidate.matrix, &corpus.composition, CORE_BITS);
    let (whole, core) =
        (matcher(&candidate.matrix), matcher(&candidate.matrix.slice(s![core, ..]).to_owned()));
    let is_drawn = |window: &&Window| {
        let draw = BuildHasherDefault::<DefaultHasher>::default().hash_one((
            rules.seed,
            round,
            window.start,
        ));
        draw as f32 / u64::MAX as f32 <= window.posterior
    };
    // A repeat goes whole, so that it is reported once.
    let overhangs = candidate.overhangs.filter(|_| super::repeats::counts_as_copies(objective));
    let around = |corpus: &Corpus, window: &Window| {
        let Some(overhangs) = overhangs else { return whole.core_letters(window) };
        let (span, start) =
            (corpus.sequences.span(window.sequence as usize), window.start as usize);
        let [before, after] = [0, 1].map(|side| overhangs[side ^ window.strand as usize]);
        start.saturating_sub(before).max(span.start)
            ..(start + candidate.matrix.nrows() + after).min(span.end)
    };
    let hidden = |set: &Corpus| -> Result<Vec<Range<usize>>> {
        let own = match candidate.fit() {
            Some(fit) if std::ptr::eq(set, corpus) => fit.tally.sites.clone(),
            Some(fit) => fit.model.list(set, &set.all)?.sites,
            None => Vec::new(),
        };
        // The model may allow one site in a sequence, prefer some places, or need room for its
        // flanks. These are the sites that it leaves out.
        let others = core.likely_windows(set.engine(candidate.strands), &set.open, 0.5)?;
        let others = others.iter().filter(is_drawn).map(|window| core.core_letters(window));
        Ok(own.iter().filter(is_drawn).map(|window| around(set, window)).chain(others).collect())
    };
    Ok([hidden(corpus)?, objective.control().map(hidden).transpose()?.unwrap_or_default()])
}
