//! Choosing the stretches of the targets that are worth an alignment.
//!
//! A target's fate depends on it, the query and the database's size alone: not on its neighbours,
//! on the other queries or on the instruction set.

use std::ops::Range;

use super::model::{BYTE_UNITS, Model};
use crate::Sequences;
use crate::simd::Level;
use crate::simd::search::diagonals::{self, BLOCK, LONGEST, Pack, Piece};

/// The columns that successive pieces of a long query share.
const OVERLAP: usize = 2 * BLOCK;
/// The letters by which a window exceeds the query at each end.
const MARGIN: usize = 16;
/// A longer window would leave the other lanes idle, so it passes without a gapped score.
const LONGEST_WINDOW: usize = 4096;

/// A stretch of a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub(super) target: usize,
    pub(super) letters: Range<usize>,
}

/// The scores that a model's windows must exceed without gaps and with them, in a byte's units.
///
/// At 10 million residues, about 1 window in 30 passes the first by chance, and 1 in 200 both. Hits
/// in a larger database need more bits, of which a single diagonal has about 60%.
fn thresholds(model: &Model, residues: usize, evalue: f64) -> [u8; 2] {
    let columns = model.length() as f64;
    let starts = (columns * (columns + 100.0)).log2();
    let harder = (residues as f64 / 1e7 * 100.0 / evalue.max(100.0)).log2();
    let bits = [starts + 0.6 * harder, starts + 3.0 + 0.8 * harder];
    bits.map(|bits| (bits * f64::from(BYTE_UNITS)) as u8)
}

pub(super) struct Filter<'a> {
    level: Level,
    models: &'a [Model],
    gapped_thresholds: Vec<u8>,
    packs: Vec<Pack>,
    /// Each piece's model and first column.
    origins: Vec<(usize, usize)>,
}

impl<'a> Filter<'a> {
    /// For hits of up to `evalue` in a database of `residues`.
    pub(super) fn new(level: Level, models: &'a [Model], residues: usize, evalue: f64) -> Self {
        let (mut gapped_thresholds, mut origins, mut pieces) = (Vec::new(), Vec::new(), Vec::new());
        for (index, model) in models.iter().enumerate() {
            let [threshold, gapped] = thresholds(model, residues, evalue);
            gapped_thresholds.push(gapped);
            let own = model.length().saturating_sub(OVERLAP);
            let count = own.div_ceil(LONGEST - OVERLAP).max(1);
            let step = own.div_ceil(count);
            for first in (0..count).map(|piece| piece * step) {
                let scores = &model.bytes[first..model.length().min(first + step + OVERLAP)];
                pieces.push(Piece { scores, threshold });
                origins.push((index, first));
            }
        }
        Self { level, models, gapped_thresholds, packs: diagonals::pack(level, &pieces), origins }
    }

    /// For each model, where it would lie on the diagonals that score well without gaps.
    pub(super) fn seeded(&self, targets: &Sequences) -> Vec<Vec<Window>> {
        let mut windows: Vec<Vec<Window>> = vec![Vec::new(); self.models.len()];
        for pack in &self.packs {
            pack.seed(&mut targets.iter(), &mut |seed| {
                let (model, first) = self.origins[seed.piece];
                let column = first + seed.column;
                let start = seed.letter.saturating_sub(column + MARGIN);
                let end = seed.letter + self.models[model].length() - column + MARGIN;
                let letters = start..end.min(targets.span(seed.target).len());
                let mut window = Window { target: seed.target, letters };
                // A repeat has seeds everywhere, so they are joined as they come.
                while let Some(last) = windows[model].pop_if(|last| last.overlaps(&window)) {
                    window.include(&last);
                }
                windows[model].push(window);
            });
        }
        windows.iter_mut().for_each(merge);
        windows
    }

    /// Keeps the windows in which the model of that index scores well with gaps.
    pub(super) fn sift(&self, model: usize, targets: &Sequences, windows: &mut Vec<Window>) {
        let is_long = |window: &Window| window.letters.len() > LONGEST_WINDOW;
        let letters = windows.iter().map(|window| match is_long(window) {
            true => &[][..],
            false => &targets.codes(window.target)[window.letters.clone()],
        });
        let columns = &self.models[model].gapped_bytes;
        let mut scores = columns.best_scores(self.level, &letters.collect::<Vec<_>>()).into_iter();
        windows.retain(|window| {
            scores.next() > Some(self.gapped_thresholds[model]) || is_long(window)
        });
    }
}

impl Window {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.target == other.target
            && self.letters.start <= other.letters.end
            && other.letters.start <= self.letters.end
    }

    fn include(&mut self, other: &Self) {
        self.letters.start = self.letters.start.min(other.letters.start);
        self.letters.end = self.letters.end.max(other.letters.end);
    }
}

/// Sorts windows, and joins those that overlap.
pub(super) fn merge(windows: &mut Vec<Window>) {
    windows.sort_by_key(|window| (window.target, window.letters.start));
    windows.dedup_by(|next, kept| kept.overlaps(next).then(|| kept.include(next)).is_some());
}
