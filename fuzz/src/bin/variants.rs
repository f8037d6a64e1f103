//! A VCF file, a genome and its index, with a form feed between them.
#![no_main]

use std::sync::LazyLock;

use parsimotif::io::variants::{VariantScorer, Variants};
use parsimotif::scan::Options;
use parsimotif::{Motif, Sequences, Silent};
use parsimotif_fuzz::{read, with_genome};

static SCORER: LazyLock<VariantScorer> = LazyLock::new(|| {
    let motif = |word| Motif::from_sites(&Sequences::new([word], None).unwrap()).unwrap();
    let options = Options { pvalue: Some(0.3), ..Default::default() };
    VariantScorer::new(&["A", "GAT", "TGACTCA"].map(motif), &options).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (vcf, folder) = with_genome(bytes);
    let (genome, mut table) = (folder.path().join("genome.fa"), Vec::new());
    let Some(summary) =
        read(vcf, |vcf| SCORER.write(Variants::Vcf(vcf), &genome, "table", &mut table, &Silent))
    else {
        return;
    };
    let table = String::from_utf8(table).unwrap();
    assert_eq!(table.lines().count(), 1 + summary.effects);
    assert!(table.lines().all(|line| line.split('\t').count() == 12));
});
