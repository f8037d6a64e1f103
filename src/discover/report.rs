//! From the motifs of a search to results: their orientation, sites, shares and marks.

use std::f64::consts::LOG10_2;

use ndarray::{Array2, ArrayView1};

use super::objective::worth::Objective;
use super::options::SiteModel;
use super::results::{DiscoveredMotif, Discovery, Pair, Repeat, Site};
use super::search::Found;
use super::sites::{Match, Matcher};
use crate::em::engine::Engine;
use crate::sequences::Runs;
use crate::{Motif, Result, Sequences, complement};

/// Describes motifs in turn. A later one gets no site on the letters of an earlier one's.
pub(super) struct Reporter<'a> {
    objective: &'a Objective<'a>,
    /// The user's sequences, with their copies and in their order.
    given: &'a Sequences,
    engines: Vec<Engine<'a>>,
    unclaimed: Runs,
    /// Whether the search had long sequences in pieces.
    is_cut: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(
        objective: &'a Objective<'a>,
        given: &'a Sequences,
        unambiguous: Runs,
        is_cut: bool,
    ) -> Self {
        let engines = (1..=*objective.rules.strands.end())
            .map(|strands| Engine::new(given, strands, objective.corpus.monitor));
        Self { objective, given, engines: engines.collect(), unclaimed: unambiguous, is_cut }
    }

    pub fn describe(&mut self, found: &Found) -> Result<DiscoveredMotif> {
        let (Objective { corpus, negatives, rules, .. }, candidate) =
            (self.objective, &found.candidate);
        let (mut matrix, strands) = (candidate.matrix.clone(), candidate.strands);
        // Of the two strands, report the one richer in purines, so that runs agree.
        if strands == 2
            && !found.is_given
            && 2.0 * (matrix.column(0).sum() + matrix.column(2).sum()) < matrix.nrows() as f64
        {
            matrix = complement::reverse_matrix(matrix.view());
        }
        let site_model = if self.is_cut { SiteModel::AnyNumber } else { candidate.site_model };
        let matcher = Matcher::new(
            &matrix,
            &self.objective.reference,
            site_model,
            strands,
            candidate.sites,
            &corpus.all,
        );
        let searched = matcher.matches(corpus.engine(strands), &found.open)?;
        let against = negatives
            .as_ref()
            .map(|set| matcher.matches(set.engine(strands), &set.unambiguous))
            .transpose()?;
        let ratio = negatives
            .as_ref()
            .map_or(0.0, |set| corpus.all.letters as f64 / set.all.letters as f64);
        let threshold = match rules.site_model {
            Some(SiteModel::One) => f64::NEG_INFINITY,
            _ => least_score(
                &searched,
                candidate.sites,
                against.as_deref().unwrap_or_default(),
                ratio,
            ),
        };

        let mut matches = matcher.matches(&self.engines[strands - 1], &self.unclaimed)?;
        matches.retain(|found| found.bits >= threshold);
        let mut claimed: Vec<_> =
            matches.iter().map(|found| matcher.core_letters(&found.window)).collect();
        claimed.sort_by_key(|letters| letters.start);
        self.unclaimed = self.unclaimed.without(claimed);
        let share = sequences_with(&matches, threshold) / self.given.len() as f64;
        let (control_share, fold) = self
            .objective
            .control()
            .zip(against)
            .map(|(control, matches)| {
                let (count, all) =
                    (sequences_with(&matches, threshold), control.sequences.len().max(1) as f64);
                (count / all, share * all / count.max(1.0))
            })
            .unzip();

        let repeat = if is_tandem(&matrix) {
            Some(Repeat::Tandem)
        } else {
            candidate.overhangs.map(|_| Repeat::Wide)
        };
        let motif = Motif::new(self.given.alphabet().clone(), matrix, matches.len().max(1) as f64)?;
        let site = |Match { window, .. }: &Match| Site {
            sequence: window.sequence as usize,
            start: window.start as usize - self.given.offsets()[window.sequence as usize],
            strand: window.strand,
            posterior: f64::from(window.posterior).min(1.0),
        };
        let sites = matches.iter().map(site).collect();
        Ok(DiscoveredMotif {
            motif,
            bits_saved: candidate.bits_saved,
            share,
            control_share,
            fold,
            effect: candidate.effect,
            is_class: false,
            site_model,
            both_strands: strands == 2,
            repeat,
            sites,
        })
    }
}

/// The counts of what was not searched, in a result that is otherwise empty.
pub(super) fn left_out(
    given: &Sequences,
    [unambiguous, searched]: [&Runs; 2],
    signal: Option<&[f64]>,
    min_width: usize,
) -> Discovery {
    let missing = (0..given.len()).filter(|&index| signal.is_some_and(|all| all[index].is_nan()));
    let missing_letters: usize =
        missing.clone().flat_map(|index| unambiguous.of(index)).map(|run| run.len()).sum();
    let has_room = |&index: &usize| unambiguous.of(index).any(|run| run.len() >= min_width);
    Discovery {
        skipped_letters: given.all_codes().len() - unambiguous.letters(),
        repeated_letters: unambiguous.letters() - missing_letters - searched.letters(),
        skipped_sequences: given.len() - (0..given.len()).filter(has_room).count(),
        missing_signals: missing.count(),
        ..Discovery::default()
    }
}

/// Gives each motif its id, its name, its E-value and the `background`.
pub(super) fn name(
    motifs: &mut [DiscoveredMotif],
    pairs: &mut [Pair],
    background: &[f64],
) -> Result<()> {
    let label = |motif: &mut Motif, id: String, bits_saved: f64| -> Result<()> {
        *motif = motif.clone().with_background(background)?;
        (motif.id, motif.name) = (id, motif.consensus());
        motif.log10_evalue = Some(-bits_saved * LOG10_2);
        Ok(())
    };
    for (rank, found) in (1..).zip(motifs) {
        label(&mut found.motif, format!("motif{rank}"), found.bits_saved)?;
    }
    for (rank, pair) in (1..).zip(pairs) {
        label(&mut pair.first, format!("pair{rank}_first"), pair.bits_saved)?;
        label(&mut pair.second, format!("pair{rank}_second"), pair.bits_saved)?;
    }
    Ok(())
}

/// The least score of a site. There are as many sites as the model expects, unless the poorer of
/// them are no commoner than among the negatives, each of which counts for `ratio`. A match that is
/// more likely a site than not is one in any case.
fn least_score(matches: &[Match], expected: f64, negatives: &[Match], ratio: f64) -> f64 {
    let [scores, negatives] = [matches, negatives].map(|matches| {
        let mut scores: Vec<f64> = matches.iter().map(|found| found.bits).collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores
    });
    let excess = |count: usize| {
        count as f64
            - ratio * negatives.partition_point(|&bits| bits >= scores[count - 1] - 1e-9) as f64
    };
    let counts = 1..=(expected.round() as usize).min(scores.len());
    let telling = counts.max_by(|&a, &b| excess(a).total_cmp(&excess(b))).unwrap_or(0);
    let likely = matches.iter().filter(|found| found.window.posterior > 0.5).count();
    // Equal words may differ by rounding between the strands.
    telling.max(likely).checked_sub(1).map_or(f64::INFINITY, |last| scores[last] - 1e-9)
}

fn sequences_with(matches: &[Match], threshold: f64) -> f64 {
    let by_sequence = matches.chunk_by(|a, b| a.window.sequence == b.window.sequence);
    by_sequence.filter(|matches| matches.iter().any(|found| found.bits >= threshold)).count() as f64
}

/// Whether a matrix spells one short unit three or more times over, but for one letter in eight.
fn is_tandem(matrix: &Array2<f64>) -> bool {
    let majority = |row: ArrayView1<f64>| row.iter().position(|&p| p > 0.5);
    let letters: Vec<_> = matrix.rows().into_iter().map(majority).collect();
    let (first, last) =
        (letters.iter().position(Option::is_some), letters.iter().rposition(Option::is_some));
    let letters = &letters[first.unwrap_or(0)..last.map_or(0, |last| last + 1)];
    let repeats_at = |period: usize| {
        let changes = letters.iter().zip(&letters[period..]).filter(|(a, b)| a != b || a.is_none());
        8 * changes.count() <= letters.len() - period
    };
    letters.len() >= 5 && (1..=letters.len() / 3).any(repeats_at)
}
