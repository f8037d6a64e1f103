//! What discovery and enrichment do to their input before they code its labels.

pub(crate) mod copies;
mod distinct;
mod duplicates;
mod negatives;

pub(crate) use distinct::{Distinct, in_random_order, join, masked};
pub(crate) use negatives::{control_letters, control_like, negative_letters, shuffles};

use crate::{Alphabet, Result, Sequences, limits};

/// Fails unless the `control` or the `signal`, if there is one, can label `sequences`.
pub(crate) fn check_labels(
    sequences: &Sequences,
    control: Option<&Sequences>,
    signal: Option<&[f64]>,
) -> Result<()> {
    for (name, set) in [("sequences", Some(sequences)), ("control", control)] {
        if set.map(|set| limits::FITTED_LETTERS.check(set.all_codes().len())).transpose()?
            == Some(0)
        {
            refuse!(name, "there are no letters");
        }
    }
    if let Some(control) = control {
        check_alphabet("control", control.alphabet(), sequences.alphabet())?;
    }
    let Some(signal) = signal else { return Ok(()) };
    if control.is_some() {
        refuse!("signal", "give either a signal or a control");
    }
    let (values, count) = (signal.len(), sequences.len());
    if values != count {
        refuse!("signal", "its length is {values}, but there are {count} sequences");
    }
    let mut known = signal.iter().filter(|value| !value.is_nan());
    let Some(first) = known.next() else { refuse!("signal", "every value is missing") };
    if known.all(|value| value == first) {
        refuse!("signal", "every value is {first}, so there is nothing to explain");
    }
    Ok(())
}

/// Fails if the argument of that `name` has other letters than the sequences.
pub(crate) fn check_alphabet(
    name: &'static str,
    own: &Alphabet,
    of_sequences: &Alphabet,
) -> Result<()> {
    if !own.shares_codes_with(of_sequences) {
        refuse!(name, "it is {own}, but the sequences are {of_sequences}");
    }
    Ok(())
}

/// The shares of all the letters but one. Bases add the share of CG pairs, which marks promoters,
/// and the square of the GC share's distance from a half, since one set may merely vary more.
pub(crate) fn composition(codes: &[u8], alphabet: &Alphabet) -> Vec<f64> {
    let size = alphabet.size();
    let mut counts = vec![0.0; size + 1];
    codes.iter().for_each(|&code| counts[usize::from(code)] += 1.0);
    let total = (codes.len() as f64 - counts[size]).max(1.0);
    let mut features: Vec<f64> = counts[1..size].iter().map(|count| count / total).collect();
    if alphabet.is_nucleotide() {
        let pairs = codes.windows(2).filter(|pair| *pair == [1, 2]).count() as f64;
        features.extend([pairs / total, ((counts[1] + counts[2]) / total - 0.5).powi(2)]);
    }
    features
}
