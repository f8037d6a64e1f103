//! Profiles: the purge against a literal one, and no panic on any input.

use parsimotif::io::Source;
use parsimotif::io::alignment::read_alignments;
use parsimotif::io::pssm::{ProfileFormat, read_profile, read_profiles, write_profile};
use parsimotif::profile::{
    Alignment, Options, Profile, Pseudocounts, build_profile, build_profiles,
};
use parsimotif::{Error, Silent, simd};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const OFF: u8 = b' ';
const FORMATS: [ProfileFormat; 3] =
    [ProfileFormat::Ascii, ProfileFormat::Checkpoint, ProfileFormat::Tsv];

fn protein() -> Options {
    Options { assume_protein: true, ..Options::default() }
}

fn alignment(rows: &[Vec<u8>]) -> Alignment {
    Alignment::new(rows.iter().map(|row| ("", row)), None).unwrap()
}

fn text(profile: &Profile, format: ProfileFormat) -> Vec<u8> {
    let mut text = Vec::new();
    write_profile(&mut text, profile, format).unwrap();
    text
}

fn source(text: &[u8]) -> Source<'_> {
    Source::new("memory", text, &Silent).unwrap()
}

/// Rows near the purge's threshold, broken by long gaps, with Xs where runs start.
fn close_relatives(seed: u64) -> Vec<Vec<u8>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (length, unknown) = (rng.random_range(1..150), [0.0, 0.01, 0.2][seed as usize % 3]);
    let mut rows: Vec<Vec<u8>> = vec![(0..length).map(|i| b"MKWLEH"[i % 6]).collect()];
    for _ in 0..rng.random_range(1..if seed.is_multiple_of(10) { 400 } else { 60 }) {
        let mut row = rows[rng.random_range(0..rows.len())].clone();
        let (rate, refill) = (rng.random_range(0.0..0.1), rng.random_bool(0.3));
        for cell in &mut row {
            if if b"-X".contains(cell) { refill } else { rng.random_bool(rate) } {
                *cell = b"MKWLEH"[rng.random_range(0..6)];
            }
        }
        if rng.random_bool(0.4) {
            let start = rng.random_range(0..length);
            let end = length.min(start + rng.random_range(8..14));
            row[start..end].fill(b'-');
            if end < length && unknown > 0.0 && rng.random_bool(0.5) {
                row[end] = b'X';
            }
        }
        if rng.random_bool(0.3) {
            row.iter_mut().filter(|_| rng.random_bool(unknown)).for_each(|cell| *cell = b'X');
        }
        rows.push(row);
    }
    rows
}

fn literal_trim(a: &[u8], c: &mut [u8], is_query: bool) {
    let covered: Vec<_> = (0..a.len()).map(|i| c[i] != OFF || (!is_query && a[i] != OFF)).collect();
    let mut start = 0;
    for run in covered.chunk_by(|x, y| x == y) {
        let end = start + run.len();
        let counted: Vec<_> = (start..end).filter(|&i| a[i] != b'X' && c[i] != b'X').collect();
        let same = counted.iter().filter(|&&i| c[i] != OFF && a[i] == c[i]).count();
        if run[0] && same as f64 / counted.len() as f64 >= if is_query { 1.0 } else { 0.94 } {
            c[if start == 0 { 0 } else { counted[0] }..end].fill(OFF);
        }
        start = end;
    }
}

/// psiblast's order of trims, over all pairs.
fn literal_depths(mut rows: Vec<Vec<u8>>) -> Vec<u32> {
    let length = rows[0].len();
    for row in &mut rows {
        let mut start = 0;
        for run in row.chunk_by_mut(|x, y| x == y) {
            if run[0] == b'-' && (start == 0 || start + run.len() == length || run.len() >= 10) {
                run.fill(OFF);
            }
            start += run.len();
        }
    }
    let count = rows.len();
    let by_distance = (1..count).flat_map(|d| (1..count - d).map(move |a| (a, a + d)));
    for (a, c) in (1..count).map(|c| (0, c)).chain(by_distance) {
        let (earlier, later) = rows.split_at_mut(c);
        literal_trim(&earlier[a], &mut later[0], a == 0);
    }
    (0..length).map(|i| rows.iter().filter(|row| row[i] != OFF).count() as u32).collect()
}

#[test]
fn the_purge_is_the_literal_one_at_every_level() {
    for seed in 0..1000 {
        let rows = close_relatives(seed);
        let level = simd::levels()[seed as usize % simd::levels().len()];
        simd::set_level(level.name()).unwrap();
        let profile = build_profile(&alignment(&rows), &protein(), &Silent).unwrap();
        assert_eq!(profile.depths().unwrap(), literal_depths(rows), "seed {seed}");
    }
}

/// More rows than a tile of sketches holds, from one or two families, whole or in fragments.
fn deep_families(seed: u64) -> Vec<Vec<u8>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (length, rate) = (rng.random_range(40..100), rng.random_range(0.04..0.1));
    let row = |index: usize| {
        let family = usize::from(seed % 2 == 1 && index % 3 == 1);
        let mut row: Vec<_> = (0..length).map(|i| b"MKWLEH"[(i + family) % 6]).collect();
        for cell in &mut row {
            if rng.random_bool(rate) {
                *cell = b"ARNDCQGIFPSX"[rng.random_range(0..12)];
            }
        }
        if index > 0 && rng.random_bool(0.3) {
            row[..rng.random_range(0..length / 2)].fill(b'-');
            row[rng.random_range(length / 2..length)..].fill(b'-');
        }
        row
    };
    (0..1500).map(row).collect()
}

#[test]
fn the_purge_of_deep_alignments_is_the_literal_one_at_every_level() {
    for seed in 0..4 {
        let rows = deep_families(seed);
        let (alignment, depths) = (alignment(&rows), literal_depths(rows));
        for level in simd::levels() {
            simd::set_level(level.name()).unwrap();
            let profile = build_profile(&alignment, &protein(), &Silent).unwrap();
            assert_eq!(profile.depths().unwrap(), depths, "seed {seed}, {}", level.name());
        }
    }
}

#[test]
fn a_batch_keeps_its_order_and_its_failures_apart() {
    let alignments = [&b"MKW"[..], b"ACGT", b"HEWLE"].map(|row| alignment(&[row.to_vec()]));
    let profiles = build_profiles(&alignments, &Options::default(), &Silent).unwrap();
    let lengths: Vec<_> = profiles.iter().map(|p| p.as_ref().ok().map(Profile::length)).collect();
    assert_eq!(lengths, [Some(3), None, Some(5)]);
    let cancelled = std::sync::atomic::AtomicBool::new(true);
    let outcome = build_profiles(&alignments, &Options::default(), &cancelled);
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

fn pseudocounts() -> impl Strategy<Value = Pseudocounts> {
    let fixed = prop_oneof![any::<f64>(), 0.001..100.0].prop_map(Pseudocounts::Fixed);
    prop_oneof![Just(Pseudocounts::Psiblast), Just(Pseudocounts::Mdl), fixed]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_refused_or_gives_profiles_that_round_trip(
        start in "(>a\n|# STOCKHOLM 1.0\n|CLUSTAL W\n|)",
        lines in "((>[ab]?\n|[ab] )?[MWXBU*.mw~-]{3,4}\n|//\n|\n|#=GF ID .\n|.{0,2}\n){0,6}(//)?",
        pseudocounts in pseudocounts(),
    ) {
        let file = start + &lines;
        for alignment in read_alignments(source(file.as_bytes()), None).unwrap_or_default() {
            let options = Options { pseudocounts, ..protein() };
            let Ok(profile) = build_profile(&alignment, &options, &Silent) else { continue };
            prop_assert_eq!(profile.to_motif()?.width(), profile.length());
            for format in FORMATS {
                let copy = read_profile(source(&text(&profile, format)))?;
                prop_assert_eq!(copy.scores(), profile.scores());
            }
        }
    }

    #[test]
    fn a_damaged_profile_is_refused_or_can_be_used(
        format in 0..3_usize,
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4_usize, "[-{},\"'\n\t X0-9]{0,3}|32767|e9|nan"),
            1..4,
        ),
    ) {
        let rows = [b"MXW".to_vec(), b"-KF".to_vec()];
        let mut file = text(&build_profile(&alignment(&rows), &protein(), &Silent)?, FORMATS[format]);
        for (place, removed, inserted) in edits {
            let start = place.index(file.len());
            file.splice(start..file.len().min(start + removed), inserted.bytes());
        }
        for profile in read_profiles(source(&file)).unwrap_or_default() {
            prop_assert_eq!(profile.to_motif()?.width(), profile.length());
            let copy = read_profile(source(&text(&profile, ProfileFormat::Checkpoint)))?;
            prop_assert_eq!(copy.scores(), profile.scores());
        }
    }
}
