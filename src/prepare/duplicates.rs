//! What whole sequences share with one another: duplicates, and a library's constant ends.

use crate::mdl::exact_model_length;
use crate::{Alphabet, Monitor, Result};

/// A copy must be this many bits shorter than its letters, so that chance makes few of them.
const LEAST_SAVING_BITS: f64 = 12.0;
/// Longer sequences that differ are left to the search for copied stretches.
const LONGEST_NEAR_DUPLICATE: usize = 80;
/// The share of the reads that have a constant letter, allowing for errors of sequencing.
const CONSTANT_SHARE: f64 = 0.9;

/// Which rows are shorter to describe as an earlier row and its changes. Equal rows must be adjacent.
pub(super) fn find(
    rows: &[&[u8]],
    alphabet: &Alphabet,
    monitor: &dyn Monitor,
) -> Result<Vec<bool>> {
    let (size, pointer_bits) = (alphabet.size() as f64, (rows.len() as f64).log2());
    let is_copy = |row: &[u8], source: &[u8]| {
        let changes = row.iter().zip(source).filter(|(a, b)| a != b).count()
            + row.len().abs_diff(source.len());
        let (length, changes) = (row.len() as f64, changes as f64);
        if 4.0 * changes > length {
            return false;
        }
        let which = |count: f64| if count > 0.0 { count * (length / count).log2() } else { 0.0 };
        let changed = which(changes) + which(length - changes) + exact_model_length(length, 2);
        let copy_bits = pointer_bits + changed + changes * (size - 1.0).log2();
        length * size.log2() - copy_bits >= LEAST_SAVING_BITS
    };
    let is_equal: Vec<bool> = (0..rows.len())
        .map(|index| {
            index > 0 && rows[index] == rows[index - 1] && is_copy(rows[index], rows[index])
        })
        .collect();

    // A near copy has some segment unchanged. Rows are listed by the hash of each of theirs.
    let segment = (pointer_bits as usize / alphabet.bits_per_letter()).max(2);
    let slots = (4 * rows.len()).next_power_of_two();
    let mut roots: Vec<u32> = (0..rows.len() as u32).collect();
    let is_short =
        |index: &usize| rows[*index].len() <= LONGEST_NEAR_DUPLICATE && !is_equal[*index];
    let (mut latest, mut earlier) = (vec![u32::MAX; slots], vec![u32::MAX; rows.len()]);
    for start in (0..LONGEST_NEAR_DUPLICATE).step_by(segment) {
        monitor.check()?;
        latest.fill(u32::MAX);
        for index in (0..rows.len()).filter(is_short) {
            let Some(word) = rows[index].get(start..start + segment) else { continue };
            let slot = word.iter().fold(0usize, |slot, &code| {
                slot.wrapping_mul(alphabet.size() + 1) + usize::from(code)
            });
            earlier[index] = std::mem::replace(&mut latest[slot % slots], index as u32);
            let listed = std::iter::successors(Some(earlier[index]), |&row| {
                earlier.get(row as usize).copied()
            });
            let mut sources = listed.take(8).take_while(|&row| row != u32::MAX);
            if roots[index] == index as u32
                && let Some(source) = sources.find(|&row| is_copy(rows[index], rows[row as usize]))
            {
                roots[index] = source;
            }
        }
    }
    let mut members = vec![0; rows.len()];
    for index in (0..rows.len()).filter(|&index| !is_equal[index]) {
        roots[index] = roots[roots[index] as usize];
        members[roots[index] as usize] += 1;
    }
    // Variants of one sequence that make up much of the input are a motif's aligned sites.
    let distinct: usize = members.iter().sum();
    let is_near = |index: usize| {
        roots[index] as usize != index && 4 * members[roots[index] as usize] <= distinct
    };
    Ok((0..rows.len()).map(|index| is_equal[index] || is_near(index)).collect())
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
