//! Reading variants batch by batch, and setting their alleles in the genome.

use std::path::Path;

use noodles_vcf::Record;

use super::{Summary, Variant, Variants, vcf};
use crate::alphabet::INVALID;
use crate::io::peaks::{Cut, Genome};
use crate::io::source::quoted;
use crate::scan::{AlleleScorer, Alleles};
use crate::{Alphabet, Error, Monitor, Result, memory};

/// A batch ends at so many variants, bytes of alleles and their flanks, or expected effects.
const BATCH_VARIANTS: usize = 1 << 16;
const BATCH_BYTES: usize = 1 << 23;
const BATCH_EFFECTS: f64 = (1 << 18) as f64;
/// About what a letter of an allele takes, with the margins that it brings.
const BYTES_PER_LETTER: usize = 16;

/// Consecutive variants.
pub(super) struct Batch {
    /// The index of the first.
    pub first: usize,
    pub variants: Vec<Variant>,
    pub alleles: Alleles,
}

pub(super) struct BatchReader<'a> {
    input: Variants<'a>,
    genome: Genome<'a>,
    widest: usize,
    most_variants: usize,
    /// The code of each byte in an allele, and in the genome, where lower case may be masked.
    codes: [u8; 256],
    genome_codes: [u8; 256],
    /// The line of each variant of the batch, if they come from a file.
    lines: Vec<usize>,
    pub summary: Summary,
}

impl<'a> BatchReader<'a> {
    pub fn new(
        input: Variants<'a>,
        genome: &'a Path,
        scorer: &AlleleScorer,
        mask_lower_case: bool,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let (codes, mut genome_codes) = (Alphabet::Dna.code_table(), Alphabet::Dna.code_table());
        if mask_lower_case {
            b"acgtu".iter().for_each(|&base| genome_codes[usize::from(base)] = Alleles::AMBIGUOUS);
        }
        let by_effects = (BATCH_EFFECTS / scorer.effects_per_variant()) as usize;
        Ok(Self {
            input,
            genome: Genome::open(genome, monitor)?,
            widest: scorer.widest,
            most_variants: by_effects.clamp(1, BATCH_VARIANTS),
            codes,
            genome_codes,
            lines: Vec::new(),
            summary: Summary::default(),
        })
    }

    /// Returns `None` at the end.
    pub fn read_batch(&mut self) -> Result<Option<Batch>> {
        let (variants, mut alleles) = (self.read_variants()?, Alleles::new(self.widest));
        let mut spans = Vec::with_capacity(variants.len());
        for (index, variant) in variants.iter().enumerate().filter(|(_, v)| !v.is_symbolic()) {
            if let Some(fault) = self.fault(variant)? {
                return Err(self.error(index, fault));
            }
            let (start, length) = (variant.position - 1, variant.reference.len());
            let margin = alleles.margin(length, variant.alternate_bases().len()) as u64;
            let end = start.saturating_add(length as u64 + margin);
            spans.push((&*variant.chromosome, start.saturating_sub(margin)..end));
        }
        let (mut cuts, mut buffers) = (self.genome.cut(&spans)?.into_iter(), Default::default());
        for (index, variant) in variants.iter().enumerate() {
            if let Some(cut) = (!variant.is_symbolic()).then(|| cuts.next()).flatten() {
                let added = self.add(variant, &cut, &mut buffers, &mut alleles);
                added.map_err(|fault| self.error(index, fault))?;
            } else {
                self.summary.symbolic += 1;
                alleles.push_skipped();
            }
        }
        let first = self.summary.variants;
        self.summary.variants += variants.len();
        Ok((!variants.is_empty()).then_some(Batch { first, variants, alleles }))
    }

    fn read_variants(&mut self) -> Result<Vec<Variant>> {
        let (mut variants, mut bytes, mut record) = (Vec::new(), 0, Record::default());
        self.lines.clear();
        while variants.len() < self.most_variants && bytes < BATCH_BYTES {
            let before = variants.len();
            match &mut self.input {
                Variants::Rows(rows) => variants.extend(rows.next()),
                Variants::Vcf(source) => {
                    vcf::read_record(source, &mut record, &mut variants)?;
                    self.lines.resize(variants.len(), source.line_number());
                }
            }
            if variants.len() == before {
                break;
            }
            let size = |v: &Variant| v.id.len() + v.reference.len() + v.alternate.len();
            bytes += variants[before..].iter().map(|v| size(v) + self.widest).sum::<usize>();
        }
        memory::ensure("the alleles", BYTES_PER_LETTER * bytes).map(|()| variants)
    }

    /// What is wrong with a variant, as far as that shows without the genome's letters.
    fn fault(&mut self, variant: &Variant) -> Result<Option<String>> {
        let Variant { chromosome, position, reference, alternate, .. } = variant;
        let is_base =
            |byte: u8| byte.is_ascii_alphabetic() && self.codes[usize::from(byte)] != INVALID;
        Ok(Some(if matches!(&**reference, "" | "-" | ".") {
            "REF has no bases: start both alleles of an insertion with the base before it".into()
        } else if !reference.bytes().all(is_base) {
            format!("REF {} is not bases", quoted(reference.as_bytes()))
        } else if !variant.alternate_bases().bytes().all(is_base) {
            format!("ALT {} is not bases", quoted(alternate.as_bytes()))
        } else if *position == 0 {
            "the position is 0, but positions count from 1".into()
        } else if !self.genome.has(chromosome)? {
            let (name, names) = (quoted(chromosome.as_bytes()), self.genome.listed_names());
            format!("the genome lacks {name}; it has {names}")
        } else {
            return Ok(None);
        }))
    }

    /// Checks a variant against the genome, and adds its alleles.
    fn add(
        &mut self,
        variant: &Variant,
        cut: &Cut,
        [reference, alternate]: &mut [Vec<u8>; 2],
        alleles: &mut Alleles,
    ) -> std::result::Result<(), String> {
        let (start, length) = (variant.position - 1, variant.reference.len());
        let place = || format!("{}:{}", variant.chromosome.escape_debug(), variant.position);
        if start.saturating_add(length as u64) > cut.chromosome_length {
            let (place, letters) = (place(), cut.chromosome_length);
            return Err(format!(
                "REF at {place} reaches past the end of the chromosome, which has {letters} letters; \
                 is the genome of another assembly?"
            ));
        }
        // What lies beyond the chromosome's ends counts as ambiguous.
        let margin = alleles.margin(length, variant.alternate_bases().len());
        let before = start.min(margin as u64) as usize;
        reference.clear();
        reference.resize(margin - before, Alleles::AMBIGUOUS);
        reference.extend(cut.letters.iter().map(|&byte| self.genome_codes[usize::from(byte)]));
        reference.resize(2 * margin + length, Alleles::AMBIGUOUS);
        if reference.contains(&INVALID) {
            return Err(format!("near {}, the genome has letters that are not bases", place()));
        }

        let code = |byte: &u8| self.codes[usize::from(*byte)];
        let (given, found) = (variant.reference.as_bytes(), &cut.letters[before..][..length]);
        let pairs = || given.iter().map(code).zip(found.iter().map(code));
        if pairs().any(|(a, b)| a != b && a.max(b) < Alleles::AMBIGUOUS) {
            let (given, place, found) = (quoted(given), place(), quoted(found));
            return Err(format!(
                "REF is {given} at {place}, but the genome has {found}; is it of another assembly?"
            ));
        }
        alternate.clear();
        alternate.extend_from_slice(&reference[..margin]);
        alternate.extend(variant.alternate_bases().as_bytes().iter().map(code));
        let has_ambiguous = |codes: &[u8]| codes[margin..].contains(&Alleles::AMBIGUOUS);
        let is_ambiguous = has_ambiguous(alternate)
            || has_ambiguous(&reference[..margin + length])
            || pairs().any(|(a, b)| a != b);
        alternate.extend_from_slice(&reference[margin + length..]);
        if is_ambiguous {
            self.summary.ambiguous += 1;
        } else if reference == alternate {
            self.summary.unchanged += 1;
        } else {
            alleles.push(reference, alternate);
            return Ok(());
        }
        alleles.push_skipped();
        Ok(())
    }

    /// An error in a variant of the batch.
    fn error(&self, index: usize, message: String) -> Error {
        match &self.input {
            Variants::Vcf(source) => source.error_at(Some(self.lines[index]), message),
            Variants::Rows(_) => {
                let item = self.summary.variants + index;
                Error::argument("variants", format!("item {item}: {message}"))
            }
        }
    }
}
