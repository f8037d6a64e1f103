//! Bindings of `parsimotif::score`.

use numpy::IntoPyArray;
use parsimotif::{Background, Sequences, Strand, score};
use pyo3::prelude::*;

use crate::convert::Matrix;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::MotifArgument;

#[pyclass(frozen, module = "parsimotif._native")]
pub struct ScoreMatrix(score::ScoreMatrix);

#[pymethods]
impl ScoreMatrix {
    #[new]
    fn new(motif: MotifArgument, given: Option<Vec<f64>>, pseudocounts: f64) -> PyResult<Self> {
        let motif = motif.into_motif()?;
        let standard = || Ok(Background::standard(motif.alphabet()));
        let background =
            given.map_or_else(standard, |given| Background::new(motif.alphabet(), &given));
        score::ScoreMatrix::new(&motif, &background.or_raise()?, pseudocounts).or_raise().map(Self)
    }

    fn log_odds_bits<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.log_odds_bits().into_pyarray(py)
    }

    fn score_bits(&self, word: &str) -> PyResult<f64> {
        let word = Sequences::new([word], Some(self.0.alphabet().clone())).or_raise()?;
        self.0.score_bits(word.codes(0), Strand::Forward).or_raise()
    }
}

#[pyclass(frozen, module = "parsimotif._native")]
pub struct ScoreDistribution(score::ScoreDistribution);

#[pymethods]
impl ScoreDistribution {
    #[new]
    fn new(matrix: &ScoreMatrix, largest_pvalue: f64) -> PyResult<Self> {
        score::ScoreDistribution::new(matrix.0.clone(), largest_pvalue).or_raise().map(Self)
    }

    fn pvalues(&self, bits: Vec<f64>, job: Job) -> PyResult<Vec<f64>> {
        job.run(|monitor| bits.iter().map(|&bits| self.0.pvalue(bits, monitor)).collect())
    }

    fn thresholds(&self, pvalues: Vec<f64>, job: Job) -> PyResult<Vec<f64>> {
        job.run(|monitor| pvalues.iter().map(|&p| self.0.threshold_bits(p, monitor)).collect())
    }
}
