//! Prints the ASCII PSSM of an alignment: `cargo run --example profile [ALIGNMENT]`.

use parsimotif::Silent;
use parsimotif::io::Source;
use parsimotif::io::alignment::read_alignment;
use parsimotif::io::pssm::{ProfileFormat, write_profile};
use parsimotif::profile::{Options, build_profile};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/family.sto");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| EXAMPLE.to_owned());
    let alignment = read_alignment(Source::open(path, &Silent)?, None)?;
    let profile = build_profile(&alignment, &Options::default(), &Silent)?;
    write_profile(&mut std::io::stdout().lock(), &profile, ProfileFormat::Ascii)?;
    Ok(())
}
