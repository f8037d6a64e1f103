//! The bits that a hit owes to biased composition or to short repeats.
//!
//! Homology puts each letter in its own column. Where the query is a coiled coil, a collagen or just
//! rich in a few letters, other columns nearby predict the letter as well. So a hit's letters are
//! coded once more, by a model that switches between the background and such predictions. What that
//! code saves is no evidence of homology.

use crate::simd::search::SLOTS;

/// The distances, either way, of the columns whose mean predicts a letter.
const NEIGHBOURS: [&[usize]; KINDS] = [
    &[1, 2, 3, 4, 5, 6, 7, 8],
    &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 26, 28, 30],
    // Periods of 2 to 7. A period of 6 is among those of 2 and of 3.
    &[2, 4, 6, 8, 10, 12],
    &[3, 6, 9, 12, 15, 18],
    &[4, 8, 12, 16, 20],
    &[5, 10, 15, 20],
    &[7, 14, 21, 28],
    // One face of a helix.
    &[3, 4, 7, 11, 14],
];
const KINDS: usize = 8;
/// The chances of each prediction at a hit's first letter, of its starting later, and of its ending.
const FIRST: f32 = 0.04;
const ENTER: f32 = 1e-4;
const LEAVE: f32 = 0.01;

pub(super) struct Bias {
    /// By column and letter, the odds under each prediction.
    odds: Vec<[[f32; KINDS]; SLOTS]>,
}

impl Bias {
    /// Takes each column's odds. The background counts as one more neighbour.
    pub(super) fn new(odds: &[[f32; SLOTS]]) -> Self {
        let column = |column: usize| {
            let mut table = [[0.0; KINDS]; SLOTS];
            for (kind, distances) in NEIGHBOURS.iter().enumerate() {
                let (mut sums, mut count) = ([1.0; SLOTS], 1.0);
                let others =
                    distances.iter().flat_map(|&by| [column.wrapping_sub(by), column + by]);
                for odds in others.filter_map(|other| odds.get(other)) {
                    sums.iter_mut().zip(odds).for_each(|(sum, odds)| *sum += odds);
                    count += 1.0;
                }
                table.iter_mut().zip(sums).for_each(|(table, sum)| table[kind] = sum / count);
            }
            table
        };
        Self { odds: (0..odds.len()).map(column).collect() }
    }

    /// The bits saved on an alignment's letters, each given with its column. It is never negative.
    pub(super) fn bits(&self, pairs: impl Iterator<Item = (usize, u8)>) -> f64 {
        let (mut usual, mut biased, mut bits) = (1.0 - FIRST * KINDS as f32, [FIRST; KINDS], 0.0);
        for (column, letter) in pairs {
            let odds = &self.odds[column][usize::from(letter) % SLOTS];
            let leaving = LEAVE * biased.iter().sum::<f32>();
            biased =
                std::array::from_fn(|at| (biased[at] * (1.0 - LEAVE) + usual * ENTER) * odds[at]);
            usual = usual * (1.0 - ENTER * KINDS as f32) + leaving;
            if !(1e-9..1e9).contains(&usual) {
                bits += f64::from(usual.log2());
                (biased, usual) = (biased.map(|odds| odds / usual), 1.0);
            }
        }
        (bits + f64::from((usual + biased.iter().sum::<f32>()).log2())).max(0.0)
    }
}
