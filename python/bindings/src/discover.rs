//! Bindings of `parsimotif::discover`.

use numpy::PyArray1;
use parsimotif::Strand;
use parsimotif::discover::{DiscoveredMotif, Discovery, Effect, Options, Pair, Repeat, Site};
use parsimotif::io::discovery::{write_pairs_tsv, write_sites_bed, write_sites_tsv};
use parsimotif::io::motifs::format_stranded_motifs;
use pyo3::prelude::*;

use crate::convert::{Dict, Object, dict, from_items, indices, parse, signed, vector};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::{MotifArgument, motif_fields};
use crate::peaks::regions;
use crate::sequences::Encoded;

fn figures<'py>(py: Python<'py>, found: &DiscoveredMotif) -> PyResult<Dict<'py>> {
    let DiscoveredMotif { motif, sites, site_model, repeat, effect, .. } = found;
    Ok(dict! { py, found => bits_saved, share, control_share, fold, both_strands, is_class;
        id: &motif.id,
        consensus: motif.consensus(),
        log10_evalue: motif.log10_evalue,
        sites: sites.len(),
        site_model: site_model.name(),
        repeat: repeat.map(Repeat::name),
        effect: effect.map(Effect::name),
    })
}

/// As much of a `parsimotif.DiscoveredMotif` as the writers of sites read.
fn discovered(found: &Object) -> PyResult<DiscoveredMotif> {
    let motif = found.extract::<MotifArgument>()?.into_motif()?;
    Ok(DiscoveredMotif::new(motif, sites(&found.getattr("sites")?)?))
}

/// A result that has not yet been turned into arrays.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct Found(Discovery);

#[pymethods]
impl Found {
    /// Each motif's id, consensus, number of sites and plain values. They need no NumPy.
    fn figures<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        self.0.motifs.iter().map(|found| figures(py, found)).collect()
    }

    fn motifs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        self.0.motifs.iter().map(|found| motif_fields(py, &found.motif)).collect()
    }

    /// Each pair's plain values, with its motifs by their consensus.
    fn pairs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        let figures = |pair: &Pair| {
            Ok(dict! { py, pair => gaps, probabilities, bits_saved;
                first: pair.first.consensus(),
                second: pair.second.consensus(),
            })
        };
        self.0.pairs.iter().map(figures).collect()
    }

    fn paired_motifs<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Dict<'py>, Dict<'py>)>> {
        let both =
            |pair: &Pair| Ok((motif_fields(py, &pair.first)?, motif_fields(py, &pair.second)?));
        self.0.pairs.iter().map(both).collect()
    }

    fn sites<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        let columns = |DiscoveredMotif { motif, sites, .. }: &DiscoveredMotif| {
            Ok(dict! { py;
                sequence: signed(py, sites.iter().map(|site| site.sequence)),
                start: signed(py, sites.iter().map(|site| site.start)),
                end: signed(py, sites.iter().map(|site| site.start + motif.width())),
                strand: PyArray1::from_iter(py, sites.iter().map(|site| site.strand.sign())),
                posterior: PyArray1::from_iter(py, sites.iter().map(|site| site.posterior)),
            })
        };
        self.0.motifs.iter().map(columns).collect()
    }

    fn format(&self, format: &str, alphabet: &str, both_strands: bool) -> PyResult<String> {
        let motifs: Vec<_> = self.0.motifs.iter().map(|found| found.motif.clone()).collect();
        format_stranded_motifs(&motifs, parse(format)?, Some(&parse(alphabet)?), both_strands)
            .or_raise()
    }

    /// The fields of the result as a whole.
    fn survey<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        Ok(dict! { py, self.0 =>
            background, background_order, skipped_letters, repeated_letters, skipped_sequences,
            missing_signals, set_aside;
            constant_ends: (&self.0.constant_ends[0], &self.0.constant_ends[1]),
        })
    }
}

#[pyfunction]
pub fn discover(
    sequences: &Encoded,
    control: Option<&Encoded>,
    signal: Option<Vec<f64>>,
    start: Option<MotifArgument<'_>>,
    given: Object,
    job: Job,
) -> PyResult<Found> {
    let start = start.map(MotifArgument::into_motif).transpose()?;
    let options = from_items!(given => Options {
        max_motifs, min_motifs, min_width, max_width, both_strands, palindromes, mask_lower_case,
        mask_repeats, background_order, discriminative, seed;
        site_model: parse(given.get_item("site_model")?.extract()?)?,
        control: control.map(|control| &control.0),
        signal: signal.as_deref(),
        start: start.as_ref(),
    });
    job.run(|monitor| parsimotif::discover::discover(&sequences.0, &options, monitor)).map(Found)
}

/// The rows of a `parsimotif.Sites`.
fn sites(table: &Object) -> PyResult<Vec<Site>> {
    let places = indices(table, "sequence")?.into_iter().zip(indices(table, "start")?);
    let strands = vector(table, "strand")?.into_iter().map(Strand::from_sign);
    let site =
        |(((sequence, start), strand), posterior)| Site { sequence, start, strand, posterior };
    Ok(places.zip(strands).zip(vector(table, "posterior")?).map(site).collect())
}

#[pyfunction]
pub fn sites_tsv(py: Python<'_>, motifs: Vec<Object>, sequences: &Encoded) -> PyResult<Vec<u8>> {
    let (motifs, mut text) = (motifs.iter().map(discovered).collect::<PyResult<Vec<_>>>()?, vec![]);
    py.detach(|| write_sites_tsv(&mut text, &motifs, &sequences.0)).or_raise().map(|()| text)
}

/// `pairs` are `parsimotif.Pair`s.
#[pyfunction]
pub fn pairs_tsv(pairs: Vec<Object>) -> PyResult<Vec<u8>> {
    let pair = |pair: &Object| {
        let motif = |name: &str| pair.getattr(name)?.extract::<MotifArgument>()?.into_motif();
        let (gaps, probabilities) = (indices(pair, "gaps")?, vector(pair, "probabilities")?);
        let bits_saved = pair.getattr("bits_saved")?.extract()?;
        Ok(Pair {
            first: motif("first")?,
            second: motif("second")?,
            gaps,
            probabilities,
            bits_saved,
        })
    };
    let (pairs, mut text) = (pairs.iter().map(pair).collect::<PyResult<Vec<_>>>()?, vec![]);
    write_pairs_tsv(&mut text, &pairs).or_raise().map(|()| text)
}

/// `peaks` is a `parsimotif.Peaks`.
#[pyfunction]
pub fn sites_bed(py: Python<'_>, motifs: Vec<Object>, peaks: Object) -> PyResult<Vec<u8>> {
    let (motifs, mut text) = (motifs.iter().map(discovered).collect::<PyResult<Vec<_>>>()?, vec![]);
    let regions = regions(&peaks)?;
    py.detach(|| write_sites_bed(&mut text, &motifs, &regions)).or_raise().map(|()| text)
}
