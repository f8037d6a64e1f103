//! Bindings of `parsimotif::io::variants`.

use std::path::PathBuf;

use numpy::IntoPyArray;
use parsimotif::io::variants::{Summary, Variant, VariantScorer, Variants};
use parsimotif::io::{Output, Source};
use parsimotif::scan::Effect;
use parsimotif::{Alphabet, Background, memory};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::convert::{Dict, Object, dict};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::MotifArgument;
use crate::scan::{ScanQueries, options};

#[derive(FromPyObject)]
pub enum Given {
    Rows(Vec<(String, u64, String, String)>),
    Vcf(PathBuf),
}

/// The counts, and the scanner's warning.
fn summary_fields<'py>(
    py: Python<'py>,
    summary: Summary,
    scorer: &VariantScorer,
) -> PyResult<Dict<'py>> {
    let skipped = dict! { py, summary => symbolic, ambiguous, unchanged; };
    Ok(
        dict! { py, summary => variants, effects; skipped: skipped, warning: scorer.scanner().warning() },
    )
}

/// Variants and their effects, batch after batch, in the form that Python takes. Keeping them as
/// the crate's rows first would fill three times the memory.
#[derive(Default)]
struct Columns {
    /// Of each effect: its variant and its motif, and then its scores and p-values.
    indices: [Vec<i64>; 2],
    numbers: [Vec<f64>; 4],
    positions: Vec<i64>,
    /// Of each variant: its chromosome, id, REF and ALT, end to end and with the end of each.
    texts: [(String, Vec<usize>); 4],
}

impl Columns {
    /// About what a variant takes, here and as Python's strings.
    const VARIANT_BYTES: usize = 200;

    fn add(&mut self, variants: &[Variant], effects: &[Effect]) -> parsimotif::Result<()> {
        // A vector that grows may double, so there must be room for as much again.
        let bytes = Self::VARIANT_BYTES * (self.positions.len() + variants.len())
            + size_of::<Effect>() * (self.indices[0].len() + effects.len());
        memory::ensure("the effects (lower the p-value, or use the command)", bytes)?;
        for effect in effects {
            let Effect { variant, motif, ref_score, alt_score, ref_pvalue, alt_pvalue } = *effect;
            for (column, index) in self.indices.iter_mut().zip([variant, motif]) {
                column.push(index as i64);
            }
            let numbers = [ref_score, alt_score, ref_pvalue, alt_pvalue];
            self.numbers.iter_mut().zip(numbers).for_each(|(column, number)| column.push(number));
        }
        for Variant { chromosome, position, id, reference, alternate } in variants {
            self.positions.push(*position as i64);
            for ((all, ends), text) in
                self.texts.iter_mut().zip([chromosome, id, reference, alternate])
            {
                all.push_str(text);
                ends.push(all.len());
            }
        }
        Ok(())
    }
}

/// The texts as a list, in which equal neighbours are one object.
fn strings<'py>(
    py: Python<'py>,
    (all, ends): &(String, Vec<usize>),
) -> PyResult<Bound<'py, PyList>> {
    let (mut start, mut last) = (0, ("", PyString::new(py, "")));
    let string = |&end: &usize| {
        let text = &all[std::mem::replace(&mut start, end)..end];
        if text != last.0 {
            last = (text, PyString::new(py, text));
        }
        last.1.clone()
    };
    PyList::new(py, ends.iter().map(string))
}

/// The fields of a `parsimotif.Effects`, and the summary.
#[pyfunction]
pub fn score_variants<'py>(
    motifs: Vec<MotifArgument>,
    variants: Given,
    genome: PathBuf,
    background: Option<Vec<f64>>,
    given: Object,
    job: Job<'py>,
) -> PyResult<(Dict<'py>, Dict<'py>)> {
    let motifs = motifs.into_iter().map(MotifArgument::into_motif).collect::<PyResult<Vec<_>>>()?;
    let background = background.map(|given| Background::new(&Alphabet::Dna, &given));
    let options = options(&given, background.transpose().or_raise()?)?;
    let mut columns = Columns::default();
    let (summary, scorer) = job.run(|monitor| {
        let scorer = VariantScorer::new(&motifs, &options)?;
        let variant = |(chromosome, position, reference, alternate)| Variant {
            chromosome,
            position,
            id: ".".into(),
            reference,
            alternate,
        };
        let variants = match variants {
            Given::Rows(rows) => Variants::Rows(Box::new(rows.into_iter().map(variant))),
            Given::Vcf(path) => Variants::Vcf(Source::open(path, monitor)?),
        };
        let take = |_, variants: Vec<_>, effects: Vec<_>| columns.add(&variants, &effects);
        Ok((scorer.stream(variants, genome, monitor, take)?, scorer))
    })?;
    let py = job.py();
    let [variant, motif] = columns.indices.map(|column| column.into_pyarray(py));
    let [ref_score, alt_score, ref_pvalue, alt_pvalue] =
        columns.numbers.map(|column| column.into_pyarray(py));
    let [chromosomes, ids, refs, alts] = columns.texts.each_ref().map(|texts| strings(py, texts));
    let fields = dict! { py;
        variant: variant, motif: motif, positions: columns.positions.into_pyarray(py),
        ref_score: ref_score, alt_score: alt_score, ref_pvalue: ref_pvalue, alt_pvalue: alt_pvalue,
        chromosomes: chromosomes?, ids: ids?, refs: refs?, alts: alts?,
        motif_ids: scorer.scanner().motif_ids(), thresholds: scorer.scanner().thresholds().into_pyarray(py),
    };
    Ok((fields, summary_fields(py, summary, &scorer)?))
}

/// Writes the effects of a VCF file, and gives the summary.
#[pyfunction]
pub fn write_effects<'py>(
    path: PathBuf,
    queries: &ScanQueries,
    vcf: PathBuf,
    genome: PathBuf,
    given: Object,
    job: Job<'py>,
) -> PyResult<Dict<'py>> {
    let options = options(&given, queries.1.clone())?;
    let (summary, scorer) = job.run(|monitor| {
        let scorer = VariantScorer::new(&queries.0, &options)?;
        let variants = Variants::Vcf(Source::open(vcf, monitor)?);
        let mut output = Output::create(path)?;
        let name = output.name().to_owned();
        let summary = scorer.write(variants, genome, &name, &mut output, monitor)?;
        output.commit().map(|()| (summary, scorer))
    })?;
    summary_fields(job.py(), summary, &scorer)
}
