//! Searching, building a profile of the hits, and searching again.

use std::collections::HashSet;

use rayon::prelude::*;

use super::database::Targets;
use super::hit::Hit;
use super::model::Model;
use super::pass::Passes;
use super::query::Query;
use crate::profile::batch::Counter;
use crate::profile::{self, Alignment, AlignmentFormat, Profile, Pseudocounts, build_profile};
use crate::{Error, Monitor, Result, memory};

/// Queries share their passes until they have this many residues together. Reading the targets is
/// then a small part of the time, and the hits of few queries are in memory at once.
const BATCH_RESIDUES: usize = 8192;

/// How to search.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The most rounds. There are fewer if one finds nothing new. The default is 1.
    pub iterations: usize,
    /// The largest E-value of a hit that is reported. The default is 10.
    pub evalue: f64,
    /// The largest E-value of a hit that goes into the next profile. The default is 0.002.
    pub inclusion: f64,
    /// The rule for the profiles' pseudocounts.
    pub pseudocounts: Pseudocounts,
    /// Whether to align only what passes the filter, as by default. Aligning all takes about 20
    /// times as long.
    pub filter: bool,
}

impl Default for Options {
    fn default() -> Self {
        let pseudocounts = Pseudocounts::Psiblast;
        Self { iterations: 1, evalue: 10.0, inclusion: 0.002, pseudocounts, filter: true }
    }
}

impl Options {
    /// Refuses values that make no sense. A search does so too, but only once its targets are read.
    pub fn check(&self) -> Result<()> {
        if self.iterations == 0 {
            refuse!("iterations", "must be at least 1, but got 0");
        }
        for (name, evalue) in [("evalue", self.evalue), ("inclusion", self.inclusion)] {
            if !(evalue > 0.0 && evalue.is_finite()) {
                refuse!(name, "must be above 0 and finite, but got {evalue}");
            }
        }
        self.pseudocounts.checked().map(drop)
    }
}

/// What one query found.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The hits of the last round, best first.
    pub hits: Vec<Hit>,
    /// The query's rows, and then those of the last round's hits that were included, as A3M.
    pub alignment: Alignment,
    /// The profile of that alignment, which one more round would search with. A query that is a
    /// profile keeps it while no hit adds to its sequence.
    pub profile: Profile,
    /// The number of rounds that were run.
    pub rounds: usize,
    /// Whether the last one included no new target, or left the profile as it was.
    pub converged: bool,
}

/// Searches `targets` with one query, on the current rayon pool.
pub fn search(
    query: &Query,
    targets: &impl Targets,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Outcome> {
    search_many(std::slice::from_ref(query), targets, options, monitor)?.remove(0)
}

/// [`search`] for each query. They share their passes over the targets, which changes no result. One
/// that fails stops no other.
pub fn search_many(
    queries: &[Query],
    targets: &impl Targets,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Vec<Result<Outcome>>> {
    let mut outcomes = Vec::new();
    let keep = |_, batch| {
        outcomes.extend(batch);
        Ok(())
    };
    search_each(queries, targets, options, monitor, keep).map(|()| outcomes)
}

/// [`search_many`] without keeping the results. `take` gets those of a few queries at a time, in
/// order, with the index of the first.
pub fn search_each(
    queries: &[Query],
    targets: &impl Targets,
    options: &Options,
    monitor: &dyn Monitor,
    mut take: impl FnMut(usize, Vec<Result<Outcome>>) -> Result<()>,
) -> Result<()> {
    options.check()?;
    let mut residues = 0;
    let batches = queries.chunk_by(|query, _| {
        residues += query.length();
        residues < BATCH_RESIDUES || std::mem::take(&mut residues) == 0
    });
    let batches: Vec<_> = batches.collect();
    let mut passes =
        Passes::new(targets, batches.len().saturating_mul(options.iterations), monitor);
    // The stages of building each profile are not worth showing.
    let (quiet, mut first) = (Counter::new(monitor, 0, 0), 0);
    for (index, batch) in batches.into_iter().enumerate() {
        passes.done = index.saturating_mul(options.iterations);
        let mut searches: Vec<_> =
            batch.par_iter().map(|query| Search::new(query, options, &quiet)).collect();
        while round(&mut searches, &mut passes, options, &quiet)? {}
        monitor.check()?;
        take(first, searches.into_iter().map(|search| Ok(search?.outcome)).collect())?;
        first += batch.len();
    }
    Ok(())
}

/// Runs a round of the searches that are not finished. Returns whether there were any.
fn round(
    searches: &mut [Result<Search>],
    passes: &mut Passes<impl Targets>,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<bool> {
    let goes_on = |outcome: &Outcome| !outcome.converged && outcome.rounds < options.iterations;
    let active =
        searches.iter_mut().filter(|each| each.as_ref().is_ok_and(|s| goes_on(&s.outcome)));
    let mut active: Vec<_> = active.collect();
    let outcomes: Vec<_> =
        active.iter().flat_map(|search| search.iter()).map(|s| &s.outcome).collect();
    if outcomes.is_empty() {
        return Ok(false);
    }
    let columns: usize = outcomes.iter().map(|outcome| outcome.profile.length()).sum();
    memory::ensure("the queries' scores", columns * Model::COLUMN_BYTES)?;
    let models: Vec<_> =
        outcomes.par_iter().map(|o| Model::new(&o.profile, &o.alignment)).collect();
    let hits = passes.run(&models, options.evalue.max(options.inclusion), options.filter)?;
    active.par_iter_mut().zip(hits).for_each(|(search, hits)| {
        let taken = std::mem::replace(*search, Err(Error::Cancelled));
        **search = taken.and_then(|search| search.after(hits, options, monitor));
    });
    Ok(true)
}

/// One query between two rounds.
struct Search<'a> {
    query: &'a Query,
    /// The targets that the last round included.
    included: HashSet<usize>,
    outcome: Outcome,
}

impl<'a> Search<'a> {
    fn new(query: &'a Query, options: &Options, monitor: &dyn Monitor) -> Result<Self> {
        let alignment = query.rows.clone();
        let profile =
            query.profile.clone().map_or_else(|| build(&alignment, options, monitor), Ok)?;
        let outcome = Outcome { hits: Vec::new(), alignment, profile, rounds: 0, converged: false };
        Ok(Self { query, included: HashSet::new(), outcome })
    }

    /// The search after a round that gave `hits`.
    fn after(self, mut hits: Vec<Hit>, options: &Options, monitor: &dyn Monitor) -> Result<Self> {
        let chosen = hits.iter().filter(|hit| hit.evalue <= options.inclusion);
        let included: HashSet<_> = chosen.clone().map(|hit| hit.target).collect();
        let alignment = with_hits(&self.query.rows, chosen)?;
        let built = build(&alignment, options, monitor)?;
        let given = self.query.profile.as_ref().filter(|_| built.is_query_only());
        let profile = given.cloned().unwrap_or(built);
        let converged = included.is_subset(&self.included) || profile == self.outcome.profile;
        hits.retain(|hit| hit.evalue <= options.evalue);
        let outcome =
            Outcome { hits, alignment, profile, rounds: self.outcome.rounds + 1, converged };
        Ok(Self { query: self.query, included, outcome })
    }
}

fn build(alignment: &Alignment, options: &Options, monitor: &dyn Monitor) -> Result<Profile> {
    let pseudocounts = options.pseudocounts;
    let options = profile::Options { pseudocounts, assume_protein: true, ..Default::default() };
    build_profile(alignment, &options, monitor)
}

/// The query's rows and one for each hit, which is named `target/start-end`, counting from 1.
fn with_hits<'a>(rows: &Alignment, hits: impl Iterator<Item = &'a Hit>) -> Result<Alignment> {
    let given = rows.names().zip(rows.rows()).map(|(name, row)| (name.to_owned(), row.to_vec()));
    let found = hits.map(|hit| {
        let (columns, letters) = (&hit.query_range, &hit.target_range);
        let [before, after] = [columns.start, rows.columns() - columns.end].map(|n| "-".repeat(n));
        let name = format!("{}/{}-{}", hit.name, letters.start + 1, letters.end);
        (name, (before + &hit.row + &after).into_bytes())
    });
    let mut alignment = Alignment::new(given.chain(found), Some(AlignmentFormat::A3m))?;
    alignment.name.clone_from(&rows.name);
    Ok(alignment)
}
