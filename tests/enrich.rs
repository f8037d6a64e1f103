//! Enrichment and matched windows, as a Rust caller uses them.

use std::sync::atomic::AtomicBool;

use parsimotif::enrich::{Options, enrich};
use parsimotif::io::enrichment::write_enrichment_tsv;
use parsimotif::io::peaks::matched_windows;
use parsimotif::io::{Source, read_sequences};
use parsimotif::{Alphabet, Background, Error, Motif, Result, Sequences, Silent, discover};

#[test]
fn matched_windows_are_a_control_for_enrichment_and_discovery() -> Result<()> {
    let peaks = read_sequences(Source::open("examples/data/peaks.fa", &Silent)?, None)?;
    let letters = Background::standard(&Alphabet::Dna).sample(&[500_000], 1)?;
    let genome = format!(">chr1\n{}\n", Alphabet::Dna.decode(letters.codes(0)));
    let windows =
        matched_windows(Source::new("genome", genome.as_bytes(), &Silent)?, &peaks, &[], 0)?;
    for (codes, region) in windows.sequences.iter().zip(&windows.regions) {
        assert_eq!(codes, &letters.codes(0)[region.start..region.end]);
    }
    let control = Some(&windows.sequences);

    let found =
        discover::discover(&peaks, &discover::Options { control, ..Default::default() }, &Silent)?;
    let motifs =
        [Motif::from_sites(&Sequences::new(["CACGTGAC"], None)?)?, found.motifs[0].motif.clone()];
    let options = Options { control, ..Default::default() };
    let table = enrich(&motifs, &peaks, &options, &Silent)?;
    assert_eq!(table.families, [1, 0]);
    assert!(table.rows[0].fold > 5.0 && table.rows[1].qvalue > 0.05);

    let mut text = Vec::new();
    write_enrichment_tsv(&mut text, &table.rows, &[["a", "E box"], ["b", "found"]])?;
    assert!(
        String::from_utf8_lossy(&text)
            .lines()
            .nth(1)
            .is_some_and(|row| row.starts_with("b\tfound\tb\t"))
    );
    assert!(write_enrichment_tsv(&mut text, &table.rows, &[]).is_err());
    assert!(matches!(
        enrich(&motifs, &peaks, &options, &AtomicBool::new(true)),
        Err(Error::Cancelled)
    ));
    Ok(())
}
