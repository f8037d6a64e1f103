//! Which sites the variants of a genome make or break.
//!
//! Each allele is scored by its best window, on either strand, that holds a changed letter or spans
//! the junction of an indel. Scores and hits are those of a [`Scanner`].
//!
//! ```
//! use parsimotif::io::Source;
//! use parsimotif::io::variants::{VariantScorer, Variants};
//! use parsimotif::{Motif, Sequences, Silent};
//!
//! let genome = tempfile::NamedTempFile::new()?;
//! std::fs::write(&genome, ">chr1\nCCCCAGATCAGGCCCC\n")?;
//! let motif = Motif::from_sites(&Sequences::new(["AGATAAGG"], None)?)?;
//! let vcf = Source::new("memory", &b"chr1\t9\t.\tC\tG,A\n"[..], &Silent)?;
//!
//! let scorer = VariantScorer::new(&[motif], &Default::default())?;
//! let scored = scorer.score(Variants::Vcf(vcf), &genome, &Silent)?;
//! let gain = scored.effects[0];
//! assert_eq!(scored.variants[gain.variant].alternate, "A");
//! assert!(gain.alt_score > gain.ref_score && gain.alt_pvalue == 0.25f64.powi(8));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod table;
mod vcf;

use std::io::Write;
use std::path::Path;

use super::Source;
use crate::scan::{AlleleScorer, Effect, Options, Scanner};
use crate::{Error, Monitor, Motif, Result, memory};
use batch::{Batch, BatchReader};
use table::Table;

/// About what a variant takes with its strings, here and in a caller's copy.
const VARIANT_BYTES: usize = 400;

/// One alternate allele at one place. A VCF record with several gives a variant for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// If the genome lacks this name, `1` stands for `chr1` and `MT` for `chrM`, and the reverse.
    pub chromosome: String,
    /// That of the first letter of `reference`, counted from 1 as in VCF.
    pub position: u64,
    /// VCF's ID.
    pub id: String,
    /// The bases that the genome has there: at least one.
    pub reference: String,
    /// The bases that take their place. Nothing, or `-`, deletes them.
    pub alternate: String,
}

impl Variant {
    /// Whether `alternate` is not spelled out: `<DEL>`, `*`, `.` or a breakend.
    pub fn is_symbolic(&self) -> bool {
        self.alternate.bytes().any(|byte| matches!(byte, b'<' | b'[' | b']' | b'*' | b'.'))
    }

    fn alternate_bases(&self) -> &str {
        if self.alternate == "-" { "" } else { &self.alternate }
    }
}

/// Where variants come from. They may be in any order.
pub enum Variants<'a> {
    /// A VCF file. It needs no header, and only its first five columns are read.
    Vcf(Source<'a>),
    /// Variants that the caller makes.
    Rows(Box<dyn Iterator<Item = Variant> + Send + 'a>),
}

/// What was read, what was found and what was skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// All the variants, the skipped ones included.
    pub variants: usize,
    /// Their effects.
    pub effects: usize,
    /// Those skipped as [symbolic](Variant::is_symbolic).
    pub symbolic: usize,
    /// Those skipped for an ambiguous or masked letter in an allele, or under it in the genome.
    pub ambiguous: usize,
    /// Those skipped because their alleles are the same.
    pub unchanged: usize,
}

/// Variants with their effects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// All that were read, in order.
    pub variants: Vec<Variant>,
    /// Ordered by variant and then by motif.
    pub effects: Vec<Effect>,
    /// The counts.
    pub summary: Summary,
}

/// Motifs of DNA or RNA that are ready to score any number of variants.
///
/// A genome is a FASTA file. An index beside it (`.fai`, with `.gzi` if it is bgzipped) is used if it
/// fits. Otherwise each call first copies the genome's letters to a temporary file.
pub struct VariantScorer {
    motifs: Vec<Motif>,
    mask_lower_case: bool,
    scorer: AlleleScorer,
}

impl VariantScorer {
    /// The `options` say how windows are scored and which are hits.
    pub fn new(motifs: &[Motif], options: &Options) -> Result<Self> {
        let scorer = AlleleScorer::new(motifs, options)?;
        Ok(Self { motifs: motifs.to_vec(), mask_lower_case: options.mask_lower_case, scorer })
    }

    /// The scanner, which knows the background and the thresholds.
    pub fn scanner(&self) -> &Scanner {
        &self.scorer.scanner
    }

    /// An effect for each variant and motif where either allele has a hit. A variant whose
    /// `reference` differs from the genome is an error.
    pub fn score(
        &self,
        variants: Variants,
        genome: impl AsRef<Path>,
        monitor: &dyn Monitor,
    ) -> Result<Effects> {
        let mut all = Effects::default();
        all.summary = self.stream(variants, genome, monitor, |_, variants, effects| {
            all.variants.try_reserve(variants.len()).map_err(Error::Memory)?;
            all.effects.try_reserve(effects.len()).map_err(Error::Memory)?;
            all.variants.extend(variants);
            all.effects.extend(effects);
            let bytes = VARIANT_BYTES * all.variants.len() + size_of_val(&*all.effects);
            memory::ensure("the effects (lower the p-value, or stream them instead)", bytes)
        })?;
        Ok(all)
    }

    /// Writes the effects of [`score`](Self::score) as TSV, in memory that does not grow with
    /// their number. Errors call the output `name`.
    pub fn write(
        &self,
        variants: Variants,
        genome: impl AsRef<Path>,
        name: &str,
        output: &mut (dyn Write + Send),
        monitor: &dyn Monitor,
    ) -> Result<Summary> {
        let fail = |source| Error::Io { path: name.to_owned(), source };
        let mut table = Table::new(&self.motifs, self.scanner().motif_ids());
        let summary = self.stream(variants, genome, monitor, |first, variants, effects| {
            table.write(output, first, &variants, &effects).map_err(fail)
        })?;
        table.flush(output).map_err(fail).map(|()| summary)
    }

    /// Hands `take` the variants some thousands at a time: the index of the first, the variants,
    /// and their effects.
    pub fn stream(
        &self,
        variants: Variants,
        genome: impl AsRef<Path>,
        monitor: &dyn Monitor,
        mut take: impl FnMut(usize, Vec<Variant>, Vec<Effect>) -> Result<()> + Send,
    ) -> Result<Summary> {
        let (scorer, genome) = (&self.scorer, genome.as_ref());
        let mut reader = BatchReader::new(variants, genome, scorer, self.mask_lower_case, monitor)?;
        let (mut next, mut effects) = (reader.read_batch()?, 0);
        while let Some(Batch { first, variants, alleles }) = next {
            let done = (first + variants.len()) as u64;
            let score = || {
                let found = scorer.score(alleles, first, monitor)?;
                effects += found.len();
                take(first, variants, found)
            };
            let (scored, ahead) = rayon::join(score, || reader.read_batch());
            next = scored.and(ahead)?;
            monitor.progress("scoring variants", done, 0);
        }
        Ok(Summary { effects, ..reader.summary })
    }
}
