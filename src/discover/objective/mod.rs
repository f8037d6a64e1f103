//! What a motif is worth, in bits. Nothing else decides whether it is reported, or in what place.
//!
//! There are two messages. [`sequences`] codes the letters themselves, and [`labels`] codes which
//! sequences are the user's and which the control's, or how they rank by a signal.

pub(super) mod columns;
pub(super) mod composition;
pub(super) mod labels;
pub(super) mod minimise;
pub(super) mod model;
pub(super) mod positions;
pub(super) mod ranks;
pub(super) mod rates;
pub(super) mod sequences;
pub(super) mod worth;

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::columns::ColumnCode;
    use super::model::Model;
    use super::positions::Positions;
    use super::rates::Rates;
    use crate::discover::corpus::Corpus;
    use crate::discover::options::SiteModel;
    use crate::em::position::OffsetCounts;
    use crate::{Alphabet, Sequences, Silent};

    /// Random DNA, a share of which has a word at a random place.
    pub fn planted(word: &str, count: usize, length: usize, share: f64, seed: u64) -> Sequences {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let text = |_| {
            let mut text: Vec<u8> = (0..length).map(|_| b"ACGT"[rng.random_range(0..4)]).collect();
            if rng.random_bool(share) {
                let start = rng.random_range(0..=length - word.len());
                text[start..start + word.len()].copy_from_slice(word.as_bytes());
            }
            text
        };
        Sequences::new((0..count).map(text), Some(Alphabet::Dna)).unwrap()
    }

    #[test]
    fn the_column_code_uses_all_its_code_space_and_no_more() {
        for (alphabet, depth) in [(Alphabet::Dna, 6), (Alphabet::Protein, 3)] {
            let size = alphabet.size();
            let code = ColumnCode::new(&alphabet, &crate::background::standard(&alphabet));
            let probability = |column: usize| {
                let mut counts = vec![0.0; size];
                (0..depth).for_each(|place| counts[column / size.pow(place) % size] += 1.0);
                (-code.length(&counts)).exp2()
            };
            let total: f64 = (0..size.pow(depth)).map(probability).sum();
            assert!((total - 1.0).abs() < 1e-3, "{alphabet}: {total}");
        }
    }

    #[test]
    fn any_number_of_sites_is_the_sum_over_all_ways_to_place_them() {
        let sequences = planted("AAAAAAAGATTACA", 3, 26, 1.0, 3);
        let corpus = Corpus::new(&sequences, 1, Some(0), &Silent).unwrap();
        let matrix =
            ndarray::Array2::from_shape_fn((3, 4), |(_, a)| if a == 0 { 0.55 } else { 0.15 });
        let (site_model, positions) = (SiteModel::AnyNumber, Positions::default());
        let model =
            Model { matrix, site_model, rate: 0.1, strands: 1, positions, is_palindrome: false };
        let bits = |index: usize| {
            let (codes, span) = (sequences.codes(index), sequences.span(index));
            let lengths: Vec<f64> = corpus.lengths.each(span).collect();
            let odds = |at: usize| model.matrix[[0, usize::from(codes[at])]] * lengths[at].exp2();
            // The sum over the choices of sites in the first so many letters.
            let mut sums = vec![1.0; 3];
            for end in 3..=codes.len() {
                sums.push(
                    sums[end - 1] + sums[end - 3] * (end - 3..end).map(odds).product::<f64>() / 9.0,
                );
            }
            sums[codes.len()].log2() + 24.0 * 0.9f64.log2()
        };
        let tally = model.expect(&corpus, &corpus.all, true).unwrap();
        assert!((tally.bits - (0..3).map(bits).sum::<f64>()).abs() < 1e-3);
        assert!((tally.motif.row(0).sum() - tally.presence.iter().sum::<f64>()).abs() < 1e-3);
    }

    #[test]
    fn a_second_rate_saves_what_a_table_of_certain_sites_does() {
        let rates = |with: usize, all: usize| {
            Rates::new((0..all).map(|i| f64::from(i < with)), all as f64, 0.5)
        };
        let bits = |with: f64, all: f64| {
            -with * (with / all).log2() - (all - with) * (1.0 - with / all).log2()
        };
        let expected = bits(70.0, 500.0) - bits(50.0, 100.0) - bits(20.0, 400.0) - 101f64.log2();
        assert!((rates(50, 100).excess_over(&rates(20, 400)) - expected).abs() < 0.05);
        assert!(rates(20, 400).excess_over(&rates(50, 100)) < 0.0);
        assert!(rates(25, 100).excess_over(&rates(100, 400)) < 0.0);
    }

    #[test]
    fn positions_find_a_peak_anywhere_and_none_in_even_counts() {
        let even = OffsetCounts { sites: vec![3.0; 101], exposure: vec![1.0; 101] };
        assert!(Positions::fit(&even).is_flat());
        let mut peaked = even;
        peaked.sites[20..24].fill(60.0);
        let positions = Positions::fit(&peaked);
        assert!((positions.weight(-28) / positions.weight(10) - 20.0).abs() < 4.0, "{positions:?}");
    }
}
