//! Log-odds matrices, and the distributions of their scores under the background.

mod atoms;
mod curve;
mod distribution;
mod matrix;

pub use distribution::ScoreDistribution;
pub use matrix::ScoreMatrix;
pub(crate) use matrix::largest_finite;
