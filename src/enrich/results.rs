//! What an enrichment returns.

/// The q-value up to which a motif is called enriched.
pub const SIGNIFICANT: f64 = 0.05;

/// With less [`Enrichment::information_left`] than this, a result deserves a warning.
const LITTLE_INFORMATION: f64 = 0.2;

/// One motif's result. With a signal, the upper half of the sequences stands for the sequences,
/// and the lower half for the control.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Row {
    /// The motif's index in its collection.
    pub motif: usize,
    /// The index of the best motif that explains the same sites. It may be this one.
    pub family: usize,
    /// On the labels, after paying for the choice of the motif, its threshold and its effect.
    pub bits_saved: f64,
    /// What the family's best motif saves once the families before it are known.
    pub bits_added: f64,
    /// It allows for the choice of the threshold.
    pub log10_pvalue: f64,
    /// Benjamini and Hochberg's, over the collection.
    pub qvalue: f64,
    /// The share of the sequences that have a site.
    pub share: f64,
    /// That of the control's, once they are cut to the same lengths.
    pub control_share: f64,
    /// `share` over `control_share`. A control with no site counts as having one.
    pub fold: f64,
    /// The effect of a site at equal length and composition. It is negative if sites lower a signal.
    pub log2_odds_ratio: f64,
    /// The least score of a site, as a scan gives it.
    pub threshold_bits: f64,
    /// The sites in the central quarter of the sequences, over what even placement gives.
    pub central_fold: f64,
    /// A bound on the chance of so many there.
    pub log10_central_pvalue: f64,
}

/// The result of [`enrich`](super::enrich).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Enrichment {
    /// One for each motif, in the order of `bits_saved`.
    pub rows: Vec<Row>,
    /// The best motif of each family. Each adds the most to those before it.
    pub families: Vec<usize>,
    /// The number of sequences that `share` is of.
    pub sequences: usize,
    /// The number that `control_share` is of.
    pub control_sequences: usize,
    /// The number of strands that were scanned.
    pub strands: usize,
    /// The share of the labels' information that length and composition leave to motifs: 1 if the
    /// sets are alike in both, and 0 if those alone tell every label.
    pub information_left: f64,
    /// Sequences that were left out as copies of others.
    pub duplicates: usize,
    /// The same of the control.
    pub control_duplicates: usize,
    /// Sequences with no unambiguous letter.
    pub skipped_sequences: usize,
    /// Sequences whose signal is missing.
    pub missing_signals: usize,
    /// The letters that all the sequences begin with, and end with. They were left out.
    pub constant_ends: [String; 2],
}

impl Enrichment {
    /// One line that says so, if length and composition leave motifs little to explain.
    pub fn warning(&self) -> Option<String> {
        (self.information_left < LITTLE_INFORMATION).then(|| {
            format!(
                "length and composition alone nearly tell the two sets apart, so enriched motifs \
                 may be missed ({:.1}% of the information is left); try shuffles or a genome's windows",
                100.0 * self.information_left
            )
        })
    }
}
