//! Writing the results of many queries as they come.

use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::write_hits;
use crate::io::alignment::write_a3m;
use crate::io::pssm::{ProfileFormat, write_profile};
use crate::io::{Output, write_whole};
use crate::search::{Outcome, Query};
use crate::{Error, Result};

/// Where one query's profile and alignment go, if anywhere.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// A file for the profile in each format that is wanted.
    pub profiles: Vec<(PathBuf, ProfileFormat)>,
    /// A file for the alignment, as A3M.
    pub alignment: Option<PathBuf>,
}

/// What a [`Report`] has to say at its end.
#[derive(Debug, Default)]
pub struct Summary {
    /// The queries that failed or whose files could not be written, by their index.
    pub failures: Vec<(usize, Error)>,
    /// The number of searches whose last round still found new targets.
    pub unconverged: usize,
}

/// One table of all the hits, which appears when it is finished, and each query's own files. Give it
/// the results of [`search_each`](crate::search::search_each).
pub struct Report {
    table: Output,
    queries: usize,
    summary: Summary,
}

impl Report {
    /// Starts the table. `-` is standard output.
    pub fn create(table: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { table: Output::create(table)?, queries: 0, summary: Summary::default() })
    }

    /// Writes the next queries' results, on the current rayon pool. Only a fault of the table fails.
    /// Queries past the end of `files` have none of their own.
    pub fn add(
        &mut self,
        queries: &[Query],
        files: &[Files],
        outcomes: Vec<Result<Outcome>>,
    ) -> Result<()> {
        for (query, outcome) in queries.iter().zip(&outcomes) {
            let Ok(outcome) = outcome else { continue };
            self.summary.unconverged += usize::from(!outcome.converged);
            write_hits(&mut self.table, query.name(), outcome).map_err(|e| self.table.error(e))?;
        }
        self.table.flush().map_err(|source| self.table.error(source))?;
        let written = outcomes.into_par_iter().enumerate().map(|(index, outcome)| {
            outcome.and_then(|found| files.get(index).map_or(Ok(()), |files| files.write(&found)))
        });
        for written in written.collect::<Vec<_>>() {
            self.summary.failures.extend(written.err().map(|error| (self.queries, error)));
            self.queries += 1;
        }
        Ok(())
    }

    /// Puts the table in place.
    pub fn finish(self) -> Result<Summary> {
        self.table.commit().map(|()| self.summary)
    }
}

impl Files {
    fn write(&self, outcome: &Outcome) -> Result<()> {
        for (path, format) in &self.profiles {
            write_whole(path, |out| write_profile(out, &outcome.profile, *format))?;
        }
        let write = |path| write_whole(path, |out| write_a3m(out, &outcome.alignment));
        self.alignment.as_ref().map_or(Ok(()), write)
    }
}
