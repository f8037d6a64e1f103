//! Undoing a blend of two unrelated motifs.
//!
//! With twenty letters, a column has room for the letters of two motifs at little cost, so one
//! matrix that takes in the sites of both can save more than either motif alone.

use ndarray::Array2;

use super::candidate::{Refiner, Scored};
use super::likeness::{Shape, VARIANTS};
use crate::mdl::{Method, description_length};

const MOST_SITES: usize = 500;
const LEAST_SITES: usize = 3;
const ROUNDS: usize = 5;

/// The larger of two unlike groups of sites, as probabilities and a share of the sites, if they
/// code shorter apart. `scored` must list its sites.
pub(super) fn larger_part(refiner: &Refiner, scored: &Scored) -> Option<(Array2<f64>, f64)> {
    let (motif, corpus) = (&scored.candidate.motif, refiner.corpus);
    let likely: Vec<_> = scored.tally.sites.iter().filter(|site| site.posterior > 0.5).collect();
    let sites: Vec<Vec<usize>> = (likely.iter().step_by(likely.len().div_ceil(MOST_SITES).max(1)))
        .map(|site| {
            let codes = &corpus.codes()[site.start as usize..][..motif.nrows()];
            site.strand.read(codes).map(usize::from).collect()
        })
        .collect();
    let score = |logs: &Array2<f64>, site: &[usize]| -> f64 {
        site.iter().enumerate().map(|(column, &a)| logs[[column, a]]).sum()
    };
    let counts = |in_second: &[bool]| {
        let mut counts = [(); 2].map(|()| Array2::zeros(motif.dim()));
        for (site, &group) in sites.iter().zip(in_second) {
            site.iter()
                .enumerate()
                .for_each(|(column, &a)| counts[usize::from(group)][[column, a]] += 1.0);
        }
        counts
    };

    // Begin with the sites that fit worse than the average, then let each choose its group.
    let logs = motif.mapv(f64::log2);
    let average = sites.iter().map(|site| score(&logs, site)).sum::<f64>() / sites.len() as f64;
    let mut in_second: Vec<bool> = sites.iter().map(|site| score(&logs, site) < average).collect();
    let mut sizes = [0; 2];
    for _ in 0..ROUNDS {
        let logs =
            counts(&in_second).map(|counts| refiner.code.working_estimate(&counts).mapv(f64::log2));
        in_second =
            sites.iter().map(|site| score(&logs[1], site) > score(&logs[0], site)).collect();
        sizes = [false, true].map(|group| in_second.iter().filter(|&&is| is == group).count());
        if sizes[0].min(sizes[1]) < LEAST_SITES {
            return None;
        }
    }

    let counts = counts(&in_second);
    let length = |counts: &Array2<f64>| refiner.code.total_length(counts.view());
    let membership = description_length(&sizes.map(|size| size as f64), Method::Exact).ok()?;
    let is_shorter =
        length(&counts[0]) + length(&counts[1]) + membership < length(&(&counts[0] + &counts[1]));
    let parts = counts.map(|counts| refiner.code.working_estimate(&counts));
    let [first, second] =
        parts.each_ref().map(|part| Shape::new(part, &corpus.composition, refiner.rules.strands));
    let larger = usize::from(sizes[1] > sizes[0]);
    (is_shorter && first.likeness(&second) < VARIANTS)
        .then(|| (parts[larger].clone(), sizes[larger] as f64 / sites.len() as f64))
}
