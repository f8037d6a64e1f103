//! The sequences of one set that count as separate observations.

use super::Options;
use crate::prepare::{self, Distinct, copies};
use crate::scan::Scanner;
use crate::sequences::Runs;
use crate::{Monitor, Result, Sequences};

/// Likeness over this many letters may be a motif's, even if the collection has none so wide.
const WIDE_MOTIF: usize = 30;

pub(super) struct Kept {
    /// In a random order, without the constant or ambiguous ends that would count as length.
    pub sequences: Sequences,
    /// The rank of each by the signal, if there is one.
    pub ranks: Vec<f64>,
    pub duplicates: usize,
    /// Those that have no letters.
    pub skipped: usize,
    pub missing_signals: usize,
    pub constant_ends: [String; 2],
}

impl Kept {
    /// Errors call the set `name`.
    pub fn new(
        name: &'static str,
        given: &Sequences,
        options: &Options,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (given, alphabet) =
            (&*prepare::masked(given, options.mask_lower_case), given.alphabet());
        let distinct =
            Distinct::new(given, options.signal, options.mask_repeats, options.seed, monitor)?;
        let all_ranks = options.signal.map_or(Vec::new(), |signal| distinct.ranks(given, signal));
        let is_letter = |&code: &u8| usize::from(code) < alphabet.size();
        let (mut rows, mut ranks) = (Vec::new(), Vec::new());
        for (index, row) in distinct.rows.iter().enumerate() {
            let insert = &row[distinct.insert(row)];
            if let Some((first, last)) =
                insert.iter().position(is_letter).zip(insert.iter().rposition(is_letter))
            {
                rows.push(&insert[first..=last]);
                ranks.extend(all_ranks.get(index));
            }
        }
        if rows.is_empty() {
            refuse!(name, "every letter is ambiguous or masked");
        }
        let missing_signals = options.signal.unwrap_or(&[]).iter().filter(|x| x.is_nan()).count();
        Ok(Self {
            sequences: prepare::join(given, &rows)?,
            ranks,
            duplicates: given.len() - missing_signals - distinct.rows.len(),
            skipped: distinct.rows.len() - rows.len(),
            missing_signals,
            constant_ends: distinct.constant_ends.each_ref().map(|end| alphabet.decode(end)),
        })
    }

    /// Leaves out the sequences that are mostly a copy of earlier ones, as overlapping peaks are.
    /// Variants of one sequence that make up over a quarter of the set are a design, and stay.
    pub fn drop_copies(&mut self, scanner: &Scanner, monitor: &dyn Monitor) -> Result<()> {
        let (set, count) = (&self.sequences, self.sequences.len());
        let (runs, widest) =
            (Runs::unambiguous(set), scanner.widths().into_iter().fold(WIDE_MOTIF, usize::max));
        let row_of = |letter: usize| set.offsets().partition_point(|&offset| offset <= letter) - 1;
        // A source lies before its copy, so its root is known by then.
        let (mut roots, mut copied, mut end) = (Vec::from_iter(0..count), vec![0; count], 0);
        for copy in copies::find(set, &runs, scanner.strands() == 2, widest, monitor)? {
            let (row, source) = (row_of(copy.letters.start), row_of(copy.source.start));
            if row != source {
                roots[row] = roots[row].min(roots[source]);
                copied[row] += copy.letters.end.saturating_sub(copy.letters.start.max(end));
                end = end.max(copy.letters.end);
            }
        }
        let is_copy = |row: usize| 2 * copied[row] > set.span(row).len();
        let mut variants = vec![0; count];
        (0..count).filter(|&row| is_copy(row)).for_each(|row| variants[roots[row]] += 1);
        let kept = (0..count).filter(|&row| !is_copy(row) || 4 * variants[roots[row]] > count);
        let rows: Vec<_> = kept.clone().map(|row| set.codes(row)).collect();
        self.ranks = kept.filter_map(|row| self.ranks.get(row).copied()).collect();
        self.duplicates += count - rows.len();
        self.sequences = prepare::join(set, &rows)?;
        Ok(())
    }
}
