//! Alignments of every format, and the profiles that they give.
#![no_main]

use parsimotif::Silent;
use parsimotif::io::alignment::read_alignments;
use parsimotif::profile::{Options, build_profile};
use parsimotif_fuzz::{assert_sound_profile, read};

/// Longer queries take time and show nothing more.
const MOST_COLUMNS: usize = 40;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let alignments = read(bytes, |source| read_alignments(source, None)).unwrap_or_default();
    for alignment in alignments.iter().filter(|alignment| alignment.columns() <= MOST_COLUMNS) {
        if let Ok(profile) = build_profile(alignment, &Options::default(), &Silent) {
            assert_sound_profile(&profile);
        }
    }
});
