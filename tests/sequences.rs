use std::collections::HashMap;

use parsimotif::{Alphabet, Preserve, Region, Result, Sequences, Silent, Strand};
use proptest::collection::vec;
use proptest::prelude::*;

/// The words of each stretch between ambiguous letters, sorted.
fn words(sequences: &Sequences, length: usize) -> Vec<Vec<&[u8]>> {
    let ambiguous = sequences.alphabet().size() as u8;
    let runs = sequences.iter().flat_map(|codes| codes.split(|&code| code == ambiguous));
    let mut words: Vec<Vec<_>> = runs.map(|run| run.windows(length).collect()).collect();
    words.iter_mut().for_each(|words| words.sort());
    words
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_shuffle_keeps_what_it_promises(
        alphabet in prop::sample::select(vec!["dna", "protein", "ACGTW"]),
        texts in vec("[ACGTW]{0,40}X{0,2}[ACGT]{0,9}", 0..4),
        seed in any::<u64>(),
    ) {
        let sequences = Sequences::new(texts, Some(alphabet.parse()?))?;
        for (preserve, length) in [(Preserve::Letters, 1), (Preserve::Pairs, 1), (Preserve::Pairs, 2)] {
            let shuffled = sequences.shuffled(preserve, seed, &Silent)?;
            prop_assert_eq!(words(&shuffled, length), words(&sequences, length));
            prop_assert_eq!(shuffled, sequences.shuffled(preserve, seed, &Silent)?);
        }
    }

    #[test]
    fn a_batch_equals_its_own_texts_encoded(texts in vec("[ACGTacgtN]{0,30}", 0..8), first in 0..8usize, letters in 0..90usize) {
        let (first, mut taken) = (first.min(texts.len()), Vec::<&str>::new());
        for text in &texts[first..] {
            if taken.concat().len() < letters {
                taken.push(text.as_str());
            }
        }
        let batch = Sequences::new(&texts, Some(Alphabet::Dna))?.batch(first, letters)?;
        let wanted = Sequences::new(&taken, Some(Alphabet::Dna))?;
        prop_assert!(batch.mask_lower_case().iter().eq(wanted.mask_lower_case().iter()));
        for index in 0..batch.len() { prop_assert_eq!(batch.name(index), format!("seq{}", first + index + 1)); }
    }
}

#[test]
fn a_shuffle_draws_its_orders_equally_often() -> Result<()> {
    // In the second, A is followed by C, G and T in any order, and last by itself.
    for (text, preserve) in [("ACG", Preserve::Letters), ("ACAGATAA", Preserve::Pairs)] {
        let shuffled = Sequences::new([text; 6000], None)?.shuffled(preserve, 0, &Silent)?;
        let mut counts = HashMap::new();
        shuffled.iter().for_each(|codes| *counts.entry(codes).or_insert(0) += 1);
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
    }
    Ok(())
}

#[test]
#[should_panic(expected = "out of bounds")]
fn a_bad_index_is_not_hidden() {
    let sequences = Sequences::new(["ACGT"], None).unwrap();
    assert_eq!(sequences.get(1), None);
    sequences.codes(1);
}

#[test]
fn a_placed_window_spells_the_same_in_the_chromosome() {
    let read = |text: &str, strand| -> String {
        let complement = |base| "TGCA".chars().nth("ACGT".find(base).unwrap()).unwrap();
        if strand == Strand::Forward {
            text.into()
        } else {
            text.chars().rev().map(complement).collect()
        }
    };
    let chromosome = "GGATCACGTTAGCCATAAGC";
    for (cut, site) in Strand::BOTH.into_iter().flat_map(|cut| Strand::BOTH.map(|site| (cut, site)))
    {
        let region = Region { chromosome: "1".into(), start: 3, end: 17, strand: cut };
        let (span, strand) = region.place(2..7, site);
        assert_eq!(
            read(&chromosome[span], strand),
            read(&read(&chromosome[3..17], cut)[2..7], site)
        );
    }
}
