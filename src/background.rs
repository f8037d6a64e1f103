//! The background that motifs are scored against: a Markov chain of any order.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::checks::{checked_sum, distribution};
use crate::limits::{self, Limit};
use crate::sequences::words;
use crate::sums::add_to;
use crate::{Alphabet, Error, Result, Sequences};

/// Robinson and Robinson's amino acid frequencies, in the order of [`Alphabet::Protein`].
pub const ROBINSON: [f64; 20] = [
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142,
    0.09019, 0.05744, 0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441,
];

/// The most bits of a word that indexes a table: order 9 for nucleotides, and 3 for protein.
const WORD_BITS: usize = 20;

/// Robinson's frequencies for protein, and equal ones for any other alphabet.
pub fn standard(alphabet: &Alphabet) -> Vec<f64> {
    match alphabet {
        Alphabet::Protein => ROBINSON.to_vec(),
        _ => vec![1.0 / alphabet.size() as f64; alphabet.size()],
    }
}

/// The probability of each letter, given the letters before it: as many as the chain's order.
/// [`Background::read`] takes one from a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Background {
    alphabet: Alphabet,
    /// For each order from 0, the probability of a packed word's last letter given the others.
    tables: Vec<Vec<f64>>,
}

impl Background {
    /// The background of order 0 with these letter frequencies, which must sum to 1.
    pub fn new(alphabet: &Alphabet, frequencies: &[f64]) -> Result<Self> {
        let frequencies = distribution("background", frequencies, alphabet.size())?;
        Ok(Self { alphabet: alphabet.clone(), tables: vec![frequencies] })
    }

    /// The background of order 0 with the [`standard`] frequencies.
    pub fn standard(alphabet: &Alphabet) -> Self {
        Self { alphabet: alphabet.clone(), tables: vec![standard(alphabet)] }
    }

    /// Fits a chain to the unambiguous words of the forward strand. If some letter never follows
    /// a context, every count after that context is raised by 1, so that no probability is 0.
    pub fn fit(sequences: &Sequences, order: usize) -> Result<Self> {
        let mut counts = WordCounts::zeros(sequences.alphabet(), order)?;
        counts.add(sequences);
        counts.fit()
    }

    /// Fits a chain to the `counts` of the words of `order + 1` letters, each raised by
    /// `pseudocount`. A word's index is its codes at [`Alphabet::bits_per_letter`] bits each, the
    /// first letter highest. Lower orders count the words' last letters.
    pub fn from_word_counts(
        alphabet: &Alphabet,
        order: usize,
        counts: &[f64],
        pseudocount: f64,
    ) -> Result<Self> {
        let counts = WordCounts::from_longest(alphabet, order, counts)?;
        let pseudocount = checked_sum("pseudocount", &[pseudocount])?;
        counts.normalised(|_| pseudocount)
    }

    /// The alphabet.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The number of earlier letters that a letter depends on.
    pub fn order(&self) -> usize {
        self.tables.len() - 1
    }

    /// The frequency of each letter.
    pub fn frequencies(&self) -> &[f64] {
        &self.tables[0][..self.alphabet.size()]
    }

    /// The frequencies, if they are of `alphabet`'s letters.
    pub(crate) fn frequencies_of(&self, name: &'static str, alphabet: &Alphabet) -> Result<&[f64]> {
        let error = || Error::argument(name, format!("it is {}, not {alphabet}", self.alphabet));
        self.alphabet.shares_codes_with(alphabet).then(|| self.frequencies()).ok_or_else(error)
    }

    /// The probability of each letter after the codes of `context`. Only its last
    /// [`order`](Self::order) letters count, and none before an ambiguous one.
    pub fn conditional(&self, context: &[u8]) -> &[f64] {
        let (size, bits) = (self.alphabet.size(), self.alphabet.bits_per_letter());
        let recent = context.iter().rev().take(self.order());
        let order = recent.take_while(|&&code| usize::from(code) < size).count();
        &self.tables[order][words::pack(&context[context.len() - order..], bits) << bits..][..size]
    }

    /// [`conditional`](Self::conditional) probabilities by packed word of `order + 1` letters.
    pub(crate) fn table(&self, order: usize) -> &[f64] {
        &self.tables[order]
    }

    /// Draws a sequence of each of the `lengths`.
    pub fn sample(&self, lengths: &[usize], seed: u64) -> Result<Sequences> {
        let (mut rng, mut codes) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
        for &length in lengths {
            codes.try_reserve(limits::SEQUENCE_LENGTH.check(length)?).map_err(Error::Memory)?;
            let start = codes.len();
            for _ in 0..length {
                let (mut rest, row) = (rng.random::<f64>(), self.conditional(&codes[start..]));
                let is_drawn = |p: &f64| {
                    rest -= p;
                    rest < 0.0
                };
                codes.push(row.iter().position(is_drawn).unwrap_or(row.len() - 1) as u8);
            }
        }
        Sequences::from_codes(self.alphabet.clone(), codes, lengths.iter().copied())
    }
}

/// For each order from 0, the count of every packed word that is one letter longer.
pub(crate) struct WordCounts<'a> {
    alphabet: &'a Alphabet,
    pub tables: Vec<Vec<f64>>,
}

impl<'a> WordCounts<'a> {
    /// The highest order that an alphabet's tables may have.
    pub fn highest_order(alphabet: &Alphabet) -> usize {
        WORD_BITS / alphabet.bits_per_letter() - 1
    }

    pub fn zeros(alphabet: &'a Alphabet, order: usize) -> Result<Self> {
        Limit { what: "the background's order", most: Self::highest_order(alphabet) }
            .check(order)?;
        let table = |length: usize| vec![0.0; 1usize << (length * alphabet.bits_per_letter())];
        Ok(Self { alphabet, tables: (1..=order + 1).map(table).collect() })
    }

    /// See [`Background::from_word_counts`].
    pub fn from_longest(alphabet: &'a Alphabet, order: usize, counts: &[f64]) -> Result<Self> {
        let mut tables = Self::zeros(alphabet, order)?.tables;
        if counts.len() != tables[order].len() {
            refuse!("counts", "has {} values, not {}", counts.len(), tables[order].len());
        }
        checked_sum("counts", counts)?;
        let mut longer = counts;
        for table in tables.iter_mut().rev() {
            longer.chunks(table.len()).for_each(|part| add_to(table, part));
            longer = table;
        }
        Ok(Self { alphabet, tables })
    }

    pub fn add(&mut self, sequences: &Sequences) {
        let (size, bits) = (self.alphabet.size(), self.alphabet.bits_per_letter());
        let letters = sequences.letter_counts().into_iter().take(size);
        self.tables[0].iter_mut().zip(letters).for_each(|(sum, count)| *sum += count as f64);
        for (length, table) in (1..).zip(&mut self.tables).skip(1) {
            let runs = sequences.iter().flat_map(|codes| codes.split(|&code| code == size as u8));
            runs.flat_map(|run| words::rolling(run, length, bits))
                .for_each(|word| table[word] += 1.0);
        }
    }

    /// See [`Background::fit`].
    pub fn fit(self) -> Result<Background> {
        if self.tables[0].iter().all(|&count| count == 0.0) {
            refuse!("background", "the sequences have no unambiguous letter");
        }
        self.normalised(|row| f64::from(row.contains(&0.0)))
    }

    /// Scales the counts after each context to sum to 1, with a `pseudocount` that depends on
    /// them. A context with no counts at all takes the probabilities of the next lower order.
    pub fn normalised(mut self, pseudocount: impl Fn(&[f64]) -> f64) -> Result<Background> {
        let (size, bits) = (self.alphabet.size(), self.alphabet.bits_per_letter());
        let mut lower: &[f64] = &[];
        for table in &mut self.tables {
            for (context, row) in table.chunks_mut(1 << bits).enumerate() {
                let (extra, row) = (pseudocount(&row[..size]), &mut row[..size]);
                match row.iter().sum::<f64>() + extra * size as f64 {
                    0.0 if lower.is_empty() => refuse!("counts", "all are 0"),
                    0.0 => row.copy_from_slice(&lower[(context << bits) % lower.len()..][..size]),
                    total => row.iter_mut().for_each(|count| *count = (*count + extra) / total),
                }
            }
            lower = table;
        }
        Ok(Background { alphabet: self.alphabet.clone(), tables: self.tables })
    }
}
