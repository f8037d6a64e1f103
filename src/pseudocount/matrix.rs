//! The substitution matrix M, and the smoothing matrix A = αM + (1 - α)I.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::LETTERS;
use crate::Result;
use crate::checks::probability_sum;

/// A pivot this small is what rounding leaves of a zero.
const SINGULAR: f64 = 1e-14;
/// The least probability of a letter. Rarer ones could not be told from a singular matrix.
const RAREST: f64 = 1e-9;

/// M(a, c) = P(a | c) from the joint probabilities P(a, c), and the fixed point of M.
pub(super) fn condition(
    name: &'static str,
    joint: ArrayView2<f64>,
) -> Result<(Array2<f64>, Vec<f64>)> {
    let (rows, columns) = joint.dim();
    if rows != columns {
        refuse!(name, "must be square, but is {rows} x {columns}");
    }
    if rows < 2 {
        refuse!(name, "needs two letters or more, but has {rows}");
    }
    LETTERS.check(rows)?;
    let values: Vec<f64> = joint.iter().copied().collect();
    let total = probability_sum(name, &values)?;
    let given = joint.sum_axis(Axis(0));
    let margins = given.iter().zip(joint.sum_axis(Axis(1))).map(|(column, row)| column.min(row));
    if let Some((letter, share)) = margins.enumerate().find(|(_, share)| *share < RAREST) {
        refuse!(name, "every letter must occur, but letter {letter} has probability {share}");
    }
    let matrix = Array2::from_shape_fn((rows, rows), |(a, c)| joint[(a, c)] / given[c]);
    let background = fixed_point(&matrix, given / total);
    Ok((matrix, background))
}

/// Where repeated substitution takes `start`: nowhere, if the joint table was symmetric.
fn fixed_point(matrix: &Array2<f64>, mut start: Array1<f64>) -> Vec<f64> {
    // Half steps have the same fixed points and cannot cycle. Squaring doubles their number.
    let mut steps = smoothing(matrix, 0.5);
    for _ in 0..64 {
        if (matrix.dot(&start) - &start).iter().all(|change| change.abs() < 1e-15) {
            break;
        }
        start = steps.dot(&start);
        steps = steps.dot(&steps);
        steps /= &steps.sum_axis(Axis(0));
    }
    start.to_vec()
}

/// A = αM + (1 - α)I.
pub(super) fn smoothing(matrix: &Array2<f64>, alpha: f64) -> Array2<f64> {
    let mut smoothing = matrix * alpha;
    smoothing.diag_mut().mapv_inplace(|entry| entry + (1.0 - alpha));
    smoothing
}

/// log2 |det|, by Gaussian elimination. It is -∞ for a singular matrix.
pub(super) fn log2_determinant(matrix: Array2<f64>) -> f64 {
    let size = matrix.nrows();
    let (mut entries, _) = matrix.into_raw_vec_and_offset();
    let mut rows: Vec<&mut [f64]> = entries.chunks_exact_mut(size).collect();
    let mut sum = 0.0;
    for column in 0..size {
        let magnitude = |row: &usize| rows[*row][column].abs();
        let largest = (0..rows.len()).max_by(|a, b| magnitude(a).total_cmp(&magnitude(b)));
        let pivot = &rows.swap_remove(largest.unwrap_or(0))[column..];
        if pivot[0].abs() < SINGULAR {
            return f64::NEG_INFINITY;
        }
        sum += pivot[0].abs().log2();
        for row in &mut rows {
            let factor = row[column] / pivot[0];
            row[column..].iter_mut().zip(pivot).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    sum
}
