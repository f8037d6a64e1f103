//! Undoing a blend of motifs.
//!
//! One matrix that takes in the sites of two motifs can save more than either alone, though what it
//! spells occurs nowhere. Two matrices then describe its sites in fewer bits.

use ndarray::Array2;

use crate::discover::objective::sequences::{Fit, SequenceCode};
use crate::mdl::{Method, description_length};
use crate::motif::Shape;

/// Kinds of site that are more alike than this are variants of one motif. Nearly every real motif
/// has such variants, and they code shorter apart too.
const VARIANTS: f32 = 0.7;

/// A site, as the cells of the matrix that its letters are in.
type Cells = Vec<usize>;

/// If a fit's sites are of unlike kinds that code shorter apart: the matrix of the kind that saves
/// most, and its share of the sites. The fit must list its windows.
pub(super) fn best_part(code: &SequenceCode, fit: &Fit) -> Option<(Array2<f64>, f64)> {
    let (corpus, shape) = (code.corpus, fit.model.matrix.dim());
    // Some hundreds are enough to show the kinds.
    let likely = fit.tally.sites.iter().filter(|site| site.posterior > 0.5).take(600);
    let sites: Vec<Cells> = likely
        .map(|site| {
            let letters = site.strand.read(&corpus.codes()[site.start as usize..][..shape.0]);
            letters.enumerate().map(|(column, code)| column * shape.1 + usize::from(code)).collect()
        })
        .collect();
    let splitter = Splitter { code, shape };
    let (mut unsplit, mut kinds) = (Vec::from(splitter.in_two(&sites)?), Vec::new());
    while let Some(kind) = unsplit.pop() {
        match splitter.in_two(&kind) {
            Some(parts) => unsplit.extend(parts),
            None => kinds.push(splitter.counts(&kind, std::iter::repeat(1.0))),
        }
    }
    let saving = |counts: &Array2<f64>| {
        counts.rows().into_iter().map(|row| code.columns.saving(row)).sum::<f64>()
    };
    let best = kinds.iter().max_by(|a, b| saving(a).total_cmp(&saving(b)))?;
    Some((code.columns.working_estimate(best), best.row(0).sum() / sites.len() as f64))
}

struct Splitter<'a> {
    code: &'a SequenceCode<'a>,
    shape: (usize, usize),
}

impl Splitter<'_> {
    fn counts(&self, sites: &[Cells], weights: impl Iterator<Item = f64>) -> Array2<f64> {
        let mut counts = vec![0.0; self.shape.0 * self.shape.1];
        for (site, weight) in sites.iter().zip(weights) {
            site.iter().for_each(|&cell| counts[cell] += weight);
        }
        Array2::from_shape_vec(self.shape, counts).unwrap_or_default()
    }

    /// Two unlike kinds of the sites that code shorter apart, if there are any.
    fn in_two(&self, sites: &[Cells]) -> Option<[Vec<Cells>; 2]> {
        let columns = self.code.columns;
        let sum_over = |matrix: &Array2<f64>, site: &Cells| {
            matrix.as_slice().map_or(0.0, |cells| site.iter().map(|&cell| cells[cell]).sum::<f64>())
        };
        // The sides of the first principal component, found by power iteration, begin the kinds.
        let mut scores: Vec<f64> = (0..sites.len()).map(|site| (site as f64).sin()).collect();
        let mean = |scores: &[f64]| scores.iter().sum::<f64>() / scores.len() as f64;
        for _ in 0..8 {
            let centre = mean(&scores);
            let loadings = self.counts(sites, scores.iter().map(|score| score - centre));
            scores = sites.iter().map(|site| sum_over(&loadings, site)).collect();
        }
        let centre = mean(&scores);
        let mut is_second: Vec<bool> = scores.iter().map(|&score| score > centre).collect();
        let counts_of = |is_second: &[bool]| {
            [false, true]
                .map(|kind| self.counts(sites, is_second.iter().map(|&own| f64::from(own == kind))))
        };
        for _ in 0..4 {
            let logs = counts_of(&is_second).map(|counts| {
                ((counts.row(0).sum() + 0.5).ln(), columns.working_estimate(&counts).mapv(f64::ln))
            });
            let fit_to = |kind: usize, site: &Cells| logs[kind].0 + sum_over(&logs[kind].1, site);
            is_second = sites.iter().map(|site| fit_to(1, site) > fit_to(0, site)).collect();
        }

        let counts = counts_of(&is_second);
        let sizes = counts.each_ref().map(|counts| counts.row(0).sum());
        let length = |counts: &Array2<f64>| columns.total_length(counts.view());
        let apart = length(&counts[0])
            + length(&counts[1])
            + description_length(&sizes, Method::Exact).ok()?;
        let [first, second] = counts.each_ref().map(|counts| {
            Shape::new(&columns.working_estimate(counts), &self.code.corpus.composition, 1)
        });
        let is_blend = !sizes.contains(&0.0)
            && apart < length(&(&counts[0] + &counts[1]))
            && first.likeness(&second) < VARIANTS;
        let of_kind = |kind: bool| {
            sites
                .iter()
                .zip(&is_second)
                .filter(|(_, own)| **own == kind)
                .map(|(site, _)| site.clone())
                .collect()
        };
        is_blend.then(|| [false, true].map(of_kind))
    }
}
