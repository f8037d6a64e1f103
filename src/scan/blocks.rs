//! Cutting sequences into blocks of work that fit the first-level cache.
//!
//! A block packs its runs of unambiguous letters end to end. So kernels see neither ambiguous
//! letters nor the ends of records, and short records are scanned as fast as long ones.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::simd::scan::{STRIDE, count_four};
use crate::{Monitor, Result, Sequences};

/// Window starts in a full block.
pub(super) const BLOCK: usize = 1 << 14;
/// Results that a round of blocks should hold at most.
const ROUND_RESULTS: usize = 1 << 18;

/// A run of unambiguous letters of one sequence.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub sequence: usize,
    /// Where it starts in all the sequences' codes.
    pub position: usize,
    /// Where it starts in the block's codes.
    pub offset: usize,
    length: usize,
    /// Windows that start past this many of its letters belong to the next block.
    own: usize,
}

impl Run {
    pub fn windows(&self, width: usize) -> usize {
        self.own.min((self.length + 1).saturating_sub(width))
    }
}

/// The letters under the windows that start in some range.
pub(super) struct Block {
    pub runs: Vec<Run>,
    /// The runs end to end, then zeros for kernels to read past the end.
    pub codes: Vec<u8>,
    /// Room for a kernel's own form of the codes.
    pub words: Vec<u8>,
    /// The positions, in all the sequences' codes, at which its windows start.
    range: Range<usize>,
    widths: (usize, usize),
}

impl Block {
    pub fn new(widths: &[usize]) -> Self {
        let (least, most) = (widths.iter().min(), widths.iter().max());
        let widths = (*least.unwrap_or(&1), *most.unwrap_or(&1));
        let (runs, codes, words) = Default::default();
        Self { runs, codes, words, range: 0..0, widths }
    }

    /// The most codes that a block holds for motifs of these widths.
    pub fn capacity(widths: &[usize]) -> usize {
        BLOCK + 2 * (widths.iter().max().unwrap_or(&1) + STRIDE)
    }

    /// The number of codes at which a window of this block may start.
    pub fn starts(&self) -> usize {
        self.runs.last().map_or(0, |run| run.offset + run.own)
    }

    /// The run that holds a whole window at `offset` of the codes.
    pub fn run_of(&self, offset: usize, width: usize) -> Option<&Run> {
        let run = &self.runs[self.runs.partition_point(|run| run.offset <= offset) - 1];
        (offset - run.offset < run.windows(width)).then_some(run)
    }

    /// How often each unambiguous letter occurs where a window may start.
    pub fn letter_counts(&self, sequences: &Sequences) -> Vec<u64> {
        let codes = &sequences.all_codes()[self.range.clone()];
        let size = sequences.alphabet().size();
        (0..size as u8).step_by(4).flat_map(|first| count_four(codes, first)).take(size).collect()
    }

    pub fn fill(&mut self, sequences: &Sequences, range: Range<usize>) {
        let (narrowest, widest) = self.widths;
        let (offsets, ambiguous) = (sequences.offsets(), sequences.alphabet().size() as u8);
        let codes = sequences.all_codes();
        let codes = &codes[..codes.len().min(range.end + widest - 1)];
        let mut sequence = offsets.partition_point(|&offset| offset <= range.start) - 1;
        let (mut position, mut clean_end) = (range.start, range.start);
        self.runs.clear();
        self.codes.clear();
        self.range = range.clone();
        while position < range.end {
            if position == clean_end {
                let skipped = codes[position..range.end].iter().take_while(|&&c| c == ambiguous);
                position += skipped.count();
                let rest = &codes[position..];
                clean_end = position + memchr::memchr(ambiguous, rest).unwrap_or(rest.len());
                continue;
            }
            while offsets[sequence + 1] <= position {
                sequence += 1;
            }
            let end = clean_end.min(offsets[sequence + 1]);
            let (length, own) = (end - position, end.min(range.end) - position);
            if length >= narrowest {
                self.runs.push(Run { sequence, position, offset: self.codes.len(), length, own });
                self.codes.extend_from_slice(&codes[position..end]);
            }
            position = end;
        }
        self.codes.resize(self.codes.len() + widest + 2 * STRIDE, 0);
    }
}

/// Runs `work` on every block in parallel, and hands what it gives to `take` in order.
///
/// Memory stays bounded: blocks are sized by the `results_per_letter` that are expected, and a round
/// ends once it has its results, which `work` counts.
pub(super) fn in_rounds<T: Send>(
    sequences: &Sequences,
    widths: &[usize],
    results_per_letter: f64,
    monitor: &dyn Monitor,
    work: impl Fn(&mut Block) -> Result<(usize, T)> + Sync,
    mut take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let (letters, threads) = (sequences.all_codes().len(), rayon::current_num_threads());
    let share = |letters: usize| letters / (4 * threads);
    let size = share(letters)
        .max(8 * STRIDE)
        .min(share((ROUND_RESULTS as f64 / results_per_letter) as usize))
        .clamp(1, BLOCK);
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    while next.load(Ordering::Relaxed) < letters {
        let results = AtomicUsize::new(0);
        // Blocks are claimed in order, so those of a round are consecutive.
        let run = |_| {
            let (mut block, mut outputs) = (Block::new(widths), Vec::new());
            while results.load(Ordering::Relaxed) < ROUND_RESULTS
                && let start = next.fetch_add(size, Ordering::Relaxed)
                && start < letters
            {
                let range = start..letters.min(start + size);
                block.fill(sequences, range.clone());
                let outcome = monitor.check().and_then(|()| work(&mut block));
                let (count, output) =
                    outcome.inspect_err(|_| next.store(letters, Ordering::Relaxed))?;
                outputs.push((start, output));
                results.fetch_add(count, Ordering::Relaxed);
                let done = done.fetch_add(range.len(), Ordering::Relaxed) + range.len();
                monitor.progress("scanning", done as u64, letters as u64);
            }
            Ok(outputs)
        };
        let workers = (0..threads.min(letters.div_ceil(size))).into_par_iter().with_max_len(1);
        let outputs: Vec<_> = workers.map(run).collect::<Result<_>>()?;
        let mut outputs: Vec<_> = outputs.into_iter().flatten().collect();
        outputs.sort_unstable_by_key(|&(start, _)| start);
        take(outputs.into_iter().map(|(_, output)| output).collect())?;
    }
    Ok(())
}
