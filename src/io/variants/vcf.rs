//! Reading the variants of a VCF file.

use std::io::Read;

use noodles_vcf::Record;
use noodles_vcf::io::Reader;

use super::Variant;
use crate::Result;
use crate::io::Source;
use crate::io::kind::Kind;

/// CHROM, POS, ID, REF and ALT.
const COLUMNS: usize = 5;
/// Stands for the columns after these, which are not needed, and which hand-made files leave out.
const OTHER_COLUMNS: &[u8] = b"\t.\t.\t.\n";

/// Reads the next record, and adds a variant for each of its ALT alleles. At the end it adds none.
pub(super) fn read_record(
    source: &mut Source,
    record: &mut Record,
    variants: &mut Vec<Variant>,
) -> Result<()> {
    while source.advance_to_text()? {
        // A spreadsheet puts quotes around header lines.
        if !matches!(source.line(), [b'#', ..] | [b'"', b'#', ..]) {
            let parsed = parse(source, record, variants);
            return parsed.map_err(|error| source.explain(error, &[Kind::Foreign("VCF")]));
        }
    }
    if source.line_number() == 0 {
        return Err(source.error_at(None, "the file is empty"));
    }
    Ok(())
}

fn parse(source: &Source, record: &mut Record, variants: &mut Vec<Variant>) -> Result<()> {
    let line = source.line();
    let end = memchr::memchr_iter(b'\t', line).nth(COLUMNS - 1).unwrap_or(line.len());
    if Reader::new(line[..end].chain(OTHER_COLUMNS)).read_record(record).is_err() {
        let found = source.quoted();
        return Err(source.error(format!(
            "not VCF: expected CHROM, POS, ID, REF and ALT with tabs between, but found {found}"
        )));
    }
    let Ok(position) = record.variant_start().transpose() else {
        return Err(source.error(format!("POS is not a whole number in {}", source.quoted())));
    };
    let (ids, alternates) = (record.ids(), record.alternate_bases());
    let or_dot = |text: &str| if text.is_empty() { "." } else { text }.to_owned();
    variants.extend(alternates.as_ref().split(',').map(|alternate| Variant {
        chromosome: record.reference_sequence_name().to_owned(),
        position: position.map_or(0, |position| position.get() as u64),
        id: or_dot(ids.as_ref()),
        reference: record.reference_bases().to_owned(),
        alternate: or_dot(alternate),
    }));
    Ok(())
}
