//! Fitting one motif by expectation maximisation.
//!
//! A sequence holds the motif with some probability, at any one of its valid starts. Letters
//! before the site are drawn from a left context, and letters after it from a right one. A sequence
//! without the motif is all left or all right context, with equal odds. A step takes time in
//! proportion to the letters times the width. The model is that of "Lecture Notes on Expectation
//! Maximization" (BCB/GDCB/STAT/COM S 568, 2009).
//!
//! ```
//! use parsimotif::em::{FitOptions, Start, fit_motif};
//! use parsimotif::{Sequences, Silent};
//!
//! let texts = ["CCTGATTACAGC", "GATTACATTCGG", "CGTCGGATTACA", "TCGATTACACTG"];
//! let sequences = Sequences::new(texts, None)?;
//! let fit = fit_motif(&sequences, Start::Width(7), &FitOptions::default(), &Silent)?;
//! assert_eq!(fit.model.motif.consensus(), "GATTACA");
//! # Ok::<(), parsimotif::Error>(())
//! ```

pub(crate) mod context;
pub(crate) mod engine;
mod fit;
mod model;
pub(crate) mod placement;
pub(crate) mod position;
mod query;
mod step;
mod task;
mod windows;
mod words;

pub use fit::{Fit, FitOptions, Start, fit_motif};
pub use model::{Contexts, Model, Occurrence};
pub use position::{PositionCounts, PositionPrior};
pub use step::{Expectation, Posteriors, e_step, m_step};
