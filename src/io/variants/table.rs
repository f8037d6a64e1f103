//! Effects as lines of TSV.

use std::io::{self, Write};

use super::Variant;
use crate::Motif;
use crate::io::hits::{Format, push_chance, push_score};
use crate::scan::Effect;

const HEADER: &[u8] = b"chromosome\tposition\tid\tref\talt\tmotif\tname\t\
    ref_score\talt_score\tdifference\tref_pvalue\talt_pvalue\n";
/// A longer allele would repeat on hundreds of lines, so only its start and its length are written.
const LONGEST_ALLELE: usize = 1000;
const SHORTENED_ALLELE: usize = 10;
/// Bytes that are written at once.
const PAGE: usize = 1 << 16;

pub(super) struct Table {
    /// Each motif's id and name, as they are written.
    labels: Vec<String>,
    /// What is not written yet. The header waits here, so that an early error leaves no output.
    page: Vec<u8>,
}

impl Table {
    pub fn new(motifs: &[Motif], ids: &[String]) -> Self {
        let label = |(motif, id): (&Motif, &String)| {
            let name = if motif.name.is_empty() { id } else { &motif.name };
            format!("\t{}\t{}", Format::Tsv.escaped(id), Format::Tsv.escaped(name))
        };
        Self { labels: motifs.iter().zip(ids).map(label).collect(), page: HEADER.to_vec() }
    }

    /// Writes the effects of `variants`, of which the first has the index `first`.
    pub fn write(
        &mut self,
        output: &mut dyn Write,
        first: usize,
        variants: &[Variant],
        effects: &[Effect],
    ) -> io::Result<()> {
        let mut start = Vec::new();
        for effects in effects.chunk_by(|a, b| a.variant == b.variant) {
            let variant = &variants[effects[0].variant - first];
            start.clear();
            Format::Tsv.push_name(&mut start, &variant.chromosome, true);
            for text in [itoa::Buffer::new().format(variant.position), &variant.id] {
                start.push(b'\t');
                Format::Tsv.push_name(&mut start, text, false);
            }
            for bases in [&variant.reference, &variant.alternate] {
                start.push(b'\t');
                match bases.len() {
                    ..=LONGEST_ALLELE => start.extend_from_slice(bases.as_bytes()),
                    length => write!(start, "{}...({length})", &bases[..SHORTENED_ALLELE])?,
                }
            }
            for effect in effects {
                self.page.extend_from_slice(&start);
                self.page.extend_from_slice(self.labels[effect.motif].as_bytes());
                push_numbers(&mut self.page, effect);
                if self.page.len() >= PAGE {
                    self.flush(output)?;
                }
            }
        }
        self.flush(output)
    }

    pub fn flush(&mut self, output: &mut dyn Write) -> io::Result<()> {
        output.write_all(&self.page)?;
        self.page.clear();
        output.flush()
    }
}

fn push_numbers(line: &mut Vec<u8>, effect: &Effect) {
    for bits in [effect.ref_score, effect.alt_score, effect.alt_score - effect.ref_score] {
        line.push(b'\t');
        match bits {
            f64::INFINITY => line.extend_from_slice(b"inf"),
            f64::NEG_INFINITY => line.extend_from_slice(b"-inf"),
            _ => push_score(line, bits),
        }
    }
    for pvalue in [effect.ref_pvalue, effect.alt_pvalue] {
        line.push(b'\t');
        push_chance(line, pvalue);
    }
    line.push(b'\n');
}
