//! Which known motifs are enriched: against a control, against shuffles, or by a signal.
//!
//! A motif is worth the bits that its sites save on the labels, once length and composition have
//! saved what they can. Motifs that explain the same sites form a family.
//!
//! ```
//! use parsimotif::enrich::{Options, enrich};
//! use parsimotif::{Motif, Sequences, Silent, io};
//!
//! let word = |word| Motif::from_sites(&Sequences::new([word], None)?);
//! let motifs = [word("CACGTGAC")?, word("TGACTCA")?, word("TGACTCAGCA")?];
//! let peaks = io::read_sequences(io::Source::open("examples/data/peaks.fa", &Silent)?, None)?;
//!
//! let table = enrich(&motifs, &peaks, &Options::default(), &Silent)?;
//! let (best, second, last) = (&table.rows[0], &table.rows[1], &table.rows[2]);
//! assert!(best.qvalue < 1e-20 && second.family == best.motif);
//! assert!(last.motif == 0 && last.bits_saved < 0.0);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod code;
mod composition;
mod families;
mod kept;
mod regression;
mod results;
mod sets;
mod sites;
mod threshold;

use std::f64::consts::LOG2_E;

pub use results::{Enrichment, Row, SIGNIFICANT};

use crate::scan::{self, BestWindow, Scanner};
use crate::{Monitor, Motif, Result, Sequences, memory, prepare};
use code::LabelCode;
use sets::Sets;
use sites::Sites;
use threshold::Choice;

/// A little more than was measured for each letter, each sequence, and each sequence and motif.
const LETTER_BYTES: usize = 4;
const SEQUENCE_BYTES: usize = 1000;
const PAIR_BYTES: usize = 1;

/// The choices of [`enrich`].
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// What the sequences are set against. With neither this nor a `signal`, it is their shuffles.
    /// [`matched_windows`](crate::io::peaks::matched_windows) draws one from a genome.
    pub control: Option<&'a Sequences>,
    /// One number for each sequence, or NaN. Only its ranks count, and a motif may raise or lower it.
    pub signal: Option<&'a [f64]>,
    /// As in [`scan::Options`].
    pub pseudocounts: f64,
    /// Whether DNA motifs are looked for on both strands of DNA. All else has one strand.
    pub both_strands: bool,
    /// Whether letters in lower case count as ambiguous.
    pub mask_lower_case: bool,
    /// Count duplicates only once, and leave out the ends that all the sequences share.
    pub mask_repeats: bool,
    /// Chooses the shuffles, or the part of a large control that is used.
    pub seed: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let scan::Options { pseudocounts, both_strands, mask_lower_case, .. } = Default::default();
        Self {
            control: None,
            signal: None,
            pseudocounts,
            both_strands,
            mask_lower_case,
            mask_repeats: true,
            seed: 0,
        }
    }
}

/// A motif's row, with what its family is worked out from.
struct Tested {
    row: Row,
    /// Only if the motif may be significant.
    sites: Option<Sites>,
    /// The bits that say which motif it is, and which threshold it has.
    choice_bits: f64,
}

/// Tests every motif, and groups them in families. The result depends neither on the number of
/// threads nor on the order of the sequences.
pub fn enrich(
    motifs: &[Motif],
    sequences: &Sequences,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Enrichment> {
    if motifs.is_empty() {
        refuse!("motifs", "there are none");
    }
    prepare::check_labels(sequences, options.control, options.signal)?;
    let &Options { pseudocounts, both_strands, .. } = options;
    let scoring = scan::Options { pseudocounts, both_strands, ..Default::default() };
    let scanner = Scanner::new(motifs, sequences.alphabet(), &scoring)?;
    let bytes = |set: &Sequences| {
        LETTER_BYTES * set.all_codes().len()
            + (SEQUENCE_BYTES + PAIR_BYTES * motifs.len()) * set.len()
    };
    memory::ensure("the enrichment", bytes(sequences) + options.control.map_or(0, bytes))?;

    monitor.progress("preparing", 0, 0);
    let (sets, mut result) = Sets::new(sequences, options, &scanner, monitor)?;
    let code = LabelCode::new(&sets, composition::log_odds(&sets, monitor)?);
    let may_lower = options.signal.is_some();
    let test = |motif: usize, best: &[BestWindow]| {
        let choice = Choice::new(&code, best, may_lower);
        let sites = Sites::new(best, choice.threshold_bits, motifs[motif].width());
        let (central_fold, log10_central_pvalue) = sites.centrality(best, &sets);
        let mut with_site = [0.0; 2];
        for (cell, &count) in code.cells.iter().zip(&choice.with_site) {
            with_site[usize::from(cell.label >= sets.first_high)] += f64::from(count);
        }
        let share = with_site[1] / result.sequences as f64;
        let choice_bits = ((motifs.len() * choice.thresholds) as f64).log2();
        let row = Row {
            motif,
            family: motif,
            bits_saved: choice.evidence.bits() - choice_bits,
            log10_pvalue: choice.log10_pvalue(may_lower),
            share,
            control_share: with_site[0] / result.control_sequences as f64,
            fold: share * result.control_sequences as f64 / with_site[0].max(1.0),
            log2_odds_ratio: choice.evidence.log_odds_ratio() * LOG2_E,
            threshold_bits: choice.threshold_bits.into(),
            central_fold,
            log10_central_pvalue,
            ..Row::default()
        };
        let sites = (row.log10_pvalue <= SIGNIFICANT.log10()).then_some(sites);
        Tested { row, sites, choice_bits }
    };
    let mut tested = scanner.map_best_windows(&sets.sequences, &sets.runs, monitor, test)?;
    tested.sort_by(|a, b| b.row.bits_saved.total_cmp(&a.row.bits_saved));

    monitor.progress("grouping", 0, 0);
    result.information_left = code.information_left();
    families::group(&mut tested, &code, monitor)?;
    let mut bits_added = vec![0.0; motifs.len()];
    for (family, bits) in families::order(&tested, code, may_lower, monitor)? {
        result.families.push(family);
        bits_added[family] = bits;
    }
    let pvalue = |each: &Tested| 10f64.powf(each.row.log10_pvalue).max(f64::MIN_POSITIVE);
    let pvalues: Vec<_> = tested.iter().map(pvalue).collect();
    let qvalues = scan::qvalues(&vec![0; motifs.len()], &pvalues, &[motifs.len() as u64], monitor)?;
    let finish =
        |(Tested { row, .. }, qvalue)| Row { qvalue, bits_added: bits_added[row.family], ..row };
    result.rows = tested.into_iter().zip(qvalues).map(finish).collect();
    Ok(result)
}
