//! The files of a protein search: its database, its queries, and BLAST's table of hits.

mod database;
mod queries;
mod report;
mod table;

pub use database::{DatabaseFile, read_database};
pub use queries::read_queries;
pub use report::{Files, Report, Summary};
pub use table::write_hits;
