//! Rows as one bit a cell: whether it has its column's usual letter.
//!
//! Two rows differ wherever their sketches do, and among close relatives hardly anywhere else.

use std::ops::Range;

use super::version::Version;
use crate::profile::grid::{Grid, OFF};
use crate::profile::letters::X;
use crate::simd::Level;
use crate::simd::purge::{Probe, TILE, equal_bits, last_close_tile};

const BITS: usize = u64::BITS as usize;
/// About this many rows decide the usual letters.
const SAMPLED_ROWS: usize = 128;

pub(super) struct Sketches {
    sketcher: Sketcher,
    /// For each `TILE` versions, their numbers of Xs and then their sketches, word by word.
    tiles: Vec<[u64; TILE]>,
    ids: Vec<u32>,
    /// The number of versions that were considered, in all and when expired ones were last dropped.
    seen: usize,
    seen_at_sweep: usize,
}

impl Sketches {
    pub(super) fn new(grid: &Grid, level: Level) -> Self {
        let sketcher = Sketcher::new(grid, level);
        Self { sketcher, tiles: Vec::new(), ids: Vec::new(), seen: 0, seen_at_sweep: 0 }
    }

    /// Adds the new versions that `row` or a later one can meet. Now and then it starts afresh, to
    /// be rid of those that have expired.
    pub(super) fn catch_up(&mut self, grid: &Grid, versions: &[Version], row: usize) {
        if versions.len() > self.seen_at_sweep + self.seen_at_sweep / 4 {
            (self.seen, self.seen_at_sweep) = (0, versions.len());
            self.tiles.clear();
            self.ids.clear();
        }
        let stride = self.stride();
        for (version, id) in versions[self.seen..].iter().zip(self.seen as u32 + 1..) {
            if row - version.row >= version.distances.end {
                continue;
            }
            let (start, lane) = (self.ids.len() / TILE * stride, self.ids.len() % TILE);
            self.ids.push(id);
            self.tiles.resize(start + stride, [0; TILE]);
            let (usual, unknown) = self.sketcher.sketch(grid.padded(version.cells, 0));
            self.tiles[start][lane] = unknown.iter().map(|bits| u64::from(bits.count_ones())).sum();
            self.tiles[start + 1..].iter_mut().zip(usual).for_each(|(to, bits)| to[lane] = *bits);
        }
        self.seen = versions.len();
    }

    /// The latest id that may differ from `cells` in at most `allowed` places of a run and that
    /// `accepts` takes, or `best` if it is later.
    pub(super) fn latest(
        &mut self,
        cells: &[u8],
        run: &Range<usize>,
        allowed: usize,
        best: u32,
        mut accepts: impl FnMut(u32) -> bool,
    ) -> u32 {
        let (level, stride) = (self.sketcher.level, self.stride());
        let words = run.start / BITS..run.end.div_ceil(BITS);
        let (usual, masks) = self.sketcher.sketch(cells);
        for word in words.clone() {
            masks[word] = !masks[word] & below(run.end, word) & !below(run.start, word);
        }
        let (offset, masks) = (1 + words.start, &masks[words.clone()]);
        let probe = Probe { offset, bits: &usual[words], masks, allowed };

        let first = self.ids.partition_point(|&id| id <= best) / TILE;
        let mut tiles = &self.tiles[first * stride..];
        while let Some((tile, close)) = last_close_tile(level, tiles, stride, &probe) {
            let lanes = (0..TILE).rev().filter(|lane| close >> lane & 1 == 1);
            let mut ids = lanes.filter_map(|lane| self.ids.get((first + tile) * TILE + lane));
            if let Some(&id) = ids.find(|&&id| id > best && accepts(id)) {
                return id;
            }
            tiles = &tiles[..tile * stride];
        }
        best
    }

    fn stride(&self) -> usize {
        1 + self.sketcher.usual_bits.len()
    }
}

/// The bits of the `word`-th word that stand for columns before `column`.
fn below(column: usize, word: usize) -> u64 {
    !u64::MAX.unbounded_shl(column.saturating_sub(word * BITS) as u32)
}

struct Sketcher {
    level: Level,
    length: usize,
    usual_row: Vec<u8>,
    unknown_row: Vec<u8>,
    usual_bits: Vec<u64>,
    unknown_bits: Vec<u64>,
}

impl Sketcher {
    fn new(grid: &Grid, level: Level) -> Self {
        let (length, words) = (grid.length(), grid.length().div_ceil(BITS));
        let mut counts = vec![[0_u32; OFF as usize + 1]; words * BITS];
        for row in (0..grid.rows()).step_by(grid.rows().div_ceil(SAMPLED_ROWS)) {
            let cells = counts.iter_mut().zip(grid.row(row));
            cells.for_each(|(counts, &cell)| counts[usize::from(cell)] += 1);
        }
        let usual = |counts: &[u32; _]| (0..OFF).max_by_key(|&cell| counts[usize::from(cell)]);
        Self {
            level,
            length,
            usual_row: counts.iter().filter_map(usual).collect(),
            unknown_row: vec![X; words * BITS],
            usual_bits: vec![0; words],
            unknown_bits: vec![0; words],
        }
    }

    /// Where a padded row has the usual letter, and where it has X.
    fn sketch(&mut self, cells: &[u8]) -> (&[u64], &mut [u64]) {
        equal_bits(self.level, [cells, &self.usual_row], &mut self.usual_bits);
        equal_bits(self.level, [cells, &self.unknown_row], &mut self.unknown_bits);
        let last = self.unknown_bits.len() - 1;
        self.unknown_bits[last] &= below(self.length, last);
        (&self.usual_bits, &mut self.unknown_bits)
    }
}
