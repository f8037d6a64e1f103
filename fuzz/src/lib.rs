//! What the fuzz targets share.

use parsimotif::io::Source;
use parsimotif::io::pssm::{ProfileFormat, read_profile, write_profile};
use parsimotif::profile::Profile;
use parsimotif::{Result, Silent};

/// What `reader` makes of `bytes`. An error must be one line.
pub fn read<T>(bytes: &[u8], reader: impl FnOnce(Source) -> Result<T>) -> Option<T> {
    let outcome = Source::new("input", bytes, &Silent).and_then(reader);
    outcome.inspect_err(|error| assert!(!error.to_string().contains(['\n', '\r']), "{error}")).ok()
}

/// Splits `bytes` at form feeds into an input, and a folder with `genome.fa` and its index.
pub fn with_genome(bytes: &[u8]) -> (&[u8], tempfile::TempDir) {
    let mut parts = bytes.split(|&byte| byte == b'\x0c');
    let (input, folder) = (parts.next().unwrap(), tempfile::tempdir().unwrap());
    for (name, content) in ["genome.fa", "genome.fa.fai"].into_iter().zip(parts) {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    (input, folder)
}

/// Checks that `values` are probabilities that sum to 1.
pub fn assert_distribution<'a>(values: impl IntoIterator<Item = &'a f64>) {
    let sum: f64 = values.into_iter().inspect(|&&value| assert!(value >= 0.0, "{value}")).sum();
    assert!((sum - 1.0).abs() < 1e-6, "the sum is {sum}");
}

/// Checks a profile's numbers, and that it reads back from every format.
pub fn assert_sound_profile(profile: &Profile) {
    profile.probabilities().rows().into_iter().for_each(assert_distribution);
    assert!(profile.information().iter().all(|bits| bits.is_finite()));
    profile.to_motif().unwrap();
    for format in [ProfileFormat::Ascii, ProfileFormat::Checkpoint, ProfileFormat::Tsv] {
        let mut text = Vec::new();
        write_profile(&mut text, profile, format).unwrap();
        let back = Source::new("written", &text[..], &Silent).and_then(read_profile).unwrap();
        assert_eq!((back.query(), back.scores()), (profile.query(), profile.scores()));
    }
}
