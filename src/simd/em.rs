//! Kernels of the E and M steps.
//!
//! A vector holds consecutive windows: eight of one strand, or four of each. The letters that
//! these windows cover are read as a few words, and a table gives what each word adds to every
//! lane. So scoring is one load per word, and counting is the same walk with a store.
//!
//! Rows of 16 lanes would take the table out of the first-level cache. All the other work is done
//! 16 lanes at a time, on whole groups of vectors. A sequence has only a few groups, so the kernels
//! that take a token are inlined into one dispatch for a batch of sequences.

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*, u8x32};

use super::{Level, dispatch};

pub(crate) const LANES: usize = 8;

/// Vectors that are worked on together, so that their additions do not wait for each other.
pub(crate) const GROUP: usize = 4;
pub(crate) const GROUP_LANES: usize = GROUP * LANES;

/// Code lengths are kept as integers in this many parts of a bit.
pub(crate) const UNITS_PER_BIT: f32 = 65_536.0;

/// Odds this many bits below a sequence's best are 0, which keeps subnormal numbers away.
const NEGLIGIBLE_BITS: f32 = -60.0;

/// Groups that are summed in single precision before the sum moves to double.
const SUMMED_AT_ONCE: usize = 32;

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
    fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

/// The values of [`GROUP`] vectors, end to end.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Group(pub [f32; GROUP_LANES]);

impl Group {
    #[inline(always)]
    pub(super) fn halves<S: Simd>(&self, simd: S) -> [f32x16<S>; 2] {
        [f32x16::from_slice(simd, &self.0[..16]), f32x16::from_slice(simd, &self.0[16..])]
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(&mut self, [low, high]: [f32x16<S>; 2]) {
        low.store_slice(&mut self.0[..16]);
        high.store_slice(&mut self.0[16..]);
    }

    #[inline(always)]
    pub(crate) fn add<S: Simd>(&mut self, simd: S, other: &Self) {
        let ([low, high], terms) = (self.halves(simd), other.halves(simd));
        self.set([low + terms[0], high + terms[1]]);
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, index: usize) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0.as_chunks().0[index])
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
    /// The vectors that hold a window. The last group may have room for more.
    pub vectors: usize,
}

/// What is done with the first `N` vectors of a group and the words under them.
trait Walk<S: Simd> {
    fn group<const N: usize>(&mut self, simd: S, text: Text, group: usize);
}

#[inline(always)]
fn walk<S: Simd>(simd: S, text: Text, work: &mut impl Walk<S>) {
    // DNA on two strands, the usual case. As constants, its sizes do away with the bounds checks,
    // and its empty vectors cost less than a branch that cannot be predicted.
    if (text.step, text.vocabulary) == (1, 256) {
        for group in 0..text.vectors.div_ceil(GROUP) {
            work.group::<GROUP>(simd, Text { step: 1, vocabulary: 256, ..text }, group);
        }
        return;
    }
    let whole = text.vectors / GROUP;
    for group in 0..whole {
        work.group::<GROUP>(simd, text, group);
    }
    match text.vectors % GROUP {
        1 => work.group::<1>(simd, text, whole),
        2 => work.group::<2>(simd, text, whole),
        3 => work.group::<3>(simd, text, whole),
        _ => {}
    }
}

impl<'a> Text<'a> {
    /// For each place under a group's first vector, the words from there to that place `N - 1` vectors on.
    #[inline(always)]
    fn under<const N: usize>(self, group: usize) -> impl Iterator<Item = &'a [u8]> {
        self.words[group * GROUP * self.step..].windows((N - 1) * self.step + 1)
    }
}

struct Scoring<'a, S: Simd> {
    table: &'a [Lanes],
    values: &'a mut [Group],
    best: f32x8<S>,
}

impl<S: Simd> Walk<S> for Scoring<'_, S> {
    #[inline(always)]
    fn group<const N: usize>(&mut self, simd: S, text: Text, group: usize) {
        let values = &mut self.values[group];
        let mut sums = [self.best; N];
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = values.vector(simd, i);
        }
        let (mut rest, mut under) = (self.table, text.under::<N>(group));
        while let (Some((rows, later)), Some(words)) =
            (rest.split_at_checked(text.vocabulary), under.next())
        {
            for i in 0..N {
                sums[i] += rows[usize::from(words[i * text.step])].load(simd);
            }
            rest = later;
        }
        let mut best = sums[0];
        for (value, sum) in values.0.as_chunks_mut().0.iter_mut().zip(sums) {
            (*value, best) = (*sum, best.max(sum));
        }
        self.best = self.best.max(best);
    }
}

/// Adds the table's scores to `values`. Returns the largest.
#[inline(always)]
pub(crate) fn add_scores<S: Simd>(
    simd: S,
    text: Text,
    table: &[Lanes],
    values: &mut [Group],
) -> f32 {
    let mut scoring = Scoring { table, values, best: f32x8::splat(simd, f32::NEG_INFINITY) };
    walk(simd, text, &mut scoring);
    scoring.best.reduce_max()
}

struct Counting<'a> {
    table: &'a mut [Lanes],
    values: &'a [Group],
    scale: f32,
}

impl<S: Simd> Walk<S> for Counting<'_> {
    #[inline(always)]
    fn group<const N: usize>(&mut self, simd: S, text: Text, group: usize) {
        let values = &self.values[group];
        let mut weights = [f32x8::splat(simd, self.scale); N];
        for (i, weight) in weights.iter_mut().enumerate() {
            *weight *= values.vector(simd, i);
        }
        let (mut rest, mut under) = (&mut *self.table, text.under::<N>(group));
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
#[inline(always)]
pub(crate) fn add_counts<S: Simd>(
    simd: S,
    text: Text,
    values: &[Group],
    scale: f32,
    table: &mut [Lanes],
) {
    walk(simd, text, &mut Counting { table, values, scale })
}

/// Replaces each value by 2^(value - `largest`). Returns the sums of the two halves of the vectors.
#[inline(always)]
pub(crate) fn exponentiate<S: Simd>(simd: S, values: &mut [Group], largest: f32) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for block in values.chunks_mut(SUMMED_AT_ONCE) {
        let mut sum = f32x16::splat(simd, 0.0);
        for group in block {
            let [low, high] = group.halves(simd);
            let odds = [exp2(simd, low - largest), exp2(simd, high - largest)];
            group.set(odds);
            sum += odds[0] + odds[1];
        }
        let (even, odd) = sum.split();
        let (low, high) = (even + odd).split();
        sums[0] += f64::from(low.reduce_sum());
        sums[1] += f64::from(high.reduce_sum());
    }
    sums
}

/// 2^x for x ≤ 0, to 2e-7.
#[inline(always)]
fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    // Adding 1.5 · 2^23 rounds to an integer, and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // A near-minimax fit of (2^f - 1)/f on [-1/2, 1/2].
    #[expect(clippy::approx_constant, reason = "the first is fitted, and only near ln 2")]
    const FIT: [f32; 5] = [0.693_147, 0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_472_7];
    let rounded = x + ROUND;
    let fraction = x - (rounded - ROUND);
    let mut power = f32x16::splat(simd, FIT[4]);
    for coefficient in [FIT[3], FIT[2], FIT[1], FIT[0], 1.0] {
        power = power.mul_add(fraction, f32x16::splat(simd, coefficient));
    }
    let scaled = f32x16::from_bits(power.to_bits() + (rounded.to_bits() << 23));
    x.simd_gt(f32x16::splat(simd, NEGLIGIBLE_BITS)).select(scaled, f32x16::splat(simd, 0.0))
}

/// From a number for each of 16 starts to the group that has them on both strands.
#[inline(always)]
fn on_both_strands<S: Simd>(by_start: f32x16<S>) -> [f32x16<S>; 2] {
    let (low, high) = by_start.split();
    let ((a, b), (c, d)) = (low.split(), high.split());
    [a.combine(a).combine(b.combine(b)), c.combine(c).combine(d.combine(d))]
}

/// The bits between two rows of running totals.
#[inline(always)]
pub(super) fn bits_between<S: Simd>(simd: S, starts: &[i32], ends: &[i32]) -> f32x16<S> {
    let units = i32x16::from_slice(simd, ends) - i32x16::from_slice(simd, starts);
    units.to_float::<f32x16<S>>() * UNITS_PER_BIT.recip()
}

/// Sets each window to the bits between its ends in `totals`, a running total that wraps round.
#[inline(always)]
pub(crate) fn fill_code_lengths<S: Simd>(
    simd: S,
    totals: &[i32],
    width: usize,
    strands: usize,
    values: &mut [Group],
) {
    let (starts, ends) = (totals, &totals[width..]);
    if strands == 2 {
        let pairs = starts.as_chunks::<16>().0.iter().zip(ends.as_chunks::<16>().0);
        for (group, (starts, ends)) in values.iter_mut().zip(pairs) {
            group.set(on_both_strands(bits_between(simd, starts, ends)));
        }
    } else {
        let pairs = starts.as_chunks::<32>().0.iter().zip(ends.as_chunks::<32>().0);
        for (group, (starts, ends)) in values.iter_mut().zip(pairs) {
            let low = bits_between(simd, &starts[..16], &ends[..16]);
            group.set([low, bits_between(simd, &starts[16..], &ends[16..])]);
        }
    }
}

/// Adds one number for each start to its windows on every strand.
#[inline(always)]
pub(crate) fn add_by_start<S: Simd>(
    simd: S,
    by_start: &[f32],
    strands: usize,
    values: &mut [Group],
) {
    if strands == 2 {
        for (group, terms) in values.iter_mut().zip(by_start.as_chunks().0) {
            let (terms, [low, high]) =
                (on_both_strands(f32x16::load_array_ref(simd, terms)), group.halves(simd));
            group.set([low + terms[0], high + terms[1]]);
        }
    } else {
        for (group, terms) in values.iter_mut().zip(by_start.as_chunks().0) {
            group.add(simd, &Group(*terms));
        }
    }
}

/// Adds `scale · values` to one sum for each start.
#[inline(always)]
pub(crate) fn sum_by_start<S: Simd>(
    simd: S,
    values: &[Group],
    scale: f32,
    strands: usize,
    sums: &mut [f32],
) {
    if strands == 2 {
        for (group, sum) in values.iter().zip(sums.as_chunks_mut().0) {
            let ((a, b), (c, d)) = (group.vector(simd, 0).split(), group.vector(simd, 1).split());
            let ((e, f), (g, h)) = (group.vector(simd, 2).split(), group.vector(simd, 3).split());
            let both = a.combine(c).combine(e.combine(g)) + b.combine(d).combine(f.combine(h));
            *sum = *both.mul_add(scale, f32x16::load_array_ref(simd, sum));
        }
    } else {
        for (group, sums) in values.iter().zip(sums.as_chunks_mut::<GROUP_LANES>().0) {
            for (half, sum) in group.halves(simd).into_iter().zip(sums.as_chunks_mut().0) {
                *sum = *half.mul_add(scale, f32x16::load_array_ref(simd, sum));
            }
        }
    }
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

/// The lanes above `threshold`, numbered through the groups. They are written to `buffer`.
#[inline(always)]
pub(crate) fn lanes_above<'a, S: Simd>(
    simd: S,
    values: &[Group],
    threshold: f32,
    buffer: &'a mut Vec<u32>,
) -> &'a [u32] {
    if buffer.len() < values.len() * GROUP_LANES + 2 {
        buffer.resize(values.len() * GROUP_LANES + 2, 0);
    }
    let (found, mut count) = (&mut buffer[..], 0);
    for (index, group) in values.iter().enumerate() {
        let [low, high] = group.halves(simd);
        let mut above =
            low.simd_gt(threshold).to_bitmask() | high.simd_gt(threshold).to_bitmask() << 16;
        let end = count + above.count_ones() as usize;
        // Two are written even if there are none, since a group seldom has more.
        loop {
            for lane in &mut found[count..count + 2] {
                *lane = (index * GROUP_LANES) as u32 + above.trailing_zeros();
                above &= above.wrapping_sub(1);
            }
            count += 2;
            if above == 0 {
                break;
            }
        }
        count = end;
    }
    &found[..count]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponentials_match_the_standard_library_on_every_level() {
        let exponents: Vec<f32> = (0..4000).map(|i| i as f32 * -0.0137).collect();
        for &level in crate::simd::levels() {
            let mut values: Vec<_> = exponents.as_chunks().0.iter().copied().map(Group).collect();
            values.push(Group([f32::NEG_INFINITY; GROUP_LANES]));
            dispatch!(level, simd => exponentiate(simd, &mut values, 0.0));
            assert_eq!(values.pop().unwrap().0, [0.0; GROUP_LANES]);
            for (found, &exponent) in values.iter().flat_map(|lanes| lanes.0).zip(&exponents) {
                assert!((f64::from(found) / f64::from(exponent).exp2() - 1.0).abs() < 3e-7);
            }
        }
    }
}
