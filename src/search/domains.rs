//! Finding and scoring each domain in the windows that passed the filter.

use std::ops::Range;

use super::align::{Path, Step, align};
use super::filter::{Window, merge};
use super::hit::Hit;
use super::model::{FINE_UNITS, Model};
use crate::profile::a3m_insertion;
use crate::profile::letters::LETTERS;
use crate::simd::Level;
use crate::simd::search::striped::{Forward, States};
use crate::{Monitor, Result, Sequences};

/// Letters between two looks at the forward algorithm's total.
const STRIDE: usize = 32;
/// The letters beyond either end of the query that count towards a hit's score.
const MARGIN: usize = 20;
/// The bits a column by which all the alignments of a strong hit may exceed its best.
const MOST_GAIN: f64 = 0.05;

/// Finds one model's hits of at least `least_bits`.
pub(super) struct Domains<'a> {
    pub(super) level: Level,
    pub(super) model: &'a Model,
    pub(super) least_bits: f64,
    pub(super) monitor: &'a dyn Monitor,
}

impl Domains<'_> {
    /// Takes a window's best alignment, and then looks in what is left on either side of it. The hits
    /// have no E-values yet. `rows` is room to work in.
    pub(super) fn find(
        &self,
        targets: &Sequences,
        windows: Vec<Window>,
        rows: &mut Vec<States>,
    ) -> Result<Vec<Hit>> {
        let mut pending = self.promising(targets, windows)?;
        let mut hits = Vec::new();
        while let Some(Window { target, letters }) = pending.pop() {
            let codes = targets.codes(target);
            let path = align(self.level, self.model, (codes, letters.clone()), rows, self.monitor)?;
            let Some(path) = path else { continue };
            for rest in [letters.start..path.letters.start, path.letters.end..letters.end] {
                if self.is_promising(&codes[rest.clone()])? {
                    pending.push(Window { target, letters: rest });
                }
            }
            let bits = self.bits(codes, &letters, &path)?;
            if bits >= self.least_bits {
                let (name, row) = (targets.name(target).into(), row(codes, &path));
                let (query_range, target_range) = (path.columns, path.letters);
                hits.push(Hit { target, name, evalue: 0.0, bits, query_range, target_range, row });
            }
        }
        Ok(hits)
    }

    /// The windows that may hold a hit, widened since insertions can carry an alignment out of one.
    /// They are joined before any is dropped, so that no hit's score depends on `least_bits`.
    fn promising(&self, targets: &Sequences, windows: Vec<Window>) -> Result<Vec<Window>> {
        let reach = [self.model.length() / 4 + MARGIN; 2];
        let wider = windows.iter().map(|&Window { target, ref letters }| Window {
            target,
            letters: widened(letters, reach, &(0..targets.span(target).len())),
        });
        let (mut joined, mut kept) = (wider.collect(), Vec::new());
        merge(&mut joined);
        let mut windows = windows.into_iter().peekable();
        for whole in joined {
            let mut is_kept = false;
            while let Some(Window { target, letters }) =
                windows.next_if(|next| next.overlaps(&whole))
            {
                is_kept = is_kept || self.is_promising(&targets.codes(target)[letters])?;
            }
            kept.extend(is_kept.then_some(whole));
        }
        Ok(kept)
    }

    fn is_promising(&self, letters: &[u8]) -> Result<bool> {
        Ok(self.forward_bits(letters, self.least_bits)? >= self.least_bits)
    }

    /// The summed odds of all alignments with some letters, or of as many as give `enough` bits.
    fn forward_bits(&self, letters: &[u8], enough: f64) -> Result<f64> {
        let mut forward = Forward::new(&self.model.sum);
        for letters in letters.chunks(STRIDE) {
            self.monitor.check()?;
            forward.extend(self.level, letters);
            if enough.is_finite() && forward.bits() >= enough {
                break;
            }
        }
        Ok(forward.bits())
    }

    /// A domain's score, over the letters of `free` that the whole query would span.
    fn bits(&self, codes: &[u8], free: &Range<usize>, path: &Path) -> Result<f64> {
        let unaligned = [path.columns.start, self.model.length() - path.columns.end];
        let envelope = widened(&path.letters, unaligned.map(|columns| columns + MARGIN), free);
        let pairs = path.cells().filter(|cell| cell.0 == Step::Match);
        let bias = self.model.bias.bits(pairs.map(|(_, column, letter)| (column, codes[letter])));
        let mut bits = self.forward_bits(&codes[envelope], Forward::EXACT_BITS.next_up())?;
        // Beyond that score, another copy of the domain in the envelope would add to this one.
        if bits > Forward::EXACT_BITS {
            bits = self.forward_bits(&codes[path.letters.clone()], f64::INFINITY)?;
            // So would one within an insertion.
            let most = f64::from(path.score / FINE_UNITS) + MOST_GAIN * path.steps.len() as f64;
            bits = bits.min(most.max(Forward::EXACT_BITS));
        }
        Ok(bits - bias)
    }
}

fn widened(
    range: &Range<usize>,
    [before, after]: [usize; 2],
    within: &Range<usize>,
) -> Range<usize> {
    range.start.saturating_sub(before).max(within.start)..within.end.min(range.end + after)
}

/// The target's side of an alignment, as A3M.
fn row(codes: &[u8], path: &Path) -> Box<str> {
    let cell = |(step, _, letter): (Step, usize, usize)| match step {
        Step::Match => Some(LETTERS[usize::from(codes[letter])]),
        Step::Insertion => a3m_insertion(LETTERS[usize::from(codes[letter])]),
        Step::Deletion => Some(b'-'),
    };
    path.cells().filter_map(cell).map(char::from).collect()
}
