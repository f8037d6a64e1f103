//! Seeded shuffles that keep the letters, or the pairs of letters.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

/// What a [shuffle](crate::Sequences::shuffled) leaves as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preserve {
    /// The count of every letter.
    Letters,
    /// The count of every pair of neighbours, and so the first and the last letter too.
    Pairs,
}

pub(crate) struct Shuffler {
    preserve: Preserve,
    rng: Xoshiro256PlusPlus,
    /// For each letter, the letters that follow it, last first.
    successors: Vec<Vec<u8>>,
}

impl Shuffler {
    pub fn new(letters: usize, preserve: Preserve, seed: u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { preserve, rng, successors: vec![Vec::new(); letters] }
    }

    /// Shuffles unambiguous letters.
    pub fn shuffle(&mut self, codes: &mut [u8]) {
        if self.preserve == Preserve::Letters {
            return codes.shuffle(&mut self.rng);
        }
        for pair in codes.windows(2).rev() {
            self.successors[usize::from(pair[0])].push(pair[1]);
        }
        // A walk in which each letter keeps its last successor cannot end before all are used.
        for (_, earlier) in self.successors.iter_mut().filter_map(|all| all.split_first_mut()) {
            earlier.shuffle(&mut self.rng);
        }
        let next = |&code: &u8| self.successors[usize::from(code)].pop();
        let walk = std::iter::successors(codes.first().copied(), next);
        codes.iter_mut().zip(walk).for_each(|(code, next)| *code = next);
    }
}
