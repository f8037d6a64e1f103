//! Many columns at once, on the caller's rayon pool.

use std::array::from_fn;
use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{ArrayView1, ArrayView2, s};
use rayon::prelude::*;

use super::{PseudocountModel, check_alpha, pseudocounts};
use crate::simd::pseudocount::{COLUMN_LANES as LANES, Columns, each};
use crate::sums::sorted_by_class;
use crate::{Monitor, Result};

/// Columns in one task. A call with no more than this stays on its thread and never touches rayon.
pub const COLUMNS_PER_TASK: usize = 2048;
const CACHE_LINE: usize = 64;

/// An [`Optimum`](super::Optimum) for each of many columns, in vectors or in borrowed slices.
#[derive(Clone, Debug, PartialEq)]
pub struct Optima<Values = Vec<f64>> {
    /// Each column's α.
    pub alpha: Values,
    /// Each column's number of pseudocounts.
    pub pseudocounts: Values,
    /// The smoothed columns, one after another.
    pub frequencies: Values,
    /// The bits that each column saves.
    pub bits_saved: Values,
}

impl PseudocountModel {
    /// [`optimize`](Self::optimize) for each row of `f`, with the same results, several times
    /// faster on one thread, and in parallel.
    ///
    /// ```
    /// use parsimotif::ndarray::array;
    /// use parsimotif::{Silent, pseudocount::PseudocountModel};
    ///
    /// let model = PseudocountModel::from_background(&[0.25; 4])?;
    /// let f = array![[0.85, 0.05, 0.05, 0.05], [0.4, 0.2, 0.2, 0.2]];
    /// let best = model.optimize_many(f.view(), array![500.0, 500.0].view(), 0.0, &Silent)?;
    /// assert!(best.pseudocounts[0] < best.pseudocounts[1]);
    /// # Ok::<(), parsimotif::Error>(())
    /// ```
    pub fn optimize_many(
        &self,
        f: ArrayView2<f64>,
        n: ArrayView1<f64>,
        initial_pseudocounts: f64,
        monitor: &dyn Monitor,
    ) -> Result<Optima> {
        let [mut alpha, mut pseudocounts, mut bits_saved] = from_fn(|_| vec![0.0; f.nrows()]);
        let mut frequencies = vec![0.0; f.len()];
        let out = Optima {
            alpha: &mut alpha[..],
            pseudocounts: &mut pseudocounts[..],
            frequencies: &mut frequencies[..],
            bits_saved: &mut bits_saved[..],
        };
        self.optimize_into(f, n, initial_pseudocounts, out, monitor)?;
        Ok(Optima { alpha, pseudocounts, frequencies, bits_saved })
    }

    /// [`optimize_many`](Self::optimize_many) into the caller's memory.
    pub fn optimize_into(
        &self,
        f: ArrayView2<f64>,
        n: ArrayView1<f64>,
        initial_pseudocounts: f64,
        out: Optima<&mut [f64]>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.check_letters(f.ncols())?;
        super::check_count("initial_pseudocounts", initial_pseudocounts)?;
        check_length("n", n.len(), f.nrows())?;
        check_length("out", out.frequencies.len(), f.len())?;
        for values in [&out.alpha, &out.pseudocounts, &out.bits_saved] {
            check_length("out", values.len(), f.nrows())?;
        }
        let tasks = (out.alpha.chunks_mut(COLUMNS_PER_TASK))
            .zip(out.pseudocounts.chunks_mut(COLUMNS_PER_TASK))
            .zip(out.bits_saved.chunks_mut(COLUMNS_PER_TASK))
            .zip(out.frequencies.chunks_mut(COLUMNS_PER_TASK * f.ncols()));
        run_tasks(tasks, f.nrows(), monitor, |rows, (((alpha, m), bits_saved), frequencies)| {
            let n = n.slice(s![rows.clone()]);
            self.smooth_rows(f.slice(s![rows, ..]), &by_depth(&n), frequencies, |columns, group| {
                let n = lanes(group, |row| n[row]);
                let (best, bits) = self.solve(columns, n, initial_pseudocounts)?;
                for (lane, &row) in group.iter().enumerate() {
                    (alpha[row], bits_saved[row]) = (best[lane], bits[lane]);
                    m[row] = pseudocounts(best[lane], n[lane]);
                }
                Ok(best)
            })
        })
    }

    /// [`smooth`](Self::smooth) for each row of `f`, into `out`, one row after another.
    pub fn smooth_into(
        &self,
        f: ArrayView2<f64>,
        alpha: ArrayView1<f64>,
        out: &mut [f64],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.check_letters(f.ncols())?;
        check_length("alpha", alpha.len(), f.nrows())?;
        check_length("out", out.len(), f.len())?;
        run_tasks(out.chunks_mut(COLUMNS_PER_TASK * f.ncols()), f.nrows(), monitor, |rows, out| {
            let alpha = alpha.slice(s![rows.clone()]);
            let order: Vec<_> = (0..rows.len()).collect();
            self.smooth_rows(f.slice(s![rows, ..]), &order, out, |_, group| {
                let alpha = lanes(group, |row| alpha[row]);
                alpha.into_iter().try_for_each(check_alpha).map(|()| alpha)
            })
        })
    }

    /// [`saving`](Self::saving) for each α, into `out`.
    pub fn saving_into(
        &self,
        alpha: ArrayView1<f64>,
        out: &mut [f64],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        check_length("out", out.len(), alpha.len())?;
        run_tasks(out.chunks_mut(COLUMNS_PER_TASK), alpha.len(), monitor, |rows, out| {
            rows.zip(out).try_for_each(|(row, out)| self.saving(alpha[row]).map(|bits| *out = bits))
        })
    }

    /// Takes the rows in some `order`, and smooths each group by the α that `choose` gives it.
    fn smooth_rows(
        &self,
        f: ArrayView2<f64>,
        order: &[usize],
        out: &mut [f64],
        mut choose: impl FnMut(&mut Columns<LANES>, &[usize]) -> Result<[f64; LANES]>,
    ) -> Result<()> {
        let (letters, f) = (f.ncols(), f.as_standard_layout());
        let (f, mut columns) = (f.as_slice().unwrap_or_default(), Columns::new(letters));
        // Out of order, each row would wait for memory, so all are first read in order.
        black_box(
            f.iter().step_by(CACHE_LINE / size_of::<f64>()).fold(0, |all, f| all | f.to_bits()),
        );
        for group in order.chunks(LANES) {
            self.load(&mut columns, lanes(group, |row| &f[row * letters..][..letters]))?;
            let alpha = choose(&mut columns, group)?;
            columns.store(&alpha, group, out);
        }
        Ok(())
    }
}

/// A value for each row of a group. Spare lanes repeat the last.
fn lanes<T: Copy + Default>(group: &[usize], value: impl Fn(usize) -> T) -> [T; LANES] {
    each(|lane| value(group[lane.min(group.len() - 1)]))
}

/// The rows, by their depths in half octaves. A group takes every step of the search that any of
/// its columns needs, and columns of like depth need the same ones.
fn by_depth(n: &ArrayView1<f64>) -> Vec<usize> {
    const CLASSES: usize = 128;
    let class = |&row: &usize| (n[row].to_bits() >> (f64::MANTISSA_DIGITS - 2)) as usize % CLASSES;
    sorted_by_class(0..n.len(), CLASSES, class)
}

/// Calls `work` with each task's rows and its part of the output. The earliest task's error wins.
fn run_tasks<Part: Send>(
    parts: impl Iterator<Item = Part>,
    rows: usize,
    monitor: &dyn Monitor,
    work: impl Fn(Range<usize>, Part) -> Result<()> + Sync,
) -> Result<()> {
    let done = AtomicU64::new(0);
    let run = |(task, part): (usize, Part)| {
        monitor.check()?;
        let range = task * COLUMNS_PER_TASK..rows.min((task + 1) * COLUMNS_PER_TASK);
        let count = range.len() as u64;
        work(range, part)?;
        monitor.progress("columns", done.fetch_add(count, Ordering::Relaxed) + count, rows as u64);
        Ok(())
    };
    if rows <= COLUMNS_PER_TASK {
        return parts.enumerate().try_for_each(run);
    }
    let tasks: Vec<_> = parts.enumerate().collect();
    tasks.into_par_iter().find_map_first(|task| run(task).err()).map_or(Ok(()), Err)
}

fn check_length(name: &'static str, length: usize, expected: usize) -> Result<()> {
    if length != expected {
        refuse!(name, "has {length} values, but needs {expected}");
    }
    Ok(())
}
