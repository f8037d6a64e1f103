//! Finding the letters that copy earlier ones: duplicated sequences, Alu, long tandem repeats.
//!
//! A copy costs almost nothing to describe, so a motif must not be credited with it. What tells a
//! repeat from two sites of a motif is that the likeness goes on past the widest motif allowed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::options::Rules;
use super::width::Frame;
use crate::em::engine::{Engine, Window};
use crate::sequences::{Runs, Sample, words::rolling_with_reverse};
use crate::{Result, Strand};

/// One word in this many is indexed.
const SPARSITY: u64 = 6;
/// An alignment ends where its score has fallen by this much. A match scores 1.
const DROP: i32 = 12;
/// The score that a repeat has outside its best motif-sized window: about one in a million.
const SURPLUS: i32 = 11;
/// Shorter sequences can be equal by chance, or because they are the sites themselves.
const SHORTEST_DUPLICATE: usize = 20;
/// Letters on each side of a copy that go with it. An alignment often ends before the repeat does,
/// and the scraps of many copies would pass for a motif.
const FRINGE: usize = 40;
/// Bits per site, in columns beyond the widest motif, that mark a candidate as a piece of a repeat.
const BITS_BEYOND: f64 = 2.0;
/// So many columns in a row that say nothing end an element: what follows is another motif.
const BREAK: usize = 5;
/// Letters on each side of such a piece that are taken for the same repeat.
const REACH: usize = 60;
/// An odd constant with well-mixed bits: 2^64 over the golden ratio.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The stretches that repeat earlier letters, in the order of their starts.
pub(super) fn find(
    engine: &Engine,
    runs: &Runs,
    all: &Sample,
    rules: &Rules,
) -> Result<Vec<Range<usize>>> {
    let index = Index::new(engine, runs, rules.widest_motif());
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
    let mut copies = found.collect::<Result<Vec<_>>>()?.concat();
    copies.extend(duplicates(engine));
    copies.sort_unstable_by_key(|copy| copy.start);
    Ok(copies)
}

/// Whether a candidate's sites agree far beyond any motif's width. Old repeats, whose copies are too
/// unlike for [`find`] to pair them all, show up this way.
pub(super) fn is_piece(
    corpus: &Corpus,
    code: &ColumnCode,
    rules: &Rules,
    sites: &[Window],
    width: usize,
) -> bool {
    let widest = rules.widest_motif();
    let gains = Frame::new(corpus, &corpus.unambiguous, sites, width, widest).gains(code);
    let is_break = |columns: &[f64]| columns.iter().all(|&gain| gain <= 0.0);
    let start = gains[..widest].windows(BREAK).rposition(is_break).unwrap_or(0);
    let after = gains[widest + width..].windows(BREAK).position(is_break).unwrap_or(widest);
    let gains: Vec<f64> =
        gains[start..widest + width + after].iter().map(|gain| gain.max(0.0)).collect();
    let within =
        gains.windows(widest.min(gains.len())).map(|run| run.iter().sum()).fold(0.0, f64::max);
    let count: f64 = sites.iter().map(|site| f64::from(site.posterior)).sum();
    gains.iter().sum::<f64>() - within > BITS_BEYOND * count
}

/// The letters in and around the likely sites of a piece of a repeat.
pub(super) fn surroundings(corpus: &Corpus, sites: &[Window], width: usize) -> Vec<Range<usize>> {
    let around = |site: &Window| {
        let (span, start) =
            (corpus.engine.sequences.span(site.sequence as usize), site.start as usize);
        start.saturating_sub(REACH).max(span.start)..(start + width + REACH).min(span.end)
    };
    sites.iter().filter(|site| site.posterior > 0.3).map(around).collect()
}

/// The sequences that equal an earlier one.
fn duplicates(engine: &Engine) -> Vec<Range<usize>> {
    let (sequences, hasher) = (engine.sequences, BuildHasherDefault::<DefaultHasher>::default());
    let long = (0..sequences.len())
        .into_par_iter()
        .filter(|&i| sequences.span(i).len() >= SHORTEST_DUPLICATE);
    let mut hashes: Vec<_> = long.map(|i| (hasher.hash_one(sequences.codes(i)), i)).collect();
    hashes.par_sort_unstable();
    let is_copy = |pair: &&[(u64, usize)]| {
        pair[0].0 == pair[1].0 && sequences.codes(pair[0].1) == sequences.codes(pair[1].1)
    };
    hashes.windows(2).filter(is_copy).map(|pair| sequences.span(pair[1].1)).collect()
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
    engine: &'a Engine<'a>,
    runs: &'a Runs,
    word_length: usize,
    max_width: usize,
    mismatch: i32,
    /// Position, then hash bits, then strand: the least entry wins in whatever order they come.
    slots: Vec<AtomicU64>,
}

impl<'a> Index<'a> {
    fn new(engine: &'a Engine, runs: &'a Runs, max_width: usize) -> Self {
        let (alphabet, letters) = (engine.sequences.alphabet(), engine.sequences.all_codes().len());
        // Long enough that a word seldom comes twice by chance.
        let word_bits = (letters.max(1 << 16).ilog2() as usize + 6).min(40);
        Self {
            engine,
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
        const BATCH: usize = 1024;
        let sequences = self.engine.sequences;
        let shift = sequences.alphabet().bits_per_letter();
        let (length, two_strands) = (self.word_length, self.engine.strands() == 2);
        words.resize(BATCH, Word::default());
        for first in run.clone().step_by(BATCH) {
            self.engine.monitor.check()?;
            let mut kept = 0;
            let codes = &sequences.all_codes()[first..run.end.min(first + BATCH + length - 1)];
            for ([forward, reverse], last) in
                rolling_with_reverse(codes, length, shift).zip(first + length - 1..)
            {
                let flipped = two_strands & (reverse < forward);
                let hash = if flipped { reverse } else { forward }.wrapping_mul(MIXER);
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
        copies: &mut Vec<Range<usize>>,
    ) -> Result<()> {
        let mut scores = Vec::new();
        for run in self.runs.of(sequence) {
            let (mut open, mut tried, first_letter) = (run.clone(), None, run.start);
            self.for_words(run, words, |words| {
                for word in words {
                    let (slot, entry) = self.slot(word);
                    let first = slot.load(Ordering::Relaxed);
                    let (here, flipped) = (word.last as usize, (first ^ entry) & 1 == 1);
                    if first == entry || (first ^ entry) as u32 > 1 || here < open.start {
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
                        copies.push(
                            copy.start.saturating_sub(FRINGE).max(first_letter)
                                ..(copy.end + FRINGE).min(open.end),
                        );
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
        let (codes, offsets) = (self.engine.sequences.all_codes(), self.engine.sequences.offsets());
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
                } else if sum < best - DROP - self.mismatch.abs() {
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
