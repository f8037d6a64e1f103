//! Improving one candidate motif, and the bits that it saves.

use ndarray::{Array2, aview1, s};

use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::options::{Rules, SiteModel};
use super::rate::Evidence;
use super::width::Frame;
use crate::em::context::{Context, bits};
use crate::em::engine::{Keep, Placement, Query, Tally};
use crate::em::{Occurrence, PositionPrior};
use crate::mdl::exact_model_length;
use crate::sequences::{Runs, Sample};
use crate::{Result, complement};

/// Windows with a smaller posterior are left out when the width is chosen.
const LISTED_POSTERIOR: f32 = 0.02;
/// Columns looked at beyond each end when the width is chosen, even at the greatest width.
const LEAST_MARGIN: usize = 4;
const GREATEST_MARGIN: usize = 24;
/// With any number of sites, windows with smaller posterior odds hold none.
const LEAST_ODDS: f64 = 1e-3;
/// One site is no motif.
const LEAST_SITES: f64 = 2.0;
/// The greatest rates of a new candidate, and of any with any number of sites.
const FIRST_RATE: f64 = 0.8;
const FIRST_RATE_PER_START: f64 = 0.02;
const MOST_RATE_PER_START: f64 = 0.2;
/// A bold step adds this share of an EM step to it, in logarithms.
const OVERSHOOT: f64 = 0.8;
/// Bits, per square root of the number of sequences, that a step must gain to count as progress.
const LEAST_GAIN: f64 = 0.015;
/// A position prior is tried with at least this many sites, in sequences up to this long.
const SITES_FOR_POSITIONS: f64 = 20.0;
const LONGEST_FOR_POSITIONS: usize = 20_000;

/// A motif under search.
#[derive(Clone)]
pub(super) struct Candidate {
    /// Of shape (width, letters).
    pub motif: Array2<f64>,
    /// The prior of a site in a sequence, or with any number of sites, at a start.
    pub rate: f64,
    pub position: Option<PositionPrior>,
    /// Whether its columns are tied in complementary pairs.
    pub is_palindrome: bool,
}

/// A candidate after an E step.
pub(super) struct Scored {
    pub candidate: Candidate,
    pub tally: Tally,
    /// In bits, with the motif's own cost taken off.
    pub saving: f64,
}

impl Scored {
    pub fn sites(&self) -> f64 {
        self.tally.presence.iter().sum()
    }

    /// The bits saved in telling the sequences from as many of the background's. It is at most one
    /// for a sequence however strong its site, so it measures how many the motif explains.
    pub fn reach(&self) -> f64 {
        let rate = self.candidate.rate;
        self.tally
            .presence
            .iter()
            .map(|presence| (2.0 * (1.0 - rate) / (2.0 - rate - presence)).log2())
            .sum()
    }

    /// Whether it fits any sites, and is not just a prior of a few that EM has given up on.
    pub fn has_sites(&self) -> bool {
        self.sites() > 0.9 * LEAST_SITES
    }
}

/// How hard to work on a candidate.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The most E steps.
    pub steps: usize,
    /// E steps between looks at the width.
    pub width_every: usize,
    /// Stop when a step gains less than this share of the saving.
    pub tolerance: f64,
    pub learn_positions: bool,
}

/// EM on a sample of a corpus.
pub(super) struct Refiner<'a> {
    pub corpus: &'a Corpus<'a>,
    pub rules: &'a Rules,
    pub code: &'a ColumnCode,
    pub sample: &'a Sample,
}

impl Refiner<'_> {
    /// The E step on some `runs` of the corpus.
    pub fn expect(&self, candidate: &Candidate, runs: &Runs, keep: Keep) -> Result<Tally> {
        let occurrence = Occurrence::Shared(candidate.rate);
        let query = Query {
            motif: &candidate.motif,
            context: Context::Coded(&self.corpus.lengths),
            placement: match self.rules.site_model {
                SiteModel::AnyNumber => Placement::AnyNumber([candidate.rate, LEAST_ODDS]),
                _ => Placement::AtMostOne(&occurrence),
            },
            position: candidate.position.as_ref(),
            keep,
            weight: None,
        };
        self.corpus.engine.expect(runs, self.sample, &query)
    }

    /// The E step on the open letters, and the saving.
    ///
    /// The likelihood holds each site's letters at their cost under the candidate's probabilities.
    /// Replacing that by the length of a code for the whole column pays for the probabilities.
    pub fn score(&self, candidate: Candidate, keep: Keep) -> Result<Scored> {
        let tally = self.expect(&candidate, &self.corpus.open, keep)?;
        let letters: f64 =
            tally.motif.iter().zip(&candidate.motif).map(|(count, &p)| -count * bits(p)).sum();
        let counts = self.tied(&candidate, &tally.motif);
        let coded = if candidate.is_palindrome { counts.nrows() / 2 } else { counts.nrows() };
        let mut columns = self.code.total_length(counts.slice(s![..coded, ..]));
        if candidate.is_palindrome && counts.nrows() % 2 == 1 {
            columns += self.code.length(&tally.motif.row(coded).to_vec());
        }
        let width = ((self.rules.max_width - self.rules.min_width + 1) as f64).log2();
        let rate = match self.rules.site_model {
            SiteModel::One => 0.0,
            _ => exact_model_length(self.trials(&tally), 2),
        };
        let sites = tally.presence.iter().sum();
        // One bit says whether there is a position prior.
        let position = f64::from(self.allows_positions())
            + candidate.position.as_ref().map_or(0.0, |prior| position_cost(prior, sites));
        let saving = tally.bits + letters - columns - width - rate - position;
        Ok(Scored { candidate, tally, saving })
    }

    /// Alternates EM steps with choices of width. Returns the best state that it passed through.
    pub fn refine(&self, mut candidate: Candidate, effort: Effort) -> Result<Scored> {
        let mut best: Option<Scored> = None;
        let (mut last_saving, mut at_this_width, mut is_settled) = (f64::NEG_INFINITY, 0, false);
        let least_gain = LEAST_GAIN * (self.sample.iter().len() as f64).sqrt();
        let mut positions_untried = effort.learn_positions && self.allows_positions();
        for step in 1..=effort.steps {
            at_this_width += 1;
            let looks_at_width = is_settled || at_this_width % effort.width_every == 0;
            let keep = if looks_at_width { Keep::Above(LISTED_POSTERIOR) } else { Keep::None };
            let scored = self.score(candidate, keep)?;
            let gain = scored.saving - std::mem::replace(&mut last_saving, scored.saving);
            candidate = self.maximise(&scored, at_this_width > 1 && gain > 0.0);
            if std::mem::take(&mut positions_untried) && scored.sites() >= SITES_FOR_POSITIONS {
                candidate.position.get_or_insert_with(PositionPrior::flat);
            }
            is_settled = gain.abs() < (effort.tolerance * scored.saving).max(least_gain);
            let resized = (looks_at_width && step < effort.steps)
                .then(|| self.resize(&scored, &candidate))
                .flatten();
            let has_collapsed = at_this_width > 2 && !scored.has_sites();
            let is_allowed = scored.candidate.is_palindrome == self.rules.palindromes;
            if (is_allowed || step == effort.steps)
                && best.as_ref().is_none_or(|best| scored.saving > best.saving)
            {
                best = Some(scored);
            }
            match resized {
                _ if has_collapsed && best.is_some() => break,
                Some(resized) => {
                    (candidate, at_this_width, last_saving, is_settled) =
                        (resized, 0, f64::NEG_INFINITY, false)
                }
                None if is_settled && looks_at_width && best.is_some() => break,
                None => {}
            }
        }
        Ok(best.expect("there is at least one step"))
    }

    /// The M step. EM creeps where sites are uncertain, so when `boldly`, the columns go further in
    /// the same direction and the rate goes straight to its optimum.
    pub fn maximise(&self, scored: &Scored, boldly: bool) -> Candidate {
        let Scored { candidate: old, tally, .. } = scored;
        let mut motif = self.code.working_estimate(&self.tied(old, &tally.motif));
        if boldly {
            motif.zip_mut_with(&old.motif, |new, old| {
                *new *= (*new / old).clamp(0.5, 2.0).powf(OVERSHOOT)
            });
            for mut row in motif.rows_mut() {
                row /= row.sum();
            }
        }
        let (sites, trials) = (scored.sites(), self.trials(tally).max(1.0));
        let bounds = |most: f64| [(LEAST_SITES / trials).min(most), most];
        let rate = match self.rules.site_model {
            SiteModel::One => 1.0,
            SiteModel::AnyNumber => {
                (sites / trials).clamp(bounds(MOST_RATE_PER_START)[0], MOST_RATE_PER_START)
            }
            SiteModel::ZeroOrOne => {
                let [least, most] = bounds(1.0 - 0.25 / (trials + 1.0));
                let rate = (sites / trials).clamp(least, most);
                if boldly { self.evidence(old, tally).best_rate(rate, [least, most]) } else { rate }
            }
        };
        let position = old.position.as_ref().map(|prior| prior.refit(&tally.positions));
        let pays = |prior: &PositionPrior| {
            prior.bits_gained(&tally.positions) > position_cost(prior, sites)
        };
        Candidate { motif, rate, position: position.filter(pays), is_palindrome: old.is_palindrome }
    }

    /// The likelihood of other rates. With any number of sites, `tally` must list them.
    pub fn evidence(&self, candidate: &Candidate, tally: &Tally) -> Evidence {
        let trials = self.trials(tally);
        if self.rules.site_model == SiteModel::AnyNumber {
            return Evidence::new(
                tally.sites.iter().map(|site| site.posterior.into()),
                trials,
                candidate.rate,
            );
        }
        let eligible = tally.presence.iter().zip(&tally.starts).filter(|(_, starts)| **starts > 0);
        Evidence::new(eligible.map(|(&presence, _)| presence), trials, candidate.rate)
    }

    /// `next` with the columns that the sites of `scored` call for, if those are other ones.
    fn resize(&self, scored: &Scored, next: &Candidate) -> Option<Candidate> {
        let width = next.motif.nrows();
        let frame = Frame::new(
            self.corpus,
            &self.corpus.open,
            &scored.tally.sites,
            width,
            self.rules.max_width.saturating_sub(width).clamp(LEAST_MARGIN, GREATEST_MARGIN),
        );
        let chosen = frame.best_columns(self.code, self.rules);
        let present = frame.margin..frame.margin + width;
        if chosen == present && next.is_palindrome == self.rules.palindromes {
            return None;
        }
        let mut columns = self.code.working_estimate(&frame.counts);
        columns.slice_mut(s![present, ..]).assign(&next.motif);
        let motif = columns.slice(s![chosen, ..]).to_owned();
        let mut resized =
            Candidate { motif, is_palindrome: self.rules.palindromes, ..next.clone() };
        if resized.is_palindrome {
            resized.motif = self.tied(&resized, &resized.motif) / 2.0;
        }
        Some(resized)
    }

    /// For a palindrome, each column plus the complement of its partner.
    pub fn tied(&self, candidate: &Candidate, counts: &Array2<f64>) -> Array2<f64> {
        let mut tied = counts.clone();
        if candidate.is_palindrome {
            tied += &complement::reverse_matrix(counts.view());
        }
        tied
    }

    /// The number of sequences or starts that could hold a site.
    fn trials(&self, tally: &Tally) -> f64 {
        match self.rules.site_model {
            SiteModel::AnyNumber => tally.starts.iter().map(|&starts| f64::from(starts)).sum(),
            _ => tally.starts.iter().filter(|&&starts| starts > 0).count() as f64,
        }
    }

    fn allows_positions(&self) -> bool {
        self.rules.site_model != SiteModel::AnyNumber
            && self.sample.iter().len() as f64 >= SITES_FOR_POSITIONS
            && self.sample.longest <= LONGEST_FOR_POSITIONS
    }

    /// A candidate from a seed with about `sites` sites in the sample, padded or cut to a width
    /// that is allowed.
    pub fn start_from(&self, seed: &Array2<f64>, sites: f64) -> Candidate {
        let width = seed.nrows().clamp(self.rules.min_width, self.rules.max_width);
        let mut motif = Array2::zeros((width, seed.ncols()));
        motif.assign(&aview1(&self.corpus.composition));
        let kept = width.min(seed.nrows());
        let (padding, cut) = ((width - kept) / 2, (seed.nrows() - kept) / 2);
        motif
            .slice_mut(s![padding..padding + kept, ..])
            .assign(&seed.slice(s![cut..cut + kept, ..]));
        let sites = sites.max(LEAST_SITES);
        let rate = match self.rules.site_model {
            SiteModel::One => 1.0,
            SiteModel::ZeroOrOne => (sites / self.sample.iter().len() as f64).min(FIRST_RATE),
            SiteModel::AnyNumber => (sites / self.sample.letters as f64).min(FIRST_RATE_PER_START),
        };
        Candidate { motif, rate, position: None, is_palindrome: false }
    }
}

fn position_cost(prior: &PositionPrior, sites: f64) -> f64 {
    exact_model_length(sites, prior.weights().len())
}
