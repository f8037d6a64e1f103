//! FASTA, FASTQ and lists: reading in batches gives what reading at once does.
#![no_main]

use parsimotif::Alphabet;
use parsimotif::io::{SequenceReader, read_sequences};
use parsimotif_fuzz::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(bytes, |source| read_sequences(source, Some(Alphabet::Protein)));
    let Some(whole) = read(bytes, |source| read_sequences(source, None)) else { return };
    assert_eq!(whole.letter_counts().iter().sum::<u64>(), whole.all_codes().len() as u64);
    let batched = read(bytes, |source| {
        let mut reader = SequenceReader::new(source, Some(whole.alphabet().clone()))?;
        let mut codes = Vec::new();
        while let Some(batch) = reader.read_batch(50)? {
            codes.extend(batch.iter().map(Vec::from));
        }
        Ok(codes)
    });
    assert!(batched.is_none_or(|codes| whole.iter().eq(&codes)));
});
