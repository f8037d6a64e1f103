//! Bindings of `parsimotif::io::variants`.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use parsimotif::io::variants::{Effects, Summary, Variant, VariantScorer, Variants};
use parsimotif::io::{Output, Source};
use parsimotif::scan::Effect;
use parsimotif::{Alphabet, Background};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::convert::{Dict, Object, dict, signed};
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
    let (Effects { variants, effects, summary }, scorer) = job.run(|monitor| {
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
        Ok((scorer.score(variants, genome, monitor)?, scorer))
    })?;
    let py = job.py();
    let floats = |field: fn(&Effect) -> f64| PyArray1::from_iter(py, effects.iter().map(field));
    let texts = |field: fn(&Variant) -> &str| PyList::new(py, variants.iter().map(field));
    let chromosomes = variants.iter().map(|variant| PyString::intern(py, &variant.chromosome));
    let fields = dict! { py;
        variant: signed(py, effects.iter().map(|effect| effect.variant)),
        motif: signed(py, effects.iter().map(|effect| effect.motif)),
        ref_score: floats(|effect| effect.ref_score), alt_score: floats(|effect| effect.alt_score),
        ref_pvalue: floats(|effect| effect.ref_pvalue), alt_pvalue: floats(|effect| effect.alt_pvalue),
        chromosomes: PyList::new(py, chromosomes)?,
        positions: signed(py, variants.iter().map(|variant| variant.position as usize)),
        ids: texts(|variant| &variant.id)?,
        refs: texts(|variant| &variant.reference)?, alts: texts(|variant| &variant.alternate)?,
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
