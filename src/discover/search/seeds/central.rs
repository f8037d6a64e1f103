//! Words that are commoner in the middle of the sequences than towards their ends.
//!
//! The background plays no part, so this shows what it would take for its own, such as a run of U.

use super::{Excerpt, Excess, Seed, top};
use crate::Result;
use crate::complement;
use crate::discover::corpus::Corpus;
use crate::discover::objective::positions::Positions;
use crate::discover::options::Rules;
use crate::sequences::words;

/// The most central words of ten bits, best first.
pub(in crate::discover::search) fn enriched(corpus: &Corpus, rules: &Rules) -> Result<Vec<Seed>> {
    let (excerpt, shift) =
        (Excerpt::new(corpus, 1_000_000), corpus.sequences.alphabet().bits_per_letter());
    let (length, strands) = ((10 / shift).clamp(1, rules.max_width), *rules.strands.end());
    let size = 1 << (length * shift);
    let counts = excerpt.sample.count(2 * size, |index, counts: &mut [u32]| {
        let span = excerpt.part(index);
        let starts = (span.len() + 1).saturating_sub(length);
        let middle = span.start + starts / 3..span.start + starts - starts / 3;
        for run in corpus.open.within(index, span) {
            for (word, start) in
                words::rolling(&corpus.codes()[run.clone()], length, shift).zip(run)
            {
                counts[2 * word + usize::from(middle.contains(&start))] += 1;
            }
        }
        corpus.monitor.check()
    })?;
    let counts = counts.as_chunks::<2>().0;
    let [outside, inside] =
        [0, 1].map(|part| counts.iter().map(|counts| f64::from(counts[part])).sum::<f64>() + 1.0);
    let score = |word: usize| {
        let other = if strands == 2 { complement::reverse_word(word, length) } else { word };
        let [there, here] = [0, 1].map(|part| {
            f64::from(counts[word][part] + if other == word { 0 } else { counts[other][part] })
        });
        let excess = Excess::over_others(here, there, outside / inside);
        (word <= other && excess.bits >= Excess::least_bits(size))
            .then_some((excess.bits, (word, excess)))
    };
    let seed = |(word, excess)| {
        let (letters, third): (Vec<_>, _) =
            (words::unpack(word, length, shift).collect(), corpus.all.longest as isize / 3);
        let share = |column: usize, letter| f64::from(letters[column] == letter);
        let seed =
            Seed::of_word(length, share, &corpus.composition, strands, excess, excerpt.letters());
        Seed { positions: Positions::within(-third..third + 1, 4.0), ..seed }
    };
    Ok(top((0..size).filter_map(score).collect(), 20).map(seed).collect())
}
