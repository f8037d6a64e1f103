//! Local alignment with affine gaps whose costs vary by column: the best alignment's score (Smith
//! and Waterman 1981), and the sum of all alignments' odds (the forward algorithm).
//!
//! The two are one recurrence in two semirings. For column i and the target's letter j:
//!
//! ```text
//! M[j][i] = emission[i][letter j] × (1 + M[j-1][i-1] + I[j-1][i-1] + D[j-1][i-1])
//! I[j][i] = M[j-1][i] × insert_open[i] + I[j-1][i] × insert_extend[i]
//! D[j][i] = M[j][i-1] × delete_open[i-1] + D[j][i-1] × delete_extend[i-1]
//! ```
//!
//! Columns are striped over 16 lanes at every level and no operation is fused, so that every level
//! gives the same bits. Deletions that cross lanes are added by a prefix scan.

use std::marker::PhantomData;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{Line, SLOTS};
use crate::simd::{Level, dispatch};

const LANES: usize = 16;
type Lanes = Line<[f32; LANES]>;

/// How the weights of alternatives and of successive steps combine.
pub(crate) trait Semiring {
    const ZERO: f32;
    const ONE: f32;
    fn plus<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S>;
    fn times<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S>;
    fn product(a: f32, b: f32) -> f32;
}

/// Weights are scores. They are whole numbers, so that sums are exact.
pub(crate) struct Best;
/// Weights are odds.
pub(crate) struct Sum;

impl Semiring for Best {
    const ZERO: f32 = f32::NEG_INFINITY;
    const ONE: f32 = 0.0;

    #[inline(always)]
    fn plus<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a.max(b)
    }

    #[inline(always)]
    fn times<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a + b
    }

    fn product(a: f32, b: f32) -> f32 {
        a + b
    }
}

impl Semiring for Sum {
    const ZERO: f32 = 0.0;
    const ONE: f32 = 1.0;

    #[inline(always)]
    fn plus<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a + b
    }

    #[inline(always)]
    fn times<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a * b
    }

    /// A deletion that costs over 60 bits within a few lanes counts for nothing, since subnormal
    /// numbers are slow.
    fn product(a: f32, b: f32) -> f32 {
        if a * b < 1e-18 { 0.0 } else { a * b }
    }
}

/// The weights of the gaps that follow a column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Gaps<T = f32> {
    pub(crate) insert_open: T,
    pub(crate) insert_extend: T,
    pub(crate) delete_open: T,
    pub(crate) delete_extend: T,
}

impl<T: Copy> Gaps<T> {
    pub(crate) fn map<U>(&self, mut change: impl FnMut(T) -> U) -> Gaps<U> {
        Gaps {
            insert_open: change(self.insert_open),
            insert_extend: change(self.insert_extend),
            delete_open: change(self.delete_open),
            delete_extend: change(self.delete_extend),
        }
    }
}

/// The states of 16 columns, after some letter.
#[derive(Clone, Copy)]
pub(crate) struct States {
    matched: Lanes,
    inserted: Lanes,
    deleted: Lanes,
}

/// A query's weights. Column i is in lane i / depth of vector i % depth.
pub(crate) struct Stripes<R> {
    depth: usize,
    /// `depth` vectors for each letter.
    emissions: Vec<Lanes>,
    gaps: Vec<Gaps<Lanes>>,
    /// The weight of a deletion's way from the lane's first column to each vector's.
    ways: Vec<Lanes>,
    /// The weight of its way through the 1, 2, 4 and 8 lanes before each.
    jumps: [Lanes; 4],
    semiring: PhantomData<R>,
}

impl<R: Semiring> Stripes<R> {
    pub(crate) fn new(emissions: &[[f32; SLOTS]], gaps: &[Gaps]) -> Self {
        let (depth, zero) = (gaps.len().div_ceil(LANES), Line([R::ZERO; LANES]));
        let stripe = |vector: usize, weight: &dyn Fn(&Gaps) -> f32| {
            Line(std::array::from_fn(|lane| {
                gaps.get(lane * depth + vector).map_or(R::ZERO, weight)
            }))
        };
        let mut by_letter = vec![zero; SLOTS * depth];
        for (column, emissions) in emissions.iter().enumerate() {
            let (lane, vector) = (column / depth, column % depth);
            for (letter, &emission) in emissions.iter().enumerate() {
                by_letter[letter * depth + vector].0[lane] = emission;
            }
        }
        let gaps = (0..depth).map(|vector| Gaps {
            insert_open: stripe(vector, &|gaps| gaps.insert_open),
            insert_extend: stripe(vector, &|gaps| gaps.insert_extend),
            delete_open: stripe(vector, &|gaps| gaps.delete_open),
            delete_extend: stripe(vector, &|gaps| gaps.delete_extend),
        });
        let gaps: Vec<_> = gaps.collect();
        let times =
            |a: Lanes, b: Lanes| Line(std::array::from_fn(|at| R::product(a.0[at], b.0[at])));
        let shifted = |lanes: Lanes, by: usize| {
            Line(std::array::from_fn(|at| at.checked_sub(by).map_or(R::ZERO, |at| lanes.0[at])))
        };
        let mut way = Line([R::ONE; LANES]);
        let ways = gaps.iter().map(|gaps| {
            let next = times(way, gaps.delete_extend);
            std::mem::replace(&mut way, next)
        });
        let ways = ways.collect();
        let mut jumps = [shifted(way, 1); 4];
        for step in 1..4 {
            jumps[step] = times(jumps[step - 1], shifted(jumps[step - 1], 1 << (step - 1)));
        }
        Self { depth, emissions: by_letter, gaps, ways, jumps, semiring: PhantomData }
    }

    /// The states before any letter. A row of states has this length.
    pub(crate) fn first_row(&self) -> Vec<States> {
        let zero = Line([R::ZERO; LANES]);
        vec![States { matched: zero, inserted: zero, deleted: zero }; self.depth]
    }

    /// A column's M, I and D in a row.
    pub(crate) fn states(&self, row: &[States], column: usize) -> [f32; 3] {
        let (states, lane) = (&row[column % self.depth], column / self.depth);
        [states.matched.0[lane], states.inserted.0[lane], states.deleted.0[lane]]
    }

    /// Fills the row of one more letter, and combines its M by lane. `start` is the 1 above.
    #[inline(always)]
    fn advance<S: Simd>(
        &self,
        simd: S,
        letter: u8,
        start: f32,
        (above, row): (&[States], &mut [States]),
    ) -> f32x16<S> {
        let load = |lanes: &Lanes| f32x16::load_array_ref(simd, &lanes.0);
        let emissions = &self.emissions[usize::from(letter) % SLOTS * self.depth..][..self.depth];
        let (zero, start) = (f32x16::splat(simd, R::ZERO), f32x16::splat(simd, start));
        let last = &above[self.depth - 1];
        let last = R::plus(R::plus(load(&last.matched), load(&last.inserted)), load(&last.deleted));
        let mut diagonal = last.shift_elements_right::<1>(R::ZERO);
        let (mut deleted, mut total) = (zero, zero);
        for (((states, above), gaps), emission) in
            row.iter_mut().zip(above).zip(&self.gaps).zip(emissions)
        {
            let matched = R::times(load(emission), R::plus(start, diagonal));
            let (matched_above, inserted_above) = (load(&above.matched), load(&above.inserted));
            diagonal = R::plus(R::plus(matched_above, inserted_above), load(&above.deleted));
            let inserted = R::plus(
                R::times(matched_above, load(&gaps.insert_open)),
                R::times(inserted_above, load(&gaps.insert_extend)),
            );
            matched.store_array(&mut states.matched.0);
            inserted.store_array(&mut states.inserted.0);
            deleted.store_array(&mut states.deleted.0);
            deleted = R::plus(
                R::times(matched, load(&gaps.delete_open)),
                R::times(deleted, load(&gaps.delete_extend)),
            );
            total = R::plus(total, matched);
        }
        let mut entering = deleted.shift_elements_right::<1>(R::ZERO);
        macro_rules! scan {
            ($($step:literal)*) => {$(
                let earlier = entering.shift_elements_right::<{ 1 << $step }>(R::ZERO);
                entering = R::plus(entering, R::times(earlier, load(&self.jumps[$step])));
            )*};
        }
        scan!(0 1 2 3);
        for (states, way) in row.iter_mut().zip(&self.ways) {
            let deleted = R::plus(load(&states.deleted), R::times(entering, load(way)));
            deleted.store_array(&mut states.deleted.0);
        }
        total
    }
}

impl Stripes<Best> {
    /// Fills a row for each letter after the first of `rows`, and appends each one's best M.
    pub(crate) fn fill(
        &self,
        level: Level,
        letters: &[u8],
        rows: &mut [States],
        best: &mut Vec<f32>,
    ) {
        dispatch!(level, simd => {
            for (at, &letter) in letters.iter().enumerate() {
                let (above, row) = rows[at * self.depth..].split_at_mut(self.depth);
                best.push(self.advance(simd, letter, Best::ONE, (above, row)).reduce_max());
            }
        })
    }
}

/// The forward algorithm part of the way along a target.
pub(crate) struct Forward<'a> {
    stripes: &'a Stripes<Sum>,
    rows: [Vec<States>; 2],
    total: [f32; LANES],
    /// Every state and the total have been divided by 2 to this power.
    halvings: i32,
}

impl<'a> Forward<'a> {
    /// States are scaled down by this power of 2 when their total reaches its square.
    const RESCALING: i32 = 48;
    /// Once the total is above this, alignments that start later count for too much.
    pub(crate) const EXACT_BITS: f64 = 3.0 * Self::RESCALING as f64;

    pub(crate) fn new(stripes: &'a Stripes<Sum>) -> Self {
        let rows = [stripes.first_row(), stripes.first_row()];
        Self { stripes, rows, total: [0.0; LANES], halvings: 0 }
    }

    /// The summed odds of the alignments that end in the letters so far, in bits.
    pub(crate) fn bits(&self) -> f64 {
        self.total.iter().map(|&lane| f64::from(lane)).sum::<f64>().log2()
            + f64::from(self.halvings)
    }

    /// Takes in more letters.
    pub(crate) fn extend(&mut self, level: Level, letters: &[u8]) {
        dispatch!(level, simd => self.extend_with(simd, letters))
    }

    #[inline(always)]
    fn extend_with<S: Simd>(&mut self, simd: S, letters: &[u8]) {
        let (scale, limit) = (0.5f32.powi(Self::RESCALING), 4f32.powi(Self::RESCALING));
        // A start that is negligible beside the total is raised, to keep all numbers normal.
        let start = |halvings: i32| 0.5f32.powi(halvings.min(Self::RESCALING));
        let (mut total, mut one) = (f32x16::load_array(simd, self.total), start(self.halvings));
        for &letter in letters {
            let [above, row] = &mut self.rows;
            total += self.stripes.advance(simd, letter, one, (above, row));
            if total.simd_gt(limit).any_true() {
                for States { matched, inserted, deleted } in row.iter_mut() {
                    for lanes in [matched, inserted, deleted] {
                        lanes.0.iter_mut().for_each(|weight| *weight *= scale);
                    }
                }
                self.halvings += Self::RESCALING;
                (total, one) = (total * scale, start(self.halvings));
            }
            std::mem::swap(above, row);
        }
        self.total = total.to_array();
    }
}
