//! Motifs that explain the same sites, and what each family adds to the better ones.

use rayon::prelude::*;

use super::code::LabelCode;
use super::sites::Sites;
use super::{Row, Tested};
use crate::{Monitor, Result};

/// A motif joins a better one whose sites hold at least this share of its excess.
const LEAST_SHARED: f64 = 0.5;

/// Sets each row's `family`. The rows are best first.
///
/// A motif's *excess* is the sum of the residuals of the sequences with a site. Chance sites cancel
/// in it, so a vague motif joins the one whose sites it picks up among many others. A near
/// copy with a lower threshold has more excess than the better motif could share, so the geometric
/// mean of the two stands for it.
pub(super) fn group(tested: &mut [Tested], code: &LabelCode, monitor: &dyn Monitor) -> Result<()> {
    let residuals: Vec<f64> =
        code.cell_of.iter().map(|&cell| code.cells[usize::from(cell)].residual).collect();
    let mut waiting: Vec<(&mut Row, &Sites, f64)> = tested
        .par_iter_mut()
        .filter_map(|Tested { row, sites, .. }| {
            let sites = sites.as_ref()?;
            Some((row, sites, sites.sequences().map(|sequence| residuals[sequence]).sum()))
        })
        .collect();
    while !waiting.is_empty() {
        monitor.check()?;
        let (best, best_sites, best_excess) = waiting.remove(0);
        waiting.par_iter_mut().for_each(|(row, sites, excess)| {
            let shared = best_sites.sum_over_shared(sites, |sequence| residuals[sequence]);
            let whole = excess.abs().min((*excess * best_excess).abs().sqrt());
            if shared * excess.signum() >= LEAST_SHARED * whole {
                row.family = best.motif;
            }
        });
        waiting.retain(|(row, ..)| row.family == row.motif);
    }
    Ok(())
}

/// The best motif of each family with the bits that it adds, each time the one that adds most.
///
/// What a family adds seldom grows as others become known, so only the one in front is fitted anew.
pub(super) fn order(
    tested: &[Tested],
    mut code: LabelCode,
    monitor: &dyn Monitor,
) -> Result<Vec<(usize, f64)>> {
    let leaders = tested.iter().filter(|each| each.row.family == each.row.motif);
    let mut waiting: Vec<_> = leaders.rev().map(|each| (each, each.row.bits_saved)).collect();
    let mut ordered = Vec::new();
    while let Some((next, mut bits)) = waiting.pop() {
        monitor.check()?;
        if let Some(sites) = &next.sites {
            let evidence = code.evidence(&code.count(sites.sequences()), next.may_lower);
            bits = evidence.bits() - next.choice_bits;
            let place = waiting.partition_point(|&(_, others)| others <= bits);
            if place < waiting.len() {
                waiting.insert(place, (next, bits));
                continue;
            }
            if bits > 0.0 {
                code = code.knowing(&evidence, sites.sequences());
            }
        }
        ordered.push((next.row.motif, bits));
    }
    // Those that add nothing changed nothing, so they can go last.
    ordered.sort_by(|a, b| b.1.min(0.0).total_cmp(&a.1.min(0.0)));
    Ok(ordered)
}
