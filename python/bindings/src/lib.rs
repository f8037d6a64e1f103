//! The extension module `parsimotif._native`: conversions, GIL release and Ctrl-C. No logic.

mod convert;
mod discover;
mod em;
mod errors;
mod files;
mod job;
mod mdl;
mod motif;
mod peaks;
mod profile;
mod pseudocount;
mod scan;
mod sequences;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    // Chosen now, so that no fork can catch another thread in the middle of choosing.
    parsimotif::simd::level();
    discover::register(module)?;
    em::register(module)?;
    files::register(module)?;
    job::register(module)?;
    mdl::register(module)?;
    motif::register(module)?;
    peaks::register(module)?;
    profile::register(module)?;
    pseudocount::register(module)?;
    scan::register(module)?;
    sequences::register(module)
}
