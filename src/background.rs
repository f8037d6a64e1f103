//! Letter frequencies that motifs are scored against.

use crate::{Alphabet, Error, Result, Sequences};

/// Robinson and Robinson's amino acid frequencies, in the order of [`Alphabet::Protein`].
pub const ROBINSON: [f64; 20] = [
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142,
    0.09019, 0.05744, 0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441,
];

/// How far from 1 probabilities may sum: enough for values that were rounded for print.
const SUM_TOLERANCE: f64 = 0.021;

/// Robinson's frequencies for protein, and equal ones for any other alphabet.
pub fn standard(alphabet: &Alphabet) -> Vec<f64> {
    match alphabet {
        Alphabet::Protein => ROBINSON.to_vec(),
        _ => vec![1.0 / alphabet.size() as f64; alphabet.size()],
    }
}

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
        return Err(Error::argument(name, format!("must sum to 1, but the sum is {sum}")));
    }
    Ok(sum)
}

/// One probability for each of `letters` letters, checked and freed of rounding.
pub(crate) fn distribution(name: &'static str, values: &[f64], letters: usize) -> Result<Vec<f64>> {
    if values.len() != letters {
        let message = format!("has {} values for {letters} letters", values.len());
        return Err(Error::argument(name, message));
    }
    let sum = probability_sum(name, values)?;
    // Leaving a normalised input alone makes a round trip exact.
    let sum = if (sum - 1.0).abs() < 1e-12 { 1.0 } else { sum };
    Ok(values.iter().map(|value| value / sum).collect())
}

/// The letter frequencies of some sequences, leaving out ambiguous letters. If a letter is absent,
/// every count is raised by 1, so that no frequency is 0.
pub fn from_sequences(sequences: &Sequences) -> Result<Vec<f64>> {
    from_counts(&sequences.letter_counts()[..sequences.alphabet().size()])
}

/// [`from_sequences`], given the count of each letter.
pub(crate) fn from_counts(counts: &[u64]) -> Result<Vec<f64>> {
    if counts.iter().all(|&count| count == 0) {
        return Err(Error::argument("background", "the sequences have no unambiguous letter"));
    }
    let extra = u64::from(counts.contains(&0));
    let total: u64 = counts.iter().map(|count| count + extra).sum();
    Ok(counts.iter().map(|count| (count + extra) as f64 / total as f64).collect())
}
