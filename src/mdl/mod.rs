//! Description lengths of multinomial data, in bits.
//!
//! The length of `n` observations of `K` letters has two parts: the data under the frequencies that
//! fit them best, and the model, which is the price of not knowing those frequencies beforehand.
//!
//! ```
//! use parsimotif::mdl::{self, Method};
//!
//! assert!((mdl::model_length(1.0, 4, Method::Exact)? - 2.0).abs() < 1e-12);
//! assert_eq!(mdl::data_length(&[2.0, 2.0, 0.0, 0.0], None)?, 4.0);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod exact;
pub(crate) mod labels;

use std::f64::consts::{E, LN_2, PI};
use std::str::FromStr;

pub(crate) use exact::exact_model_length;

use crate::checks::{checked_sum, choice, probability_sum};
use crate::{Error, Result, limits};

/// How a model's length is computed. The approximations are from the supplement to Altschul et al.
/// 2009. With k = K - 1:
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// log2 of the maximised likelihood, summed over all sequences of length n.
    #[default]
    Exact,
    /// (k/2) log2(n/2π) + log2(π^(K/2) / Γ(K/2)). It is negative for small n.
    Asymptotic,
    /// (k/2) log2(ne/k) - 1/2. It is negative for small n.
    Stirling,
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let [exact, asymptotic] = [("exact", Self::Exact), ("asymptotic", Self::Asymptotic)];
        choice("method", name, &[exact, asymptotic, ("stirling", Self::Stirling)])
    }
}

/// The length of a multinomial model of `n` observations of `letters` letters. `n` may be
/// fractional. The time taken does not grow with it.
pub fn model_length(n: f64, letters: usize, method: Method) -> Result<f64> {
    checked_sum("n", &[n])?;
    if limits::MODEL_LETTERS.check(letters)? == 0 {
        refuse!("letters", "must be at least 1");
    }
    let (size, free) = (letters as f64, letters as f64 - 1.0);
    Ok(match method {
        _ if letters == 1 => 0.0,
        Method::Exact => exact_model_length(n, letters),
        Method::Asymptotic => {
            let volume = size / 2.0 * PI.log2() - libm::lgamma(size / 2.0) / LN_2;
            free / 2.0 * (n / (2.0 * PI)).log2() + volume
        }
        Method::Stirling => free / 2.0 * (n / free * E).log2() - 0.5,
    })
}

/// -Σ counts · log2(frequencies). With no `frequencies`, the observed ones are used.
///
/// It is infinite where a letter with a frequency of 0 was seen.
pub fn data_length(counts: &[f64], frequencies: Option<&[f64]>) -> Result<f64> {
    let n = checked_sum("counts", counts)?;
    Ok(match frequencies {
        None => sum_of_logs(counts, counts, |count, _| n / count),
        Some(frequencies) => {
            same_letters("frequencies", counts, frequencies)?;
            let sum = probability_sum("frequencies", frequencies)?;
            0.0 - sum_of_logs(counts, frequencies, |_, frequency| frequency / sum)
        }
    })
}

/// The model's length plus the data's. With [`Method::Exact`] this is the length of the normalised
/// maximum likelihood code.
pub fn description_length(counts: &[f64], method: Method) -> Result<f64> {
    let data = data_length(counts, None)?;
    Ok(model_length(counts.iter().sum(), counts.len(), method)? + data)
}

/// -Σ f · log2(f).
pub fn entropy(f: &[f64]) -> Result<f64> {
    let sum = probability_sum("f", f)?;
    Ok(0.0 - sum_of_logs(f, f, |f, _| f / sum) / sum)
}

/// Σ f · log2(f/q). It is infinite where `q` is 0 and `f` is not.
pub fn relative_entropy(f: &[f64], q: &[f64]) -> Result<f64> {
    same_letters("q", f, q)?;
    let (f_sum, q_sum) = (probability_sum("f", f)?, probability_sum("q", q)?);
    Ok((sum_of_logs(f, q, |f, q| f * q_sum / (q * f_sum)) / f_sum).max(0.0))
}

/// Σ weight · log2(ratio(weight, other)) over the weights above 0.
fn sum_of_logs(weights: &[f64], others: &[f64], ratio: impl Fn(f64, f64) -> f64) -> f64 {
    // A subnormal weight adds nothing, and its ratio could overflow.
    let seen = weights.iter().zip(others).filter(|(weight, _)| weight.is_normal());
    seen.fold(0.0, |sum, (&weight, &other)| sum + weight * ratio(weight, other).log2())
}

fn same_letters(name: &'static str, first: &[f64], second: &[f64]) -> Result<()> {
    if first.len() != second.len() {
        refuse!(name, "has {} values for {} letters", second.len(), first.len());
    }
    Ok(())
}
