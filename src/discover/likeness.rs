//! Whether one motif is a copy, a shift or a piece of another.

use ndarray::Array2;

/// Motifs more alike than this are one motif.
pub(super) const SAME_MOTIF: f32 = 0.8;
/// Candidates more alike than this are on their way to the same motif.
pub(super) const SAME_CANDIDATE: f32 = 0.9;
/// Seeds more alike than this lead EM to the same motif.
pub(super) const SAME_SEED: f32 = 0.62;
/// Parts of a motif's sites more alike than this are variants of it.
pub(super) const VARIANTS: f32 = 0.7;

/// A motif's departures from the background, ready to be compared.
#[derive(Clone)]
pub(super) struct Shape {
    /// One for each strand, of shape (width, letters).
    strands: Vec<Vec<f32>>,
    letters: usize,
    energy: f32,
}

impl Shape {
    pub fn new(motif: &Array2<f64>, background: &[f64], strands: usize) -> Self {
        let forward: Vec<f32> =
            motif.iter().zip(background.iter().cycle()).map(|(p, b)| (p - b) as f32).collect();
        let energy = forward.iter().map(|x| x * x).sum();
        let reverse = (strands == 2).then(|| forward.iter().rev().copied().collect());
        Self {
            strands: [forward].into_iter().chain(reverse).collect(),
            letters: background.len(),
            energy,
        }
    }

    /// The best correlation of either motif, whole, with the columns of the other that lie under
    /// it. It is 1 for a piece, and the square root of the share in common for a shift.
    pub fn likeness(&self, other: &Self) -> f32 {
        let (ours, mut best) = (&self.strands[0], 0.0f32);
        for theirs in &other.strands {
            for (first, second) in [(ours, theirs), (theirs, ours)] {
                for skipped in (0..first.len()).step_by(self.letters) {
                    let (mut product, mut under_first, mut under_second) = (0.0, 0.0, 0.0);
                    for (a, b) in first[skipped..].iter().zip(second) {
                        (product, under_first, under_second) =
                            (product + a * b, under_first + a * a, under_second + b * b);
                    }
                    let [under_ours, under_theirs] = if std::ptr::eq(first, ours) {
                        [under_first, under_second]
                    } else {
                        [under_second, under_first]
                    };
                    let norm = (self.energy * under_theirs).min(other.energy * under_ours);
                    best = best.max(product / norm.sqrt().max(1e-9));
                }
            }
        }
        best
    }
}
