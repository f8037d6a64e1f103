//! Bindings of `parsimotif::pseudocount`, applied to arrays that Python has broadcast.
//!
//! Results go into arrays that NumPy allocated: it asks for huge pages, which fill much faster.

use std::borrow::Cow;

use numpy::{
    PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArrayDyn, ToPyArray,
};
use parsimotif::pseudocount::{COLUMNS_PER_TASK, Optima, PseudocountModel};
use parsimotif::{Monitor, Result, Silent};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::job::Job;

type Out<'py> = PyReadwriteArrayDyn<'py, f64>;

#[pyclass(frozen, name = "PseudocountModel", module = "parsimotif._native")]
struct Model(Cow<'static, PseudocountModel>);

/// One task is not worth waking a thread for, and the crate runs it without rayon.
fn run(
    py: Python<'_>,
    job: &Job,
    columns: usize,
    work: impl FnOnce(&dyn Monitor) -> Result<()> + Send,
) -> PyResult<()> {
    if columns <= COLUMNS_PER_TASK {
        py.detach(|| work(&Silent)).or_raise()
    } else {
        job.run(py, work)
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn blosum62(py: Python<'_>) -> Self {
        Self(Cow::Borrowed(py.detach(PseudocountModel::blosum62)))
    }

    #[staticmethod]
    fn from_joint(py: Python<'_>, joint: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let joint = joint.as_array();
        Ok(Self(Cow::Owned(py.detach(|| PseudocountModel::new(joint)).or_raise()?)))
    }

    #[staticmethod]
    fn from_background(py: Python<'_>, background: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let background = background.as_array().to_vec();
        let model = py.detach(|| PseudocountModel::from_background(&background));
        Ok(Self(Cow::Owned(model.or_raise()?)))
    }

    fn matrix<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.matrix().to_pyarray(py)
    }

    fn background<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.background().to_pyarray(py)
    }

    fn smooth(
        &self,
        f: PyReadonlyArray2<f64>,
        alpha: PyReadonlyArray1<f64>,
        mut out: Out,
        job: Job,
    ) -> PyResult<()> {
        let (py, f, alpha, out) = (f.py(), f.as_array(), alpha.as_array(), out.as_slice_mut()?);
        run(py, &job, f.nrows(), |monitor| self.0.smooth_into(f, alpha, out, monitor))
    }

    fn saving(&self, alpha: PyReadonlyArray1<f64>, mut out: Out, job: Job) -> PyResult<()> {
        let (py, alpha, out) = (alpha.py(), alpha.as_array(), out.as_slice_mut()?);
        run(py, &job, alpha.len(), |monitor| self.0.saving_into(alpha, out, monitor))
    }

    fn optimize(
        &self,
        f: PyReadonlyArray2<f64>,
        n: PyReadonlyArray1<f64>,
        initial_pseudocounts: f64,
        mut out: (Out, Out, Out, Out),
        job: Job,
    ) -> PyResult<()> {
        let (py, f, n) = (f.py(), f.as_array(), n.as_array());
        let out = Optima {
            alpha: out.0.as_slice_mut()?,
            pseudocounts: out.1.as_slice_mut()?,
            frequencies: out.2.as_slice_mut()?,
            bits_saved: out.3.as_slice_mut()?,
        };
        run(py, &job, f.nrows(), |monitor| {
            self.0.optimize_into(f, n, initial_pseudocounts, out, monitor)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Model>()
}
