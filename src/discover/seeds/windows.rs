//! The thorough search for few or weak sites: every window is tried as a motif of its own.
//!
//! A window is scored by its best match in each other sequence. That is quadratic in the letters,
//! so a large input lends only some of its sequences.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Seed, top};
use crate::discover::columns::ColumnCode;
use crate::discover::corpus::Corpus;
use crate::discover::options::{Rules, SiteModel};
use crate::simd::discover::{SEED_LANES, best_windows};
use crate::{Result, complement, simd};

/// Scores are whole numbers of these parts of a bit.
const UNITS_PER_BIT: f64 = 8.0;
/// The most letters that seeds come from, and are compared with.
const SEED_LETTERS: usize = 4_096;
const TARGET_LETTERS: usize = 24_000;
const MANY_SEQUENCES: usize = 200;
/// Seeds that are scored together: their sums stay in the first-level cache.
const TILE: usize = 1024;
/// Longer sequences count as several, with at most one site and with any number.
const PIECE_FOR_ONE_SITE: usize = 4000;
const PIECE_FOR_MANY_SITES: usize = 120;

/// The runs of a sequence or part of one, of which only the best window counts.
type Piece = Vec<Range<usize>>;

/// The best `count` windows of a width that do not overlap much, best first.
pub(in crate::discover) fn resembled(
    corpus: &Corpus,
    code: &ColumnCode,
    rules: &Rules,
    width: usize,
    count: usize,
) -> Result<Vec<Seed>> {
    let pieces = pieces(corpus, rules, width);
    // The position and piece of every letter that seeds come from.
    let letters: Vec<(usize, usize)> = (pieces.iter().enumerate())
        .flat_map(|(index, piece)| piece.iter().cloned().flatten().map(move |at| (at, index)))
        .take(SEED_LETTERS / thrift(corpus))
        .collect();
    let (codes, size) = (corpus.codes(), corpus.composition.len());
    let columns: Vec<Vec<f64>> = (0..size).map(|letter| code.one_site(letter)).collect();
    let units = |bits: f64| (bits * UNITS_PER_BIT).round() as i16;
    let profiles: Vec<Vec<i16>> = (0..size)
        .map(|letter| {
            let scores: Vec<i16> =
                columns.iter().map(|column| units(column[letter].log2().max(-12.0))).collect();
            let row = letters.iter().map(|&(at, _)| scores[usize::from(codes[at])]);
            row.chain(std::iter::repeat_n(0, width + SEED_LANES)).collect()
        })
        .collect();
    let targets: Vec<_> = pieces.iter().map(|piece| targets(corpus, piece, width)).collect();
    // What a sequence saves, if half of them hold a site, by the score of its best window.
    const LOWEST: i16 = -64;
    let savings: Vec<f32> = (LOWEST..=-LOWEST)
        .map(|units| (0.5 + (f64::from(units) / UNITS_PER_BIT - 1.0).exp2()).log2() as f32)
        .collect();

    let mut totals = vec![0.0f32; letters.len()];
    totals.par_chunks_mut(TILE).enumerate().try_for_each(|(tile, totals)| {
        let profiles: Vec<&[i16]> = profiles.iter().map(|row| &row[tile * TILE..]).collect();
        let (mut best, mut diagonals) =
            (vec![0; totals.len().next_multiple_of(SEED_LANES)], Vec::new());
        for (piece, targets) in targets.iter().enumerate() {
            corpus.engine.monitor.check()?;
            best.fill(LOWEST);
            for (codes, bonuses) in targets {
                best_windows(simd::level(), &profiles, codes, bonuses, &mut diagonals, &mut best);
            }
            for ((total, &best), &(_, own)) in
                totals.iter_mut().zip(&best).zip(&letters[tile * TILE..])
            {
                let beyond_table = f32::from(best.max(-LOWEST) + LOWEST) / UNITS_PER_BIT as f32;
                *total += f32::from(own != piece)
                    * (savings[(best.min(-LOWEST) - LOWEST) as usize] + beyond_table);
            }
        }
        Ok(())
    })?;

    let is_window =
        |window: &&[(usize, usize)]| window[width - 1] == (window[0].0 + width - 1, window[0].1);
    let scored = letters.windows(width).zip(totals).filter(|(window, _)| is_window(window));
    let mut chosen: Vec<usize> = Vec::new();
    for start in
        top(scored.map(|(window, total)| (total.into(), window[0].0)).collect(), count * width)
    {
        if chosen.len() < count && chosen.iter().all(|other| 2 * start.abs_diff(*other) > width) {
            chosen.push(start);
        }
    }
    let density =
        pieces.len() as f64 / pieces.iter().flatten().map(Range::len).sum::<usize>() as f64;
    let seed = |start: usize| Seed {
        motif: Array2::from_shape_fn((width, size), |(column, a)| {
            columns[usize::from(codes[start + column])][a]
        }),
        density,
        strength: 0.0,
        may_be_chance: true,
    };
    Ok(chosen.into_iter().map(seed).collect())
}

/// With many nucleotide sequences, words have had their chance, and half the letters will do.
fn thrift(corpus: &Corpus) -> usize {
    1 + usize::from(corpus.composition.len() <= 4 && corpus.all.iter().len() > MANY_SEQUENCES)
}

fn pieces(corpus: &Corpus, rules: &Rules, width: usize) -> Vec<Piece> {
    let most = if rules.site_model == SiteModel::AnyNumber {
        PIECE_FOR_MANY_SITES
    } else {
        PIECE_FOR_ONE_SITE
    };
    let of_sequence = |&index: &u32| {
        let span = corpus.engine.sequences.span(index as usize);
        span.step_by(most).map(move |start| {
            let runs = corpus.open.within(index as usize, start..start + most + width - 1);
            runs.filter(|run| run.len() >= width).collect::<Piece>()
        })
    };
    let mut letters = 0;
    let has_room = |piece: &Piece| {
        letters += piece.iter().map(Range::len).sum::<usize>();
        letters <= TARGET_LETTERS / thrift(corpus)
    };
    corpus
        .shuffled
        .iter()
        .flat_map(of_sequence)
        .filter(|piece| !piece.is_empty())
        .take_while(has_room)
        .collect()
}

/// Each strand of each run, with what every window adds to a score: its background bits, less those
/// that say where it is.
fn targets(corpus: &Corpus, piece: &Piece, width: usize) -> Vec<(Vec<u8>, Vec<i16>)> {
    let strands = corpus.engine.strands();
    let starts: usize = piece.iter().map(|run| strands * (run.len() + 1 - width)).sum();
    let place = ((starts as f64).log2() * UNITS_PER_BIT) as i32;
    let mut targets = Vec::new();
    for run in piece {
        let codes = &corpus.codes()[run.clone()];
        let lengths = corpus.lengths.windows(run.clone(), width, UNITS_PER_BIT as f32);
        let bonuses: Vec<i16> = lengths.map(|units| (units - place).min(20_000) as i16).collect();
        if strands == 2 {
            targets.push((
                complement::reverse_codes(codes).collect(),
                bonuses.iter().rev().copied().collect(),
            ));
        }
        targets.push((codes.to_vec(), bonuses));
    }
    targets
}
