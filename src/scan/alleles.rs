//! Scoring the two alleles of variants.
//!
//! The alleles of many variants are interleaved, so that a vector holds the same position of each.
//! The scan's prefilter then tries just the windows that a variant changes, for motifs of any width.

use std::ops::Range;

use rayon::prelude::*;

use super::filter::{Encoding, Filter};
use super::{Options, Scanner};
use crate::score::ScoreDistribution;
use crate::simd::scan::STRIDE;
use crate::sums::sorted_by_class;
use crate::{Alphabet, Monitor, Motif, Result, Sequences, Strand, limits};

/// Alleles that are interleaved.
const LANES: usize = STRIDE;
/// Changed letters that a lane takes. Longer alleles are cut up, so that lanes are about equal.
const PIECE: usize = 16;
/// A repeat that keeps this many letters can hold a whole site. That site would seem lost or made if
/// only the windows at the written place counted, so a window must then be changed at every place.
const LONG_REPEAT: usize = 6;
/// Variants in a task: enough that its few indels share their lanes with one another.
const TASK: usize = 2048;

/// What a variant does to a motif. At least one of its alleles has a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effect {
    /// The variant's index.
    pub variant: usize,
    /// The motif's index.
    pub motif: usize,
    /// The log-odds, in bits, of the reference allele's best window among those that the variant
    /// changes. It is −∞ if there is none.
    pub ref_score: f64,
    /// The same for the alternate allele.
    pub alt_score: f64,
    /// The chance that a word from the background reaches `ref_score`.
    pub ref_pvalue: f64,
    /// The same for `alt_score`.
    pub alt_pvalue: f64,
}

/// Pairs of alleles, each cut to the windows of the widest motif that the variant changes.
pub(crate) struct Alleles {
    flank: usize,
    codes: Vec<u8>,
    lengths: Vec<usize>,
}

impl Alleles {
    /// The code of an ambiguous base.
    pub const AMBIGUOUS: u8 = 4;

    /// For motifs of up to `widest` columns.
    pub fn new(widest: usize) -> Self {
        Self { flank: widest - 1, codes: Vec::new(), lengths: Vec::new() }
    }

    /// The letters that [`push`](Self::push) needs on each side of alleles of these lengths.
    pub fn margin(&self, reference: usize, alternate: usize) -> usize {
        self.flank
            + if reference == alternate { 0 } else { reference.abs_diff(alternate) + LONG_REPEAT }
    }

    /// Adds a variant, as the codes of each allele between the same margins.
    ///
    /// A window is unchanged if it lies within the start or within the end that the two share. For
    /// an indel that could be written at several places these overlap. It then counts where it is
    /// written, after its padding base, unless the overlap is a [`LONG_REPEAT`].
    pub fn push(&mut self, reference: &[u8], alternate: &[u8]) {
        let is_same = |(a, b): &(&u8, &u8)| a == b;
        let mut start = reference.iter().zip(alternate).take_while(is_same).count();
        let mut end =
            reference.iter().rev().zip(alternate.iter().rev()).take_while(is_same).count();
        let shorter = reference.len().min(alternate.len());
        if (shorter..shorter + LONG_REPEAT).contains(&(start + end)) {
            let margin = self.margin(reference.len(), alternate.len());
            start = start.min((shorter - end).max(margin + usize::from(shorter > 2 * margin)));
            end = shorter - start;
        }
        for codes in [reference, alternate] {
            let changed = start - self.flank..codes.len() - end + self.flank;
            let changed = codes.get(changed).unwrap_or_default();
            self.codes.extend_from_slice(changed);
            self.lengths.push(changed.len());
        }
    }

    /// Adds a variant that has no windows.
    pub fn push_skipped(&mut self) {
        self.lengths.extend([0, 0]);
    }
}

/// Motifs that are ready to score alleles.
pub(crate) struct AlleleScorer {
    pub scanner: Scanner,
    pub widest: usize,
    /// For the p-values above the scanner's thresholds.
    whole_distributions: Vec<ScoreDistribution>,
}

/// A window that passed the filter.
struct Candidate {
    allele: usize,
    motif: usize,
    deficit: f64,
}

/// The deficits of the two alleles' best windows.
struct Best {
    variant: usize,
    motif: usize,
    deficits: [f64; 2],
}

impl AlleleScorer {
    pub fn new(motifs: &[Motif], options: &Options) -> Result<Self> {
        if let Some(other) = motifs.iter().find(|motif| !motif.alphabet().is_nucleotide()) {
            refuse!("motifs", "must be of DNA or RNA, but one is of {}", other.alphabet());
        }
        let widest = motifs.iter().map(Motif::width).max().unwrap_or(1);
        limits::VARIANT_MOTIF_WIDTH.check(widest)?;
        let scanner = Scanner::new(motifs, &Alphabet::Dna, options)?;
        let whole = |motif: &ScoreDistribution| ScoreDistribution::pooled(motif.matrix.clone());
        let whole_distributions = scanner.motifs.iter().map(whole).collect::<Result<_>>()?;
        Ok(Self { scanner, widest, whole_distributions })
    }

    /// About how many effects a substitution has.
    pub fn effects_per_variant(&self) -> f64 {
        let windows = |motif: &ScoreDistribution| 2 * self.scanner.strands * motif.matrix.width();
        self.scanner.motifs.iter().map(|m| (windows(m) as f64 * m.threshold).min(1.0)).sum()
    }

    /// The effects, by variant and then by motif. The variants are numbered from `first`.
    pub fn score(
        &self,
        alleles: Alleles,
        first: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Effect>> {
        let alleles = Sequences::from_codes(Alphabet::Dna, alleles.codes, alleles.lengths)?;
        let encoding = Encoding::new(0);
        let filters = self.scanner.filters(&alleles, encoding, monitor)?.into_iter();
        let filters: Vec<_> = filters.map(|(at, filter)| (at, filter.interleaved(LANES))).collect();
        let task = |start: usize| {
            let range = start..alleles.len().min(start + 2 * TASK);
            let candidates = self.candidates(&alleles, range, encoding, &filters, monitor)?;
            let groups =
                candidates.chunk_by(|a, b| (a.motif, a.allele / 2) == (b.motif, b.allele / 2));
            groups.map(|windows| monitor.check().map(|()| self.best(&alleles, windows))).collect()
        };
        let tasks = (0..alleles.len()).into_par_iter().step_by(2 * TASK);
        let tasks: Vec<Vec<Best>> = tasks.map(task).collect::<Result<_>>()?;
        // Taken motif by motif, the tables of p-values stay in the cache.
        let of_motif = |&(motif, _): &(usize, Filter)| {
            let mut effects = Vec::new();
            for task in &tasks {
                let own = &task[task.partition_point(|best| best.motif < motif)..];
                for best in own.iter().take_while(|best| best.motif == motif) {
                    effects.extend(self.effect(first, best, monitor)?);
                }
            }
            Ok(effects)
        };
        let effects: Vec<Vec<_>> = filters.par_iter().map(of_motif).collect::<Result<_>>()?;
        let effects = effects.iter().flatten().copied();
        Ok(sorted_by_class(effects, alleles.len() / 2, |effect| effect.variant - first))
    }

    /// The windows of some alleles that may be hits, by motif and then by allele.
    fn candidates(
        &self,
        alleles: &Sequences,
        range: Range<usize>,
        encoding: Encoding,
        filters: &[(usize, Filter)],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Candidate>> {
        let flanks = 2 * (self.widest - 1);
        let mut pieces = Vec::new();
        for allele in range.filter(|&allele| alleles.codes(allele).len() >= self.widest) {
            let codes = alleles.codes(allele);
            for start in (0..codes.len().saturating_sub(flanks).max(1)).step_by(PIECE) {
                pieces.push((allele, &codes[start..codes.len().min(start + flanks + PIECE)]));
            }
        }
        pieces.sort_by_key(|(_, codes)| codes.len());

        let (mut candidates, mut buffer, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        for lanes in pieces.chunks(LANES) {
            let rows = lanes[lanes.len() - 1].1.len();
            let words =
                interleave(lanes.iter().map(|(_, codes)| *codes), rows, encoding, &mut buffer);
            for &(motif, ref filter) in filters {
                monitor.check()?;
                let matrix = &self.scanner.motifs[motif].matrix;
                let (width, first_row) = (matrix.width(), self.widest - matrix.width());
                let windows = (rows + 1 - self.widest).saturating_sub(first_row);
                filter.apply(&words[first_row * LANES..], windows * LANES, &mut passed);
                for &window in &passed {
                    let (at, strand) = (window as usize / 2, Strand::BOTH[window as usize % 2]);
                    let Some(&(allele, codes)) = lanes.get(at % LANES) else { continue };
                    let window = self.changed(codes, width).get(at / LANES..at / LANES + width);
                    let deficit = window.filter(is_clear).map(|word| matrix.deficit(strand, word));
                    let deficit = deficit.filter(|&deficit| deficit <= filter.limit);
                    candidates.extend(deficit.map(|deficit| Candidate { allele, motif, deficit }));
                }
            }
        }
        candidates
            .sort_unstable_by_key(|each| (each.motif as u64) << u32::BITS | each.allele as u64);
        Ok(candidates)
    }

    /// Takes the candidates of one variant and motif.
    fn best(&self, alleles: &Sequences, windows: &[Candidate]) -> Best {
        let (variant, motif) = (windows[0].allele / 2, windows[0].motif);
        let matrix = &self.scanner.motifs[motif].matrix;
        let deficits = [2 * variant, 2 * variant + 1].map(|allele| {
            // If any window passed the filter, the best one did.
            let passed = windows.iter().filter(|each| each.allele == allele);
            passed.map(|each| each.deficit).reduce(f64::min).unwrap_or_else(|| {
                let codes = self.changed(alleles.codes(allele), matrix.width());
                let runs = codes.split(|&code| code == Alleles::AMBIGUOUS);
                let least = |run| matrix.least_deficit(run, self.scanner.strands);
                runs.map(least).fold(f64::INFINITY, f64::min)
            })
        });
        Best { variant, motif, deficits }
    }

    /// The effect, if either of the best windows is a hit.
    fn effect(&self, first: usize, best: &Best, monitor: &dyn Monitor) -> Result<Option<Effect>> {
        let (variant, motif, deficits) = (first + best.variant, best.motif, best.deficits);
        let (tail, whole) = (&self.scanner.motifs[motif], &self.whole_distributions[motif]);
        let hits = [tail.hit_pvalue(deficits[0], monitor)?, tail.hit_pvalue(deficits[1], monitor)?];
        if hits == [None; 2] {
            return Ok(None);
        }
        // Pooling must not make a hit of what is none.
        let of_miss = |deficit| -> Result<f64> {
            let pvalue = whole.hit_pvalue(deficit, monitor)?;
            Ok(pvalue.map_or(1.0, |pvalue| pvalue.max(tail.threshold.next_up()).min(1.0)))
        };
        let pvalue = |allele: usize| hits[allele].map_or_else(|| of_miss(deficits[allele]), Ok);
        let [ref_score, alt_score] = deficits.map(|deficit| tail.matrix.best_bits - deficit);
        let (ref_pvalue, alt_pvalue) = (pvalue(0)?, pvalue(1)?);
        Ok(Some(Effect { variant, motif, ref_score, alt_score, ref_pvalue, alt_pvalue }))
    }

    /// The letters under an allele's changed windows of some width.
    fn changed<'a>(&self, allele: &'a [u8], width: usize) -> &'a [u8] {
        let spare = self.widest - width;
        allele.get(spare..allele.len().saturating_sub(spare)).unwrap_or_default()
    }
}

fn is_clear(word: &&[u8]) -> bool {
    !word.contains(&Alleles::AMBIGUOUS)
}

/// Writes the filter's words: a row for each position, with the word that starts there in each lane.
fn interleave<'a>(
    lanes: impl Iterator<Item = &'a [u8]>,
    rows: usize,
    encoding: Encoding,
    buffer: &mut Vec<u8>,
) -> &[u8] {
    buffer.clear();
    buffer.resize((rows + 1) * LANES, 0);
    // Aligned, no load of a vector spans two cache lines.
    let start = buffer.as_ptr().addr().wrapping_neg() % 64;
    let words = &mut buffer[start..];
    let first_base = 2 * (encoding.bases() - 1);
    for (lane, codes) in lanes.enumerate() {
        let mut word = 0;
        for (row, code) in words.as_chunks_mut::<LANES>().0.iter_mut().zip(codes).rev() {
            word = (code & 3) << first_base | word >> 2;
            row[lane] = word;
        }
    }
    words
}
