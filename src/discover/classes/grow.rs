//! Choosing the classes: one is added at a time, for as long as that describes the peptides better.

use ndarray::Array2;

use super::mixture::{Mixture, Peptides, Scorer};
use crate::discover::objective::columns::ColumnCode;
use crate::{Monitor, Result};

const MOST_CLASSES: usize = 30;
/// The shares that must be saved of the bits that name the classes: by the second class, and by each
/// later one. The modes of one allele's ligands save less.
const LEAST_SAVING: [f64; 2] = [0.2, 0.05];
const STEPS: usize = 8;

/// The classes of some peptides, which may be just one.
pub(super) fn classes(
    peptides: &Peptides,
    code: &ColumnCode,
    monitor: &dyn Monitor,
) -> Result<Mixture> {
    let size = code.composition.len();
    let mut mixture = Mixture::whole(peptides, size);
    'growing: while mixture.sizes.len() < MOST_CLASSES {
        let (count, length, scorer) =
            (mixture.sizes.len(), mixture.length(code), Scorer::new(&mixture, code));
        let mut members = vec![Vec::new(); count];
        for (&peptide, (class, _)) in peptides.iter().zip(scorer.classes_of(peptides)) {
            members[class].push(peptide);
        }
        let shape = mixture.counts[0].dim();
        let unexplained = members
            .iter()
            .fold(Array2::<f32>::zeros(shape), |sum, own| sum + dependence(own, shape));
        let mut letters: Vec<_> = unexplained.indexed_iter().collect();
        letters.sort_by(|a, b| b.1.total_cmp(a.1));
        // A new class begins as the peptides with one letter. The more classes, the more tries.
        for &((column, letter), _) in letters.iter().take((2 * count - 1).min(6)) {
            monitor.check()?;
            let takes = |peptide: &[u8]| usize::from(peptide[column]) == letter;
            let next = mixture.with_class(peptides, &scorer, takes).refined(peptides, code, STEPS);
            let added_naming = (next.naming_bits() - mixture.naming_bits()).max(0.0);
            if length - next.length(code) > LEAST_SAVING[usize::from(count > 1)] * added_naming
                && next.sizes.iter().all(|&size| size >= 2.0)
            {
                mixture = next.refined(peptides, code, STEPS);
                continue 'growing;
            }
        }
        break;
    }
    Ok(mixture)
}

/// For each column and letter, how much more it says of the other columns than chance would, in
/// Pearson's χ².
fn dependence(peptides: &Peptides, (width, size): (usize, usize)) -> Array2<f32> {
    let (cells, all) = (width * size, peptides.len().max(1) as f32);
    let (mut together, mut own) = (vec![0f32; cells * cells], Vec::new());
    for peptide in peptides {
        // Pads go together, but that is no class.
        let letters = peptide.iter().enumerate().filter(|(_, code)| usize::from(**code) < size);
        own.clear();
        own.extend(letters.map(|(column, &code)| column * size + usize::from(code)));
        for first in &own {
            let row = &mut together[first * cells..];
            own.iter().for_each(|&second| row[second] += 1.0);
        }
    }
    let totals: Vec<f32> = (0..cells).map(|cell| together[cell * cells + cell]).collect();
    Array2::from_shape_fn((width, size), |(column, letter)| {
        let cell = column * size + letter;
        let (row, share) = (&together[cell * cells..][..cells], totals[cell] / all);
        let excess = |(count, total): (&f32, &f32)| {
            let variance = share * total * (1.0 - share) * (1.0 - total / all);
            ((count - share * total).powi(2) - variance) / (variance + 1.0)
        };
        let others = [0..column * size, (column + 1) * size..cells];
        others
            .into_iter()
            .map(|part| row[part.clone()].iter().zip(&totals[part]).map(excess).sum::<f32>())
            .sum()
    })
}
