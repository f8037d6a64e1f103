//! The extension module `parsimotif._native`: conversions, GIL release and Ctrl-C. No logic.

mod convert;
mod discover;
mod em;
mod enrich;
mod errors;
mod files;
mod job;
mod mdl;
mod motif;
mod peaks;
mod profile;
mod pseudocount;
mod scan;
mod score;
mod search;
mod sequences;
mod variants;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        convert::{alphabet, alphabet_for_sequences, is_nucleotide},
        discover::{Found, discover, pairs_tsv, sites_bed, sites_tsv},
        em::{add_expectations, check_model, e_step, fit_motif, m_step},
        enrich::{Collection, enrich, enrichment_tsv},
        files::write_files,
        job::{set_simd_level, simd_level, simd_levels},
        mdl::{data_length, description_length, entropy, model_length, relative_entropy},
        motif::{best_matches, checked_motif, consensus, format_motifs, motif_from_counts},
        motif::{motif_from_probabilities, motif_from_sites, motif_information},
        motif::{read_motifs, reverse_complement},
        peaks::{holds_sequences, matched_windows, read_control, read_peaks},
        profile::{AlignedRows, Pssm, PssmFile, PssmStream, pssm_extension, write_pssms},
        pseudocount::Model,
        scan::{HitWriter, ScanQueries, best_scores, concatenate_hits, count_hits},
        scan::{read_background, scan_hits, sequence_background, window_scores},
        score::{ScoreDistribution, ScoreMatrix},
        search::{Proteins, SearchQuery, search_many, search_to_files},
        sequences::{BatchReader, Encoded},
        variants::{score_variants, write_effects},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // Done now, so that no fork can catch another thread in the middle of either.
        parsimotif::simd::level();
        parsimotif::profile::prepare_tables();
        let end_reports = wrap_pyfunction!(crate::job::end_reports, module)?;
        module.py().import("atexit")?.call_method1("register", (end_reports,))?;
        module.add("SIGNIFICANT", parsimotif::enrich::SIGNIFICANT)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
