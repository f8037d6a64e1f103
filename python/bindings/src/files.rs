//! Writing files whole.

use std::io::Write;
use std::path::PathBuf;

use parsimotif::io::Output;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::OrRaise;

/// Writes every file, or none of them if one does not fit on the disk.
#[pyfunction]
pub fn write_files(py: Python<'_>, files: Vec<(PathBuf, PyBackedBytes)>) -> PyResult<()> {
    py.detach(|| {
        let mut staged = Vec::new();
        for (path, content) in &files {
            let mut output = Output::create(path)?;
            output.write_all(content).map_err(|source| output.error(source))?;
            output.prepare()?;
            staged.push(output);
        }
        staged.into_iter().try_for_each(Output::commit)
    })
    .or_raise()
}
