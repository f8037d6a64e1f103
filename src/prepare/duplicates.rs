//! What whole sequences share with one another: duplicates, and a library's constant ends.

use std::cmp::Reverse;
use std::ops::Range;

use crate::mdl::exact_model_length;
use crate::{Alphabet, Monitor, Result};

/// A copy must be this many bits shorter than its letters, so that chance makes few of them.
const LEAST_SAVING_BITS: f64 = 12.0;
/// The same for a variant of an abundant row. With 12, those of 12 bases pass for motifs.
const LEAST_VARIANT_SAVING_BITS: f64 = 8.0;
/// A pointer to a row costs at least this, however abundant it is. The few commonest rows of a
/// very short length are a motif's aligned sites.
const LEAST_POINTER_BITS: f64 = 7.0;
/// A row is at least this many times as abundant as one that has errors in it. Selected reads that
/// share a motif are nearer to each other in number.
const LEAST_SKEW: usize = 2;
/// The most sources that are tried for one word of a row.
const TRIES: usize = 8;
/// Longer sequences that differ are left to the search for copied stretches.
const LONGEST_NEAR_DUPLICATE: usize = 80;
/// The share of the reads that have a constant letter, allowing for errors of sequencing.
const CONSTANT_SHARE: f64 = 0.9;

/// The bits by which so many letters are shorter as a source's with some `changes`, if few.
fn saving_bits(length: usize, changes: usize, alphabet: &Alphabet) -> Option<f64> {
    (4 * changes <= length).then(|| {
        let (length, changes, size) = (length as f64, changes as f64, alphabet.size() as f64);
        let which = |count: f64| if count > 0.0 { count * (length / count).log2() } else { 0.0 };
        length * size.log2()
            - which(changes)
            - which(length - changes)
            - changes * (size - 1.0).log2()
    })
}

/// Whether a row is shorter as a pointer to a source, the number of its changes, and those.
fn is_copy(row: &[u8], source: &[u8], pointer_bits: f64, alphabet: &Alphabet) -> bool {
    let changes = mismatches(row, source) + row.len().abs_diff(source.len());
    saving_bits(row.len(), changes, alphabet).is_some_and(|bits| {
        bits - pointer_bits - exact_model_length(row.len() as f64, 2) >= LEAST_SAVING_BITS
    })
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

/// From the source of each item, which is itself or an earlier one, to the first of its family.
/// A family whose `weight` is over a quarter of `all` is a motif's aligned sites, and gives `None`.
fn small_families(
    mut sources: Vec<u32>,
    weight: impl Fn(usize) -> usize,
    all: usize,
) -> Vec<Option<u32>> {
    let mut weights = vec![0; sources.len()];
    for item in 0..sources.len() {
        sources[item] = sources[sources[item] as usize];
        weights[sources[item] as usize] += weight(item);
    }
    sources.into_iter().map(|root| (4 * weights[root as usize] <= all).then_some(root)).collect()
}

/// Which rows are shorter to describe as another row and its changes. Equal rows must be adjacent.
pub(super) fn find(
    rows: &[&[u8]],
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<Vec<bool>> {
    let (mut copies, mut groups, mut end) = (vec![false; rows.len()], Vec::new(), 0);
    for equal in rows.chunk_by(|a, b| a == b) {
        let group = end..end + equal.len();
        end = group.end;
        if equal.len() > 1 && is_copy(equal[0], equal[0], pointer_bits(rows.len(), 1), alphabet) {
            copies[group.start + 1..end].fill(true);
        }
        groups.extend((equal[0].len() <= LONGEST_NEAR_DUPLICATE).then_some(group));
    }
    let distinct = copies.iter().filter(|&&is_copy| !is_copy).count();
    mark_variants_of_abundant(rows, groups, &mut copies, alphabet, monitor)?;
    mark_near_copies(rows, distinct, &mut copies, alphabet, monitor)?;
    Ok(copies)
}

/// The bits that point to a row with so many `copies`, among so many `rows`.
fn pointer_bits(rows: usize, copies: usize) -> f64 {
    let all = (rows as f64).log2();
    (all - (copies as f64).log2()).max(LEAST_POINTER_BITS.min(all))
}

/// Marks the rows that are an abundant one: whole, with errors, or cut at other places. Such a source
/// is cheap to point to, and its copies have said how rare errors are. `groups` are of equal rows.
fn mark_variants_of_abundant(
    rows: &[&[u8]],
    groups: Vec<Range<usize>>,
    copies: &mut [bool],
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<()> {
    let pointer_to = |group: &Range<usize>| pointer_bits(rows.len(), group.len() - 1);
    let (mut groups, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| {
        group.len() > 1
            && is_copy(rows[group.start], rows[group.start], pointer_to(group), alphabet)
    });
    groups.sort_by_key(|group| Reverse(group.len()));
    let abundant = groups.len();
    groups.extend(others);
    let sources = &groups[..abundant];
    let Some(commonest) = sources.first() else { return Ok(()) };
    let letters: usize = sources.iter().map(|group| rows[group.start].len()).sum();
    let slots = (4 * letters).next_power_of_two();
    // Words that few sources share by chance, and of which one change leaves some.
    let length = (letters.ilog2() as usize / alphabet.bits_per_letter())
        .min(rows[commonest.start].len() / 2)
        .max(1);
    let (mut latest, mut earlier, mut places) = (vec![u32::MAX; slots], Vec::new(), Vec::new());
    for (rank, group) in sources.iter().enumerate().rev() {
        monitor.check()?;
        for (start, word) in rows[group.start].windows(length).enumerate() {
            let latest = &mut latest[slot(word, slots, alphabet)];
            earlier.push(std::mem::replace(latest, places.len() as u32));
            places.push((rank as u32, start as u32));
        }
    }

    let mut found = Vec::with_capacity(groups.len());
    for (own_rank, group) in (0..).zip(&groups) {
        monitor.check()?;
        let row = rows[group.start];
        let is_variant = |here: usize, source: &Range<usize>, there: usize| {
            let part = &row[here.saturating_sub(there)..];
            let original = &rows[source.start][there.saturating_sub(here)..];
            let (shared, changes) = (part.len().min(original.len()), mismatches(part, original));
            let is_shifted = here != there || shared < row.len();
            // With more than one change in six, reads that merely share a motif would pass.
            4 * (row.len() - shared) + 6 * changes <= row.len()
                && (changes == 0 || source.len() >= LEAST_SKEW * group.len())
                && saving_bits(shared, changes, alphabet).is_some_and(|bits| {
                    let shift_bits = if is_shifted { (row.len() as f64).log2() } else { 0.0 };
                    bits - pointer_to(source) - shift_bits >= LEAST_VARIANT_SAVING_BITS
                })
        };
        let source = row.windows(length).enumerate().find_map(|(here, word)| {
            let entries = listed(latest[slot(word, slots, alphabet)], &earlier);
            entries.map(|entry| places[entry]).find(|&(rank, there)| {
                rank < own_rank && is_variant(here, &sources[rank as usize], there as usize)
            })
        });
        found.push(source.map_or(own_rank, |(rank, _)| rank));
    }
    let roots = small_families(found, |rank| groups[rank].len(), rows.len());
    for (rank, (group, root)) in groups.iter().zip(roots).enumerate() {
        match root {
            Some(root) if root as usize != rank => copies[group.clone()].fill(true),
            Some(_) if rank < abundant => copies[group.start + 1..group.end].fill(true),
            _ => {}
        }
    }
    Ok(())
}

/// Marks the other rows that are an earlier one with a few letters changed, of so many `distinct`.
fn mark_near_copies(
    rows: &[&[u8]],
    distinct: usize,
    copies: &mut [bool],
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<()> {
    let pointer_bits = pointer_bits(rows.len(), 1);
    // A near copy has some segment unchanged. Rows are listed by the hash of each of theirs.
    let segment = (pointer_bits as usize / alphabet.bits_per_letter()).max(2);
    let slots = (4 * rows.len()).next_power_of_two();
    let mut roots: Vec<u32> = (0..rows.len() as u32).collect();
    let is_short = |index: &usize| rows[*index].len() <= LONGEST_NEAR_DUPLICATE && !copies[*index];
    let (mut latest, mut earlier) = (vec![u32::MAX; slots], vec![u32::MAX; rows.len()]);
    for start in (0..LONGEST_NEAR_DUPLICATE).step_by(segment) {
        monitor.check()?;
        latest.fill(u32::MAX);
        for index in (0..rows.len()).filter(is_short) {
            let Some(word) = rows[index].get(start..start + segment) else { continue };
            earlier[index] =
                std::mem::replace(&mut latest[slot(word, slots, alphabet)], index as u32);
            if roots[index] == index as u32
                && let Some(source) = listed(earlier[index], &earlier)
                    .find(|&row| is_copy(rows[index], rows[row], pointer_bits, alphabet))
            {
                roots[index] = source as u32;
            }
        }
    }
    let roots = small_families(roots, |_| 1, distinct);
    for ((is_copy, root), index) in copies.iter_mut().zip(roots).zip(0..) {
        *is_copy |= root.is_some_and(|root| root != index);
    }
    Ok(())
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
