//! Fits one motif by EM, and prints the bits that each of its columns saves.

use parsimotif::em::{FitOptions, Start, fit_motif};
use parsimotif::io::{Source, read_sequences};
use parsimotif::mdl::{Method, data_length, description_length};
use parsimotif::{Result, Silent};

const SIMULATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/peaks.fa");

fn main() -> Result<()> {
    let sequences = read_sequences(Source::open(SIMULATED, &Silent)?, None)?;
    let options = FitOptions { both_strands: true, shared_background: true, ..Default::default() };
    let model = fit_motif(&sequences, Start::Width(10), &options, &Silent)?.model;
    let (counts, [background, _]) =
        (&model.motif.probabilities() * model.motif.nsites(), model.contexts.sides());
    for (letter, column) in model.motif.consensus().chars().zip(counts.rows()) {
        let column = column.to_vec();
        let saved =
            data_length(&column, Some(background))? - description_length(&column, Method::Exact)?;
        println!("{letter} saves {saved:.0} bits");
    }
    Ok(())
}
