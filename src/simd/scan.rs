//! Sums of table look-ups along a sequence: the scan's prefilter, and plain scores.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x16, u8x64, u32x8};

use super::{Level, dispatch, set_bits};

/// Bytes in the widest vector.
pub(crate) const WIDEST: usize = 64;
/// Vectors of windows that the prefilter takes at once.
const VECTORS: usize = 4;
/// The most windows that those hold. The prefilter reads this far past the last window's words.
pub(crate) const STRIDE: usize = VECTORS * WIDEST;
/// Steps that are summed in bytes before [`Sums::Wide`] widens them.
pub(crate) const GROUP: usize = 4;
/// The largest sum that passes [`Sums::Narrow`].
pub(crate) const NARROW_LIMIT: u8 = u8::MAX - 1;
/// Matrices that [`WordTables`] hold side by side.
pub(crate) const LANES: usize = 8;
/// Windows that they sum at once, to hide the latency of the additions.
const BATCH: usize = 8;

/// One term of a window's penalty: `tables[strand][words[window + offset]]`. Words are below
/// [`table_size`], and a table is repeated until it fills its array.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Step {
    pub tables: [[u8; WIDEST]; 2],
    pub offset: usize,
}

/// The entries of a table that one instruction can look up.
pub(crate) fn table_size(level: Level) -> usize {
    dispatch!(level, simd => table_size_with(simd))
}

#[inline(always)]
fn table_size_with<S: Simd>(_: S) -> usize {
    if S::u8s::LEN == WIDEST { WIDEST } else { 16 }
}

/// How penalties are summed. Both ways saturate.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sums {
    /// In bytes.
    Narrow,
    /// In 16 bits, of which `limit` is the largest sum that passes.
    Wide { limit: u16 },
}

/// How often each of the four codes from `first` occurs.
pub(crate) fn count_four(codes: &[u8], first: u8) -> [u64; 4] {
    dispatch!(super::level(), simd => count_four_with(simd, codes, first))
}

#[inline(always)]
fn count_four_with<S: Simd>(simd: S, codes: &[u8], first: u8) -> [u64; 4] {
    // A look-up gives 1 in the low or the high half of a byte, and so counts two codes at once.
    const MOST_IN_A_HALF: usize = 15;
    let table = |first: usize| {
        let mut table = [0; 16];
        (table[first], table[first + 1]) = (1, 16);
        u8x64::block_splat(u8x16::from_slice(simd, &table))
    };
    let (tables, zero) = ([table(0), table(2)], u8x64::splat(simd, 0));
    let (vectors, rest) = codes.as_chunks::<64>();
    let mut counts = [0; 4];
    for vectors in vectors.chunks(MOST_IN_A_HALF * 17) {
        let mut bytes = [zero; 4];
        for vectors in vectors.chunks(MOST_IN_A_HALF) {
            let mut halves = [zero; 2];
            for vector in vectors {
                let codes = (u8x64::from_slice(simd, vector) - first).min(u8x64::splat(simd, 4));
                halves[0] += tables[0].swizzle_dyn_within_blocks(codes);
                halves[1] += tables[1].swizzle_dyn_within_blocks(codes);
            }
            for (pair, halves) in halves.into_iter().enumerate() {
                bytes[2 * pair] += halves & 15;
                bytes[2 * pair + 1] += halves >> 4;
            }
        }
        for (count, bytes) in counts.iter_mut().zip(bytes) {
            *count += u64::from(bytes.as_slice().iter().map(|&byte| u16::from(byte)).sum::<u16>());
        }
    }
    rest.iter()
        .map(|code| code.wrapping_sub(first))
        .filter(|&code| code < 4)
        .for_each(|code| counts[usize::from(code)] += 1);
    counts
}

/// Appends `2 * window + strand` for each window that passes, and perhaps for some beyond the last.
pub(crate) fn passing_windows(
    level: Level,
    words: &[u8],
    windows: usize,
    steps: &[Step],
    (sums, strands): (Sums, usize),
    passed: &mut Vec<u32>,
) {
    dispatch!(level, simd => match (sums, strands) {
        (Sums::Narrow, 1) => narrow::<_, 1>(simd, words, windows, steps, passed),
        (Sums::Narrow, _) => narrow::<_, 2>(simd, words, windows, steps, passed),
        (Sums::Wide { limit }, 1) => wide::<_, 1>(simd, words, windows, steps, limit, passed),
        (Sums::Wide { limit }, _) => wide::<_, 2>(simd, words, windows, steps, limit, passed),
    })
}

#[inline(always)]
fn narrow<S: Simd, const STRANDS: usize>(
    simd: S,
    words: &[u8],
    windows: usize,
    steps: &[Step],
    passed: &mut Vec<u32>,
) {
    let (lanes, saturated) = (S::u8s::LEN, S::u8s::splat(simd, u8::MAX));
    let stride = VECTORS * lanes;
    // The few strides in which a window passes are marked, and then summed again. That costs less
    // than a branch that cannot be predicted.
    for first in (0..windows).step_by(u64::BITS as usize * stride) {
        let mut marked = 0;
        for index in 0..(windows - first).div_ceil(stride).min(u64::BITS as usize) {
            let sums =
                byte_sums::<S, STRANDS, VECTORS>(simd, &words[first + index * stride..], steps);
            let mut least = saturated;
            for [a, b, c, d] in sums {
                least = least.min(a.min(b).min(c.min(d)));
            }
            marked |= u64::from(!least.simd_eq(saturated).all_true()) << index;
        }
        for start in set_bits(marked).map(|index| first + index * stride) {
            let sums = byte_sums::<S, STRANDS, VECTORS>(simd, &words[start..], steps);
            let (mut bits, mut vectors) = ([0; 2 * VECTORS], 0);
            for (index, sum) in sums.as_flattened().iter().enumerate() {
                bits[index] = (!sum.simd_eq(saturated)).to_bitmask();
                vectors |= u64::from(bits[index] != 0) << index;
            }
            for index in set_bits(vectors) {
                push_windows(bits[index], start + index % VECTORS * lanes, index / VECTORS, passed);
            }
        }
    }
}

#[inline(always)]
fn wide<S: Simd, const STRANDS: usize>(
    simd: S,
    words: &[u8],
    windows: usize,
    steps: &[Step],
    limit: u16,
    passed: &mut Vec<u32>,
) {
    let (lanes, limit) = (S::u8s::LEN, S::u16s::splat(simd, limit));
    for start in (0..windows).step_by(2 * lanes) {
        let mut totals = [[[S::u16s::splat(simd, 0); 2]; 2]; STRANDS];
        for group in steps.as_chunks::<GROUP>().0 {
            let sums = byte_sums::<S, STRANDS, 2>(simd, &words[start..], group);
            for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                let (low, high) = sum.widen();
                *total = [total[0].saturating_add(low), total[1].saturating_add(high)];
            }
        }
        for (index, [low, high]) in totals.as_flattened().iter().enumerate() {
            let (low, high) = (low.simd_le(limit).to_bitmask(), high.simd_le(limit).to_bitmask());
            push_windows(high << (lanes / 2) | low, start + index % 2 * lanes, index / 2, passed);
        }
    }
}

/// The penalties of the first `N` vectors of windows. The strands share their loads.
#[inline(always)]
fn byte_sums<S: Simd, const STRANDS: usize, const N: usize>(
    simd: S,
    words: &[u8],
    steps: &[Step],
) -> [[S::u8s; N]; STRANDS] {
    let mut sums = look_up::<S, STRANDS, N>(simd, words, &steps[0]);
    for step in &steps[1..] {
        let terms = look_up::<S, STRANDS, N>(simd, words, step);
        for (sum, term) in sums.as_flattened_mut().iter_mut().zip(terms.as_flattened()) {
            *sum = sum.saturating_add(*term);
        }
    }
    sums
}

#[inline(always)]
fn look_up<S: Simd, const STRANDS: usize, const N: usize>(
    simd: S,
    words: &[u8],
    step: &Step,
) -> [[S::u8s; N]; STRANDS] {
    let lanes = S::u8s::LEN;
    let words = &words[step.offset..][..N * lanes];
    let mut terms = [[S::u8s::splat(simd, 0); N]; STRANDS];
    for (terms, table) in terms.iter_mut().zip(&step.tables) {
        let table = S::u8s::from_slice(simd, &table[..lanes]);
        for (index, term) in terms.iter_mut().enumerate() {
            let words = S::u8s::from_slice(simd, &words[index * lanes..][..lanes]);
            *term = match table_size_with(simd) {
                WIDEST => table.swizzle_dyn(words),
                _ => table.swizzle_dyn_within_blocks(words),
            };
        }
    }
    terms
}

#[inline(always)]
fn push_windows(bits: u64, start: usize, strand: usize, passed: &mut Vec<u32>) {
    for lane in set_bits(bits) {
        passed.push((2 * (start + lane) + strand) as u32);
    }
}

/// Writes the word of `N` bases that starts at each position, with the first base highest.
/// An ambiguous letter is written as the first base.
pub(crate) fn base_words<const N: usize>(codes: &[u8], words: &mut [u8]) {
    dispatch!(super::level(), _simd => {
        for (word, bases) in words.iter_mut().zip(codes.windows(N)) {
            *word = bases.iter().fold(0, |word, base| word << 2 | base & 3);
        }
    })
}

/// One value for each of several matrices, aligned so that a load never spans two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

/// The largest sum in each lane, and the first window that has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BestPlaces {
    pub sums: [f32; LANES],
    pub places: [u32; LANES],
}

impl BestPlaces {
    pub const NONE: Self = Self { sums: [f32::NEG_INFINITY; LANES], places: [0; LANES] };
}

/// A window's sums are those of `entries[i * size + words[window + i * span]]` over the tables `i`.
#[derive(Debug)]
pub(crate) struct WordTables {
    entries: Vec<Lanes>,
    count: usize,
    size: usize,
    span: usize,
}

impl WordTables {
    /// Takes tables of `size` entries end to end, for words of `span` letters.
    pub fn new(mut entries: Vec<Lanes>, size: usize, span: usize) -> Self {
        let count = entries.len() / size;
        // With this padding any byte is an index of any table, which needs no check.
        entries.resize(entries.len() + 256 - size, Lanes::default());
        Self { entries, count, size, span }
    }

    /// The largest sum in each lane over `windows` windows.
    pub fn best_sums(&self, words: &[u8], windows: usize) -> [f32; LANES] {
        dispatch!(super::level(), simd => {
            let mut best = f32x8::splat(simd, f32::NEG_INFINITY);
            for start in (0..windows - windows % BATCH).step_by(BATCH) {
                let [a, b, c, d, e, f, g, h] = self.sums(simd, &words[start..]);
                best = best.max(a.max(b).max(c.max(d)).max(e.max(f).max(g.max(h))));
            }
            for start in windows - windows % BATCH..windows {
                let [sum] = self.sums(simd, &words[start..]);
                best = best.max(sum);
            }
            best.to_array()
        })
    }

    /// Updates `best` with `windows` more windows, of which the first has the place `first`.
    pub fn raise(&self, best: &mut BestPlaces, words: &[u8], windows: usize, first: u32) {
        dispatch!(super::level(), simd => match windows {
            BATCH.. => self.raise_by::<_, BATCH>(simd, best, words, windows, first),
            _ => self.raise_by::<_, 1>(simd, best, words, windows, first),
        })
    }

    /// Takes `WINDOWS` at a time. The last batch overlaps the one before it.
    #[inline(always)]
    fn raise_by<S: Simd, const WINDOWS: usize>(
        &self,
        simd: S,
        so_far: &mut BestPlaces,
        words: &[u8],
        windows: usize,
        first: u32,
    ) {
        let mut best = f32x8::load_array_ref(simd, &so_far.sums);
        let mut places = u32x8::load_array_ref(simd, &so_far.places);
        for start in (0..windows).step_by(WINDOWS) {
            let start = start.min(windows - WINDOWS);
            let sums = self.sums::<S, WINDOWS>(simd, &words[start..]);
            let (mut most, mut place) = (sums[0], u32x8::splat(simd, 0));
            for (index, &sum) in sums.iter().enumerate().skip(1) {
                place = sum.simd_gt(most).select(u32x8::splat(simd, index as u32), place);
                most = most.max(sum);
            }
            places = most.simd_gt(best).select(place + (first + start as u32), places);
            best = best.max(most);
        }
        *so_far = BestPlaces { sums: best.to_array(), places: places.to_array() };
    }

    /// Writes the first `N` lanes of each window's sums.
    pub fn all_sums<const N: usize>(&self, words: &[u8], out: &mut [[f32; N]]) {
        dispatch!(super::level(), simd => {
            let (batches, rest) = out.as_chunks_mut::<BATCH>();
            let rest_start = batches.len() * BATCH;
            for (index, batch) in batches.iter_mut().enumerate() {
                let sums = self.sums::<_, BATCH>(simd, &words[index * BATCH..]);
                for (out, sum) in batch.iter_mut().zip(sums) {
                    out.copy_from_slice(&sum.to_array()[..N]);
                }
            }
            for (index, out) in rest.iter_mut().enumerate() {
                let [sum] = self.sums(simd, &words[rest_start + index..]);
                out.copy_from_slice(&sum.to_array()[..N]);
            }
        })
    }

    /// The sums of the first `WINDOWS` windows.
    #[inline(always)]
    fn sums<S: Simd, const WINDOWS: usize>(&self, simd: S, words: &[u8]) -> [f32x8<S>; WINDOWS] {
        let mut sums = [f32x8::splat(simd, 0.0); WINDOWS];
        for index in 0..self.count {
            let table = &self.entries[index * self.size..][..256];
            for (sum, &word) in sums.iter_mut().zip(&words[index * self.span..][..WINDOWS]) {
                *sum += f32x8::load_array_ref(simd, &table[usize::from(word)].0);
            }
        }
        sums
    }
}
