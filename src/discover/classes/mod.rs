//! Classes of peptides that are aligned already, as phosphosite windows and MHC ligands are.

mod column;
mod grow;
mod mixture;

use ndarray::{ArrayView1, Axis, s};

use super::corpus::Corpus;
use super::objective::rates::Rates;
use super::objective::worth::Objective;
use super::options::{Rules, SiteModel};
use super::results::{DiscoveredMotif, Site};
use super::search::width::best_run;
use crate::{Motif, Result, Sequences, Strand};
use mixture::{Mixture, Scorer};

/// The classes are chosen on up to so many peptides.
const SAMPLE: usize = 10_000;
/// Longer sequences are not taken for aligned peptides.
const LONGEST: usize = 51;

/// Whether the sequences are peptides of one length.
pub(super) fn are_possible(given: &Sequences, rules: &Rules) -> bool {
    let width = given.get(0).map_or(0, <[u8]>::len);
    !given.alphabet().is_nucleotide()
        && rules.site_model.is_none_or(|model| model == SiteModel::ZeroOrOne)
        && (rules.min_width.max(2)..=LONGEST).contains(&width)
        && given.iter().all(|peptide| peptide.len() == width)
}

/// The classes, best first, if there are several and they take fewer bits than `to_beat`; and
/// the number of those that are left out because they save nothing.
pub(super) fn find(
    objective: &Objective,
    to_beat: f64,
    given: &Sequences,
) -> Result<Option<(Vec<DiscoveredMotif>, usize)>> {
    let Objective { corpus, rules, columns, .. } = objective;
    let peptides: Vec<_> = corpus.sequences.iter().collect();
    let mixture = grow::classes(&peptides[..peptides.len().min(SAMPLE)], columns, corpus.monitor)?;
    if mixture.sizes.len() < 2 {
        return Ok(None);
    }
    let mixture = mixture.refined(&peptides, columns, 0);
    if mixture.length(columns) >= to_beat {
        return Ok(None);
    }

    let scorer = Scorer::new(&mixture, columns);
    let members = scorer.classes_of(&given.iter().collect::<Vec<_>>());
    let contrasts = objective.control().map(|control| contrasts(objective, &mixture, control));
    let mut classes = Vec::new();
    for class in 0..mixture.sizes.len() {
        let mut found = described(objective, &mixture, class, &members)?;
        if let Some(contrast) = contrasts.as_ref().map(|all| &all[class]) {
            found.bits_saved = found.bits_saved.min(contrast.bits);
            found.control_share = Some(contrast.members / contrast.peptides);
            found.fold = Some(found.share * contrast.peptides / contrast.members.max(1.0));
        }
        classes.extend((found.bits_saved > 0.0).then_some(found));
    }
    classes.sort_by(|a, b| b.bits_saved.total_cmp(&a.bits_saved));
    let is_enough = classes.len() >= rules.min_motifs.max(2);
    let set_aside = mixture.sizes.len() - classes.len();
    classes.truncate(rules.max_motifs.unwrap_or(usize::MAX));
    Ok(is_enough.then_some((classes, set_aside)))
}

/// A class as a motif of the columns that pay. `members` has each given peptide's class.
fn described(
    objective: &Objective,
    mixture: &Mixture,
    class: usize,
    members: &[(usize, f64)],
) -> Result<DiscoveredMotif> {
    let Objective { corpus, rules, columns, .. } = objective;
    let (counts, size) = (&mixture.counts[class], mixture.sizes[class]);
    // The composition has the anchors in it, so even a random column would code shorter than by that.
    let median = |counts: ArrayView1<f64>| {
        let mut counts = counts.to_vec();
        counts.sort_by(f64::total_cmp);
        counts[counts.len() / 2] + 1.0
    };
    let usual = mixture.pooled().map_axis(Axis(0), median);
    let usual_bits = (&usual / usual.sum()).mapv(|share| -share.log2());
    let saving = |row: ArrayView1<f64>| {
        columns.saving(row).min(row.dot(&usual_bits) - columns.length(&row.to_vec()))
    };
    let savings: Vec<f64> = counts.rows().into_iter().map(|row| saving(row) - 1.0).collect();
    let kept = best_run(&savings, rules.widths());
    let naming_bits = size * (mixture.sizes.iter().sum::<f64>() / size.max(1e-9)).log2();
    let site = |(sequence, &(own, posterior)): (usize, &(usize, f64))| {
        (own == class).then_some(Site {
            sequence,
            start: kept.start,
            strand: Strand::Forward,
            posterior,
        })
    };
    let sites: Vec<_> = members.iter().enumerate().filter_map(site).collect();
    let matrix = columns.final_estimate(&counts.slice(s![kept.clone(), ..]).to_owned())?;
    let motif = Motif::new(corpus.sequences.alphabet().clone(), matrix, sites.len().max(1) as f64)?;
    Ok(DiscoveredMotif {
        bits_saved: savings[kept].iter().sum::<f64>() - naming_bits,
        share: sites.len() as f64 / members.len() as f64,
        is_class: true,
        ..DiscoveredMotif::new(motif, sites)
    })
}

/// What a control says of a class.
struct Contrast {
    /// Saved on the labels.
    bits: f64,
    /// The control's peptides that are like the class, and all of them.
    members: f64,
    peptides: f64,
}

/// Sorts both sets by one rule, in which the control is a class as large as all the others together.
fn contrasts(objective: &Objective, mixture: &Mixture, control: &Corpus) -> Vec<Contrast> {
    let Objective { corpus, columns, .. } = objective;
    let sets = [corpus, control].map(|set| {
        set.sequences
            .iter()
            .filter(|peptide| peptide.len() == corpus.all.longest)
            .collect::<Vec<_>>()
    });
    let mut both = mixture.clone();
    if !sets[1].is_empty() {
        both.counts.extend(Mixture::whole(&sets[1], columns.composition.len()).counts);
        both.sizes.push(sets[0].len() as f64);
    }
    let scorer = Scorer::new(&both, columns);
    let classes = sets
        .map(|set| scorer.classes_of(&set).into_iter().map(|(class, _)| class).collect::<Vec<_>>());
    let contrast = |class: usize| {
        let [here, there] = classes.each_ref().map(|set| {
            Rates::new(set.iter().map(|&own| f64::from(own == class)), set.len() as f64, 0.5)
        });
        let members = classes[1].iter().filter(|&&own| own == class).count() as f64;
        Contrast {
            bits: here.excess_over(&there),
            members,
            peptides: classes[1].len().max(1) as f64,
        }
    };
    (0..mixture.sizes.len()).map(contrast).collect()
}
