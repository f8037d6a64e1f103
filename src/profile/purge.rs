//! Removing stretches that are nearly identical to an earlier row, exactly as psiblast does.
//!
//! psiblast lets row a trim row a + d for d = 1, 2, ..., and for every a within each d. Each trim
//! sees the earlier ones, so it compares all pairs. Two facts avoid that:
//!
//! - A row's fate depends on earlier rows alone. So rows can be settled one by one, nearest
//!   neighbour first, if each keeps its [`Version`]s with the distances at which they held.
//! - Rows that differ in at most k places of a run agree in one of any k + 1 of its words. So only
//!   rows that share one of the k + 1 rarest words are compared, and an [`Index`] lists those.

use std::ops::Range;

use super::grid::{Grid, LONG_GAP, OFF, WORD, runs};
use super::letters::X;
use crate::simd::purge::differ_in_few;
use crate::{Monitor, Result, simd};

/// The identity, in percent, at which a row is trimmed by the query and by another row.
const QUERY_IDENTITY: usize = 100;
const ROW_IDENTITY: usize = 94;

// A word that hangs over the end of a run is `OFF` there in a row that ends at the same column, and
// holds a difference in any other. That needs uncovered stretches to be longer than a word.
const _: () = assert!(WORD < LONG_GAP);

/// Trims the grid, and returns the rows of it that are left, the query first.
pub(super) fn purge(grid: &mut Grid, monitor: &dyn Monitor) -> Result<Vec<usize>> {
    let rows = grid.rows();
    let (mut index, mut kept) = (Index::new(grid), vec![0]);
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
            let Some(nearest) = index.nearest(grid, row, cells, since, &mut trimmed) else {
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
        lasting.for_each(|version| index.insert(grid, version));
    }
    Ok(kept)
}

fn trim_as_query(grid: &Grid, row: usize, run: Range<usize>) -> Option<Range<usize>> {
    let rows = [grid.padded(0, run.start), grid.padded(row, run.start)];
    let is_copy = differ_in_few(simd::level(), rows, run.len(), X, 0);
    is_copy.then(|| trim_run(grid.row(0), grid.row(row), run, QUERY_IDENTITY))?
}

/// The columns of `c` that `a` trims, in each run of columns that either covers.
fn trim(a: &[u8], c: &[u8], trimmed: &mut Vec<Range<usize>>) {
    let mut end = 0;
    let is_covered = |column: &usize| a[*column] != OFF || c[*column] != OFF;
    while let Some(start) = (end..a.len()).find(is_covered) {
        end = (start..a.len()).find(|column| !is_covered(column)).unwrap_or(a.len());
        trimmed.extend(trim_run(a, c, start..end, ROW_IDENTITY));
    }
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

/// A row between two of the trims that it suffers.
struct Version {
    /// The row's place in the alignment.
    row: usize,
    /// The row of the grid that holds its cells.
    cells: usize,
    /// How far ahead the rows are that meet this version.
    distances: Range<usize>,
}

/// Versions by their words: a hash table for each word of the row, chained from the latest back.
///
/// A version's id is its place in `versions` plus 1, and the id 0 ends a chain. Words that collide
/// only lengthen a chain.
struct Index {
    versions: Vec<Version>,
    /// For each word, `1 << bits` buckets.
    buckets: Vec<Bucket>,
    bits: u32,
    /// For each word, the versions with an X in it. They can match anything.
    wild: Vec<Bucket>,
    /// For each word and version, the id before it in its chain.
    previous: Vec<Vec<u32>>,
    /// For each version, the last search that looked at it.
    seen_by: Vec<u64>,
    searches: u64,
    /// Scratch: the length of each word's chains, the word, and the latest id in its bucket.
    probes: Vec<(u32, u32, u32)>,
    level: simd::Level,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    latest: u32,
    size: u32,
}

impl Index {
    fn new(grid: &Grid) -> Self {
        let (rows, words) = (grid.rows(), grid.words(0).len());
        let bits = rows.max(2).ilog2();
        Self {
            versions: Vec::with_capacity(rows),
            buckets: vec![Bucket::default(); words << bits],
            bits,
            wild: vec![Bucket::default(); words],
            previous: (0..words).map(|_| Vec::with_capacity(rows)).collect(),
            seen_by: Vec::with_capacity(rows),
            searches: 0,
            probes: Vec::new(),
            level: simd::level(),
        }
    }

    /// The bucket of the `word`-th word of a row, unless there is an X in it.
    fn bucket(&self, word: usize, cells: [u8; WORD]) -> Option<usize> {
        const ONES: u64 = u64::from_le_bytes([1; WORD]);
        let cells = u64::from_le_bytes(cells);
        // Codes are below 128, so adding 127 sets the top bit of every byte that is not zero.
        let others = ((cells ^ (ONES * u64::from(X))) + ONES * 127) & (ONES << 7);
        let hash = (cells ^ (cells >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.bits);
        (others == ONES << 7).then_some((word << self.bits) + hash as usize)
    }

    fn insert(&mut self, grid: &Grid, version: Version) {
        let id = self.versions.len() as u32 + 1;
        for (word, &cells) in grid.words(version.cells).iter().enumerate() {
            if cells == [OFF; WORD] {
                self.previous[word].push(0);
                continue;
            }
            let bucket = match self.bucket(word, cells) {
                Some(bucket) => &mut self.buckets[bucket],
                None => &mut self.wild[word],
            };
            self.previous[word].push(bucket.latest);
            *bucket = Bucket { latest: id, size: bucket.size + 1 };
        }
        self.versions.push(version);
        self.seen_by.push(0);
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
        let mut best = 0;
        // Whatever is trimmed reaches the identity as a whole, so one of its runs does too.
        for run in runs(grid.row(cells)) {
            let unknown = memchr::memchr_iter(X, &grid.row(cells)[run.clone()]).count();
            if unknown == run.len() {
                continue;
            }
            let allowed = (run.len() - unknown) * (100 - ROW_IDENTITY) / ROW_IDENTITY;
            let has_probes = self.choose_probes(grid.words(cells), &run, allowed + 1);
            self.searches += 1;
            let mut trims = |id: u32| {
                let (version, seen_by) =
                    (&self.versions[id as usize - 1], &mut self.seen_by[id as usize - 1]);
                let distance = row - version.row;
                if std::mem::replace(seen_by, self.searches) == self.searches
                    || distance <= beyond
                    || !version.distances.contains(&distance)
                {
                    return false;
                }
                let rows = [grid.padded(version.cells, run.start), grid.padded(cells, run.start)];
                if !differ_in_few(self.level, rows, run.len(), X, allowed) {
                    return false;
                }
                let before = trimmed.len();
                trim(grid.row(version.cells), grid.row(cells), trimmed);
                trimmed.len() > before && {
                    trimmed.drain(..before);
                    true
                }
            };
            if !has_probes {
                let mut all = (best + 1..=self.versions.len() as u32).rev();
                best = all.find(|&id| trims(id)).unwrap_or(best);
                continue;
            }
            for &(_, word, latest) in &self.probes {
                let previous = &self.previous[word as usize];
                for mut id in [latest, self.wild[word as usize].latest] {
                    while id > best && !trims(id) {
                        id = previous[id as usize - 1];
                    }
                    best = best.max(id);
                }
            }
        }
        Some(self.versions[(best as usize).checked_sub(1)?].row)
    }

    /// Puts the `wanted` rarest words of a run in `probes`. Too many Xs can leave too few.
    fn choose_probes(&mut self, words: &[[u8; WORD]], run: &Range<usize>, wanted: usize) -> bool {
        self.probes.clear();
        let touched = run.start / WORD..run.end.div_ceil(WORD);
        for (word, &cells) in touched.clone().zip(&words[touched]) {
            if let Some(bucket) = self.bucket(word, cells) {
                let Bucket { latest, size } = self.buckets[bucket];
                self.probes.push((size + self.wild[word].size, word as u32, latest));
            }
        }
        self.probes.sort_unstable_by_key(|&(size, ..)| size);
        self.probes.truncate(wanted);
        self.probes.len() == wanted
    }
}
