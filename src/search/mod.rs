//! Searching protein sequences for the homologues of a sequence, an alignment or a profile.
//!
//! A round has four steps. `filter` scores every diagonal without gaps, and then the windows around
//! the best ones with gaps. `domains` aligns what is left, and sums the odds of all alignments.
//! `bias` takes off what composition and short repeats explain. `evalue` says how often chance does
//! as well. `rounds` then builds the next profile from the hits, and starts again.
//!
//! ```
//! use parsimotif::Silent;
//! use parsimotif::search::{Database, Options, Query, search};
//!
//! let ubiquitin = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG";
//! let nedd8 = "MLIKVKTLTGKEIEIDIEPTDKVERIKERVEEKEGIPPQQQRLIYSGKQMNDEKTAADYKILGGSVLHLVLALRGG";
//! let database = Database::new([("other", "MSHHWGYGKHNGPEHWHKDFPIAKGERQ"), ("nedd8", nedd8)], &Silent)?;
//! let options = Options { iterations: 3, ..Options::default() };
//! let found = search(&Query::from_sequence("ubiquitin", ubiquitin)?, &database, &options, &Silent)?;
//! assert_eq!((&*found.hits[0].name, found.hits[0].target_range.clone()), ("nedd8", 0..76));
//! assert!(found.converged && found.profile.length() == 76);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod align;
mod bias;
mod database;
mod domains;
mod evalue;
mod filter;
mod gaps;
mod hit;
mod model;
mod pass;
mod query;
mod rounds;
#[cfg(test)]
mod tests;

pub(crate) use database::{CHUNK_RESIDUES, LARGE_RESIDUES, check_chunks};
pub use database::{Chunk, Database, Size, Targets};
pub use hit::{Hit, Tally};
pub use query::Query;
pub use rounds::{Options, Outcome, search, search_each, search_many};
