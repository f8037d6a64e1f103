//! From an alignment to its profile.

use super::alignment::Alignment;
use super::grid::Grid;
use super::letters::STANDARD;
use super::pssm::Profile;
use super::purge::purge;
use super::scores::integer_scores;
use super::smoothing::Pseudocounts;
use super::weights::weigh;
use crate::{Monitor, Result};

/// The row whose residues a profile has columns for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    /// The row at this index, from 0.
    Index(usize),
    /// The first row of this name.
    Name(String),
}

impl Default for Query {
    fn default() -> Self {
        Self::Index(0)
    }
}

/// How to build a profile. The default is what `psiblast -in_msa` does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The rule for pseudocounts.
    pub pseudocounts: Pseudocounts,
    /// The query.
    pub query: Query,
    /// Accept an alignment whose letters look like nucleotides.
    pub assume_protein: bool,
}

/// Builds the profile of a protein alignment, on the calling thread.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::profile::{Alignment, Options, build_profile};
///
/// let alignment = Alignment::new([("a", "MKW-LE"), ("b", "MRWAIE"), ("c", "-KWSVD")], None)?;
/// let profile = build_profile(&alignment, &Options::default(), &Silent)?;
/// assert_eq!(profile.query(), "MKWLE");
/// assert_eq!(profile.scores().dim(), (5, 20));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn build_profile(
    alignment: &Alignment,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Profile> {
    let rule = options.pseudocounts.checked()?;
    let query_row = find_query(alignment, &options.query)?;
    if !options.assume_protein && alignment.looks_like_nucleotides() {
        let message = "the letters look like nucleotides, and profiles are for protein: \
                       if they are amino acids, give the alphabet as protein";
        return Err(alignment.error(message));
    }
    let mut grid = Grid::new(alignment, query_row, monitor)?;
    let rows = purge(&mut grid, monitor)?;
    let evidence = weigh(&grid, &rows, monitor)?;
    let query = grid.row(0).to_vec();
    let smoothed = evidence.iter().zip(&query).map(|(evidence, &query)| {
        monitor.check()?;
        rule.smooth(evidence, query)
    });
    let smoothed = smoothed.collect::<Result<Vec<_>>>()?;

    let targets: Vec<_> = smoothed.iter().map(|column| column.targets).collect();
    let scores = integer_scores(&targets, &query);
    let standard = |all: &[f64]| std::array::from_fn::<_, STANDARD, _>(|letter| all[letter]);
    let weights = evidence.iter().zip(&smoothed).map(|(e, s)| e.gapless_diversity / s.pseudocounts);
    let query_name = alignment.row_name(query_row);
    Ok(Profile {
        name: if alignment.name.is_empty() { &query_name } else { &alignment.name }.clone(),
        query_name,
        frequencies: Some(evidence.iter().map(|column| standard(&column.frequencies)).collect()),
        gapless_weights: Some(weights.collect()),
        observations: Some(smoothed.iter().map(|column| column.observations).collect()),
        pseudocounts: Some(smoothed.iter().map(|column| column.pseudocounts).collect()),
        depths: Some(evidence.iter().map(|column| column.depth).collect()),
        ..Profile::new(query, targets, scores)
    })
}

fn find_query(alignment: &Alignment, query: &Query) -> Result<usize> {
    let rows = alignment.rows().len();
    match query {
        Query::Index(index) if *index < rows => Ok(*index),
        Query::Index(index) => {
            let row = index.saturating_add(1);
            Err(alignment
                .error(&format!("the query is to be row {row} (index {index}) of only {rows}")))
        }
        Query::Name(name) => alignment.names().position(|found| found == name).ok_or_else(|| {
            let first = alignment.describe_row(0);
            alignment.error(&format!("no row has the query's name, {name:?}; the first is {first}"))
        }),
    }
}
