//! The kernels against literal versions, at every level.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::align::{Step, align};
use super::gaps::folded;
use super::model::Model;
use crate::Silent;
use crate::profile::letters::LETTERS;
use crate::profile::{Alignment, AlignmentFormat, Options, build_profile};
use crate::simd::levels;
use crate::simd::search::SLOTS;
use crate::simd::search::diagonals::{self, BLOCK, LONGEST, Piece, Seed};
use crate::simd::search::gapped::Columns;
use crate::simd::search::striped::{Forward, Gaps, Stripes, Sum};

type Random = Xoshiro256PlusPlus;

fn random_codes(random: &mut Random, length: usize) -> Vec<u8> {
    let code = |random: &mut Random| {
        let letters = if random.random_bool(0.03) { 27 } else { 20 };
        random.random_range(0..letters)
    };
    (0..length).map(|_| code(random)).collect()
}

/// A copy with substitutions, gaps of up to 60 letters, and random flanks.
fn relative(random: &mut Random, codes: &[u8]) -> Vec<u8> {
    let (changed, flank) = (random.random_range(0.0..0.8), random.random_range(0..40));
    let (mut copy, mut at) = (random_codes(random, flank), 0);
    while at < codes.len() {
        let gap = if random.random_bool(0.2) { 60 } else { 4 };
        let gap = random.random_range(1..gap);
        match random.random_range(0..100) {
            0 => copy.extend(random_codes(random, gap)),
            1 => at += gap,
            _ if random.random_bool(changed) => copy.push(random.random_range(0..20)),
            _ => copy.push(codes[at]),
        }
        at += 1;
    }
    [copy, random_codes(random, flank)].concat()
}

/// The model of a random family whose rows have gaps, and its query's codes.
fn random_model(random: &mut Random, length: usize) -> (Model, Vec<u8>) {
    let query = random_codes(random, length);
    let mut rows = vec![query.iter().map(|&code| LETTERS[usize::from(code)]).collect::<Vec<_>>()];
    for _ in 0..random.random_range(0..8) {
        let cells = rows[0].iter().flat_map(|&letter| match random.random_range(0..12) {
            0 => vec![b'-'],
            1 => vec![letter, b'k', b'd'],
            2..6 => vec![LETTERS[random.random_range(0..20)]],
            _ => vec![letter],
        });
        rows.push(cells.collect());
    }
    let rows =
        Alignment::new(rows.iter().map(|row| ("", row)), Some(AlignmentFormat::A3m)).unwrap();
    let options = Options { assume_protein: true, ..Options::default() };
    (Model::new(&build_profile(&rows, &options, &Silent).unwrap(), &rows), query)
}

/// Smith and Waterman's score with affine gaps, cell by cell.
fn literal_best(model: &Model, target: &[u8]) -> f64 {
    let none = [f64::NEG_INFINITY; 3];
    let (mut above, mut best) = (vec![none; model.length()], 0.0);
    for &letter in target {
        let mut row = vec![none; model.length()];
        for (i, gaps) in model.gap_scores.iter().enumerate() {
            let (gaps, mut before) = (gaps.map(f64::from), 0.0);
            if i > 0 {
                let left = model.gap_scores[i - 1].map(f64::from);
                before = above[i - 1].into_iter().fold(0.0, f64::max);
                row[i][2] =
                    (row[i - 1][0] + left.delete_open).max(row[i - 1][2] + left.delete_extend);
            }
            row[i][0] = before + f64::from(model.scores[i][usize::from(letter)]);
            row[i][1] = (above[i][0] + gaps.insert_open).max(above[i][1] + gaps.insert_extend);
            best = row[i][0].max(best);
        }
        above = row;
    }
    best
}

/// Checks the best alignment's score, and that its steps add up to it.
fn check_alignment(model: &Model, target: &[u8]) -> f64 {
    let expected = literal_best(model, target);
    for &level in levels() {
        let found = align(level, model, (target, 0..target.len()), &mut Vec::new(), &Silent);
        let Some(path) = found.unwrap() else {
            assert_eq!(expected, 0.0);
            continue;
        };
        let (mut sum, mut before, mut ends) = (0.0, Step::Match, (0, 0));
        for (step, column, letter) in path.cells() {
            let gaps = model.gap_scores[column.saturating_sub(1)];
            sum += match (before, step) {
                (_, Step::Match) => model.scores[column][usize::from(target[letter])],
                (Step::Match, Step::Insertion) => gaps.insert_open,
                (Step::Match, Step::Deletion) => gaps.delete_open,
                (Step::Insertion, Step::Insertion) => gaps.insert_extend,
                (Step::Deletion, Step::Deletion) => gaps.delete_extend,
                _ => panic!("an insertion beside a deletion"),
            };
            (before, ends) = (step, (column + 1, letter + 1));
        }
        assert_eq!([sum, path.score].map(f64::from), [expected; 2], "{}", level.name());
        assert_eq!((before, ends), (Step::Match, (path.columns.end, path.letters.end)));
    }
    expected
}

/// The forward algorithm in logarithms, with a probability for each step between states.
fn literal_sum(odds: &[[f32; SLOTS]], steps: &[Gaps<f64>], target: &[u8]) -> f64 {
    let add = |a: f64, b: f64| {
        if a.max(b) < -1e300 { a } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
    };
    let none = [f64::NEG_INFINITY; 3];
    let (mut above, mut total) = (vec![none; odds.len()], f64::NEG_INFINITY);
    let no_gap = |gaps: &Gaps<f64>| (1.0 - gaps.insert_open - gaps.delete_open).ln();
    for &letter in target {
        let mut row = vec![none; odds.len()];
        for (i, gaps) in steps.iter().enumerate() {
            let mut before = 0.0;
            if i > 0 {
                let (left, [m, inserted, deleted]) = (&steps[i - 1], above[i - 1]);
                let closed = add(
                    inserted + (1.0 - left.insert_extend).ln(),
                    deleted + (1.0 - left.delete_extend).ln(),
                );
                before = add(before, add(m + no_gap(left), closed));
                row[i][2] = add(
                    row[i - 1][0] + left.delete_open.ln(),
                    row[i - 1][2] + left.delete_extend.ln(),
                );
            }
            row[i][0] = before + f64::from(odds[i][usize::from(letter)]).ln();
            row[i][1] =
                add(above[i][0] + gaps.insert_open.ln(), above[i][1] + gaps.insert_extend.ln());
            total = add(total, row[i][0] + no_gap(gaps));
        }
        above = row;
    }
    total / std::f64::consts::LN_2
}

/// The seeds of one piece and its first separator in one target, diagonal by diagonal.
fn literal_seeds(piece: &Piece, target: &[u8]) -> Vec<(usize, usize)> {
    let columns = [piece.scores, &[[i8::MIN; SLOTS]]].concat();
    let (mut sums, mut seeds) = (vec![0; columns.len()], Vec::new());
    for (at, &letter) in target.iter().enumerate() {
        sums.rotate_right(1);
        sums[0] = 0;
        for (column, (sum, scores)) in sums.iter_mut().zip(&columns).enumerate() {
            *sum = (*sum + i32::from(scores[usize::from(letter)])).clamp(0, 255);
            if *sum > piece.threshold.into() && (at % 2 == 1 || at + 1 == target.len()) {
                seeds.push((at / BLOCK * BLOCK, column / BLOCK * BLOCK));
            }
        }
    }
    seeds
}

/// The best score with one state for both kinds of gap, with no limit to its size.
fn literal_gapped(scores: &[[i8; SLOTS]], open: &[i8], extend: i32, target: &[u8]) -> i32 {
    let (mut above, mut best) = (vec![(0, 0); scores.len() + 1], 0);
    for &letter in target {
        let mut row = vec![(0, 0); scores.len() + 1];
        for i in 0..scores.len() {
            let matched = (above[i].0 + i32::from(scores[i][usize::from(letter)])).max(0);
            let skipped = above[i + 1].1.max(row[i].1);
            row[i + 1] =
                (matched.max(skipped), (matched - i32::from(open[i])).max(skipped - extend));
            best = best.max(matched);
        }
        above = row;
    }
    best
}

#[test]
fn a_long_alignment_is_traced_through_its_checkpoints() {
    let random = &mut Random::seed_from_u64(1);
    let (model, query) = random_model(random, 3000);
    let target = [&query[..1400], &query[1500..], &relative(random, &query[..900])].concat();
    assert!(check_alignment(&model, &target) > f64::from(i16::MAX));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    #[test]
    fn alignments_are_smith_and_watermans(seed: u64, length in prop_oneof![1..40usize, 40..500usize]) {
        let random = &mut Random::seed_from_u64(seed);
        let (model, query) = random_model(random, length);
        for target in [relative(random, &query), random_codes(random, seed as usize % 200), query] {
            check_alignment(&model, &target);
        }
    }

    #[test]
    fn sums_are_those_of_the_hidden_markov_model(seed: u64, length in 1..300usize) {
        let random = &mut Random::seed_from_u64(seed);
        let (model, query) = random_model(random, length);
        let odds: Vec<_> = model.scores.iter().map(|all| all.map(|s| (s / 16.0).exp2())).collect();
        let mut chance = |most: f64| random.random_range(most / 20.0..most);
        let steps = (0..length).map(|_| Gaps {
            insert_open: chance(0.2),
            insert_extend: chance(0.9),
            delete_open: chance(0.2),
            delete_extend: chance(0.9),
        });
        let steps: Vec<_> = steps.collect();
        let (emissions, gaps): (Vec<_>, Vec<_>) = (odds.iter().zip(folded(&steps)))
            .map(|(odds, (no_gap, gaps))| (odds.map(|o| o * no_gap as f32), gaps.map(|w| w as f32)))
            .unzip();
        let stripes = Stripes::<Sum>::new(&emissions, &gaps);
        for target in [relative(random, &query[..length.min(60)]), random_codes(random, 150), query] {
            let sum = |&level| {
                let mut forward = Forward::new(&stripes);
                target.chunks(50).for_each(|letters| forward.extend(level, letters));
                forward.bits()
            };
            let (sums, expected) = (levels().iter().map(sum).collect::<Vec<_>>(), literal_sum(&odds, &steps, &target));
            prop_assert!(sums.iter().all(|&sum| sum == sums[0]));
            prop_assert!(target.is_empty() || (sums[0] - expected).abs() < 1e-3, "{sums:?} {expected}");
        }
    }

    #[test]
    fn seeds_do_not_depend_on_the_packing(seed: u64, lengths in prop::collection::vec(1..=LONGEST, 1..6)) {
        let random = &mut Random::seed_from_u64(seed);
        let models: Vec<_> = lengths.iter().map(|&length| random_model(random, length)).collect();
        let targets: Vec<_> = models.iter().map(|(_, query)| relative(random, query)).collect();
        let piece = |model| Piece { scores: model, threshold: 20 + (seed % 60) as u8 };
        let pieces: Vec<_> = models.iter().map(|(model, _)| piece(&model.bytes)).collect();
        let mut expected = std::collections::BTreeSet::new();
        for (piece, scores) in pieces.iter().enumerate() {
            for (target, codes) in targets.iter().enumerate() {
                let seeds = literal_seeds(scores, codes).into_iter();
                expected.extend(seeds.map(|(letter, column)| Seed { piece, target, letter, column }));
            }
        }
        for &level in levels() {
            let mut found = std::collections::BTreeSet::new();
            for pack in diagonals::pack(level, &pieces) {
                pack.seed(&mut targets.iter().map(Vec::as_slice), &mut |seed| _ = found.insert(seed));
            }
            prop_assert_eq!(&found, &expected);
        }
    }

    #[test]
    fn gapped_bytes_are_exact_until_they_overflow(seed: u64, length in 1..120usize, count in 0..150usize) {
        let random = &mut Random::seed_from_u64(seed);
        let (model, query) = random_model(random, length);
        let open: Vec<i8> = (0..length).map(|_| random.random_range(2..40)).collect();
        let targets: Vec<_> = (0..count).map(|_| relative(random, &query)).chain([vec![], query.clone()]).collect();
        let targets: Vec<_> = targets.iter().map(Vec::as_slice).collect();
        let literal = |target: &&[u8]| literal_gapped(&model.bytes, &open, 2, target).min(255) as u8;
        let expected: Vec<_> = targets.iter().map(literal).collect();
        let columns = Columns::new(&model.bytes, open.iter().copied(), 2);
        for &level in levels() {
            prop_assert_eq!(&columns.best_scores(level, &targets), &expected);
        }
    }
}
