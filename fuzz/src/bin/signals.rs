//! Tables of sequences with a signal.
#![no_main]

use parsimotif::io::read_signal;
use parsimotif_fuzz::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((sequences, signal)) = read(bytes, |source| read_signal(source, "score", None)) {
        assert!(signal.len() == sequences.len() && !signal.iter().any(|x| x.is_infinite()));
    }
});
