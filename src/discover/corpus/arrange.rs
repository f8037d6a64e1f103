//! From the user's sequences to the ones that are searched.

use crate::discover::options::{Rules, SiteModel};
use crate::prepare::{Distinct, in_random_order, join};
use crate::{Monitor, Result, Sequences};

/// Longer sequences are searched in pieces, so that they can be sampled and labelled in parts.
const PIECE: usize = 2_000;
pub(in crate::discover) struct Arranged<'a> {
    pub distinct: Distinct<'a>,
    /// Without duplicates, and with constant ends made ambiguous.
    pub sequences: Sequences,
    /// Whether any sequence was cut into pieces.
    pub is_cut: bool,
}

impl<'a> Arranged<'a> {
    /// Leaves out the sequences whose `signal` is missing.
    pub fn new(
        given: &'a Sequences,
        signal: Option<&[f64]>,
        rules: &Rules,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let distinct = Distinct::new(given, signal, rules.mask_repeats, rules.seed, monitor)?;
        let rows = &distinct.rows;
        let mut codes = Vec::with_capacity(rows.iter().map(|row| row.len()).sum());
        let ambiguous = given.alphabet().size() as u8;
        for row in rows {
            let end = codes.len() + row.len();
            codes.resize(codes.len() + distinct.insert(row).start, ambiguous);
            codes.extend(&row[distinct.insert(row)]);
            codes.resize(end, ambiguous);
        }
        let mut sequences = Sequences::from_codes(
            given.alphabet().clone(),
            codes,
            rows.iter().map(|row| row.len()),
        )?;
        let is_cut = signal.is_none()
            && rules.site_model.is_none_or(|model| model == SiteModel::AnyNumber)
            && rows.iter().any(|row| row.len() > PIECE);
        if is_cut {
            // An odd number of pieces keeps the centre whole.
            let size = |row: &[u8]| row.len().div_ceil(row.len().div_ceil(PIECE) | 1).max(1);
            let pieces = sequences.iter().flat_map(|row| row.chunks(size(row)));
            sequences = join(given, &in_random_order(pieces.collect(), rules.seed))?;
        }
        Ok(Self { distinct, sequences, is_cut })
    }
}
