//! Motif files of every format.
#![no_main]

use parsimotif::Silent;
use parsimotif::io::Source;
use parsimotif::io::motifs::{MotifFormat, format_motifs, read_motifs};
use parsimotif::ndarray::Axis;
use parsimotif_fuzz::{assert_distribution, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(motifs) = read(bytes, read_motifs) else { return };
    for motif in &motifs {
        motif.probabilities().rows().into_iter().for_each(assert_distribution);
        assert!(motif.nsites().is_finite() && motif.consensus().len() == motif.width());
        assert!(motif.log10_evalue.iter().chain(&motif.homer_threshold).all(|x| x.is_finite()));
    }
    for format in MotifFormat::ALL {
        let Ok(text) = format_motifs(&motifs, format, None) else { continue };
        let back = Source::new("written", text.as_bytes(), &Silent).and_then(read_motifs).unwrap();
        assert_eq!(back.len(), motifs.len());
        for (before, after) in motifs.iter().zip(&back) {
            // A custom alphabet's letters are written sorted.
            let place = |(code, letter)| after.alphabet().letters().find(letter).unwrap_or(code);
            let letters = before.alphabet().letters().chars().enumerate();
            let columns: Vec<_> = letters.map(place).collect();
            let after = after.probabilities().select(Axis(1), &columns);
            let differences = &before.probabilities() - &after;
            assert!(differences.iter().all(|difference| difference.abs() < 1e-4), "{text}");
        }
    }
});
