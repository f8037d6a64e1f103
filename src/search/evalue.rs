//! From bits to E-values.
//!
//! The odds of all the alignments from one start have a mean of 1 on unrelated letters, whatever the
//! profile and its gaps. So each bit halves the number of chance hits (Yu and Hwa 2001). By renewal
//! theory, s nats are reached from e^-s / H of the starts, where H is the nats that a homologue gains
//! in a column. Such an alignment has about s / H columns, and needs room for them.

use std::f64::consts::{LN_2, PI, SQRT_2};

use super::database::Size;
use super::model::Model;

/// The least H. A profile that is all X has none.
const LEAST_NATS: f64 = 0.05;
/// The normal tail is not trusted further than this many starts in the query.
const LEAST_STARTS: f64 = 1e-6;

/// What chance gives one model in one database.
pub(super) struct Chance {
    columns: f64,
    size: Size,
    column_nats: f64,
    variance: f64,
}

impl Chance {
    pub(super) fn new(model: &Model, size: Size) -> Self {
        let column_nats = model.mean_nats.max(LEAST_NATS);
        Self {
            columns: model.length() as f64,
            size,
            column_nats,
            variance: model.variance.max(0.0),
        }
    }

    pub(super) fn evalue(&self, bits: f64) -> f64 {
        let nats = bits * LN_2;
        let length = nats.max(1.0) / self.column_nats;
        // The mean number of columns that are left to start in, if that length is normal.
        let spread = (length.min(self.columns) * self.variance).sqrt().max(1.0) / self.column_nats;
        let z = (self.columns - length) / spread;
        let (below, density) =
            (libm::erfc(-z / SQRT_2) / 2.0, (-z * z / 2.0).exp() / (2.0 * PI).sqrt());
        let columns = (spread * (z * below + density)).max(LEAST_STARTS);
        // The same for residues, if the targets' lengths are exponential.
        let mean_length = self.size.residues as f64 / self.size.sequences as f64;
        let residues = self.size.residues as f64 * (-length.min(self.columns) / mean_length).exp();
        columns * residues / self.column_nats * (-nats).exp()
    }

    /// A score just below the least that has an E-value of at most `evalue`.
    pub(super) fn bits(&self, evalue: f64) -> f64 {
        let (mut low, mut high) = (0.0, 2048.0);
        for _ in 0..20 {
            let middle = (low + high) / 2.0;
            *(if self.evalue(middle) > evalue { &mut low } else { &mut high }) = middle;
        }
        low
    }
}
