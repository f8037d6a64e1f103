//! Motifs that are part of something longer: an element wider than the widest motif.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use ndarray::Array2;

use super::candidate::Candidate;
use super::refine::{Effort, first_model, refine, with_windows};
use super::seeds::Seed;
use super::width::Frame;
use crate::Result;
use crate::discover::objective::sequences::{Fit, SequenceCode};
use crate::discover::objective::worth::Objective;

/// So many columns in a row that say little end an element: what follows is another motif.
const BREAK: usize = 5;

/// The columns before and after a motif over which its sites go on agreeing.
/// The fit must list its windows.
fn overhangs(code: &SequenceCode, fit: &Fit) -> [usize; 2] {
    let (width, corpus) = (fit.model.width(), code.corpus);
    let likely: Vec<_> =
        fit.tally.sites.iter().filter(|site| site.posterior > 0.5).take(500).copied().collect();
    let within = |margin: usize| {
        // The neighbours of a repeat's last scraps are copies, and so are not open.
        let frame = Frame::new(corpus, &corpus.unambiguous, &likely, width, margin);
        let agrees = |column: usize| {
            code.columns.saving(frame.counts.row(column)) > 0.4 * frame.depth(column).max(1.0)
        };
        let reach = |column: &dyn Fn(usize) -> usize| {
            (1..=margin).try_fold(0, |last, out| {
                if out > last + BREAK {
                    Err(last)
                } else {
                    Ok(if agrees(column(out)) { out } else { last })
                }
            })
        };
        [reach(&|out| margin - out), reach(&|out| margin + width - 1 + out)]
    };
    // Nearly every motif ends at once, and needs no wide frame.
    match within(BREAK + 1) {
        [Err(before), Err(after)] => [before, after],
        _ => within(code.sample.longest.min(300)).map(|reach| reach.unwrap_or_else(|last| last)),
    }
}

/// The candidate of a finished fit, marked if it is part of a wider element.
pub(super) fn marked(objective: &Objective, fit: Fit) -> Result<Candidate> {
    let [before, after] = overhangs(&objective.sequence_code(&objective.corpus.all), &fit);
    let is_wide = before + fit.model.width() + after > objective.rules.widest_motif();
    let mut candidate = Candidate {
        overhangs: is_wide.then_some([before, after]),
        ..Candidate::of_sequences(objective, fit)?.weighed(objective)?
    };
    if is_wide && counts_as_copies(objective) {
        // Without the element, each copy would point to an earlier one. All that the element saves
        // is saying which, and for n copies that is log2 (n - 1)!.
        candidate.bits_saved =
            candidate.bits_saved.min(libm::lgamma(candidate.sites.max(1.0)) * LOG2_E);
    }
    Ok(candidate)
}

/// Whether the sites of a wide element are copies. In protein they are a family's common motif.
pub(super) fn counts_as_copies(objective: &Objective) -> bool {
    objective.rules.mask_repeats && objective.corpus.sequences.alphabet().is_nucleotide()
}

/// The wide element that most copies were taken from, if one sequence in a hundred has it, and at
/// least five. The `sources` that it looks at are used up.
pub(super) fn commonest_element(
    objective: &Objective,
    sources: &mut Vec<Range<usize>>,
) -> Result<Option<Candidate>> {
    let (corpus, width) = (&objective.corpus, objective.rules.max_width);
    let code = objective.sequence_code(&corpus.all);
    loop {
        sources.retain(|source| {
            let sequence =
                corpus.sequences.offsets().partition_point(|&offset| offset <= source.start) - 1;
            source.len() >= width
                && corpus.open.within(sequence, source.clone()).next() == Some(source.clone())
        });
        let mut changes: Vec<_> = sources
            .iter()
            .flat_map(|source| [(source.start, 1), (source.end - width + 1, -1)])
            .collect();
        changes.sort_unstable();
        let depths = changes.iter().scan(0, |depth: &mut isize, &(start, change)| {
            *depth += change;
            Some((*depth as usize, start))
        });
        let Some((copies, start)) =
            depths.max().filter(|&(copies, _)| copies >= (corpus.sequences.len() / 100).max(4))
        else {
            return Ok(None);
        };
        sources.retain(|source| source.end <= start || start + width <= source.start);
        let columns: Vec<_> = corpus.codes()[start..start + width]
            .iter()
            .map(|&code| objective.columns.one_site(code.into()))
            .collect();
        let seed = Array2::from_shape_fn((width, corpus.composition.len()), |(column, letter)| {
            columns[column][letter]
        });
        let model = first_model(
            &code,
            &Seed::new(
                seed,
                *objective.rules.strands.end(),
                copies as f64 / corpus.all.letters as f64,
            ),
        );
        let fit = refine(&code, model, Effort { steps: 3, look_every: 4 })?;
        let candidate = marked(objective, with_windows(&code, fit)?)?;
        if candidate.overhangs.is_some() {
            return Ok(Some(candidate));
        }
    }
}
