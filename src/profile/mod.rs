//! Protein profiles: PSI-BLAST's position-specific scoring matrix, from a multiple alignment.
//!
//! [`build_profile`] lays the rows on the query, purges near-identical stretches, weighs the rows,
//! adds [`Pseudocounts`] and scales the scores (Altschul et al. 1997 and 2009). By default every
//! integer score is that of `psiblast -in_msa`. Letters are in the order of
//! [`Alphabet::Protein`](crate::Alphabet::Protein).

mod alignment;
pub(crate) mod batch;
mod build;
mod grid;
pub(crate) mod letters;
mod pssm;
mod purge;
pub(crate) mod scores;
mod smoothing;
mod statistics;
mod weights;

use std::sync::LazyLock;

pub use alignment::{Alignment, AlignmentFormat};
pub(crate) use alignment::{AlignmentBuilder, Texts, a3m_insertion};
pub use batch::build_profiles;
pub use build::{Options, Query, build_profile};
pub use pssm::Profile;
pub use smoothing::Pseudocounts;
pub use statistics::Statistics;

/// Builds the small tables that the first profile would. Call it before a program with threads
/// forks: a child that is forked while another thread builds one waits for it for ever.
pub fn prepare_tables() {
    LazyLock::force(&scores::ODDS);
    LazyLock::force(&smoothing::RATIOS);
    LazyLock::force(&weights::EXPECTED_LETTERS);
}
