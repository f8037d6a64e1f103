//! From the user's sequences to the ones that are searched, and the sets they are set against.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rayon::prelude::*;

use super::duplicates;
use crate::discover::options::{Rules, SiteModel};
use crate::sequences::{Preserve, Runs, Shuffler};
use crate::{Monitor, Result, Sequences};

/// Longer sequences are searched in pieces, so that they can be sampled and labelled in parts.
const PIECE: usize = 2_000;
/// Negative letters beyond this many, and beyond four for each positive one, add little.
const NEGATIVE_LETTERS: usize = 300_000;

/// Sequences in a random order that depends on their letters alone, not on the order given.
pub(in crate::discover) struct Arranged<'a> {
    /// The user's sequences that were kept, whole.
    rows: Vec<&'a [u8]>,
    /// Without duplicates, and with constant ends made ambiguous.
    pub sequences: Sequences,
    /// The letters that all the sequences begin with, and end with.
    pub constant_ends: [Vec<u8>; 2],
    /// Whether any sequence was cut into pieces.
    pub is_cut: bool,
}

impl<'a> Arranged<'a> {
    /// Leaves out the sequences whose `signal` is missing.
    pub fn new(
        given: &'a Sequences,
        signal: Option<&[f64]>,
        rules: &Rules,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let rows =
            given.iter().enumerate().filter(|(at, _)| signal.is_none_or(|all| !all[*at].is_nan()));
        let mut rows = in_random_order(rows.map(|(_, row)| row).collect(), rules.seed);
        let mut constant_ends = [Vec::new(), Vec::new()];
        if rules.mask_repeats {
            constant_ends = duplicates::constant_ends(&rows, given.alphabet());
        }
        let ends = constant_ends.each_ref().map(Vec::len);
        let insert = |row: &[u8]| {
            ends[0].min(row.len())..row.len().saturating_sub(ends[1]).max(ends[0].min(row.len()))
        };
        if rules.mask_repeats {
            let inserts: Vec<_> = rows.iter().map(|row| &row[insert(row)]).collect();
            let mut is_copy = duplicates::find(&inserts, given.alphabet(), monitor)?.into_iter();
            rows.retain(|_| is_copy.next() == Some(false));
        }
        let mut codes = Vec::with_capacity(rows.iter().map(|row| row.len()).sum());
        let ambiguous = given.alphabet().size() as u8;
        for row in &rows {
            let end = codes.len() + row.len();
            codes.resize(codes.len() + insert(row).start, ambiguous);
            codes.extend(&row[insert(row)]);
            codes.resize(end, ambiguous);
        }
        let mut sequences = Sequences::from_codes(
            given.alphabet().clone(),
            codes,
            rows.iter().map(|row| row.len()),
        )?;
        let is_cut = signal.is_none()
            && rules.site_model.is_none_or(|model| model == SiteModel::AnyNumber)
            && rows.iter().any(|row| row.len() > PIECE);
        if is_cut {
            // An odd number of pieces keeps the centre whole.
            let size = |row: &[u8]| row.len().div_ceil(row.len().div_ceil(PIECE) | 1).max(1);
            let pieces = sequences.iter().flat_map(|row| row.chunks(size(row)));
            sequences = join(given, &in_random_order(pieces.collect(), rules.seed))?;
        }
        Ok(Self { rows, sequences, constant_ends, is_cut })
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

/// Equal rows end up side by side.
fn in_random_order(rows: Vec<&[u8]>, seed: u64) -> Vec<&[u8]> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut keyed: Vec<_> =
        rows.into_par_iter().map(|row| (hasher.hash_one((seed, row)), row)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, row)| row).collect()
}

fn join(like: &Sequences, rows: &[&[u8]]) -> Result<Sequences> {
    Sequences::from_codes(like.alphabet().clone(), rows.concat(), rows.iter().map(|row| row.len()))
}

/// The control, cut or joined to the lengths of `sequences`, so that length tells nothing of a label.
pub(in crate::discover) fn control_like(
    control: &Sequences,
    sequences: &Sequences,
    seed: u64,
) -> Result<Sequences> {
    let mut lengths: Vec<usize> =
        sequences.iter().map(<[u8]>::len).filter(|&length| length > 0).collect();
    lengths.sort_unstable();
    let wanted = NEGATIVE_LETTERS.max(4 * sequences.all_codes().len());
    let taken = control.offsets().partition_point(|&offset| offset < wanted).min(control.len());
    let mut rows: Vec<&[u8]> = control.iter().take(taken).collect();
    rows.sort_by_key(|row| row.len());
    let sorted = join(control, &rows)?;
    let (codes, offsets) = (sorted.all_codes(), sorted.offsets());

    // Short goes with short, so a control of the same lengths is left as it is.
    let share = codes.len() as f64 / sequences.all_codes().len() as f64;
    let count = (share * lengths.len() as f64).round().max(1.0) as usize;
    let (mut pieces, mut start) = (Vec::new(), 0);
    for piece in 0..count {
        let Some(&length) = lengths.get(piece * lengths.len() / count) else { break };
        let next = offsets.partition_point(|&offset| offset < start).clamp(1, offsets.len() - 1);
        let nearest =
            [offsets[next - 1], offsets[next]].into_iter().min_by_key(|at| at.abs_diff(start));
        start = nearest.filter(|at| 4 * at.abs_diff(start) < length).unwrap_or(start);
        start = start.min(codes.len().saturating_sub(length));
        pieces.push(&codes[start..codes.len().min(start + length)]);
        start += length;
    }
    join(control, &in_random_order(pieces, seed))
}

/// Shuffles of the open letters of the first sequences: several of each, if there are few.
pub(in crate::discover) fn shuffles(
    sequences: &Sequences,
    open: &Runs,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Sequences> {
    let letters = sequences.all_codes().len();
    let wanted = (4 * letters).min(NEGATIVE_LETTERS).max(letters.min(1_000_000));
    let mut taken = 0;
    let originals: Vec<usize> = (0..sequences.len())
        .cycle()
        .take_while(|&index| {
            taken += sequences.span(index).len();
            taken - sequences.span(index).len() < wanted
        })
        .collect();
    let size = sequences.alphabet().size();
    let shuffle_task = |(task, indices): (usize, &[usize])| {
        let seed = seed ^ !(task as u64);
        let mut shufflers =
            [Preserve::Letters, Preserve::Pairs].map(|kept| Shuffler::new(size, kept, seed));
        let mut codes = Vec::new();
        for &index in indices {
            monitor.check()?;
            let (span, first) = (sequences.span(index), codes.len());
            for run in open.of(index) {
                codes.resize(first + run.start - span.start, size as u8);
                // A run too short to have each pair twice has few other orders with the same pairs.
                let (start, keeps_pairs) = (codes.len(), run.len() >= 2 * size * size);
                codes.extend(&sequences.all_codes()[run]);
                shufflers[usize::from(keeps_pairs)].shuffle(&mut codes[start..]);
            }
            codes.resize(first + span.len(), size as u8);
        }
        Ok(codes)
    };
    let codes =
        originals.par_chunks(256).enumerate().map(shuffle_task).collect::<Result<Vec<_>>>()?;
    let lengths = originals.iter().map(|&index| sequences.span(index).len());
    Sequences::from_codes(sequences.alphabet().clone(), codes.concat(), lengths)
}
