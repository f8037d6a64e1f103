//! Rows as one bit a cell: whether it lacks its column's usual letter.
//!
//! Two rows differ wherever their sketches do, and among close relatives hardly anywhere else.
//! Sketches are stored by column, so a row is compared with a whole tile of others at once.

use std::ops::Range;

use super::version::Version;
use crate::profile::grid::{Grid, OFF};
use crate::profile::letters::X;
use crate::simd::Level;
use crate::simd::purge::{Plane, Probe, TILE};

const BITS: usize = u64::BITS as usize;
/// About this many rows decide the usual letters.
const SAMPLED_ROWS: usize = 128;
/// Binary digits of a count of cells.
const DIGITS: usize = u32::BITS as usize;

pub(super) struct Sketches {
    level: Level,
    usual: Vec<u8>,
    /// For each `TILE` versions, a plane for each column, and then one for each digit of their
    /// numbers of unusual cells and of Xs.
    tiles: Vec<Vec<Plane>>,
    /// How many digits each of those two numbers needs.
    digits: [usize; 2],
    ids: Vec<u32>,
    probe: Probe,
    /// The number of versions that were considered, in all and when expired ones were last dropped.
    seen: usize,
    seen_at_sweep: usize,
}

impl Sketches {
    pub(super) fn new(grid: &Grid, level: Level) -> Self {
        let mut counts = vec![[0_u32; OFF as usize + 1]; grid.length()];
        for row in (0..grid.rows()).step_by(grid.rows().div_ceil(SAMPLED_ROWS)) {
            let cells = counts.iter_mut().zip(grid.row(row));
            cells.for_each(|(counts, &cell)| counts[usize::from(cell)] += 1);
        }
        let usual = |counts: &[u32; _]| (0..OFF).max_by_key(|&cell| counts[usize::from(cell)]);
        let usual = counts.iter().filter_map(usual).collect();
        let (tiles, digits, ids, probe) = Default::default();
        Self { level, usual, tiles, digits, ids, probe, seen: 0, seen_at_sweep: 0 }
    }

    /// Adds the new versions that `row` or a later one can meet. Now and then it starts afresh, to
    /// be rid of those that have expired.
    pub(super) fn catch_up(&mut self, grid: &Grid, versions: &[Version], row: usize) {
        if versions.len() > self.seen_at_sweep + self.seen_at_sweep / 4 {
            (self.seen, self.seen_at_sweep) = (0, versions.len());
            self.tiles.clear();
            self.ids.clear();
        }
        for (version, id) in versions[self.seen..].iter().zip(self.seen as u32 + 1..) {
            if row - version.row < version.distances.end {
                self.insert(id, grid.row(version.cells));
            }
        }
        self.seen = versions.len();
    }

    fn insert(&mut self, id: u32, cells: &[u8]) {
        let (tile, lane) = (self.ids.len() / TILE, self.ids.len() % TILE);
        self.ids.push(id);
        self.tiles.resize_with(tile + 1, || vec![Plane::default(); cells.len() + 2 * DIGITS]);
        let (columns, numbers) = self.tiles[tile].split_at_mut(cells.len());
        let set = |plane: &mut Plane, bit: bool| {
            plane.0[lane / BITS] |= u64::from(bit) << (lane % BITS);
        };
        let mut counts = [0, memchr::memchr_iter(X, cells).count()];
        for ((plane, cell), usual) in columns.iter_mut().zip(cells).zip(&self.usual) {
            set(plane, cell != usual);
            counts[0] += usize::from(cell != usual);
        }
        for ((planes, digits), count) in
            numbers.chunks_mut(DIGITS).zip(&mut self.digits).zip(counts)
        {
            *digits = (*digits).max((usize::BITS - count.leading_zeros()) as usize);
            (0..*digits).for_each(|digit| set(&mut planes[digit], count >> digit & 1 == 1));
        }
    }

    /// The latest id that may differ from `cells` in at most `allowed` places of a run and that
    /// `accepts` takes, or `best` if it is later. It gives up once `most_refusals` were not taken.
    pub(super) fn latest(
        &mut self,
        cells: &[u8],
        run: &Range<usize>,
        allowed: usize,
        best: u32,
        mut most_refusals: usize,
        mut accepts: impl FnMut(u32) -> bool,
    ) -> Option<u32> {
        self.set_probe(cells, run, allowed);
        let first = self.ids.partition_point(|&id| id <= best) / TILE;
        for (tile, ids) in self.tiles.iter().zip(self.ids.chunks(TILE)).skip(first).rev() {
            let close = self.probe.rows_within(self.level, tile).0;
            for (ids, mut bits) in ids.chunks(BITS).zip(close).rev() {
                bits &= u64::MAX >> (BITS - ids.len());
                while let Some(lane) = bits.checked_ilog2() {
                    let id = ids[lane as usize];
                    if id <= best || accepts(id) {
                        return Some(id.max(best));
                    }
                    most_refusals = most_refusals.checked_sub(1)?;
                    bits ^= 1 << lane;
                }
            }
        }
        Some(best)
    }

    /// The probe sums the places of a run, but for its Xs, in which a sketch differs from that of
    /// `cells`. Each X of the other row may undo one.
    fn set_probe(&mut self, cells: &[u8], run: &Range<usize>, allowed: usize) {
        let Self { probe, usual, digits, .. } = self;
        let length = cells.len();
        let is_unusual = |column: usize| cells[column] != usual[column];
        let counts = |column: usize| run.contains(&column) && cells[column] != X;
        let unusual = run.clone().filter(|&column| is_unusual(column)).count();
        probe.reset(allowed);
        (0..digits[1]).for_each(|digit| probe.subtract(length + DIGITS + digit, digit));
        if run.len() <= length - run.len() + unusual {
            let columns = run.clone().filter(|&column| counts(column));
            return columns.for_each(|column| probe.add(column, is_unusual(column), 0));
        }
        // Fewer planes are read by starting from the other row's unusual cells, and correcting that.
        (0..digits[0]).for_each(|digit| probe.add(length + digit, false, digit));
        for column in 0..length {
            if !counts(column) {
                probe.subtract(column, 0);
            } else if is_unusual(column) {
                probe.invert(column);
            }
        }
    }
}
