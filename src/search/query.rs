//! What a search starts from.

use super::database::spells_nucleotides;
use crate::profile::{Alignment, AlignmentFormat, Profile};
use crate::{Error, Result, limits};

/// A protein sequence, alignment or profile to search with.
#[derive(Clone, Debug)]
pub struct Query {
    /// The rows that every round's alignment starts with, on the first as A3M.
    pub(super) rows: Alignment,
    /// The first round's profile, if it is not to be built from them.
    pub(super) profile: Option<Profile>,
}

impl Query {
    /// One sequence. Case means nothing, and gaps are dropped. With no name, it is `query`.
    pub fn from_sequence(name: &str, letters: &str) -> Result<Self> {
        let name = if name.is_empty() { "query" } else { name };
        if letters
            .trim_matches(|next: char| next.is_whitespace() || "-.*".contains(next))
            .is_empty()
        {
            refuse!("query", "{name:?} is empty: it has no residues");
        }
        let alignment = Alignment::new([(name, letters)], Some(AlignmentFormat::Fasta));
        Self::from_alignment(&alignment.map_err(|error| error.renamed("query"))?)
    }

    /// An alignment, whose first row is the query. Its rows stay in the profile of every round.
    pub fn from_alignment(alignment: &Alignment) -> Result<Self> {
        let rows = alignment.on_first_row().map_err(|error| error.renamed("query"))?;
        limits::QUERY_LENGTH.check(rows.columns())?;
        let query = Self { rows, profile: None };
        if spells_nucleotides(query.rows.rows().flatten().copied()) {
            let message =
                format!("{:?} is nucleotides, and must be protein: translate it", query.name());
            return Err(Error::argument("query", message));
        }
        Ok(query)
    }

    /// A profile. Later rounds have profiles of its query and the hits.
    pub fn from_profile(profile: Profile) -> Result<Self> {
        let names = [&*profile.query_name, &profile.name, "query"];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let mut rows = Alignment::new([(name, profile.query())], Some(AlignmentFormat::A3m))?;
        rows.name.clone_from(&profile.name);
        Ok(Self { rows, profile: Some(profile) })
    }

    /// The family's name, or else the sequence's.
    pub fn name(&self) -> &str {
        match &*self.rows.name {
            "" => self.rows.names().next().unwrap_or_default(),
            name => name,
        }
    }

    /// The number of the query's residues.
    pub fn length(&self) -> usize {
        self.rows.columns()
    }

    /// Its rows, on the first as A3M. A sequence or a profile has one.
    pub fn alignment(&self) -> &Alignment {
        &self.rows
    }

    /// The profile that it was made from, if any.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }
}
