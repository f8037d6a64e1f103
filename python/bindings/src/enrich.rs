//! Bindings of `parsimotif::enrich`.

use std::path::PathBuf;

use parsimotif::Motif;
use parsimotif::enrich::{Options, Row};
use parsimotif::io::enrichment::write_enrichment_tsv;
use parsimotif::io::{Source, hits};
use pyo3::prelude::*;

use crate::convert::{Dict, Object, dict, from_items};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::{MotifArgument, motif_fields};
use crate::sequences::Encoded;

/// Motifs that need no NumPy.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct Collection(Vec<Motif>);

#[pymethods]
impl Collection {
    #[new]
    fn new(motifs: Vec<Object>) -> PyResult<Self> {
        let each = motifs.iter().map(|motif| motif.extract::<MotifArgument>()?.into_motif());
        each.collect::<PyResult<_>>().map(Self)
    }

    #[staticmethod]
    fn read(path: PathBuf, job: Job) -> PyResult<Self> {
        job.run(|monitor| hits::read_queries(Source::open(path, monitor)?, monitor)).map(Self)
    }

    fn alphabet(&self) -> Option<&str> {
        self.0.first().map(|motif| motif.alphabet().name())
    }

    /// Each motif's id, name and consensus.
    fn labels(&self) -> Vec<(String, String, String)> {
        let label = |(index, motif): (usize, &Motif)| {
            let id = motif.label(index);
            let name = if motif.name.is_empty() { id.clone() } else { motif.name.clone() };
            (id, name, motif.consensus())
        };
        self.0.iter().enumerate().map(label).collect()
    }

    fn motifs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        self.0.iter().map(|motif| motif_fields(py, motif)).collect()
    }
}

/// Converts a `Row` to a dictionary and back.
macro_rules! row_conversions {
    ($($field:ident),*) => {
        fn row_fields<'py>(py: Python<'py>, row: &Row) -> PyResult<Dict<'py>> {
            Ok(dict! { py, row => $($field),*; })
        }

        fn row(fields: &Object) -> PyResult<Row> {
            Ok(from_items!(fields => Row { $($field),*; }))
        }
    };
}

row_conversions! {
    motif, family, bits_saved, bits_added, log10_pvalue, qvalue, share, control_share, fold,
    log2_odds_ratio, threshold_bits, central_fold, log10_central_pvalue
}

/// The rows, any warning, and the fields of the result as a whole.
#[pyfunction]
pub fn enrich<'py>(
    motifs: &Collection,
    sequences: &Encoded,
    control: Option<&Encoded>,
    signal: Option<Vec<f64>>,
    given: Object,
    job: Job<'py>,
) -> PyResult<(Vec<Dict<'py>>, Option<String>, Dict<'py>)> {
    let options = from_items!(given => Options {
        pseudocounts, both_strands, mask_lower_case, mask_repeats, seed;
        control: control.map(|control| &control.0),
        signal: signal.as_deref(),
    });
    let table =
        job.run(|monitor| parsimotif::enrich::enrich(&motifs.0, &sequences.0, &options, monitor))?;
    let rows = table.rows.iter().map(|row| row_fields(job.py(), row)).collect::<PyResult<_>>()?;
    let survey = dict! { job.py(), table =>
        families, sequences, control_sequences, strands, information_left, duplicates,
        control_duplicates, skipped_sequences, missing_signals;
        constant_ends: (&table.constant_ends[0], &table.constant_ends[1]),
    };
    Ok((rows, table.warning(), survey))
}

#[pyfunction]
pub fn enrichment_tsv(
    rows: Vec<Object>,
    labels: Vec<(String, String, String)>,
) -> PyResult<Vec<u8>> {
    let (rows, mut text) = (rows.iter().map(row).collect::<PyResult<Vec<_>>>()?, vec![]);
    let labels: Vec<_> = labels.iter().map(|(id, name, _)| [&id[..], name]).collect();
    write_enrichment_tsv(&mut text, &rows, &labels).or_raise().map(|()| text)
}
