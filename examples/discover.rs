//! Finds the motifs in a FASTA file: `cargo run --release --example discover [FILE]`.

use parsimotif::discover::{Options, discover};
use parsimotif::io::{Source, read_sequences};
use parsimotif::{Result, Silent};

const SIMULATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/peaks.fa");

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| SIMULATED.into());
    let sequences = read_sequences(Source::open(path, &Silent)?, None)?;
    let options = Options { max_motifs: Some(3), ..Options::default() };
    for found in discover(&sequences, &options, &Silent)?.motifs {
        let (consensus, sites) = (found.motif.consensus(), found.sites.len());
        println!("{consensus}: {sites} sites, saves {:.0} bits", found.bits_saved);
    }
    Ok(())
}
