//! Sequences packed into words, and the tables that the kernels index by them.

use ndarray::{Array2, ArrayView2};

use super::windows::Stretch;
use crate::simd::em::{GROUP, GROUP_LANES, Group, LANES, Lanes, Text, pack_bases};
use crate::{Sequences, Strand, simd};

/// A table is rebuilt at every step, so it must be this many times smaller than the data.
const LETTERS_PER_TABLE_ROW: usize = 24;

/// All the letters, cut into words of one byte. An ambiguous letter is packed as any other:
/// no window that holds one is ever used.
pub(crate) struct Words {
    words: Vec<u8>,
    /// Letters in a word: 1, 2 or 4.
    length: usize,
    /// The number of different words.
    vocabulary: usize,
    strands: usize,
    /// Minus infinity in the lanes before start `i` of a group, and in those after it.
    edges: [Vec<Group>; 2],
}

impl Words {
    pub fn new(sequences: &Sequences, strands: usize) -> Self {
        let (codes, size) = (sequences.all_codes(), sequences.alphabet().size());
        let most_rows = (codes.len() / LETTERS_PER_TABLE_ROW).min(256);
        let (length, mut words) = match size {
            _ if size.pow(4) <= most_rows => (4, pack::<4>(codes, size as u8)),
            _ if size.pow(2) <= most_rows => (2, pack::<2>(codes, size as u8)),
            _ => (1, pack::<1>(codes, size as u8)),
        };
        words.resize(words.len() + 2 * GROUP_LANES, 0);
        let edge = |outside: fn(&usize, &usize) -> bool| {
            let starts = LANES / strands;
            let value = |lane: usize, start| {
                let is_outside = outside(&(lane / LANES * starts + lane % starts), &start);
                if is_outside { f32::NEG_INFINITY } else { 0.0 }
            };
            (0..GROUP * starts)
                .map(|start| Group(std::array::from_fn(|lane| value(lane, start))))
                .collect()
        };
        let (vocabulary, edges) = (size.pow(length as u32), [edge(usize::lt), edge(usize::gt)]);
        Self { words, length, vocabulary, strands, edges }
    }

    pub fn strands(&self) -> usize {
        self.strands
    }

    /// log2 of the number of starts in a vector.
    pub fn vector_shift(&self) -> usize {
        4 - self.strands
    }

    /// The words under a stretch.
    #[inline(always)]
    pub fn text(&self, stretch: &Stretch) -> Text<'_> {
        let shift = self.length.trailing_zeros();
        Text {
            words: &self.words[stretch.origin >> shift..],
            step: 1 << self.vector_shift() >> shift,
            vocabulary: self.vocabulary,
            vectors: stretch.vectors,
        }
    }

    /// What rules out the lanes of a stretch's first and last group that are not among its starts.
    #[inline(always)]
    pub fn edges(&self, Stretch { starts, origin, .. }: &Stretch) -> [&Group; 2] {
        let within_group = (GROUP << self.vector_shift()) - 1;
        [
            &self.edges[0][starts.start - origin],
            &self.edges[1][(starts.end - 1 - origin) & within_group],
        ]
    }

    /// Words under one vector of windows.
    fn terms(&self, width: usize) -> usize {
        (width + (1 << self.vector_shift()) - 1).div_ceil(self.length)
    }

    /// For the letter `offset` places into a vector: each lane whose window holds it, the motif's
    /// column there, and the lane's strand.
    fn cells(&self, width: usize, offset: usize) -> impl Iterator<Item = (usize, usize, Strand)> {
        let shift = self.vector_shift();
        (0..LANES).filter_map(move |lane| {
            let column = offset.checked_sub(lane & ((1 << shift) - 1)).filter(|&c| c < width)?;
            let strand = Strand::BOTH[lane >> shift];
            Some((
                lane,
                if strand == Strand::Forward { column } else { width - 1 - column },
                strand,
            ))
        })
    }

    /// The table for scores of shape (width, letters).
    pub fn score_table(&self, scores: ArrayView2<f64>) -> Vec<Lanes> {
        let (width, size) = scores.dim();
        let scores: Vec<f32> = scores.iter().map(|&score| score as f32).collect();
        let mut table = self.count_table(width);
        let mut by_letter = vec![Lanes::default(); size];
        for (term, rows) in table.chunks_mut(self.vocabulary).enumerate() {
            let mut prefixes = 1;
            for offset in term * self.length..(term + 1) * self.length {
                by_letter.fill(Lanes::default());
                for (lane, column, strand) in self.cells(width, offset) {
                    for (letter, lanes) in by_letter.iter_mut().enumerate() {
                        lanes.0[lane] =
                            scores[column * size + usize::from(strand.letter(letter as u8))];
                    }
                }
                for prefix in (0..prefixes).rev() {
                    let so_far = rows[prefix];
                    for (row, &lanes) in rows[prefix * size..].iter_mut().zip(&by_letter) {
                        *row = so_far + lanes;
                    }
                }
                prefixes *= size;
            }
        }
        table
    }

    /// A table of zeros.
    pub fn count_table(&self, width: usize) -> Vec<Lanes> {
        vec![Lanes::default(); self.terms(width) * self.vocabulary]
    }

    /// Moves a table's counts into `counts`, of shape (width, letters).
    pub fn drain_counts(&self, table: &mut [Lanes], counts: &mut Array2<f64>) {
        let (width, size) = counts.dim();
        let mut by_letter = vec![Lanes::default(); size];
        for (term, rows) in table.chunks_mut(self.vocabulary).enumerate() {
            let mut prefixes = rows.len();
            for offset in (term * self.length..(term + 1) * self.length).rev() {
                prefixes /= size;
                by_letter.fill(Lanes::default());
                for prefix in 0..prefixes {
                    let mut total = Lanes::default();
                    for (lanes, &row) in by_letter.iter_mut().zip(&rows[prefix * size..]) {
                        (*lanes, total) = (*lanes + row, total + row);
                    }
                    rows[prefix] = total;
                }
                for (lane, column, strand) in self.cells(width, offset) {
                    for (letter, lanes) in by_letter.iter().enumerate() {
                        let letter = usize::from(strand.letter(letter as u8));
                        counts[[column, letter]] += f64::from(lanes.0[lane]);
                    }
                }
            }
        }
        table.fill(Lanes::default());
    }
}

fn pack<const N: usize>(codes: &[u8], size: u8) -> Vec<u8> {
    let word =
        |letters: &[u8; N]| letters.iter().fold(0, |word, &code| word * size + code.min(size - 1));
    let (whole, rest) = codes.as_chunks::<N>();
    let last = std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0));
    let mut words = Vec::with_capacity(whole.len() + 1 + 2 * GROUP_LANES);
    if (N, size) == (4, 4) {
        words.resize(whole.len(), 0);
        pack_bases(simd::level(), codes.as_chunks().0, &mut words);
    } else {
        words.extend(whole.iter().map(word));
    }
    words.push(word(&last));
    words
}
