//! Bindings of `parsimotif::mdl`, applied to every row of arrays that Python has broadcast.

use numpy::PyArrayMethods;
use numpy::ndarray::{ArrayView1, ArrayView2};
use parsimotif::{Result, mdl};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{Rows, Values, Vector, empty_array, parse};
use crate::errors::OrRaise;
use crate::job::Job;

/// Values in one task: about 0.1 ms of work. Less than that is not worth waking a thread for.
const VALUES_PER_TASK: usize = 1 << 13;

fn map_rows<'py>(
    job: &Job<'py>,
    (rows, values_per_row): (usize, usize),
    value: impl Fn(usize) -> Result<f64> + Sync,
) -> PyResult<Vector<'py>> {
    let task_rows = VALUES_PER_TASK.div_ceil(values_per_row.max(1));
    let column: Vector = empty_array(job.py(), &[rows])?;
    let mut borrowed = column.readwrite();
    let out = borrowed.as_slice_mut()?;
    let fill = |(task, out): (usize, &mut [f64])| {
        (task * task_rows..).zip(out).try_for_each(|(row, out)| value(row).map(|x| *out = x))
    };
    if rows <= task_rows {
        fill((0, out)).or_raise()?;
    } else {
        job.run(|monitor| {
            let tasks = out.par_chunks_mut(task_rows).enumerate();
            let failure =
                tasks.find_map_first(|task| monitor.check().and_then(|()| fill(task)).err());
            failure.map_or(Ok(()), Err)
        })?;
    }
    Ok(column)
}

fn with_row<T>(matrix: &ArrayView2<f64>, index: usize, apply: impl FnOnce(&[f64]) -> T) -> T {
    let row: ArrayView1<f64> = matrix.row(index);
    match row.as_slice() {
        Some(values) => apply(values),
        None => apply(&row.to_vec()),
    }
}

#[pyfunction]
pub fn model_length<'py>(
    n: Values,
    letters: Values<u64>,
    most_letters: usize,
    method: &str,
    job: Job<'py>,
) -> PyResult<Vector<'py>> {
    let (n, letters, method) = (n.as_array(), letters.as_array(), parse(method)?);
    map_rows(&job, (n.len(), most_letters), |i| {
        mdl::model_length(n[i], letters[i] as usize, method)
    })
}

#[pyfunction]
pub fn data_length<'py>(
    counts: Rows,
    frequencies: Option<Rows>,
    job: Job<'py>,
) -> PyResult<Vector<'py>> {
    let (rows, frequencies) = (counts.as_array(), frequencies.as_ref().map(|f| f.as_array()));
    map_rows(&job, rows.dim(), |i| {
        with_row(&rows, i, |counts| match &frequencies {
            Some(frequencies) => with_row(frequencies, i, |f| mdl::data_length(counts, Some(f))),
            None => mdl::data_length(counts, None),
        })
    })
}

#[pyfunction]
pub fn description_length<'py>(counts: Rows, method: &str, job: Job<'py>) -> PyResult<Vector<'py>> {
    let (rows, method) = (counts.as_array(), parse(method)?);
    map_rows(&job, rows.dim(), |i| {
        with_row(&rows, i, |counts| mdl::description_length(counts, method))
    })
}

#[pyfunction]
pub fn entropy<'py>(f: Rows, job: Job<'py>) -> PyResult<Vector<'py>> {
    let rows = f.as_array();
    map_rows(&job, rows.dim(), |i| with_row(&rows, i, mdl::entropy))
}

#[pyfunction]
pub fn relative_entropy<'py>(f: Rows, q: Rows, job: Job<'py>) -> PyResult<Vector<'py>> {
    let (f_rows, q_rows) = (f.as_array(), q.as_array());
    map_rows(&job, f_rows.dim(), |i| {
        with_row(&f_rows, i, |f| with_row(&q_rows, i, |q| mdl::relative_entropy(f, q)))
    })
}
