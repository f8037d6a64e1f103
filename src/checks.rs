//! Checks of numeric arguments, with errors that name them.

use crate::{Error, Result};

/// How far from 1 probabilities may sum: enough for values that were rounded for print.
const SUM_TOLERANCE: f64 = 0.021;

/// The sum of `values`, which must be finite and not negative.
pub(crate) fn checked_sum(name: &'static str, values: &[f64]) -> Result<f64> {
    let sum: f64 = values.iter().sum();
    if sum.is_finite() && values.iter().all(|&value| value >= 0.0) {
        return Ok(sum);
    }
    let bad = values.iter().find(|value| !(value.is_finite() && **value >= 0.0)).unwrap_or(&sum);
    Err(Error::argument(name, format!("must be finite and not negative, but got {bad}")))
}

/// The sum of `probabilities`, which must be 1 but for rounding. Divide by it.
pub(crate) fn probability_sum(name: &'static str, probabilities: &[f64]) -> Result<f64> {
    let sum = checked_sum(name, probabilities)?;
    if (sum - 1.0).abs() > SUM_TOLERANCE {
        refuse!(name, "must sum to 1, but the sum is {sum}");
    }
    Ok(sum)
}

/// One probability for each of `letters` letters, checked and freed of rounding.
pub(crate) fn distribution(name: &'static str, values: &[f64], letters: usize) -> Result<Vec<f64>> {
    if values.len() != letters {
        refuse!(name, "has {} values for {letters} letters", values.len());
    }
    let sum = probability_sum(name, values)?;
    // Leaving a normalised input alone makes a round trip exact.
    let sum = if (sum - 1.0).abs() < 1e-12 { 1.0 } else { sum };
    Ok(values.iter().map(|value| value / sum).collect())
}

/// Passes on a p-value, which must be above 0 and at most 1.
pub(crate) fn checked_pvalue(name: &'static str, pvalue: f64) -> Result<f64> {
    let error =
        || Error::argument(name, format!("must be above 0 and at most 1, but got {pvalue}"));
    (pvalue > 0.0 && pvalue <= 1.0).then_some(pvalue).ok_or_else(error)
}

/// The one of `choices` that `text` names, in either case.
pub(crate) fn choice<T: Copy>(name: &'static str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    let Some(found) = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(text)) else {
        let known: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        refuse!(name, "{text:?} is not one of {}", known.join(", "));
    };
    Ok(found.1)
}
