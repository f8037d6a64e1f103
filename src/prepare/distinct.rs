//! The sequences that count as separate observations.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use rayon::prelude::*;

use super::duplicates;
use crate::{Monitor, Result, Sequences};

/// Sequences in a random order that depends on their letters alone, not on the order given.
pub(crate) struct Distinct<'a> {
    /// The user's sequences that were kept, whole.
    pub rows: Vec<&'a [u8]>,
    /// The letters that all the sequences begin with, and end with.
    pub constant_ends: [Vec<u8>; 2],
}

impl<'a> Distinct<'a> {
    /// Leaves out the sequences whose `signal` is missing, and with `mask_repeats` the duplicates.
    pub fn new(
        given: &'a Sequences,
        signal: Option<&[f64]>,
        mask_repeats: bool,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let rows =
            given.iter().enumerate().filter(|(at, _)| signal.is_none_or(|all| !all[*at].is_nan()));
        let rows = in_random_order(rows.map(|(_, row)| row).collect(), seed);
        let mut kept = Self { rows, constant_ends: Default::default() };
        if mask_repeats {
            kept.constant_ends = duplicates::constant_ends(&kept.rows, given.alphabet());
            let inserts: Vec<_> = kept.rows.iter().map(|row| &row[kept.insert(row)]).collect();
            let mut is_copy = duplicates::find(&inserts, given.alphabet(), monitor)?.into_iter();
            kept.rows.retain(|_| is_copy.next() == Some(false));
        }
        Ok(kept)
    }

    /// The part of a row between the constant ends.
    pub fn insert(&self, row: &[u8]) -> Range<usize> {
        let [left, right] = self.constant_ends.each_ref().map(Vec::len);
        let start = left.min(row.len());
        start..row.len().saturating_sub(right).max(start)
    }

    /// The rank of each sequence by the user's `signal`. Equal sequences share their mean rank.
    pub fn ranks(&self, given: &Sequences, signal: &[f64]) -> Vec<f64> {
        let mut known: Vec<_> =
            signal.iter().zip(given.iter()).filter(|(value, _)| !value.is_nan()).collect();
        known.par_sort_unstable_by(|a, b| a.0.total_cmp(b.0));
        let (mut sums, mut below) = (HashMap::<&[u8], [f64; 2]>::new(), 0);
        for ties in known.chunk_by(|a, b| a.0 == b.0) {
            for (_, row) in ties {
                let [sum, count] = sums.entry(row).or_default();
                (*sum, *count) = (*sum + below as f64 + ties.len() as f64 / 2.0, *count + 1.0);
            }
            below += ties.len();
        }
        self.rows.iter().map(|row| sums[row][0] / sums[row][1]).collect()
    }
}

/// The sequences, with their lower case made ambiguous on request.
pub(crate) fn masked(set: &Sequences, mask_lower_case: bool) -> Cow<'_, Sequences> {
    if mask_lower_case { Cow::Owned(set.mask_lower_case()) } else { Cow::Borrowed(set) }
}

/// Equal rows end up side by side.
pub(crate) fn in_random_order(rows: Vec<&[u8]>, seed: u64) -> Vec<&[u8]> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut keyed: Vec<_> =
        rows.into_par_iter().map(|row| (hasher.hash_one((seed, row)), row)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// The `rows` as sequences of the same alphabet.
pub(crate) fn join(like: &Sequences, rows: &[&[u8]]) -> Result<Sequences> {
    Sequences::from_codes(like.alphabet().clone(), rows.concat(), rows.iter().map(|row| row.len()))
}
