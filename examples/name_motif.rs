//! Builds a motif from sites, names it from a collection, and writes it for MEME's tools.
//!
//! `cargo run --example name_motif [COLLECTION]`

use parsimotif::io::Source;
use parsimotif::io::motifs::{MotifFormat, read_motifs, write_motifs};
use parsimotif::motif::{Order, best_matches, families};
use parsimotif::{Motif, Result, Sequences, Silent};

/// Made-up counts.
const COLLECTION: &str = "\
>K1 E-box
A [ 0 9 0 0 0 0 ]
C [ 9 0 8 1 0 0 ]
G [ 0 0 0 8 0 9 ]
T [ 0 0 1 0 9 0 ]
>K2 GATA
A [ 6 0 9 0 9 8 ]
C [ 0 0 0 0 0 0 ]
G [ 0 9 0 0 0 1 ]
T [ 3 0 0 9 0 0 ]
";

fn main() -> Result<()> {
    let known = read_motifs(match std::env::args_os().nth(1) {
        Some(path) => Source::open(path, &Silent)?,
        None => Source::new("the built-in collection", COLLECTION.as_bytes(), &Silent)?,
    })?;
    let mut motif = Motif::from_sites(&Sequences::new(["CTTATCT", "CTTATCA", "GTTATCT"], None)?)?;
    let matches = best_matches(&motif, &known, 1, Order::Significance, &Silent)?;
    if let Some(family) = families(&matches, &known, &Silent)?.pop() {
        eprintln!("{:?}", matches[0]);
        motif.name = family.name;
    }
    write_motifs(std::io::stdout(), &[motif], MotifFormat::Meme, None)
}
