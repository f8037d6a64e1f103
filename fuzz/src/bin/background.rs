//! Background files.
#![no_main]

use parsimotif::Alphabet;
use parsimotif::io::read_background;
use parsimotif_fuzz::{assert_distribution, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for alphabet in [Alphabet::Dna, Alphabet::Protein, "01".parse().unwrap()] {
        if let Some(frequencies) = read(bytes, |source| read_background(source, &alphabet)) {
            assert_eq!(frequencies.len(), alphabet.size());
            assert_distribution(&frequencies);
        }
    }
});
