//! Pairs of triplets that prefer one spacing, as the sites of dimers do.
//!
//! Neither triplet need be enriched. A pair is compared with itself at the other spacings, so
//! composition cancels out.

use super::{Excerpt, Excess, Seed, top};
use crate::Result;
use crate::complement;
use crate::discover::corpus::Corpus;
use crate::discover::options::Rules;
use crate::sequences::words;

const TRIPLETS: usize = 64;
/// Gaps of 1 to this many letters are counted.
const GAPS: usize = 18;

/// The most surprising pairs, best first. Only nucleotides have any.
pub(in crate::discover::search) fn enriched(corpus: &Corpus, rules: &Rules) -> Result<Vec<Seed>> {
    if !corpus.sequences.alphabet().is_nucleotide() {
        return Ok(Vec::new());
    }
    let excerpt = Excerpt::new(corpus, 2_000_000);
    let counts = excerpt.count(TRIPLETS * GAPS * TRIPLETS, |run, counts: &mut [u32]| {
        let counts = counts.as_chunks_mut::<TRIPLETS>().0.as_chunks_mut::<GAPS>().0;
        let triplets: Vec<u8> =
            words::rolling(&corpus.codes()[run], 3, 2).map(|word| word as u8).collect();
        for (&first, later) in triplets.iter().zip(4..triplets.len()) {
            for (row, &second) in counts[usize::from(first)].iter_mut().zip(&triplets[later..]) {
                row[usize::from(second) % TRIPLETS] += 1;
            }
        }
    })?;
    // By first triplet, gap less one, and second triplet.
    let counts = counts.as_chunks::<TRIPLETS>().0.as_chunks::<GAPS>().0;
    let totals: [f64; GAPS] =
        std::array::from_fn(|gap| counts.iter().flat_map(|rows| rows[gap]).map(f64::from).sum());
    let (all, mut scored) = (totals.iter().sum::<f64>(), Vec::new());
    for pair in 0..TRIPLETS * TRIPLETS {
        let other =
            if rules.strands.contains(&2) { complement::reverse_word(pair, 6) } else { pair };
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
            let excess = Excess::over_background(by_gap[gap], expected(gap));
            // An expectation that is itself a count makes luck about four times as likely.
            if excess.bits >= Excess::least_bits(4 * TRIPLETS * TRIPLETS * GAPS) {
                scored.push((excess.bits, (pair, gap + 1, excess)));
            }
        }
    }
    let letters = excerpt.letters();
    let seed = |(pair, gap, excess): (usize, usize, Excess)| {
        let mut word: Vec<_> = words::unpack(pair, 6, 2).map(Some).collect();
        word.splice(3..3, vec![None; gap]);
        let share = |column: usize, letter| f64::from(word[column] == Some(letter));
        Seed::of_word(word.len(), share, &corpus.composition, *rules.strands.end(), excess, letters)
    };
    Ok(top(scored, 30).map(seed).collect())
}
