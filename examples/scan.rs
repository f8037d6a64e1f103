//! Scans two sequences for a motif, and prints the hits.

use parsimotif::io::{Source, motifs::read_motifs};
use parsimotif::scan::{Options, Scanner};
use parsimotif::{Sequences, Silent};

const MOTIF: &str = "\
>example AP1-like
A [  0  0 19  1  0  1 20  2 ]
C [  0  0  0 11  0 19  0  6 ]
G [  0 19  1  8  0  0  0  2 ]
T [ 20  1  0  0 20  0  0 10 ]";

fn main() -> parsimotif::Result<()> {
    let motifs = read_motifs(Source::new("example", MOTIF.as_bytes(), &Silent)?)?;
    let sequences = Sequences::new(["GGCTGACTCATCCNNGTTA", "ccatgagtcagg"], None)?;
    let scanner = Scanner::new(&motifs, sequences.alphabet(), &Options::default())?;
    let hits = scanner.scan(&sequences, &Silent)?;
    for (hit, qvalue) in hits.iter().zip(&hits.qvalue) {
        println!(
            "{} {}..{} {:+}: {:.1} bits, p = {:.1e}, q = {qvalue:.1e}",
            sequences.name(hit.sequence),
            hit.start,
            hit.end,
            hit.strand,
            hit.score,
            hit.pvalue,
        );
    }
    Ok(())
}
