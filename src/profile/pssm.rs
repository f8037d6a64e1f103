//! A finished profile.

use ndarray::{Array2, ArrayView2, aview2, s};

use super::letters::{ALL, LETTERS, STANDARD, ratio};
use super::statistics::Statistics;
use crate::background::ROBINSON;
use crate::motif::DEFAULT_NSITES;
use crate::{Alphabet, Motif, Result};

/// Scores and letter frequencies for each residue of a query.
///
/// A profile that was built has everything. One that was read lacks what its file did not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// The family's name, or else the query's. It may be empty.
    pub name: String,
    /// The name of the query's row. It may be empty.
    pub query_name: String,
    /// Letter codes. There is at least one, and every other field has an entry for each.
    pub(crate) query: Vec<u8>,
    pub(crate) scores: Vec<[i16; ALL]>,
    /// Robinson's frequencies times the odds: psiblast's `freqRatios`. They sum to about 1, or to 0
    /// where only the query covers the column or the query has X.
    pub(crate) targets: Vec<[f64; STANDARD]>,
    pub(crate) information: Vec<f64>,
    /// The weight of each letter. What lacks of 1 lies on other letters, or on none.
    pub(crate) frequencies: Option<Vec<[f64; STANDARD]>>,
    /// The last column of psiblast's ASCII PSSM.
    pub(crate) gapless_weights: Option<Vec<f64>>,
    pub(crate) observations: Option<Vec<f64>>,
    pub(crate) pseudocounts: Option<Vec<f64>>,
    pub(crate) depths: Option<Vec<u32>>,
    /// Ungapped and gapped.
    pub(crate) statistics: Option<[Statistics; 2]>,
}

impl Profile {
    /// A profile without names, that has only what follows from its targets and scores.
    pub(crate) fn new(
        query: Vec<u8>,
        targets: Vec<[f64; STANDARD]>,
        scores: Vec<[i16; ALL]>,
    ) -> Self {
        Self {
            name: String::new(),
            query_name: String::new(),
            information: targets.iter().map(information).collect(),
            statistics: Statistics::ungapped(&scores, &query).map(|own| [own, own.gapped()]),
            query,
            scores,
            targets,
            frequencies: None,
            gapless_weights: None,
            observations: None,
            pseudocounts: None,
            depths: None,
        }
    }

    /// The number of columns: the query's length.
    pub fn length(&self) -> usize {
        self.query.len()
    }

    /// The query's residues, in upper case.
    pub fn query(&self) -> String {
        self.query.iter().map(|&code| char::from(LETTERS[usize::from(code)])).collect()
    }

    /// The scores, of shape (length, 20), on BLOSUM62's scale of about half a bit.
    pub fn scores(&self) -> ArrayView2<'_, i16> {
        aview2(&self.scores).slice_move(s![.., ..STANDARD])
    }

    /// The weighted frequencies of the standard letters, of shape (length, 20). Rows sum to 1.
    ///
    /// Gaps are shared out by the background. A column with no other evidence has the query's
    /// letter, or the background if that is not a standard one.
    pub fn observed(&self) -> Option<Array2<f64>> {
        let only = |query: u8| match usize::from(query) {
            query @ ..STANDARD => std::array::from_fn(|a| f64::from(a == query)),
            _ => ROBINSON,
        };
        Some(self.normalised(self.frequencies.as_ref()?, only))
    }

    /// The frequencies after smoothing, of shape (length, 20). Rows sum to 1, and their odds
    /// against Robinson's frequencies are what the scores round.
    ///
    /// A column that only the query covers has BLOSUM62's substitutes of the query's letter. Where
    /// the query has X it is the background.
    pub fn probabilities(&self) -> Array2<f64> {
        let substitutes = |query| std::array::from_fn(|a| ROBINSON[a] * ratio(query, a as u8));
        self.normalised(&self.targets, substitutes)
    }

    /// Each column's relative entropy to Robinson's frequencies in bits, as psiblast gives it: 0
    /// where only the query covers the column or the query has X.
    pub fn information(&self) -> &[f64] {
        &self.information
    }

    /// The effective number of observations that each column's frequencies count as.
    pub fn observations(&self) -> Option<&[f64]> {
        self.observations.as_deref()
    }

    /// The number of pseudocounts in each column.
    pub fn pseudocounts(&self) -> Option<&[f64]> {
        self.pseudocounts.as_deref()
    }

    /// The number of rows that cover each column after the purge, the query included.
    pub fn depths(&self) -> Option<&[u32]> {
        self.depths.as_deref()
    }

    /// Whether no row adds anything to the query, so that the scores are rows of BLOSUM62.
    pub fn is_query_only(&self) -> bool {
        self.targets.as_flattened().iter().all(|&target| target == 0.0)
    }

    /// λ, K and H without gaps. A profile has none if its mean score is not negative, or no score
    /// is positive.
    pub fn ungapped(&self) -> Option<Statistics> {
        self.statistics.map(|[ungapped, _]| ungapped)
    }

    /// λ, K and H with gap costs of 11 and 1.
    pub fn gapped(&self) -> Option<Statistics> {
        self.statistics.map(|[_, gapped]| gapped)
    }

    /// The [`probabilities`](Self::probabilities) as a protein motif. A scan with it has no
    /// gaps: to find homologues, use [`search`](crate::search).
    ///
    /// Its id is the profile's name. Its number of sites is the greatest depth, but at least the
    /// usual 20, since the columns are smoothed already.
    pub fn to_motif(&self) -> Result<Motif> {
        let depths = self.depths().unwrap_or_default().iter();
        let nsites = depths.map(|&depth| depth.into()).fold(DEFAULT_NSITES, f64::max);
        let mut motif = Motif::new(Alphabet::Protein, self.probabilities(), nsites)?;
        motif.id = if self.name.is_empty() { "profile" } else { &self.name }.to_owned();
        Ok(motif)
    }

    /// Scales each row to sum to 1. A row of zeros is replaced by what its query letter suggests.
    fn normalised(
        &self,
        rows: &[[f64; STANDARD]],
        suggested: impl Fn(u8) -> [f64; STANDARD],
    ) -> Array2<f64> {
        let rows = rows.iter().zip(&self.query).map(|(row, &query)| {
            let row = if row.iter().any(|&value| value > 0.0) { *row } else { suggested(query) };
            let sum: f64 = row.iter().sum();
            // Leaving a normalised row alone makes a round trip exact.
            if (sum - 1.0).abs() < 1e-13 { row } else { row.map(|value| value / sum) }
        });
        rows.collect::<Vec<_>>().into()
    }
}

/// Σ Q·log2(Q/p), over the letters whose odds are above 0.0001.
fn information(targets: &[f64; STANDARD]) -> f64 {
    let terms = targets.iter().zip(ROBINSON).filter(|&(q, p)| q / p > 1e-4);
    terms.fold(0.0, |sum, (q, p)| sum + q * (q / p).log2())
}
