//! Kernels of the E and M steps.
//!
//! A vector holds consecutive windows: eight of one strand, or four of each. The letters that
//! these windows cover are read as a few words, and a table gives what each word adds to every
//! lane. So scoring is one load per word, and counting is the same walk with a store.

use fearless_simd::{f32x4, f32x8, i32x4, i32x8, prelude::*, u8x32};

use super::{Level, dispatch};

pub(crate) const LANES: usize = 8;

/// Code lengths are kept as integers in this many parts of a bit.
pub(crate) const UNITS_PER_BIT: f32 = 65_536.0;

/// Odds this many bits below a sequence's best are 0, which keeps subnormal numbers away.
const NEGLIGIBLE_BITS: f32 = -60.0;

/// Vectors that are summed in single precision before the sum moves to double.
const SUMMED_AT_ONCE: usize = 64;

/// One value for each window of a vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl std::ops::Add for Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl Lanes {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

/// The words under a row of vectors.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    /// From the first word of the first vector on.
    pub words: &'a [u8],
    /// Words from one vector to the next.
    pub step: usize,
    /// Rows of the table for each word of a vector.
    pub vocabulary: usize,
}

/// Vectors that are worked on together, so that their additions do not wait for each other.
const GROUP: usize = 4;

/// What is done with a few consecutive vectors and the words under them.
trait Walk<S: Simd> {
    fn group<const N: usize>(&mut self, simd: S, text: Text, first: usize);
}

#[inline(always)]
fn walk<S: Simd>(simd: S, text: Text, vectors: usize, work: &mut impl Walk<S>) {
    // DNA on two strands, the usual case. As constants, its sizes do away with the bounds checks.
    if (text.step, text.vocabulary) == (1, 256) {
        walk_groups(simd, Text { step: 1, vocabulary: 256, ..text }, vectors, work);
    } else {
        walk_groups(simd, text, vectors, work);
    }
}

#[inline(always)]
fn walk_groups<S: Simd>(simd: S, text: Text, vectors: usize, work: &mut impl Walk<S>) {
    let rest = vectors % GROUP;
    for group in 0..vectors / GROUP {
        work.group::<GROUP>(simd, text, group * GROUP);
    }
    match rest {
        1 => work.group::<1>(simd, text, vectors - rest),
        2 => work.group::<2>(simd, text, vectors - rest),
        3 => work.group::<3>(simd, text, vectors - rest),
        _ => {}
    }
}

impl<'a> Text<'a> {
    /// For each place under vector `first`, the words from there to that place `N - 1` vectors on.
    #[inline(always)]
    fn under<const N: usize>(self, first: usize) -> impl Iterator<Item = &'a [u8]> {
        self.words[first * self.step..].windows((N - 1) * self.step + 1)
    }
}

struct Scoring<'a, S: Simd> {
    table: &'a [Lanes],
    values: &'a mut [Lanes],
    best: f32x8<S>,
}

impl<S: Simd> Walk<S> for Scoring<'_, S> {
    #[inline(always)]
    fn group<const N: usize>(&mut self, simd: S, text: Text, first: usize) {
        let values = &mut self.values[first..][..N];
        let mut sums = [self.best; N];
        for i in 0..N {
            sums[i] = values[i].load(simd);
        }
        let (mut rest, mut under) = (self.table, text.under::<N>(first));
        while let (Some((rows, later)), Some(words)) =
            (rest.split_at_checked(text.vocabulary), under.next())
        {
            for i in 0..N {
                sums[i] += rows[usize::from(words[i * text.step])].load(simd);
            }
            rest = later;
        }
        for i in 0..N {
            values[i].0 = *sums[i];
            self.best = self.best.max(sums[i]);
        }
    }
}

/// Adds the table's scores to `values`, and `edges` to the first and last. Returns the largest.
pub(crate) fn add_scores(
    level: Level,
    text: Text,
    table: &[Lanes],
    edges: [&Lanes; 2],
    values: &mut [Lanes],
) -> f32 {
    dispatch!(level, simd => {
        let vectors = values.len();
        for (index, edge) in [0, vectors - 1].into_iter().zip(edges) {
            values[index].0 = *(values[index].load(simd) + edge.load(simd));
        }
        let mut scoring = Scoring { table, values, best: f32x8::splat(simd, f32::NEG_INFINITY) };
        walk(simd, text, vectors, &mut scoring);
        scoring.best.reduce_max()
    })
}

struct Counting<'a> {
    table: &'a mut [Lanes],
    values: &'a [Lanes],
    scale: f32,
}

impl<S: Simd> Walk<S> for Counting<'_> {
    #[inline(always)]
    fn group<const N: usize>(&mut self, simd: S, text: Text, first: usize) {
        let values = &self.values[first..][..N];
        let mut weights = [f32x8::splat(simd, self.scale); N];
        for i in 0..N {
            weights[i] *= values[i].load(simd);
        }
        let (mut rest, mut under) = (&mut *self.table, text.under::<N>(first));
        while let (Some((rows, later)), Some(words)) =
            (rest.split_at_mut_checked(text.vocabulary), under.next())
        {
            for i in 0..N {
                let row = &mut rows[usize::from(words[i * text.step])];
                row.0 = *(row.load(simd) + weights[i]);
            }
            rest = later;
        }
    }
}

/// Adds `scale · values` to the table rows that [`add_scores`] reads.
pub(crate) fn add_counts(
    level: Level,
    text: Text,
    values: &[Lanes],
    scale: f32,
    table: &mut [Lanes],
) {
    dispatch!(level, simd => walk(simd, text, values.len(), &mut Counting { table, values, scale }))
}

/// Replaces each value by 2^(value - `largest`). Returns the sums of the two halves of the lanes.
pub(crate) fn exponentiate(level: Level, values: &mut [Lanes], largest: f32) -> [f64; 2] {
    dispatch!(level, simd => {
        let mut sums = [0.0; 2];
        for block in values.chunks_mut(SUMMED_AT_ONCE) {
            let mut sum = f32x8::splat(simd, 0.0);
            // Two at a time: one alone is a chain too long for the processor to look past.
            let (pairs, rest) = block.as_chunks_mut::<2>();
            for [first, second] in pairs {
                let odds = exp2(simd, first.load(simd).combine(second.load(simd)) - largest).split();
                (first.0, second.0) = (*odds.0, *odds.1);
                sum += odds.0 + odds.1;
            }
            for value in rest {
                let odds = exp2(simd, value.load(simd) - largest);
                value.0 = *odds;
                sum += odds;
            }
            let (low, high) = sum.split();
            sums[0] += f64::from(low.reduce_sum());
            sums[1] += f64::from(high.reduce_sum());
        }
        sums
    })
}

/// 2^x for x ≤ 0, to 2e-7.
#[inline(always)]
fn exp2<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, x: V) -> V {
    // Adding 1.5 · 2^23 rounds to an integer, and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // A near-minimax fit of (2^f - 1)/f on [-1/2, 1/2].
    #[expect(clippy::approx_constant, reason = "the first is fitted, and only near ln 2")]
    const FIT: [f32; 5] = [0.693_147, 0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_472_7];
    let rounded = x + ROUND;
    let fraction = x - (rounded - ROUND);
    let mut power = V::splat(simd, FIT[4]);
    for coefficient in [FIT[3], FIT[2], FIT[1], FIT[0], 1.0] {
        power = power.mul_add(fraction, V::splat(simd, coefficient));
    }
    let scaled = V::from_bits(power.to_bits() + (rounded.to_bits() << 23));
    x.simd_gt(V::splat(simd, NEGLIGIBLE_BITS)).select(scaled, V::splat(simd, 0.0))
}

/// Sets each window to the bits between its ends in `totals`, a running total that wraps round.
pub(crate) fn fill_code_lengths(
    level: Level,
    totals: &[i32],
    width: usize,
    strands: usize,
    values: &mut [Lanes],
) {
    dispatch!(level, simd => {
        let (starts, ends) = (totals, &totals[width..]);
        if strands == 2 {
            let pairs = starts.as_chunks::<4>().0.iter().zip(ends.as_chunks::<4>().0);
            for (value, (start, end)) in values.iter_mut().zip(pairs) {
                let units = i32x8::block_splat(i32x4::load_array_ref(simd, end))
                    - i32x8::block_splat(i32x4::load_array_ref(simd, start));
                value.0 = *(units.to_float::<f32x8<_>>() * UNITS_PER_BIT.recip());
            }
        } else {
            let pairs = starts.as_chunks::<8>().0.iter().zip(ends.as_chunks::<8>().0);
            for (value, (start, end)) in values.iter_mut().zip(pairs) {
                let units = i32x8::load_array_ref(simd, end) - i32x8::load_array_ref(simd, start);
                value.0 = *(units.to_float::<f32x8<_>>() * UNITS_PER_BIT.recip());
            }
        }
    })
}

/// Sets every vector to `value`.
pub(crate) fn fill(level: Level, value: Lanes, values: &mut [Lanes]) {
    dispatch!(level, _simd => values.fill(value))
}

/// Adds one number for each start to its windows on every strand.
pub(crate) fn add_by_start(level: Level, by_start: &[f32], strands: usize, values: &mut [Lanes]) {
    dispatch!(level, simd => {
        if strands == 2 {
            for (value, terms) in values.iter_mut().zip(by_start.as_chunks::<4>().0) {
                let terms = f32x8::block_splat(f32x4::load_array_ref(simd, terms));
                value.0 = *(value.load(simd) + terms);
            }
        } else {
            for (value, terms) in values.iter_mut().zip(by_start.as_chunks::<8>().0) {
                value.0 = *(value.load(simd) + f32x8::load_array_ref(simd, terms));
            }
        }
    })
}

/// Adds `scale · values` to one sum for each start.
pub(crate) fn sum_by_start(
    level: Level,
    values: &[Lanes],
    scale: f32,
    strands: usize,
    sums: &mut [f32],
) {
    dispatch!(level, simd => {
        if strands == 2 {
            for (value, sum) in values.iter().zip(sums.as_chunks_mut::<4>().0) {
                let (forward, reverse) = value.load(simd).split();
                *sum = *(forward + reverse).mul_add(scale, f32x4::load_array_ref(simd, sum));
            }
        } else {
            for (value, sum) in values.iter().zip(sums.as_chunks_mut::<8>().0) {
                *sum = *value.load(simd).mul_add(scale, f32x8::load_array_ref(simd, sum));
            }
        }
    })
}

/// Packs each four bases into a byte, the first in the high bits. An ambiguous one becomes A.
pub(crate) fn pack_bases(level: Level, bases: &[[u8; 4]], words: &mut [u8]) {
    // Moves each base's two bits to their place in the top byte, with no carry from below.
    const GATHER: u32 = 1 << 30 | 1 << 20 | 1 << 10 | 1;
    dispatch!(level, _simd => {
        for (word, &bases) in words.iter_mut().zip(bases) {
            *word = ((u32::from_le_bytes(bases) & 0x0303_0303).wrapping_mul(GATHER) >> 24) as u8;
        }
    })
}

/// Adds how often each of the first codes occurs to `counts`.
pub(crate) fn count_letters(level: Level, codes: &[u8], counts: &mut [u32]) {
    let (blocks, rest) = codes.as_chunks::<32>();
    dispatch!(level, simd => {
        for (letter, count) in counts.iter_mut().enumerate() {
            for block in blocks {
                *count += u8x32::load_array_ref(simd, block).simd_eq(letter as u8).to_bitmask().count_ones();
            }
        }
    });
    for &code in rest {
        if let Some(count) = counts.get_mut(usize::from(code)) {
            *count += 1;
        }
    }
}

/// Lists the lanes above `threshold`, as vector · [`LANES`] + lane.
pub(crate) fn lanes_above(level: Level, values: &[Lanes], threshold: f32, found: &mut Vec<usize>) {
    found.clear();
    dispatch!(level, simd => {
        for (block, values) in values.chunks(64 / LANES).enumerate() {
            let mut above = 0;
            for (index, value) in values.iter().enumerate() {
                above |= value.load(simd).simd_gt(threshold).to_bitmask() << (index * LANES);
            }
            while above != 0 {
                found.push(block * 64 + above.trailing_zeros() as usize);
                above &= above - 1;
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponentials_match_the_standard_library_on_every_level() {
        let exponents: Vec<f32> = (0..4000).map(|i| i as f32 * -0.0137).collect();
        for &level in crate::simd::levels() {
            let mut values: Vec<_> = exponents.as_chunks().0.iter().copied().map(Lanes).collect();
            values.push(Lanes([f32::NEG_INFINITY; LANES]));
            exponentiate(level, &mut values, 0.0);
            assert_eq!(values.pop().unwrap().0, [0.0; LANES]);
            for (found, &exponent) in values.iter().flat_map(|lanes| lanes.0).zip(&exponents) {
                assert!((f64::from(found) / f64::from(exponent).exp2() - 1.0).abs() < 3e-7);
            }
        }
    }
}
