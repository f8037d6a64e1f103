//! Scores without a threshold: of every window, and the best of each sequence.
//!
//! Bases are looked up four at a time, in tables that hold several strands and motifs side by side.

use ndarray::Array2;
use rayon::prelude::*;

use super::Scanner;
use super::blocks::{BLOCK, Block, in_rounds};
use crate::score::ScoreMatrix;
use crate::simd::scan::{self, LANES, Lanes, WordTables};
use crate::{Error, Monitor, Result, Sequences, Strand, memory};

const WORD_BASES: usize = 4;
/// Windows that are scored between two looks at the monitor.
pub(super) const WINDOWS_AT_ONCE: usize = 1 << 10;

impl Scanner {
    /// The score of every window under the motif of that index, of shape (letters, strands).
    ///
    /// Row `i` is the window that starts at position `i` of [`Sequences::all_codes`]. It is NaN if
    /// that window holds an ambiguous letter or runs past the end of its sequence.
    pub fn scores(
        &self,
        motif: usize,
        sequences: &Sequences,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f32>> {
        let shape = (sequences.all_codes().len(), self.strands);
        memory::ensure("the scores", shape.0.saturating_mul(shape.1 * size_of::<f32>()))?;
        let mut scores = Array2::zeros(shape);
        self.scores_into(motif, sequences, scores.as_slice_mut().unwrap_or_default(), monitor)?;
        Ok(scores)
    }

    /// Writes [`scores`](Self::scores) to the caller's memory, row by row.
    pub fn scores_into(
        &self,
        motif: usize,
        sequences: &Sequences,
        scores: &mut [f32],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let missing = || Error::argument("motif", format!("there is no motif of index {motif}"));
        let matrix = &self.motifs.get(motif).ok_or_else(missing)?.matrix;
        let (sequences, room) = (&*self.admit(sequences)?, scores.len());
        let needed = sequences.all_codes().len() * self.strands;
        if room != needed {
            refuse!("scores", "has {room} values, not {needed}");
        }
        match self.strands {
            1 => write_scores::<1>(matrix, sequences, scores.as_chunks_mut().0, monitor),
            _ => write_scores::<2>(matrix, sequences, scores.as_chunks_mut().0, monitor),
        }
    }

    /// The best score on any strand, of shape (sequences, motifs). It is −∞ where a sequence has
    /// no window to score.
    pub fn best_scores(&self, sequences: &Sequences, monitor: &dyn Monitor) -> Result<Array2<f32>> {
        let (sequences, widths) = (&*self.admit(sequences)?, self.widths());
        let groups = self.lane_groups();
        let tabulate = |group: &Vec<usize>| monitor.check().map(|()| self.group_tables(group));
        let tables: Vec<_> = groups.par_iter().map(tabulate).collect::<Result<_>>()?;

        let work = |block: &mut Block| {
            encode_words(&block.codes, self.alphabet.size(), &mut block.words);
            let mut best = Array2::zeros((block.runs.len(), widths.len()));
            for (group, tables) in groups.iter().zip(&tables) {
                for (row, run) in block.runs.iter().enumerate() {
                    let windows = run.windows(widths[group[0]]);
                    let mut lanes = [f32::NEG_INFINITY; LANES];
                    for first in (0..windows).step_by(WINDOWS_AT_ONCE) {
                        monitor.check()?;
                        let count = WINDOWS_AT_ONCE.min(windows - first);
                        let sums = tables.best_sums(&block.words[run.offset + first..], count);
                        lanes = std::array::from_fn(|lane| lanes[lane].max(sums[lane]));
                    }
                    for (index, &motif) in group.iter().enumerate() {
                        let first = index * self.strands;
                        best[[row, motif]] = lanes[first].max(lanes[first + self.strands - 1]);
                    }
                }
            }
            let rows: Vec<_> = block.runs.iter().map(|run| run.sequence).collect();
            // A hit takes the memory of about this many scores.
            Ok((best.len() / 16, (rows, best)))
        };
        let mut best = filled((sequences.len(), widths.len()), f32::NEG_INFINITY)?;
        // A sequence breaks into a run for each ambiguous letter: allow for one in a hundred.
        let per_letter = widths.len() as f64 / 400.0;
        in_rounds(sequences, &widths, per_letter, monitor, work, |round| {
            for (rows, of_runs) in &round {
                for (&row, of_run) in rows.iter().zip(of_runs.rows()) {
                    best.row_mut(row).zip_mut_with(&of_run, |best, score| *best = best.max(*score));
                }
            }
            Ok(())
        })?;
        Ok(best)
    }

    /// The motifs' indices, in groups of one width that fit the lanes of a table.
    pub(super) fn lane_groups(&self) -> Vec<Vec<usize>> {
        let widths = self.widths();
        let mut by_width: Vec<_> = (0..widths.len()).collect();
        by_width.sort_by_key(|&motif| widths[motif]);
        let equal_widths = by_width.chunk_by(|&a, &b| widths[a] == widths[b]);
        equal_widths.flat_map(|all| all.chunks(LANES / self.strands)).map(Vec::from).collect()
    }

    pub(super) fn group_tables(&self, group: &[usize]) -> WordTables {
        let matrices: Vec<_> = group.iter().map(|&motif| &self.motifs[motif].matrix).collect();
        word_tables(&matrices, self.strands)
    }
}

/// A table of sequences and motifs, or an error if memory cannot hold it.
pub(super) fn filled<T: Clone>(shape: (usize, usize), value: T) -> Result<Array2<T>> {
    let too_large = || {
        let message =
            format!("a table of {} sequences by {} motifs exceeds memory", shape.0, shape.1);
        Error::argument("sequences", message)
    };
    let (mut cells, count) = (Vec::new(), shape.0.saturating_mul(shape.1));
    memory::ensure("", count.saturating_mul(size_of::<T>())).map_err(|_| too_large())?;
    cells.try_reserve_exact(count).map_err(|_| too_large())?;
    cells.resize(count, value);
    Array2::from_shape_vec(shape, cells).map_err(|_| too_large())
}

fn write_scores<const STRANDS: usize>(
    matrix: &ScoreMatrix,
    sequences: &Sequences,
    scores: &mut [[f32; STRANDS]],
    monitor: &dyn Monitor,
) -> Result<()> {
    let (tables, width) = (word_tables(&[matrix], STRANDS), matrix.width());
    let write = |block: &mut Block, (index, scores): (usize, &mut [[f32; STRANDS]])| {
        let first = index * BLOCK;
        block.fill(sequences, first..first + scores.len());
        encode_words(&block.codes, matrix.letters(), &mut block.words);
        scores.fill([f32::NAN; STRANDS]);
        for run in &block.runs {
            let scores = &mut scores[run.position - first..][..run.windows(width)];
            for (index, scores) in scores.chunks_mut(WINDOWS_AT_ONCE).enumerate() {
                monitor.check()?;
                let words = &block.words[run.offset + index * WINDOWS_AT_ONCE..];
                tables.all_sums(words, scores);
            }
        }
        Ok(())
    };
    scores.par_chunks_mut(BLOCK).enumerate().try_for_each_init(|| Block::new(&[width]), write)
}

/// Sets `words` to the word that starts at each code.
pub(super) fn encode_words(codes: &[u8], letters: usize, words: &mut Vec<u8>) {
    words.clear();
    words.extend_from_slice(codes);
    if letters == 4 {
        scan::base_words::<WORD_BASES>(codes, words);
        // The last words are filled up with the first base.
        for (start, last) in words.iter_mut().enumerate().rev().take(WORD_BASES - 1) {
            let bases = (start..start + WORD_BASES).map(|at| codes.get(at).unwrap_or(&0));
            *last = bases.fold(0, |word, base| word << 2 | base & 3);
        }
    }
}

/// Tables for matrices of one width, with a lane for each matrix and strand.
fn word_tables(matrices: &[&ScoreMatrix], strands: usize) -> WordTables {
    let (width, letters) = (matrices[0].width(), matrices[0].letters());
    let span = if letters == 4 { WORD_BASES } else { 1 };
    let lanes = |value: &dyn Fn(&ScoreMatrix, Strand) -> f64| -> [f64; LANES] {
        let of_lane =
            |lane: usize| Some(value(matrices.get(lane / strands)?, Strand::BOTH[lane % strands]));
        std::array::from_fn(|lane| of_lane(lane).unwrap_or(0.0))
    };
    let mut entries = Vec::new();
    for first in (0..width).step_by(span) {
        // The first table carries the best score, and every table takes off its deficits.
        let mut table = vec![lanes(&|matrix, _| if first == 0 { matrix.best_bits } else { 0.0 })];
        for position in first..first + span {
            let cells = |code| lanes(&|matrix, strand| matrix.cell(strand, position, code));
            let column: Vec<_> = (0..letters).map(cells).collect();
            let mut longer = Vec::with_capacity(table.len() * letters);
            for word in &table {
                longer.extend(column.iter().map(|cell| std::array::from_fn(|i| word[i] - cell[i])));
            }
            table = longer;
        }
        entries.extend(table.iter().map(|entry| Lanes(entry.map(|sum| sum as f32))));
    }
    WordTables::new(entries, letters.pow(span as u32), span)
}
