//! A profile and its gaps, in the forms that the kernels take.

use super::bias::Bias;
use super::gaps::{folded, gap_probabilities};
use crate::background::ROBINSON;
use crate::profile::letters::{LETTERS, STANDARD, code};
use crate::profile::{Alignment, Profile};
use crate::simd::search::SLOTS;
use crate::simd::search::gapped::Columns;
use crate::simd::search::striped::{Best, Gaps, Stripes, Sum};

/// Units of score in a bit, in the filter's bytes and in alignments.
pub(super) const BYTE_UNITS: f32 = 4.0;
pub(super) const FINE_UNITS: f32 = 16.0;
/// The cost of extending a gap in the filter, in its units.
const BYTE_EXTEND: i8 = 2;
/// The least odds of a letter. A profile from a file can have none.
const LEAST_ODDS: f64 = 1e-3;

type Column = [f64; STANDARD];

pub(super) struct Model {
    /// Each column's scores for the filter, without gaps and with them.
    pub(super) bytes: Vec<[i8; SLOTS]>,
    pub(super) gapped_bytes: Columns,
    /// The scores of alignments.
    pub(super) scores: Vec<[f32; SLOTS]>,
    pub(super) gap_scores: Vec<Gaps>,
    pub(super) best: Stripes<Best>,
    /// The odds of alignments. Those of all the paths from any start have a mean of 1.
    pub(super) sum: Stripes<Sum>,
    pub(super) bias: Bias,
    /// The mean and the variance of a column's log odds in a homologue, in nats.
    pub(super) mean_nats: f64,
    pub(super) variance: f64,
}

impl Model {
    /// The bytes that a column takes, in all these forms.
    pub(super) const COLUMN_BYTES: usize = 2048;

    /// `alignment` is A3M on the profile's query, and gives the gaps.
    pub(super) fn new(profile: &Profile, alignment: &Alignment) -> Self {
        // A file may not say how much was observed. Its columns are then taken as they are.
        let unknown = || vec![if profile.is_query_only() { 0.0 } else { 100.0 }; profile.length()];
        let observations = profile.observations().map_or_else(unknown, <[f64]>::to_vec);
        let probabilities = profile.probabilities();
        let columns = probabilities.rows().into_iter().zip(&observations);
        let columns: Vec<Column> =
            columns.map(|(row, &seen)| softened(&std::array::from_fn(|a| row[a]), seen)).collect();
        let gaps = gap_probabilities(alignment, &observations, &flexibility(&columns));
        let plain: Vec<[f32; SLOTS]> = columns.iter().map(letter_odds).collect();
        let (odds, gaps): (Vec<[f32; SLOTS]>, Vec<Gaps>) = (plain.iter().zip(folded(&gaps)))
            .map(|(odds, (no_gap, gaps))| {
                (odds.map(|odds| odds * no_gap as f32), gaps.map(|weight| weight as f32))
            })
            .unzip();

        let bits: Vec<_> = odds.iter().map(|odds| odds.map(f32::log2)).collect();
        let byte = |bits: f32| (bits * BYTE_UNITS).round() as i8;
        let fine = |bits: f32| (bits * FINE_UNITS).round();
        let bytes: Vec<_> = bits.iter().map(|bits| bits.map(byte)).collect();
        let open = gaps
            .iter()
            .map(|gaps| byte(-gaps.insert_open.max(gaps.delete_open).log2()).max(BYTE_EXTEND));
        let scores = bits.iter().enumerate().map(|(column, own)| {
            let bonus = pair_bonus(column.min(bits.len() - 1 - column));
            own.map(|bits| fine(bits + bonus))
        });
        let scores: Vec<_> = scores.collect();
        let gap_scores: Vec<_> =
            gaps.iter().map(|gaps| gaps.map(|odds| fine(odds.log2()))).collect();

        let terms = columns.iter().flat_map(|column| column.iter().zip(ROBINSON));
        let (sum, squares) = terms.fold((0.0, 0.0), |(sum, squares), (p, background)| {
            let nats = (p / background).ln();
            (sum + p * nats, squares + p * nats * nats)
        });
        let mean_nats = sum / columns.len() as f64;
        Self {
            gapped_bytes: Columns::new(&bytes, open, BYTE_EXTEND),
            bytes,
            best: Stripes::new(&scores, &gap_scores),
            scores,
            gap_scores,
            sum: Stripes::new(&odds, &gaps),
            bias: Bias::new(&plain),
            mean_nats,
            variance: squares / columns.len() as f64 - mean_nats * mean_nats,
        }
    }

    pub(super) fn length(&self) -> usize {
        self.bytes.len()
    }
}

/// The bits that an alignment gains for a pair so many columns from the query's nearer end.
///
/// The best path alone has less weight than all paths together, and would stop short of the ends that
/// they support. With 0.06 it runs as far into unrelated flanks as BLAST's does, and with 0.2 it runs
/// on for hundreds of letters. Near the query's ends it cannot, and homologues mostly reach them.
fn pair_bonus(from_end: usize) -> f32 {
    0.06 + 0.3 * (1.0 - from_end as f32 / 40.0).max(0.0)
}

/// A column with few observations is mostly BLOSUM62, which expects closer homologues than those
/// that are hard to find. So its log odds are scaled down, by 15% if it has none.
fn softened(column: &Column, observations: f64) -> Column {
    let power = 1.0 - 0.15 * (-observations / 2.0).exp();
    let weights: Column = std::array::from_fn(|a| {
        ROBINSON[a] * (column[a] / ROBINSON[a]).max(LEAST_ODDS).powf(power)
    });
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// How much likelier than usual a gap is after each column. Gaps are rare among the hydrophobic
/// residues of a protein's core (Thompson, Higgins and Gibson 1994).
fn flexibility(columns: &[Column]) -> Vec<f64> {
    let share = |column: &Column| b"CILMFWYV".iter().map(|&a| column[usize::from(code(a))]).sum();
    let (shares, usual): (Vec<f64>, f64) = (columns.iter().map(share).collect(), share(&ROBINSON));
    let near = |column: usize| &shares[column.saturating_sub(1)..shares.len().min(column + 3)];
    let excess = |column| near(column).iter().map(|share| share - usual).sum::<f64>();
    (0..shares.len()).map(|column| (-0.6 * excess(column)).exp()).collect()
}

/// The odds of every letter. Those of X and of a stop are BLOSUM62's.
fn letter_odds(column: &Column) -> [f32; SLOTS] {
    let odds = |letters: &[u8]| {
        let sum = |of: &Column| letters.iter().map(|&a| of[usize::from(code(a))]).sum::<f64>();
        (sum(column) / sum(&ROBINSON)) as f32
    };
    std::array::from_fn(|code| match LETTERS.get(code) {
        Some(&letter) if code < STANDARD => odds(&[letter]),
        Some(b'B') => odds(b"DN"),
        Some(b'Z') => odds(b"EQ"),
        Some(b'J') => odds(b"IL"),
        Some(b'U') => odds(b"C"),
        Some(b'O') => odds(b"K"),
        Some(b'*') => 0.25,
        _ => 0.75,
    })
}
