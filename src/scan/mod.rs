//! Scanning sequences for known motifs: hits with p-values and q-values, and plain scores.
//!
//! A window's score is its log-odds against the background, in bits. Its p-value is the chance
//! that a word drawn from the background scores at least as much. Windows that hold an ambiguous
//! letter are skipped.
//!
//! A vector pass over rounded scores rejects nearly all windows, and never a hit. The rest are
//! scored in full. Time is proportional to letters × columns.
//!
//! ```
//! use parsimotif::scan::{Options, Scanner};
//! use parsimotif::{Alphabet, Motif, Sequences, Silent, ndarray::Array2};
//!
//! let word = [3, 2, 0, 1, 3, 1, 0, 0]; // TGACTCAA
//! let matrix = Array2::from_shape_fn((8, 4), |(i, base)| f64::from(word[i] == base));
//! let motif = Motif::new(Alphabet::Dna, matrix, 20.0)?;
//! let sequences = Sequences::new(["ccTGACTCAAnnTTGAGTCA"], None)?;
//!
//! let scanner = Scanner::new(&[motif], sequences.alphabet(), &Options::default())?;
//! let hits = scanner.scan(&sequences, &Silent)?;
//! assert_eq!((hits.start, hits.strand), (vec![2, 12], vec![1, -1]));
//! assert_eq!(hits.pvalue[0], 0.25f64.powi(8));
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod alleles;
mod best;
mod blocks;
mod dense;
mod filter;
mod hits;
mod qvalues;
mod search;

use std::borrow::Cow;

use rayon::prelude::*;

pub use alleles::Effect;
pub(crate) use alleles::{AlleleScorer, Alleles};
pub(crate) use best::BestWindow;
pub use hits::{Census, Hit, Hits};
pub use qvalues::qvalues;
pub(crate) use qvalues::{Qvalues, Tally};
pub use search::KEPT_HITS;

use crate::checks::{checked_pvalue, checked_sum};
use crate::score::{ScoreDistribution, ScoreMatrix};
use crate::{Alphabet, Background, Error, Motif, Result, Sequences, complement, memory};

/// The p-value threshold where none is given.
pub const DEFAULT_PVALUE: f64 = 1e-4;
/// About what a cell of a motif takes in its scores, its filter and its hits' copy of the scores.
const CELL_BYTES: usize = 40;
/// Motifs that a warning names.
const MOTIFS_NAMED: usize = 3;

/// How windows are scored, and which are hits.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The largest p-value of a hit. `None` is [`DEFAULT_PVALUE`], or the p-value of the best word
    /// for a motif that cannot reach that.
    pub pvalue: Option<f64>,
    /// Only its letter frequencies are used. `None` is [`Background::standard`]. On two strands
    /// each base is averaged with its complement, so that both strands score alike.
    ///
    /// With `None`, q-values expect as many false hits as the sequences' own composition gives.
    pub background: Option<Background>,
    /// A motif is smoothed as (nsites·p + pseudocounts·background) / (nsites + pseudocounts).
    pub pseudocounts: f64,
    /// Whether DNA motifs are looked for on both strands of DNA. All else has one strand.
    pub both_strands: bool,
    /// Whether letters in lower case count as ambiguous.
    pub mask_lower_case: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pvalue: None,
            background: None,
            pseudocounts: 0.1,
            both_strands: true,
            mask_lower_case: false,
        }
    }
}

/// Motifs that are ready to scan any number of sequences. Score distributions are worked out when
/// they are first needed, and kept.
#[derive(Debug)]
pub struct Scanner {
    alphabet: Alphabet,
    background: Background,
    is_background_given: bool,
    strands: usize,
    mask_lower_case: bool,
    motifs: Vec<ScoreDistribution>,
    ids: Vec<String>,
}

impl Scanner {
    /// Prepares `motifs` for sequences of `alphabet`.
    pub fn new(motifs: &[Motif], alphabet: &Alphabet, options: &Options) -> Result<Self> {
        check_alphabets(motifs, alphabet)?;
        checked_sum("pseudocounts", &[options.pseudocounts])?;
        options.pvalue.map(|pvalue| checked_pvalue("pvalue", pvalue)).transpose()?;
        let mut alphabets = motifs.iter().map(Motif::alphabet).chain([alphabet]);
        let is_dna = alphabets.all(|alphabet| *alphabet == Alphabet::Dna);
        let strands = if is_dna && options.both_strands { 2 } else { 1 };
        let background = strand_background(options, alphabet, strands)?;
        let cells: usize = motifs.iter().map(|motif| motif.probabilities().len()).sum();
        memory::ensure("the motifs' scores", CELL_BYTES * cells)?;
        let prepare = |motif| {
            let matrix = ScoreMatrix::new(motif, &background, options.pseudocounts)?;
            let threshold =
                options.pvalue.unwrap_or_else(|| DEFAULT_PVALUE.max(matrix.best_pvalue()));
            ScoreDistribution::new(matrix, threshold)
        };
        Ok(Self {
            ids: motifs.iter().enumerate().map(|(index, motif)| motif.label(index)).collect(),
            motifs: motifs.par_iter().map(prepare).collect::<Result<_>>()?,
            alphabet: alphabet.clone(),
            background,
            is_background_given: options.background.is_some(),
            strands,
            mask_lower_case: options.mask_lower_case,
        })
    }

    /// The background that scores and p-values refer to.
    pub fn background(&self) -> &[f64] {
        self.background.frequencies()
    }

    /// The number of strands that are scanned: 1 or 2.
    pub fn strands(&self) -> usize {
        self.strands
    }

    /// For each motif, the largest p-value of a hit.
    pub fn thresholds(&self) -> Vec<f64> {
        self.motifs.iter().map(|motif| motif.threshold).collect()
    }

    /// The motifs that can have no hit, since even their best word is above the threshold: each
    /// one's index, and the p-value of that word.
    pub fn unreachable(&self) -> Vec<(usize, f64)> {
        let motifs = self.motifs.iter().enumerate().filter(|(_, motif)| !motif.is_reachable());
        motifs.map(|(index, motif)| (index, motif.matrix.best_pvalue())).collect()
    }

    /// One line that names the [`unreachable`](Self::unreachable) motifs, if there are any.
    pub fn warning(&self) -> Option<String> {
        let unreachable = self.unreachable();
        let threshold = self.motifs[unreachable.first()?.0].threshold;
        let name =
            |&(index, best): &(usize, f64)| format!("{} (at best {best:.2e})", self.ids[index]);
        let mut names: Vec<_> = unreachable.iter().take(MOTIFS_NAMED).map(name).collect();
        let more = unreachable.len() - names.len();
        names.extend((more > 0).then(|| format!("and {more} more")));
        Some(format!("no word can reach the p-value {threshold:e} for {}", names.join(", ")))
    }

    /// What each motif is called in results: its id, or else its name, or else `motif1`, ...
    pub fn motif_ids(&self) -> &[String] {
        &self.ids
    }

    /// The alphabet of the sequences.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The [`Hits::score_matrices`] of this scanner's hits.
    pub fn score_matrices(&self) -> Vec<ScoreMatrix> {
        let motifs = self.motifs.iter().filter(|_| !self.is_background_given);
        motifs.map(|motif| motif.matrix.clone()).collect()
    }

    pub(crate) fn widths(&self) -> Vec<usize> {
        self.motifs.iter().map(|motif| motif.matrix.width()).collect()
    }

    /// The sequences as they are scanned.
    fn admit<'a>(&self, sequences: &'a Sequences) -> Result<Cow<'a, Sequences>> {
        if !sequences.alphabet().shares_codes_with(&self.alphabet) {
            return Err(mismatch(sequences.alphabet(), &self.alphabet));
        }
        let is_masked = self.mask_lower_case && !sequences.lower_case_bits().is_empty();
        Ok(if is_masked {
            memory::ensure("a masked copy of the sequences", sequences.all_codes().len())?;
            Cow::Owned(sequences.mask_lower_case())
        } else {
            Cow::Borrowed(sequences)
        })
    }
}

fn check_alphabets(motifs: &[Motif], of_sequences: &Alphabet) -> Result<()> {
    let Some(first) = motifs.first().map(Motif::alphabet) else { return Ok(()) };
    if let Some(index) = motifs.iter().position(|motif| motif.alphabet() != first) {
        let other = motifs[index].alphabet();
        refuse!("motifs", "item {index} is {other}, but item 0 is {first}: scan them apart");
    }
    if first.shares_codes_with(of_sequences) { Ok(()) } else { Err(mismatch(of_sequences, first)) }
}

fn mismatch(of_sequences: &Alphabet, of_motifs: &Alphabet) -> Error {
    Error::argument("sequences", format!("they are {of_sequences}, but the motifs are {of_motifs}"))
}

fn strand_background(options: &Options, alphabet: &Alphabet, strands: usize) -> Result<Background> {
    let Some(given) = &options.background else { return Ok(Background::standard(alphabet)) };
    let frequencies = given.frequencies_of("background", alphabet)?;
    let pairs = frequencies.iter().zip(complement::reverse_rows(frequencies));
    let averages: Vec<_> = pairs.map(|(a, b)| (a + b) / 2.0).collect();
    Background::new(alphabet, if strands == 2 { &averages } else { frequencies })
}
