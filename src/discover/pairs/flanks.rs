//! The letters on one side of a motif's sites, and the words that prefer one place among them.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::LEAST_GAP;
use crate::discover::corpus::Corpus;
use crate::em::engine::Window;
use crate::sequences::{Runs, words};
use crate::{Strand, complement};

/// The letters of a flank.
pub(super) const REACH: usize = 44;
/// The code of a letter that is ambiguous, a copy, or past the sequence's end.
const UNKNOWN: u8 = 4;
/// The numbers of neighbouring offsets that a word may prefer.
const SPREADS: [usize; 3] = [1, 3, 5];
/// A word must also stand out by so many bits from the offsets near its own, or it marks a mere trend.
const LOCAL_BITS: f32 = 6.0;

/// Flanks that read away from their sites. Those before a site are reverse-complemented for that.
pub(super) struct Flanks {
    pub rows: Vec<[u8; REACH]>,
    /// What another sequence has at each flank's place. If motifs merely prefer some places, these
    /// have a partner as often.
    pub elsewhere: Vec<[u8; REACH]>,
    pub composition: [f64; 4],
}

/// A word, and the offsets that it prefers.
pub(super) struct Lead {
    pub letters: Vec<usize>,
    pub offsets: Range<usize>,
    bits: f64,
}

impl Flanks {
    /// The flanks after sites of some `width`, or before them.
    pub fn new(
        corpus: &Corpus,
        runs: &Runs,
        sites: &[Window],
        width: usize,
        is_before: bool,
    ) -> Self {
        let sequences = corpus.sequences;
        let read = |site: &Window, sequence: usize| {
            let [own, span] = [site.sequence as usize, sequence].map(|index| sequences.span(index));
            // At the same distance from the centre.
            let start = site.start as isize
                + ((span.start + span.end) as isize - (own.start + own.end) as isize) / 2;
            let is_leftward = is_before == (site.strand == Strand::Forward);
            let first = if is_leftward { start - REACH as isize } else { start + width as isize };
            let (mut row, part) =
                ([UNKNOWN; REACH], first.max(0) as usize..(first + REACH as isize).max(0) as usize);
            for run in runs.within(sequence, part) {
                row[(run.start as isize - first) as usize..][..run.len()]
                    .copy_from_slice(&corpus.codes()[run]);
            }
            if is_leftward {
                row.reverse();
                row = row.map(|code| if code == UNKNOWN { code } else { complement::base(code) });
            }
            row
        };
        let rows: Vec<_> = sites.iter().map(|site| read(site, site.sequence as usize)).collect();
        let others = sites.iter().cycle().skip(sites.len() / 2);
        let elsewhere =
            sites.iter().zip(others).map(|(site, other)| read(site, other.sequence as usize));
        let mut counts = [1.0; 5];
        rows.as_flattened().iter().for_each(|&code| counts[usize::from(code)] += 1.0);
        let total: f64 = counts[..4].iter().sum();
        Self {
            elsewhere: elsewhere.collect(),
            rows,
            composition: std::array::from_fn(|base| counts[base] / total),
        }
    }

    /// Up to two words, at different places, that are commoner there than in the rest of the flank.
    pub fn leads(&self) -> Vec<Lead> {
        let mut leads: Vec<Lead> =
            [3, 5].into_iter().flat_map(|length| self.leads_of(length)).collect();
        leads.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        let mut leads = leads.into_iter();
        let Some(best) = leads.next() else { return Vec::new() };
        let other = leads.find(|lead| lead.offsets.start.abs_diff(best.offsets.start) > 7);
        [best].into_iter().chain(other).collect()
    }

    fn leads_of(&self, length: usize) -> Vec<Lead> {
        let (words, places) = (1 << (2 * length), REACH + 1 - length);
        let (mut counts, mut totals) = (vec![[0f32; REACH]; words], [0f32; REACH]);
        for row in &self.rows {
            let (mut word, mut known) = (0, 0);
            for (at, &code) in row.iter().enumerate() {
                word = (word << 2 | usize::from(code & 3)) & (words - 1);
                known = if code == UNKNOWN { 0 } else { known + 1 };
                if known >= length {
                    counts[word][at + 1 - length] += 1.0;
                    totals[at + 1 - length] += 1.0;
                }
            }
        }
        let (totals, least_bits) = (running_sums(&totals), ((words * places) as f32).log2() - 2.0);
        let between =
            |sums: &[f32; REACH + 1], part: &Range<usize>| sums[part.end] - sums[part.start];
        let shares = SPREADS.map(|spread| {
            let share = |first: usize| between(&totals, &(first..first + spread)) / totals[places];
            (0..=places - spread).map(share).collect::<Vec<_>>()
        });
        let lead = |(word, counts): (usize, &[f32; REACH])| {
            let counts = running_sums(counts);
            // The bits by which a word is commoner at some offsets than around them.
            let excess = |offsets: &Range<usize>, around: Range<usize>| {
                let (count, share) = (
                    between(&counts, offsets),
                    between(&totals, offsets) / between(&totals, &around),
                );
                let expected = between(&counts, &around) * share;
                // Most are within chance, and need no logarithm.
                let is_high =
                    count > expected && (count - expected).powi(2) > LOCAL_BITS * expected;
                if is_high {
                    count * (count / expected).log2() - (count - expected) * LOG2_E
                } else {
                    0.0
                }
            };
            let mut best = (least_bits, 0..0);
            for (spread, shares) in SPREADS.into_iter().zip(&shares) {
                // Half of χ² is a bound on the nats, and it rules out nearly every word.
                let could_lead = |((from, to), share): ((&f32, &f32), &f32)| {
                    let expected = counts[places] * share;
                    LOG2_E * (to - from - expected).max(0.0).powi(2) > 2.0 * least_bits * expected
                };
                let offsets = counts.iter().zip(&counts[spread..]).zip(shares);
                if counts[places] < 2.0 || !offsets.fold(false, |any, each| any | could_lead(each))
                {
                    continue;
                }
                // What is fixed right beside a motif is its own flank.
                for first in if spread == 1 { LEAST_GAP } else { 0 }..=places - spread {
                    let offsets = first..first + spread;
                    let (bits, near) = (
                        excess(&offsets, 0..places),
                        first.saturating_sub(6)..places.min(offsets.end + 6),
                    );
                    if bits > best.0 && excess(&offsets, near) > LOCAL_BITS {
                        best = (bits, offsets);
                    }
                }
            }
            let letters = || words::unpack(word, length, 2).collect();
            (!best.1.is_empty()).then(|| Lead {
                letters: letters(),
                offsets: best.1,
                bits: f64::from(best.0 - least_bits),
            })
        };
        counts.iter().enumerate().filter_map(lead).collect()
    }
}

/// The sum of the values before each place.
fn running_sums(values: &[f32; REACH]) -> [f32; REACH + 1] {
    let mut sums = [0.0; REACH + 1];
    (0..REACH).for_each(|at| sums[at + 1] = sums[at] + values[at]);
    sums
}
