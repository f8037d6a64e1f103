//! Prints the hits of three rounds in BLAST's columns: `cargo run --example search [QUERIES DATABASE]`.

use parsimotif::Silent;
use parsimotif::io::Source;
use parsimotif::io::search::{DatabaseFile, read_queries, write_hits};
use parsimotif::search::{Options, search_many};

const QUERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/query.fa");
const PROTEINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/proteins.fa");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |place, usual: &str| std::env::args().nth(place).unwrap_or_else(|| usual.into());
    let queries = read_queries(Source::open(argument(1, QUERY), &Silent)?)?;
    let queries = queries.into_iter().collect::<Result<Vec<_>, _>>()?;
    let database = DatabaseFile::open(argument(2, PROTEINS), &Silent)?;
    let options = Options { iterations: 3, ..Options::default() };
    let mut out = std::io::BufWriter::new(std::io::stdout());
    for (query, outcome) in queries.iter().zip(search_many(&queries, &database, &options, &Silent)?)
    {
        write_hits(&mut out, query.name(), &outcome?)?;
    }
    Ok(())
}
