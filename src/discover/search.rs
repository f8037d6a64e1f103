//! The rounds of a search: find the best motif, accept it or stop, hide its sites, and go again.

use std::ops::Range;

use super::candidate::{Candidate, Effort, Refiner, Scored};
use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::likeness::Shape;
use super::options::{Options, Rules, SiteModel};
use super::race::Race;
use super::report::{self, Accepted};
use super::{DiscoveredMotif, blend, control, repeats, sites};
use crate::sequences::Sample;
use crate::{Motif, Result, Sequences};

/// The first motif found is not always the best, so at least this many are looked for.
const LEAST_SOUGHT: usize = 3;
/// The search ends after this many rounds in a row that bring nothing to report.
const PATIENCE: usize = 20;
/// Runners-up that go on to the next round.
const VETERANS: usize = 3;
/// A winner is refined on twice the letters of its race, then briefly on ever larger samples.
const FINISH: Effort = Effort { steps: 24, width_every: 3, tolerance: 2e-3, learn_positions: true };
const POLISH: Effort = Effort { steps: 7, ..FINISH };
const SAMPLE_GROWTH: usize = 8;
/// A starting motif counts as this many sites, so that its zeros do not rule letters out for ever.
const SITES_OF_START: f64 = 10.0;

/// Letters to take out of the search.
type Cuts = Vec<Range<usize>>;

pub(super) struct Search<'a> {
    corpus: Corpus<'a>,
    control: Option<Corpus<'a>>,
    options: &'a Options<'a>,
    rules: Rules,
    code: ColumnCode,
    /// Of every motif whose sites are hidden, reported or not.
    known: Vec<Shape>,
    veterans: Vec<Candidate>,
}

impl<'a> Search<'a> {
    pub fn new(
        corpus: Corpus<'a>,
        control: Option<Corpus<'a>>,
        options: &'a Options,
        rules: Rules,
    ) -> Self {
        let code = ColumnCode::new(corpus.engine.sequences.alphabet(), &corpus.composition);
        Self { corpus, control, options, rules, code, known: Vec::new(), veterans: Vec::new() }
    }

    /// The motifs, best first, with their sites in `whole`: the corpus, uncut.
    pub fn run(mut self, whole: &'a Sequences) -> Result<Vec<DiscoveredMotif>> {
        let Options { max_motifs, min_motifs, mut start, .. } = *self.options;
        let least_sought = if start.is_some() { 1 } else { LEAST_SOUGHT };
        let sought = max_motifs.map(|most| most.max(least_sought));
        let (searched, monitor) = (self.corpus.open.clone(), self.corpus.engine.monitor);
        let (mut accepted, mut idle_rounds) = (Vec::new(), 0);
        while idle_rounds < PATIENCE && self.corpus.open.longest() >= self.rules.min_width {
            monitor.progress("motifs found", accepted.len() as u64, sought.unwrap_or(0) as u64);
            idle_rounds += 1;
            let (is_given, is_owed, mut cuts) =
                (start.is_some(), accepted.len() < min_motifs, Cuts::new());
            let best = match start.take() {
                Some(motif) => Some(self.refine_given(motif)?),
                None => self.find_best(is_owed, &mut cuts)?,
            };
            let is_last_chance = cuts.is_empty() || idle_rounds == PATIENCE;
            match best.filter(|best| best.saving > 0.0 || is_given || (is_owed && is_last_chance)) {
                Some(best) => {
                    let bits_saved = best.saving.min(self.settle_with_control(&best)?);
                    let is_new = self.race().is_new(&best.candidate.motif);
                    // What the control shares is reported only if there is nothing else at all.
                    let will_do =
                        is_given || (is_owed && (best.saving <= 0.0 || idle_rounds == PATIENCE));
                    if is_new && (bits_saved > 0.0 || will_do) {
                        accepted.push(Accepted::new(
                            &self.refiner(&self.corpus.all),
                            &best,
                            bits_saved,
                            !is_given,
                        )?);
                        idle_rounds = 0;
                    }
                    if Some(accepted.len()) == sought {
                        break;
                    }
                    let shape = self.race().shape(&best.candidate.motif);
                    self.known.extend(is_new.then_some(shape));
                    cuts.extend(sites::footprint(&self.refiner(&self.corpus.all), &best)?);
                }
                None if cuts.is_empty() => break,
                None => {}
            }
            self.corpus.close(cuts)?;
        }
        report::rank(&self.refiner(&self.corpus.all), &searched, self.options, &mut accepted)?;
        self.corpus.join_pieces(whole);
        report::call_sites(&self.refiner(&self.corpus.all), accepted)
    }

    fn race(&self) -> Race<'_> {
        let Self { corpus, rules, code, known, .. } = self;
        Race { corpus, control: self.control.as_ref(), rules, code, known }
    }

    fn refiner<'s>(&'s self, sample: &'s Sample) -> Refiner<'s> {
        Refiner { corpus: &self.corpus, rules: &self.rules, code: &self.code, sample }
    }

    fn refine_given(&self, motif: &Motif) -> Result<Scored> {
        let all = &self.corpus.all;
        let seed = self.code.working_estimate(&(&motif.probabilities() * SITES_OF_START));
        self.finish(self.refiner(all).start_from(&seed, all.iter().len() as f64 / 2.0), all.letters)
    }

    /// Races one kind of seed after another, until a candidate saves bits. The letters of repeats,
    /// and of echoes of earlier motifs, that it meets on the way go into `cuts`.
    fn find_best(&mut self, is_owed: bool, cuts: &mut Cuts) -> Result<Option<Scored>> {
        let (mut best, mut veterans) = (None::<Scored>, std::mem::take(&mut self.veterans));
        for seeding in self.race().seedings() {
            let (field, letters) =
                self.race().run(seeding, std::mem::take(&mut veterans), is_owed)?;
            let could_yet_pay = is_owed || seeding.windows || letters < self.corpus.all.letters;
            let mut field = field.into_iter();
            for contender in field.by_ref() {
                if let Some(debris) = self.debris(&contender, letters)? {
                    cuts.extend(debris);
                    continue;
                }
                if contender.saving > 0.0 || (could_yet_pay && (is_owed || cuts.is_empty())) {
                    let winner =
                        self.unblend(self.finish(contender.candidate, letters)?, letters)?;
                    // Its nature may show only now that it has all its sites.
                    if let Some(debris) = self.debris(&winner, usize::MAX)? {
                        cuts.extend(debris);
                        continue;
                    }
                    best = best
                        .into_iter()
                        .chain([winner])
                        .max_by(|a, b| a.saving.total_cmp(&b.saving));
                }
                break;
            }
            self.veterans.extend(field.map(|scored| scored.candidate));
            self.veterans.truncate(VETERANS);
            if !cuts.is_empty() || best.as_ref().is_some_and(|best| best.saving > 0.0) {
                break;
            }
        }
        Ok(best)
    }

    /// The letters of a candidate that is an echo of an earlier motif or a piece of a repeat.
    /// `letters` is the size of the sample that it was scored on.
    fn debris(&self, scored: &Scored, letters: usize) -> Result<Option<Cuts>> {
        let (corpus, width) = (&self.corpus, scored.candidate.motif.nrows());
        let rescore =
            |sample: &Sample| self.refiner(sample).score(scored.candidate.clone(), sites::LISTED);
        if !self.race().is_new(&scored.candidate.motif) {
            let footprint = || sites::footprint(&self.refiner(&corpus.all), &rescore(&corpus.all)?);
            return Ok(Some(if scored.saving > 0.0 { footprint()? } else { Cuts::new() }));
        }
        if self.options.mask_repeats
            && corpus.engine.sequences.alphabet().is_nucleotide()
            && scored.saving > 0.0
        {
            let relisted = scored
                .tally
                .sites
                .is_empty()
                .then(|| rescore(&corpus.sample(letters)))
                .transpose()?;
            let sites = &relisted.as_ref().unwrap_or(scored).tally.sites;
            if repeats::is_piece(corpus, &self.code, &self.rules, sites, width) {
                return Ok(Some(repeats::surroundings(
                    corpus,
                    &rescore(&corpus.all)?.tally.sites,
                    width,
                )));
            }
        }
        Ok(None)
    }

    /// Refines a candidate that was raced on so many letters, and scores it on all the sequences.
    fn finish(&self, mut candidate: Candidate, letters: usize) -> Result<Scored> {
        let (mut letters, mut effort) = (2 * letters, FINISH);
        loop {
            let sample = self.corpus.sample(letters);
            let refiner = self.refiner(&sample);
            let scored = refiner.refine(candidate, effort)?;
            if sample.letters == self.corpus.all.letters {
                return if scored.tally.sites.is_empty() {
                    refiner.score(scored.candidate, sites::LISTED)
                } else {
                    Ok(scored)
                };
            }
            candidate = refiner.maximise(&scored, false);
            (letters, effort) = (SAMPLE_GROWTH * sample.letters.max(letters), POLISH);
        }
    }

    fn unblend(&self, scored: Scored, letters: usize) -> Result<Scored> {
        let may_split = scored.saving > 0.0
            && self.rules.site_model != SiteModel::One
            && !self.rules.palindromes;
        let part = may_split
            .then(|| blend::larger_part(&self.refiner(&self.corpus.all), &scored))
            .flatten();
        let Some((motif, share)) = part else { return Ok(scored) };
        let candidate =
            Candidate { motif, rate: scored.candidate.rate * share, ..scored.candidate.clone() };
        let part = self.finish(candidate, letters)?;
        Ok(if part.saving > 0.0 { part } else { scored })
    }

    /// Hides a motif's sites in the control. Returns the bits that its higher rate than the
    /// control's saves; with no control there is nothing to outdo.
    fn settle_with_control(&mut self, best: &Scored) -> Result<f64> {
        let Some(control) = &mut self.control else { return Ok(f64::INFINITY) };
        let (bits, footprint) =
            control::compare([&self.corpus, control], &self.rules, &self.code, &best.candidate)?;
        control.close(footprint)?;
        Ok(bits)
    }
}
