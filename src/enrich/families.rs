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
pub(super) fn order(
    tested: &[Tested],
    mut code: LabelCode,
    may_lower: bool,
    monitor: &dyn Monitor,
) -> Result<Vec<(usize, f64)>> {
    let leaders = || tested.iter().filter(|each| each.row.family == each.row.motif);
    let mut waiting: Vec<_> =
        leaders().filter_map(|each| Some((each, each.sites.as_ref()?))).collect();
    let mut ordered = Vec::new();
    loop {
        let add = |&(each, sites): &(&Tested, &Sites)| {
            monitor.check()?;
            let evidence = code.evidence(&code.count(sites.sequences()), may_lower);
            Ok((evidence.bits() - each.choice_bits, evidence))
        };
        let added: Vec<_> = waiting.par_iter().map(add).collect::<Result<_>>()?;
        let most = added.iter().enumerate().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0));
        if let Some((place, (bits, evidence))) = most.filter(|(_, (bits, _))| *bits > 0.0) {
            let (next, sites) = waiting.remove(place);
            code = code.knowing(evidence, sites.sequences());
            ordered.push((next.row.motif, *bits));
            continue;
        }
        let mut rest: Vec<_> = waiting
            .iter()
            .zip(added)
            .map(|((each, _), (bits, _))| (each.row.motif, bits))
            .collect();
        rest.sort_by(|a, b| b.1.total_cmp(&a.1));
        let chance = leaders().filter(|each| each.sites.is_none());
        ordered.extend(
            rest.into_iter().chain(chance.map(|each| (each.row.motif, each.row.bits_saved))),
        );
        return Ok(ordered);
    }
}
