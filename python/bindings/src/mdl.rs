//! Bindings of `parsimotif::mdl`, applied to every row of arrays that Python has broadcast.

use numpy::ndarray::{ArrayView1, ArrayView2};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use parsimotif::{Result, mdl};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{empty_array, parse};
use crate::errors::OrRaise;
use crate::job::Job;

/// Values in one task: about 0.1 ms of work. Less than that is not worth waking a thread for.
const VALUES_PER_TASK: usize = 1 << 13;

type Column<'py> = Bound<'py, PyArray1<f64>>;

fn map_rows<'py>(
    py: Python<'py>,
    job: &Job,
    (rows, values_per_row): (usize, usize),
    value: impl Fn(usize) -> Result<f64> + Sync,
) -> PyResult<Column<'py>> {
    let task_rows = VALUES_PER_TASK.div_ceil(values_per_row.max(1));
    let column: Column = empty_array(py, &[rows])?;
    let mut borrowed = column.readwrite();
    let out = borrowed.as_slice_mut()?;
    let fill = |(task, out): (usize, &mut [f64])| {
        (task * task_rows..).zip(out).try_for_each(|(row, out)| value(row).map(|x| *out = x))
    };
    if rows <= task_rows {
        fill((0, out)).or_raise()?;
    } else {
        job.run(py, |monitor| {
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
fn model_length<'py>(
    n: PyReadonlyArray1<'py, f64>,
    letters: PyReadonlyArray1<'py, u64>,
    most_letters: usize,
    method: &str,
    job: Job,
) -> PyResult<Column<'py>> {
    let (py, method) = (n.py(), parse(method)?);
    let (n, letters) = (n.as_array(), letters.as_array());
    map_rows(py, &job, (n.len(), most_letters), |i| {
        mdl::model_length(n[i], letters[i] as usize, method)
    })
}

#[pyfunction]
fn data_length<'py>(
    counts: PyReadonlyArray2<'py, f64>,
    frequencies: Option<PyReadonlyArray2<'py, f64>>,
    job: Job,
) -> PyResult<Column<'py>> {
    let (rows, frequencies) = (counts.as_array(), frequencies.as_ref().map(|f| f.as_array()));
    map_rows(counts.py(), &job, rows.dim(), |i| {
        with_row(&rows, i, |counts| match &frequencies {
            Some(frequencies) => with_row(frequencies, i, |f| mdl::data_length(counts, Some(f))),
            None => mdl::data_length(counts, None),
        })
    })
}

#[pyfunction]
fn description_length<'py>(
    counts: PyReadonlyArray2<'py, f64>,
    method: &str,
    job: Job,
) -> PyResult<Column<'py>> {
    let (rows, method) = (counts.as_array(), parse(method)?);
    map_rows(counts.py(), &job, rows.dim(), |i| {
        with_row(&rows, i, |counts| mdl::description_length(counts, method))
    })
}

#[pyfunction]
fn entropy<'py>(f: PyReadonlyArray2<'py, f64>, job: Job) -> PyResult<Column<'py>> {
    let rows = f.as_array();
    map_rows(f.py(), &job, rows.dim(), |i| with_row(&rows, i, mdl::entropy))
}

#[pyfunction]
fn relative_entropy<'py>(
    f: PyReadonlyArray2<'py, f64>,
    q: PyReadonlyArray2<'py, f64>,
    job: Job,
) -> PyResult<Column<'py>> {
    let (f_rows, q_rows) = (f.as_array(), q.as_array());
    map_rows(f.py(), &job, f_rows.dim(), |i| {
        with_row(&f_rows, i, |f| with_row(&q_rows, i, |q| mdl::relative_entropy(f, q)))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(model_length, module)?)?;
    module.add_function(wrap_pyfunction!(data_length, module)?)?;
    module.add_function(wrap_pyfunction!(description_length, module)?)?;
    module.add_function(wrap_pyfunction!(entropy, module)?)?;
    module.add_function(wrap_pyfunction!(relative_entropy, module)?)
}
