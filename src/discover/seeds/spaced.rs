//! Pairs of triplets that prefer one spacing, as the sites of dimers do.
//!
//! Neither triplet need be enriched. A pair is compared with itself at the other spacings, so
//! composition cancels out.

use super::{Seed, surprise, top};
use crate::discover::corpus::Corpus;
use crate::discover::options::{Rules, reverse_complement_word};

const TRIPLETS: usize = 64;
/// Gaps of 1 to this many letters are counted.
const GAPS: usize = 18;
const SAMPLED_LETTERS: usize = 2_000_000;
const PAIRS_KEPT: usize = 30;

/// The most surprising pairs, best first. Only nucleotides have any.
pub(in crate::discover) fn enriched(corpus: &Corpus, rules: &Rules) -> Vec<Seed> {
    if !corpus.engine.sequences.alphabet().is_nucleotide() {
        return Vec::new();
    }
    let mut counts = vec![[[0u32; TRIPLETS]; GAPS]; TRIPLETS];
    let (sample, mut triplets, mut budget) =
        (corpus.sample(SAMPLED_LETTERS), Vec::new(), 2 * SAMPLED_LETTERS);
    for run in sample.iter().flat_map(|index| corpus.open.of(index)) {
        let codes = &corpus.codes()[run.start..run.end.min(run.start + budget)];
        budget -= codes.len();
        triplets.clear();
        triplets.extend(codes.windows(3).map(|codes| codes[0] << 4 | codes[1] << 2 | codes[2]));
        for (&first, later) in triplets.iter().zip(4..triplets.len()) {
            for (row, &second) in counts[usize::from(first)].iter_mut().zip(&triplets[later..]) {
                row[usize::from(second) % TRIPLETS] += 1;
            }
        }
    }
    let totals: [f64; GAPS] =
        std::array::from_fn(|gap| counts.iter().flat_map(|rows| rows[gap]).map(f64::from).sum());
    let (all, mut scored) = (totals.iter().sum::<f64>(), Vec::new());
    for pair in 0..TRIPLETS * TRIPLETS {
        let other = if rules.strands == 2 { reverse_complement_word(pair, 6) } else { pair };
        let count =
            |pair: usize, gap: usize| f64::from(counts[pair / TRIPLETS][gap][pair % TRIPLETS]);
        let by_gap: [f64; GAPS] = std::array::from_fn(|gap| {
            count(pair, gap) + if other == pair { 0.0 } else { count(other, gap) }
        });
        let sum: f64 = by_gap.iter().sum();
        let expected =
            |gap: usize| (sum - by_gap[gap] + 1.0) * totals[gap] / (all - totals[gap] + 1.0);
        let allowed = (0..GAPS.min(rules.max_width.saturating_sub(6)))
            .filter(|&gap| pair <= other && by_gap[gap] >= 2.0);
        let excess = |&gap: &usize| by_gap[gap] - expected(gap);
        if let Some(gap) = allowed.max_by(|a, b| excess(a).total_cmp(&excess(b))) {
            scored.push((
                surprise(by_gap[gap], expected(gap)),
                (pair, gap + 1, [by_gap[gap], expected(gap)]),
            ));
        }
    }
    let seed = |(pair, gap, counts): (usize, usize, [f64; 2])| {
        let mut word: Vec<_> = (0..6).rev().map(|place| Some(pair >> (2 * place) & 3)).collect();
        word.splice(3..3, vec![None; gap]);
        Seed::of_word(
            &word,
            &corpus.composition,
            counts,
            sample.letters.min(2 * SAMPLED_LETTERS),
            TRIPLETS * TRIPLETS * GAPS * 4,
        )
    };
    top(scored, PAIRS_KEPT).map(seed).collect()
}
