//! A table of peaks, a genome and its index, with a form feed between them.
#![no_main]

use parsimotif::Silent;
use parsimotif::io::Source;
use parsimotif::io::peaks::{PeakOptions, read_peaks, read_peaks_with_signal};
use parsimotif_fuzz::{read, with_genome};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (bed, folder) = with_genome(bytes);
    let genome = folder.path().join("genome.fa");
    let options = PeakOptions::default();
    let with_signal =
        |source: Source| read_peaks_with_signal(source, &genome, "score", &options, &Silent);
    if let Some((peaks, signal)) = read(bed, with_signal) {
        assert!(signal.len() == peaks.regions.len() && !signal.iter().any(|x| x.is_infinite()));
    }
    for (size, stranded) in [(Some(9), false), (None, true)] {
        let options = PeakOptions { size, stranded, ..Default::default() };
        let Some(peaks) = read(bed, |source| read_peaks(source, &genome, &options, &Silent)) else {
            continue;
        };
        let lengths = peaks.regions.iter().map(|region| region.end - region.start);
        assert!(lengths.eq(peaks.sequences.iter().map(<[u8]>::len)));
    }
});
