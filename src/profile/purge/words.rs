//! Rows by their words: a hash table for each word of the row, chained from the latest row back.

use std::ops::Range;

use crate::profile::grid::{Grid, LONG_GAP, OFF, WORD};
use crate::profile::letters::X;

// A word that hangs over the end of a run is `OFF` there in a row that ends at the same column, and
// holds a difference in any other. That needs uncovered stretches to be longer than a word.
const _: () = assert!(WORD < LONG_GAP);

/// Rows get the ids 1, 2, ..., and 0 ends a chain. Words that collide only lengthen a chain.
pub(super) struct Words {
    /// For each word, `1 << bits` buckets.
    buckets: Vec<Bucket>,
    bits: u32,
    /// For each word, the rows with an X in it. They can match anything.
    wild: Vec<Bucket>,
    /// For each word and row, the id before it in its chain.
    previous: Vec<Vec<u32>>,
    /// For each row, the last search that looked at it.
    seen_by: Vec<u64>,
    searches: u64,
    chosen: Vec<Chains>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    latest: u32,
    size: u32,
}

/// The rows that can match one word.
struct Chains {
    word: u32,
    links: u32,
    latest: [u32; 2],
}

impl Words {
    pub(super) fn new(grid: &Grid) -> Self {
        let (rows, words) = (grid.rows(), grid.words(0).len());
        let bits = rows.max(2).ilog2();
        Self {
            buckets: vec![Bucket::default(); words << bits],
            bits,
            wild: vec![Bucket::default(); words],
            previous: (0..words).map(|_| Vec::with_capacity(rows)).collect(),
            seen_by: Vec::with_capacity(rows),
            searches: 0,
            chosen: Vec::new(),
        }
    }

    pub(super) fn insert(&mut self, words: &[[u8; WORD]]) {
        self.seen_by.push(0);
        let id = self.seen_by.len() as u32;
        for (word, &cells) in words.iter().enumerate() {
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
    }

    /// Chooses the `wanted` rarest words of a run, and returns the length of their chains. Too many
    /// Xs can leave too few words.
    pub(super) fn choose_rarest(
        &mut self,
        words: &[[u8; WORD]],
        run: &Range<usize>,
        wanted: usize,
    ) -> Option<usize> {
        self.chosen.clear();
        let touched = run.start / WORD..run.end.div_ceil(WORD);
        for (word, &cells) in touched.clone().zip(&words[touched]) {
            if let Some(bucket) = self.bucket(word, cells) {
                let (own, wild) = (self.buckets[bucket], self.wild[word]);
                let (links, latest) = (own.size + wild.size, [own.latest, wild.latest]);
                self.chosen.push(Chains { word: word as u32, links, latest });
            }
        }
        if self.chosen.len() < wanted {
            return None;
        }
        self.chosen.select_nth_unstable_by_key(wanted - 1, |chains| chains.links);
        self.chosen.truncate(wanted);
        Some(self.chosen.iter().map(|chains| chains.links as usize).sum())
    }

    /// The latest id that shares a chosen word and that `accepts` takes, or `best` if it is later.
    /// Each id that is accepted is later than the one before.
    pub(super) fn latest(&mut self, mut best: u32, mut accepts: impl FnMut(u32) -> bool) -> u32 {
        self.searches += 1;
        let mut is_new = |id: u32| {
            std::mem::replace(&mut self.seen_by[id as usize - 1], self.searches) != self.searches
        };
        for chains in &self.chosen {
            let previous = &self.previous[chains.word as usize];
            for mut id in chains.latest {
                while id > best && !(is_new(id) && accepts(id)) {
                    id = previous[id as usize - 1];
                }
                best = best.max(id);
            }
        }
        best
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
}
