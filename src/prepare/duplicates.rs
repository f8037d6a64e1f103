//! What whole sequences share with one another: duplicates, and a library's constant ends.

use std::cmp::Reverse;

use crate::mdl::exact_model_length;
use crate::{Alphabet, Monitor, Result};

/// A copy must be this many bits shorter than its letters, so that chance makes few of them.
const LEAST_SAVING_BITS: f64 = 12.0;
/// Longer sequences that differ are left to the search for copied stretches.
const LONGEST_NEAR_DUPLICATE: usize = 80;
/// The share of the reads that have a constant letter, allowing for errors of sequencing.
const CONSTANT_SHARE: f64 = 0.9;
/// A pointer to a read costs at least this, however abundant it is. The few commonest reads of a
/// very short length are a motif's aligned sites.
const LEAST_POINTER_BITS: f64 = 7.0;
/// The most sources that are tried for one word of a row.
const TRIES: usize = 8;

/// Whether so many letters are shorter as a source's with some `changes`, beside `other_bits`.
fn pays(length: usize, changes: usize, other_bits: impl Fn() -> f64, alphabet: &Alphabet) -> bool {
    4 * changes <= length && {
        let (length, changes, size) = (length as f64, changes as f64, alphabet.size() as f64);
        let which = |count: f64| if count > 0.0 { count * (length / count).log2() } else { 0.0 };
        let changed = which(changes) + which(length - changes) + changes * (size - 1.0).log2();
        length * size.log2() - changed - other_bits() >= LEAST_SAVING_BITS
    }
}

fn mismatches(row: &[u8], source: &[u8]) -> usize {
    row.iter().zip(source).filter(|(a, b)| a != b).count()
}

/// The slot of a word in a table of a power of two of them.
fn slot(word: &[u8], slots: usize, alphabet: &Alphabet) -> usize {
    let append =
        |slot: usize, &code| slot.wrapping_mul(alphabet.size() + 1).wrapping_add(usize::from(code));
    word.iter().fold(0, append) & (slots - 1)
}

/// The latest entries of a list, in which each entry has the index of an `earlier` one.
fn listed(latest: u32, earlier: &[u32]) -> impl Iterator<Item = usize> {
    let entries =
        std::iter::successors(Some(latest), |&entry| earlier.get(entry as usize).copied());
    entries.take(TRIES).take_while(|&entry| entry != u32::MAX).map(|entry| entry as usize)
}

/// Which rows are copies, given the source of each, or the row itself. In `order` sources come first.
/// Variants of one sequence that make up much of the `distinct` rows are a motif's aligned sites.
fn in_small_families(
    mut roots: Vec<u32>,
    order: impl Iterator<Item = usize>,
    distinct: usize,
) -> Vec<bool> {
    let mut members = vec![0; roots.len()];
    for index in order {
        roots[index] = roots[roots[index] as usize];
        members[roots[index] as usize] += 1;
    }
    let is_copy = |(index, &root): (usize, &u32)| {
        root as usize != index && 4 * members[root as usize] <= distinct
    };
    roots.iter().enumerate().map(is_copy).collect()
}

/// Which rows are shorter to describe as another row and its changes. Equal rows must be adjacent.
pub(super) fn find(
    rows: &[&[u8]],
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<Vec<bool>> {
    // Each row that is no exact copy, with the number of those that it has.
    let (mut distinct, mut first) = (Vec::new(), 0);
    for equal in rows.chunk_by(|a, b| a == b) {
        let (length, copies) = (equal[0].len(), equal.len() - 1);
        let other_bits = || pointer_bits(rows.len(), copies) + exact_model_length(length as f64, 2);
        if copies > 0 && pays(length, 0, other_bits, alphabet) {
            distinct.push((first, copies));
        } else {
            distinct.extend((first..first + equal.len()).map(|index| (index, 0)));
        }
        first += equal.len();
    }
    let mut is_copy = vec![true; rows.len()];
    let is_variant = variants_of_abundant(rows, distinct.clone(), alphabet, monitor)?;
    distinct.iter().for_each(|&(index, _)| is_copy[index] = is_variant[index]);
    let is_near = near_copies(rows, &is_copy, distinct.len(), alphabet, monitor)?;
    Ok(is_copy.into_iter().zip(is_near).map(|(copy, near)| copy | near).collect())
}

/// The bits that point to a row with so many `copies`, among so many `rows`.
fn pointer_bits(rows: usize, copies: usize) -> f64 {
    let all = (rows as f64).log2();
    (all - (copies as f64).log2()).max(LEAST_POINTER_BITS.min(all))
}

/// The rows that are an abundant one with errors, or cut at other places. Such a source is cheap to
/// point to, and its copies have said how rare changes are.
fn variants_of_abundant(
    rows: &[&[u8]],
    mut distinct: Vec<(usize, usize)>,
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<Vec<bool>> {
    let all = distinct.len();
    distinct.retain(|&(index, _)| rows[index].len() <= LONGEST_NEAR_DUPLICATE);
    distinct.sort_by_key(|&(_, copies)| Reverse(copies));
    let sources = &distinct[..distinct.partition_point(|&(_, copies)| copies > 0)];
    let Some(&(commonest, _)) = sources.first() else { return Ok(vec![false; rows.len()]) };
    let letters: usize = sources.iter().map(|&(index, _)| rows[index].len()).sum();
    let slots = (4 * letters).next_power_of_two();
    // Words that seldom come twice by chance, and of which one change leaves some.
    let length =
        (slots.ilog2() as usize / alphabet.bits_per_letter()).min(rows[commonest].len() / 2).max(1);
    let (mut latest, mut earlier, mut places) = (vec![u32::MAX; slots], Vec::new(), Vec::new());
    for (rank, &(index, _)) in sources.iter().enumerate().rev() {
        monitor.check()?;
        for (start, word) in rows[index].windows(length).enumerate() {
            let latest = &mut latest[slot(word, slots, alphabet)];
            earlier.push(std::mem::replace(latest, places.len() as u32));
            places.push((rank as u32, start as u32));
        }
    }

    let mut roots: Vec<u32> = (0..rows.len() as u32).collect();
    for (own_rank, &(index, _)) in distinct.iter().enumerate() {
        monitor.check()?;
        let row = rows[index];
        let source_at = |here: usize, (rank, there): (u32, u32)| {
            let ((source, copies), there) =
                (*sources[..own_rank.min(sources.len())].get(rank as usize)?, there as usize);
            let (part, original) =
                (&row[here.saturating_sub(there)..], &rows[source][there.saturating_sub(here)..]);
            let (shared, changes) = (part.len().min(original.len()), mismatches(part, original));
            let shift_bits = || {
                if here == there && shared == row.len() { 0.0 } else { (row.len() as f64).log2() }
            };
            let other_bits = || pointer_bits(rows.len(), copies) + shift_bits();
            (4 * (row.len() - shared + changes) <= row.len()
                && pays(shared, changes, other_bits, alphabet))
            .then_some(source)
        };
        let source = row.windows(length).enumerate().find_map(|(here, word)| {
            listed(latest[slot(word, slots, alphabet)], &earlier)
                .find_map(|entry| source_at(here, places[entry]))
        });
        roots[index] = source.unwrap_or(index) as u32;
    }
    Ok(in_small_families(roots, distinct.iter().map(|&(index, _)| index), all))
}

/// The other rows that are an earlier one with a few letters changed.
fn near_copies(
    rows: &[&[u8]],
    is_taken: &[bool],
    distinct: usize,
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<Vec<bool>> {
    let pointer_bits = pointer_bits(rows.len(), 1);
    let is_copy = |row: &[u8], source: &[u8]| {
        let changes = mismatches(row, source) + row.len().abs_diff(source.len());
        pays(
            row.len(),
            changes,
            || pointer_bits + exact_model_length(row.len() as f64, 2),
            alphabet,
        )
    };
    // A near copy has some segment unchanged. Rows are listed by the hash of each of theirs.
    let segment = (pointer_bits as usize / alphabet.bits_per_letter()).max(2);
    let slots = (4 * rows.len()).next_power_of_two();
    let mut roots: Vec<u32> = (0..rows.len() as u32).collect();
    let is_short =
        |index: &usize| rows[*index].len() <= LONGEST_NEAR_DUPLICATE && !is_taken[*index];
    let (mut latest, mut earlier) = (vec![u32::MAX; slots], vec![u32::MAX; rows.len()]);
    for start in (0..LONGEST_NEAR_DUPLICATE).step_by(segment) {
        monitor.check()?;
        latest.fill(u32::MAX);
        for index in (0..rows.len()).filter(is_short) {
            let Some(word) = rows[index].get(start..start + segment) else { continue };
            earlier[index] =
                std::mem::replace(&mut latest[slot(word, slots, alphabet)], index as u32);
            if roots[index] == index as u32
                && let Some(source) =
                    listed(earlier[index], &earlier).find(|&row| is_copy(rows[index], rows[row]))
            {
                roots[index] = source as u32;
            }
        }
    }
    Ok(in_small_families(roots, (0..rows.len()).filter(is_short), distinct))
}

/// The letters that nearly all the rows begin with, and end with, where a varied insert follows.
pub(super) fn constant_ends(rows: &[&[u8]], alphabet: &Alphabet) -> [Vec<u8>; 2] {
    let distinct: Vec<&[u8]> =
        rows.chunk_by(|a, b| a == b).map(|equal| equal[0]).take(1000).collect();
    let size = alphabet.size();
    let end = |is_right: bool| {
        let column = |place: usize| {
            let mut counts = vec![0; size + 1];
            for row in distinct.iter().filter(|row| place < row.len()) {
                counts[usize::from(row[if is_right { row.len() - 1 - place } else { place }])] += 1;
            }
            let letter = (0..size).max_by_key(|&letter| counts[letter]).unwrap_or(0);
            (letter as u8, f64::from(counts[letter]) / distinct.len() as f64)
        };
        let constant = (0..).map(column).take_while(|&(_, share)| share >= CONSTANT_SHARE);
        let mut letters: Vec<u8> = constant.map(|(letter, _)| letter).collect();
        // One residue at the end of a peptide is an anchor, and part of its motif.
        let is_long = alphabet.is_nucleotide() || letters.len() > 1 || column(30).1 > 0.0;
        let insert = (letters.len()..letters.len() + 8).map(|place| column(place).1);
        let is_varied = insert.clone().all(|share| share > 0.0) && insert.sum::<f64>() / 8.0 < 0.55;
        letters.truncate(if is_long && is_varied { usize::MAX } else { 0 });
        if is_right {
            letters.reverse();
        }
        letters
    };
    [end(false), end(true)]
}
