//! Bindings of `parsimotif::pseudocount`, applied to arrays that Python has broadcast.
//!
//! Results go into arrays that NumPy allocated: it asks for huge pages, which fill much faster.

use std::borrow::Cow;

use numpy::{PyReadwriteArrayDyn, ToPyArray};
use parsimotif::pseudocount::{COLUMNS_PER_TASK, Optima, PseudocountModel};
use parsimotif::{Monitor, Result, Silent};
use pyo3::prelude::*;

use crate::convert::{Matrix, Rows, Values, Vector};
use crate::errors::OrRaise;
use crate::job::Job;

type Out<'py> = PyReadwriteArrayDyn<'py, f64>;

#[pyclass(frozen, name = "PseudocountModel", module = "parsimotif._native")]
pub struct Model(Cow<'static, PseudocountModel>);

/// One task is not worth waking a thread for, and the crate runs it without rayon.
fn run(
    job: &Job,
    columns: usize,
    work: impl FnOnce(&dyn Monitor) -> Result<()> + Send,
) -> PyResult<()> {
    if columns <= COLUMNS_PER_TASK {
        job.py().detach(|| work(&Silent)).or_raise()
    } else {
        job.run(work)
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn blosum62(py: Python<'_>) -> Self {
        Self(Cow::Borrowed(py.detach(PseudocountModel::blosum62)))
    }

    #[staticmethod]
    fn from_joint(py: Python<'_>, joint: Rows) -> PyResult<Self> {
        let joint = joint.as_array();
        Ok(Self(Cow::Owned(py.detach(|| PseudocountModel::new(joint)).or_raise()?)))
    }

    #[staticmethod]
    fn from_background(py: Python<'_>, background: Values) -> PyResult<Self> {
        let background = background.as_array().to_vec();
        let model = py.detach(|| PseudocountModel::from_background(&background));
        Ok(Self(Cow::Owned(model.or_raise()?)))
    }

    fn matrix<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.matrix().to_pyarray(py)
    }

    fn background<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.background().to_pyarray(py)
    }

    fn smooth(&self, f: Rows, alpha: Values, mut out: Out, job: Job) -> PyResult<()> {
        let (f, alpha, out) = (f.as_array(), alpha.as_array(), out.as_slice_mut()?);
        run(&job, f.nrows(), |monitor| self.0.smooth_into(f, alpha, out, monitor))
    }

    fn saving(&self, alpha: Values, mut out: Out, job: Job) -> PyResult<()> {
        let (alpha, out) = (alpha.as_array(), out.as_slice_mut()?);
        run(&job, alpha.len(), |monitor| self.0.saving_into(alpha, out, monitor))
    }

    fn optimize(
        &self,
        f: Rows,
        n: Values,
        initial_pseudocounts: f64,
        mut out: (Out, Out, Out, Out),
        job: Job,
    ) -> PyResult<()> {
        let (f, n) = (f.as_array(), n.as_array());
        let out = Optima {
            alpha: out.0.as_slice_mut()?,
            pseudocounts: out.1.as_slice_mut()?,
            frequencies: out.2.as_slice_mut()?,
            bits_saved: out.3.as_slice_mut()?,
        };
        run(&job, f.nrows(), |monitor| {
            self.0.optimize_into(f, n, initial_pseudocounts, out, monitor)
        })
    }
}
