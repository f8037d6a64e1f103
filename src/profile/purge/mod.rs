//! Removing stretches that are nearly identical to an earlier row, exactly as psiblast does.
//!
//! psiblast lets row a trim row a + d for d = 1, 2, ..., and for every a within each d. Each trim
//! sees the earlier ones, so it compares all pairs. Two facts avoid that:
//!
//! - A row's fate depends on earlier rows alone. So rows can be settled one by one, nearest
//!   neighbour first, if each keeps its [`Version`]s with the distances at which they held.
//! - Rows that differ in at most k places of a run agree in one of any k + 1 of its words. So only
//!   rows that share one of the k + 1 rarest words are compared, and [`Words`] lists those.
//!
//! Where the rows are so alike that even those words are common, [`Sketches`] sift all the rows.

mod sketches;
mod version;
mod words;

use std::ops::Range;

use sketches::Sketches;
use version::Version;
use words::Words;

use super::grid::{Grid, OFF, runs};
use super::letters::X;
use crate::simd::purge::differ_in_few;
use crate::{Monitor, Result, simd};

/// The identity, in percent, at which a row is trimmed by the query and by another row.
const QUERY_IDENTITY: usize = 100;
const ROW_IDENTITY: usize = 94;

/// Following one link of a chain takes as long as sifting about this many columns of sketches.
const COLUMNS_PER_LINK: usize = 1 << 16;
/// So few links are followed whatever sifting would cost.
const FEW_LINKS: usize = 64;

/// Trims the grid, and returns the rows of it that are left, the query first.
pub(super) fn purge(grid: &mut Grid, monitor: &dyn Monitor) -> Result<Vec<usize>> {
    let rows = grid.rows();
    let (mut earlier, mut kept) = (Earlier::new(grid), vec![0]);
    let (mut versions, mut trimmed) = (Vec::new(), Vec::new());
    for row in 1..rows {
        if row % 64 == 0 {
            monitor.check()?;
            monitor.progress("purging rows", row as u64, rows as u64);
        }
        trimmed.clear();
        trimmed.extend(runs(grid.row(row)).filter_map(|run| trim_as_query(grid, row, run)));
        trimmed.drain(..).for_each(|columns| grid.switch_off(row, columns));

        let (mut cells, mut since) = (row, 0);
        loop {
            let Some(nearest) = earlier.nearest(grid, row, cells, since, &mut trimmed) else {
                if runs(grid.row(cells)).next().is_some() {
                    kept.push(cells);
                    versions.push(Version { row, cells, distances: since..usize::MAX });
                }
                break;
            };
            let distance = row - nearest;
            versions.push(Version { row, cells, distances: since..distance });
            if covers_only(grid.row(cells), &trimmed) {
                break;
            }
            (cells, since) = (grid.duplicate(cells), distance);
            trimmed.drain(..).for_each(|columns| grid.switch_off(cells, columns));
        }
        // No row is nearer than 1, so a version that ends there trims nothing.
        let lasting = versions.drain(..).filter(|version| version.distances.end > 1);
        lasting.for_each(|version| earlier.insert(grid, version));
    }
    Ok(kept)
}

fn trim_as_query(grid: &Grid, row: usize, run: Range<usize>) -> Option<Range<usize>> {
    let rows = [grid.padded(0, run.start), grid.padded(row, run.start)];
    let is_copy = differ_in_few(simd::level(), rows, run.len(), X, 0);
    is_copy.then(|| trim_run(grid.row(0), grid.row(row), run, QUERY_IDENTITY))?
}

/// Whether `a` trims `c` in any run of columns that either covers. If so, `trimmed` becomes where.
fn trim(a: &[u8], c: &[u8], trimmed: &mut Vec<Range<usize>>) -> bool {
    let (mut end, before) = (0, trimmed.len());
    let is_covered = |column: &usize| a[*column] != OFF || c[*column] != OFF;
    while let Some(start) = (end..a.len()).find(is_covered) {
        end = (start..a.len()).find(|column| !is_covered(column)).unwrap_or(a.len());
        trimmed.extend(trim_run(a, c, start..end, ROW_IDENTITY));
    }
    let trims = trimmed.len() > before;
    if trims {
        trimmed.drain(..before);
    }
    trims
}

/// Columns with an X count for nothing, and those that lead a run within the row are spared.
fn trim_run(a: &[u8], c: &[u8], run: Range<usize>, identity: usize) -> Option<Range<usize>> {
    let pairs = a[run.clone()].iter().zip(&c[run.clone()]);
    let counts = |(&a, &c): (&u8, &u8)| (a != X) & (c != X);
    let (mut counted, mut same) = (0, 0);
    for (a, c) in pairs.clone() {
        counted += u32::from(counts((a, c)));
        same += u32::from((a == c) & (*a != X));
    }
    let first = run.start + pairs.clone().position(counts)?;
    let start = if run.start == 0 { 0 } else { first };
    (100 * same as usize >= identity * counted as usize).then_some(start..run.end)
}

fn covers_only(cells: &[u8], trimmed: &[Range<usize>]) -> bool {
    runs(cells).all(|run| trimmed.iter().any(|cut| cut.start <= run.start && run.end <= cut.end))
}

/// The versions of the rows that are settled, in order. A version's id is its place plus 1.
struct Earlier {
    versions: Vec<Version>,
    words: Words,
    /// Made when they are first needed.
    sketches: Option<Sketches>,
    level: simd::Level,
}

impl Earlier {
    fn new(grid: &Grid) -> Self {
        let versions = Vec::with_capacity(grid.rows());
        Self { versions, words: Words::new(grid), sketches: None, level: simd::level() }
    }

    fn insert(&mut self, grid: &Grid, version: Version) {
        self.words.insert(grid.words(version.cells));
        self.versions.push(version);
    }

    /// The nearest row, more than `beyond` rows before `row`, that trims the grid's row `cells`.
    /// What it trims is left in `trimmed`.
    fn nearest(
        &mut self,
        grid: &Grid,
        row: usize,
        cells: usize,
        beyond: usize,
        trimmed: &mut Vec<Range<usize>>,
    ) -> Option<usize> {
        let Self { versions, words, sketches, level } = self;
        let mut best = 0;
        // Whatever is trimmed reaches the identity as a whole, so one of its runs does too.
        for run in runs(grid.row(cells)) {
            let unknown = memchr::memchr_iter(X, &grid.row(cells)[run.clone()]).count();
            if unknown == run.len() {
                continue;
            }
            let allowed = (run.len() - unknown) * (100 - ROW_IDENTITY) / ROW_IDENTITY;
            let mut trims = |id: u32| {
                let version = &versions[id as usize - 1];
                let distance = row - version.row;
                let rows = [grid.padded(version.cells, run.start), grid.padded(cells, run.start)];
                distance > beyond
                    && version.distances.contains(&distance)
                    && differ_in_few(*level, rows, run.len(), X, allowed)
                    && trim(grid.row(version.cells), grid.row(cells), trimmed)
            };
            let most_links = FEW_LINKS + versions.len() * (run.len() + 128) / COLUMNS_PER_LINK;
            let links = words.choose_rarest(grid.words(cells), &run, allowed + 1);
            let links = links.unwrap_or(usize::MAX);
            let sifted = (links > most_links).then(|| {
                let sketches = sketches.get_or_insert_with(|| Sketches::new(grid, *level));
                sketches.catch_up(grid, versions, row);
                // Sketches tell little among rows that mostly lack the usual letters.
                sketches.latest(grid.row(cells), &run, allowed, best, links, &mut trims)
            });
            best = sifted.flatten().unwrap_or_else(|| words.latest(best, trims));
        }
        Some(versions[(best as usize).checked_sub(1)?].row)
    }
}
