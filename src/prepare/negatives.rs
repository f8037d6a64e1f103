//! The sets that sequences are told from: a control of their own lengths, or shuffles.

use rayon::prelude::*;

use super::{in_random_order, join};
use crate::sequences::{Preserve, Runs, Shuffler};
use crate::{Monitor, Result, Sequences};

/// Negative letters beyond this many, and beyond four for each positive one, add little.
const NEGATIVE_LETTERS: usize = 300_000;

/// The letters of a control that are worth using against `sequences`.
pub(crate) fn control_letters(sequences: &Sequences) -> usize {
    NEGATIVE_LETTERS.max(4 * sequences.all_codes().len())
}

/// The control, cut or joined to the lengths of `sequences`, so that length tells nothing of a label.
pub(crate) fn control_like(
    control: &Sequences,
    sequences: &Sequences,
    seed: u64,
) -> Result<Sequences> {
    let mut lengths: Vec<usize> =
        sequences.iter().map(<[u8]>::len).filter(|&length| length > 0).collect();
    lengths.sort_unstable();
    let wanted = control_letters(sequences);
    let taken = control.offsets().partition_point(|&offset| offset < wanted).min(control.len());
    let mut rows: Vec<&[u8]> = control.iter().take(taken).collect();
    rows.sort_by_key(|row| row.len());
    let sorted = join(control, &rows)?;
    let (codes, offsets) = (sorted.all_codes(), sorted.offsets());

    // Short goes with short, so a control of the same lengths is left as it is.
    let share = codes.len() as f64 / sequences.all_codes().len() as f64;
    let count = (share * lengths.len() as f64).round().max(1.0) as usize;
    let (mut pieces, mut start) = (Vec::new(), 0);
    for piece in 0..count {
        let Some(&length) = lengths.get(piece * lengths.len() / count) else { break };
        let next = offsets.partition_point(|&offset| offset < start).clamp(1, offsets.len() - 1);
        let nearest =
            [offsets[next - 1], offsets[next]].into_iter().min_by_key(|at| at.abs_diff(start));
        start = nearest.filter(|at| 4 * at.abs_diff(start) < length).unwrap_or(start);
        start = start.min(codes.len().saturating_sub(length));
        pieces.push(&codes[start..codes.len().min(start + length)]);
        start += length;
    }
    join(control, &in_random_order(pieces, seed))
}

/// How many negative letters to make for so many positive ones: up to four times as many if they
/// are few, and else as many, up to `most`.
pub(crate) fn negative_letters(letters: usize, most: usize) -> usize {
    (4 * letters).min(NEGATIVE_LETTERS).max(letters.min(most))
}

/// Shuffles of the open letters of the first sequences, round and round until there are the
/// `wanted` letters.
pub(crate) fn shuffles(
    sequences: &Sequences,
    open: &Runs,
    wanted: usize,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Sequences> {
    let mut taken = 0;
    let originals: Vec<usize> = (0..sequences.len())
        .cycle()
        .take_while(|&index| {
            taken += sequences.span(index).len();
            taken - sequences.span(index).len() < wanted
        })
        .collect();
    let size = sequences.alphabet().size();
    let shuffle_task = |(task, indices): (usize, &[usize])| {
        let seed = seed ^ !(task as u64);
        let mut shufflers =
            [Preserve::Letters, Preserve::Pairs].map(|kept| Shuffler::new(size, kept, seed));
        let mut codes = Vec::new();
        for &index in indices {
            monitor.check()?;
            let (span, first) = (sequences.span(index), codes.len());
            for run in open.of(index) {
                codes.resize(first + run.start - span.start, size as u8);
                // A run too short to have each pair twice has few other orders with the same pairs.
                let (start, keeps_pairs) = (codes.len(), run.len() >= 2 * size * size);
                codes.extend(&sequences.all_codes()[run]);
                shufflers[usize::from(keeps_pairs)].shuffle(&mut codes[start..]);
            }
            codes.resize(first + span.len(), size as u8);
        }
        Ok(codes)
    };
    let codes =
        originals.par_chunks(256).enumerate().map(shuffle_task).collect::<Result<Vec<_>>>()?;
    let lengths = originals.iter().map(|&index| sequences.span(index).len());
    Sequences::from_codes(sequences.alphabet().clone(), codes.concat(), lengths)
}
