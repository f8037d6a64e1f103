//! Bindings of `parsimotif::discover`.

use numpy::{PyArray1, PyReadonlyArray1};
use parsimotif::discover::{self, DiscoveredMotif, Discovery, Options, Site};
use parsimotif::io::discovery;
use parsimotif::io::motifs::format_motifs;
use parsimotif::{Region, Strand};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::convert::parse;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::{MotifArgument, MotifFields};
use crate::sequences::Encoded;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct OptionsArgument {
    max_motifs: Option<usize>,
    min_motifs: usize,
    site_model: PyBackedStr,
    min_width: Option<usize>,
    max_width: Option<usize>,
    both_strands: Option<bool>,
    palindromes: bool,
    mask_lower_case: bool,
    mask_repeats: bool,
    background_order: Option<usize>,
    discriminative: bool,
    seed: u64,
}

#[derive(IntoPyObject)]
struct SiteColumns<'py> {
    sequence: Bound<'py, PyArray1<i64>>,
    start: Bound<'py, PyArray1<i64>>,
    end: Bound<'py, PyArray1<i64>>,
    strand: Bound<'py, PyArray1<i8>>,
    posterior: Bound<'py, PyArray1<f64>>,
}

#[derive(IntoPyObject)]
struct DiscoveredFields<'py> {
    motif: MotifFields<'py>,
    bits_saved: f64,
    share: f64,
    sites: SiteColumns<'py>,
}

impl<'py> DiscoveredFields<'py> {
    fn new(py: Python<'py>, found: &DiscoveredMotif) -> Self {
        let sites = || found.sites.iter();
        let integers = |of: &dyn Fn(&Site) -> usize| {
            PyArray1::from_iter(py, sites().map(|site| of(site) as i64))
        };
        Self {
            motif: MotifFields::new(py, &found.motif),
            bits_saved: found.bits_saved,
            share: found.share,
            sites: SiteColumns {
                sequence: integers(&|site| site.sequence),
                start: integers(&|site| site.start),
                end: integers(&|site| site.start + found.motif.width()),
                strand: PyArray1::from_iter(py, sites().map(|site| site.strand.sign())),
                posterior: PyArray1::from_iter(py, sites().map(|site| site.posterior)),
            },
        }
    }
}

#[derive(IntoPyObject)]
struct Survey {
    background: Vec<f64>,
    background_order: usize,
    skipped_letters: usize,
    repeated_letters: usize,
    skipped_sequences: usize,
}

/// A result that has not yet been turned into arrays.
#[pyclass(frozen, module = "parsimotif._native")]
struct Found(Discovery);

#[pymethods]
impl Found {
    fn motifs<'py>(&self, py: Python<'py>) -> Vec<DiscoveredFields<'py>> {
        self.0.motifs.iter().map(|found| DiscoveredFields::new(py, found)).collect()
    }

    /// The id, consensus, bits saved, sites and share of each motif.
    fn rows(&self) -> Vec<(&str, String, f64, usize, f64)> {
        let motifs = self.0.motifs.iter();
        motifs
            .map(|found| {
                (
                    &*found.motif.id,
                    found.motif.consensus(),
                    found.bits_saved,
                    found.sites.len(),
                    found.share,
                )
            })
            .collect()
    }

    fn format(&self, format: &str, alphabet: &str) -> PyResult<String> {
        let motifs: Vec<_> = self.0.motifs.iter().map(|found| found.motif.clone()).collect();
        format_motifs(&motifs, parse(format)?, Some(&parse(alphabet)?)).or_raise()
    }

    fn survey(&self) -> Survey {
        let Discovery {
            background_order,
            skipped_letters,
            repeated_letters,
            skipped_sequences,
            ..
        } = self.0;
        Survey {
            background: self.0.background.clone(),
            background_order,
            skipped_letters,
            repeated_letters,
            skipped_sequences,
        }
    }
}

#[pyfunction(name = "discover")]
fn run(
    py: Python<'_>,
    sequences: &Encoded,
    control: Option<&Encoded>,
    start: Option<MotifArgument<'_>>,
    options: OptionsArgument,
    job: Job,
) -> PyResult<Found> {
    let start = start.map(MotifArgument::into_motif).transpose()?;
    let options = Options {
        max_motifs: options.max_motifs,
        min_motifs: options.min_motifs,
        control: control.map(|control| &control.0),
        site_model: parse(&options.site_model)?,
        min_width: options.min_width,
        max_width: options.max_width,
        both_strands: options.both_strands,
        palindromes: options.palindromes,
        start: start.as_ref(),
        mask_lower_case: options.mask_lower_case,
        mask_repeats: options.mask_repeats,
        background_order: options.background_order,
        discriminative: options.discriminative,
        seed: options.seed,
    };
    job.run(py, |monitor| discover::discover(&sequences.0, &options, monitor)).map(Found)
}

/// A `parsimotif.Sites`.
#[derive(FromPyObject)]
struct SitesArgument<'py> {
    sequence: PyReadonlyArray1<'py, i64>,
    start: PyReadonlyArray1<'py, i64>,
    strand: PyReadonlyArray1<'py, i8>,
    posterior: PyReadonlyArray1<'py, f64>,
}

fn discovered(motifs: Vec<Bound<'_, PyAny>>) -> PyResult<Vec<DiscoveredMotif>> {
    let convert = |found: Bound<'_, PyAny>| {
        let columns: SitesArgument = found.getattr("sites")?.extract()?;
        let places = columns.sequence.as_array().into_iter().zip(columns.start.as_array());
        let sites = places.zip(columns.strand.as_array()).zip(columns.posterior.as_array());
        let sites = sites.map(|(((&sequence, &start), &strand), &posterior)| Site {
            sequence: sequence as usize,
            start: start as usize,
            strand: Strand::from_sign(strand),
            posterior,
        });
        Ok(DiscoveredMotif {
            motif: found.extract::<MotifArgument>()?.into_motif()?,
            bits_saved: found.getattr("bits_saved")?.extract()?,
            share: found.getattr("share")?.extract()?,
            sites: sites.collect(),
        })
    };
    motifs.into_iter().map(convert).collect()
}

#[pyfunction]
fn sites_tsv(
    py: Python<'_>,
    motifs: Vec<Bound<'_, PyAny>>,
    sequences: &Encoded,
) -> PyResult<Vec<u8>> {
    let motifs = discovered(motifs)?;
    let mut text = Vec::new();
    py.detach(|| discovery::write_sites_tsv(&mut text, &motifs, &sequences.0)).or_raise()?;
    Ok(text)
}

#[pyfunction]
fn sites_bed(
    py: Python<'_>,
    motifs: Vec<Bound<'_, PyAny>>,
    regions: Vec<(String, usize, usize, i8)>,
) -> PyResult<Vec<u8>> {
    let motifs = discovered(motifs)?;
    let regions: Vec<_> = regions
        .into_iter()
        .map(|(chromosome, start, end, strand)| Region {
            chromosome,
            start,
            end,
            strand: Strand::from_sign(strand),
        })
        .collect();
    let mut text = Vec::new();
    py.detach(|| discovery::write_sites_bed(&mut text, &motifs, &regions)).or_raise()?;
    Ok(text)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Found>()?;
    module.add_function(wrap_pyfunction!(sites_tsv, module)?)?;
    module.add_function(wrap_pyfunction!(sites_bed, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
