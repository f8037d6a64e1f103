//! Finding the stretches that copy earlier ones: overlapping peaks, Alu, long tandem repeats.
//!
//! A copy costs almost nothing to describe, so a motif must not be credited with it. What tells a
//! copy from two sites of a motif is that the likeness goes on past the widest motif allowed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::sequences::words::rolling_with_reverse;
use crate::sequences::{Runs, Sample};
use crate::{Monitor, Result, Sequences, Strand};

/// One word in this many is indexed.
const SPARSITY: u64 = 6;
/// The score that a copy has outside its best motif-sized window: about one in a million. A match
/// scores 1, and an alignment ends where its score has fallen by more than this.
const SURPLUS: i32 = 11;

/// A stretch that repeats earlier letters.
pub(crate) struct Copied {
    /// With the letters beside it: an alignment often ends before the repeat does, and the scraps
    /// of many copies would pass for a motif.
    pub letters: Range<usize>,
    pub source: Range<usize>,
}

/// The copies within `runs`, in the order of their starts. No motif is wider than `max_width`.
pub(crate) fn find(
    sequences: &Sequences,
    runs: &Runs,
    two_strands: bool,
    max_width: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Copied>> {
    let (index, all) =
        (Index::new(sequences, runs, two_strands, max_width, monitor), Sample::all(sequences));
    all.tasks().try_for_each(|indices| {
        let mut words = Vec::new();
        indices.iter().try_for_each(|&sequence| index.insert(sequence as usize, &mut words))
    })?;
    let found = all.tasks().map(|indices| {
        let (mut words, mut copies) = (Vec::new(), Vec::new());
        indices.iter().try_for_each(|&sequence| {
            index.find_copies(sequence as usize, &mut words, &mut copies)
        })?;
        Ok(copies)
    });
    let mut copies: Vec<Copied> =
        found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    copies.sort_by_key(|copy| copy.letters.start);
    Ok(copies)
}

/// An indexed word.
#[derive(Clone, Copy, Default)]
struct Word {
    hash: u64,
    /// Where its last letter is.
    last: u32,
    /// Whether the hash is that of its reverse complement.
    flipped: bool,
}

/// The first occurrence of some of the words.
struct Index<'a> {
    sequences: &'a Sequences,
    monitor: &'a dyn Monitor,
    two_strands: bool,
    runs: &'a Runs,
    word_length: usize,
    max_width: usize,
    mismatch: i32,
    /// Position, then hash bits, then strand: the least entry wins in whatever order they come.
    slots: Vec<AtomicU64>,
}

impl<'a> Index<'a> {
    fn new(
        sequences: &'a Sequences,
        runs: &'a Runs,
        two_strands: bool,
        max_width: usize,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let (alphabet, letters) = (sequences.alphabet(), sequences.all_codes().len());
        // Long enough that a word seldom comes twice by chance.
        let word_bits = (letters.max(1 << 16).ilog2() as usize + 6).min(40);
        Self {
            sequences,
            monitor,
            two_strands,
            runs,
            word_length: word_bits.div_ceil(alphabet.bits_per_letter()),
            max_width,
            // Repeats are nucleotides over two thirds alike, but proteins over six sevenths:
            // the motifs of a protein family are what its members have in common.
            mismatch: if alphabet.size() <= 4 { -2 } else { -6 },
            slots: (0..2 * letters / SPARSITY as usize + 1)
                .into_par_iter()
                .map(|_| AtomicU64::new(u64::MAX))
                .collect(),
        }
    }

    /// Calls `visit` on batches of a run's indexed words.
    fn for_words(
        &self,
        run: Range<usize>,
        words: &mut Vec<Word>,
        mut visit: impl FnMut(&[Word]),
    ) -> Result<()> {
        let sequences = self.sequences;
        let shift = sequences.alphabet().bits_per_letter();
        let (length, batch) = (self.word_length, 1024);
        words.resize(batch, Word::default());
        for first in run.clone().step_by(batch) {
            self.monitor.check()?;
            let mut kept = 0;
            let codes = &sequences.all_codes()[first..run.end.min(first + batch + length - 1)];
            for ([forward, reverse], last) in
                rolling_with_reverse(codes, length, shift).zip(first + length - 1..)
            {
                let least = forward.min(reverse | if self.two_strands { 0 } else { u64::MAX });
                // Fibonacci hashing: the factor is 2^64 over the golden ratio.
                let (hash, flipped) = (least.wrapping_mul(0x9e37_79b9_7f4a_7c15), least != forward);
                words[kept] = Word { hash, last: last as u32, flipped };
                kept += usize::from(hash < u64::MAX / SPARSITY);
            }
            visit(&words[..kept]);
        }
        Ok(())
    }

    fn slot(&self, word: &Word) -> (&AtomicU64, u64) {
        let slot = (u128::from(word.hash * SPARSITY) * self.slots.len() as u128) >> 64;
        let entry =
            u64::from(word.last) << 32 | (word.hash & 0x7fff_ffff) << 1 | u64::from(word.flipped);
        (&self.slots[slot as usize], entry)
    }

    fn insert(&self, sequence: usize, words: &mut Vec<Word>) -> Result<()> {
        self.runs.of(sequence).try_for_each(|run| {
            self.for_words(run, words, |words| {
                for (slot, entry) in words.iter().map(|word| self.slot(word)) {
                    slot.fetch_min(entry, Ordering::Relaxed);
                }
            })
        })
    }

    fn find_copies(
        &self,
        sequence: usize,
        words: &mut Vec<Word>,
        copies: &mut Vec<Copied>,
    ) -> Result<()> {
        let mut scores = Vec::new();
        for run in self.runs.of(sequence) {
            let (mut open, mut tried, first_letter) = (run.clone(), None, run.start);
            self.for_words(run, words, |words| {
                for word in words {
                    let (slot, entry) = self.slot(word);
                    let first = slot.load(Ordering::Relaxed);
                    let (here, flipped) = (word.last as usize, (first ^ entry) & 1 == 1);
                    if (first == entry) | ((first ^ entry) as u32 > 1) | (here < open.start) {
                        continue;
                    }
                    let there =
                        (first >> 32) as usize - if flipped { self.word_length - 1 } else { 0 };
                    let diagonal = (flipped, if flipped { here + there } else { here - there });
                    // It may run back into the last copy: a repeat is often told from several sources.
                    let within =
                        open.start.saturating_sub(2 * self.max_width).max(first_letter)..open.end;
                    if tried.replace(diagonal) != Some(diagonal)
                        && let Some(copy) = self.align(here, there, flipped, &within, &mut scores)
                    {
                        open.start = open.start.max(copy.end);
                        let fringe = self.max_width;
                        let before = if flipped { copy.end - 1 - here } else { here - copy.start };
                        copies.push(Copied {
                            letters: copy.start.saturating_sub(fringe).max(first_letter)
                                ..(copy.end + fringe).min(open.end),
                            source: there - before..there - before + copy.len(),
                        });
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Extends the pair of letters `here` and `there` both ways, without gaps and within `open`.
    fn align(
        &self,
        here: usize,
        there: usize,
        flipped: bool,
        open: &Range<usize>,
        scores: &mut Vec<i8>,
    ) -> Option<Range<usize>> {
        let (codes, offsets) = (self.sequences.all_codes(), self.sequences.offsets());
        let next = offsets.partition_point(|&offset| offset <= there);
        let source = offsets[next - 1]..offsets[next];
        let score = |step: isize| {
            let copy = here.checked_add_signed(step).filter(|at| open.contains(at))?;
            let original = there.checked_add_signed(if flipped { -step } else { step });
            let original = original.filter(|at| source.contains(at) && *at < copy)?;
            Some(if codes[copy] == Strand::BOTH[usize::from(flipped)].letter(codes[original]) {
                1
            } else {
                self.mismatch
            })
        };
        scores.clear();
        let mut extend = |steps: &mut dyn Iterator<Item = isize>| {
            let (mut sum, mut best, mut end) = (0, 0, scores.len());
            for score in steps.map_while(score) {
                sum += score;
                scores.push(score as i8);
                if sum > best {
                    (best, end) = (sum, scores.len());
                } else if sum < best - SURPLUS + self.mismatch {
                    break;
                }
            }
            scores.truncate(end);
            (best, end)
        };
        let (backward, behind) = extend(&mut (1..).map(|step| -step));
        let (forward, length) = extend(&mut (0..));
        scores[..behind].reverse();
        let (mut window, mut best_window) = (0, 0);
        for (place, &score) in scores.iter().enumerate() {
            window +=
                i32::from(score - place.checked_sub(self.max_width).map_or(0, |out| scores[out]));
            best_window = best_window.max(window);
        }
        (backward + forward - best_window >= SURPLUS).then(|| here - behind..here - behind + length)
    }
}
