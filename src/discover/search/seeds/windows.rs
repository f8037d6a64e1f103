//! The thorough search for few or weak sites: every window is tried as a motif of its own.
//!
//! A window is scored by its best match in each other sequence. That is quadratic in the letters,
//! so a large input lends only some of its sequences.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Seed, top};
use crate::complement;
use crate::discover::corpus::Corpus;
use crate::discover::objective::sequences::SequenceCode;
use crate::discover::options::{Rules, SiteModel};
use crate::simd::discover::{SEED_LANES, best_windows};
use crate::{Result, simd};

/// Scores are whole numbers of these parts of a bit.
const UNITS_PER_BIT: f64 = 8.0;
/// The most letters that seeds come from. They are compared with six times as many.
const SEED_LETTERS: usize = 4_096;
/// Seeds that are scored together: their sums stay in the first-level cache.
const TILE: usize = 1024;

/// The runs of a sequence or part of one, of which only the best window counts.
type Piece = Vec<Range<usize>>;

/// The best windows of several widths.
pub(in crate::discover::search) fn resembled(code: &SequenceCode) -> Result<Vec<Seed>> {
    let SequenceCode { corpus, rules, sample, .. } = *code;
    let widest = rules.max_width.min(corpus.open.longest()).max(rules.min_width);
    // In many sequences, words have found the short motifs and the sharp ones.
    let has_many = corpus.sequences.len() > 200;
    // Close enough together for EM to reach any width between them.
    let widths: &[usize] = if has_many { &[12, 22] } else { &[8, 13, 20, 28] };
    let mut widths: Vec<_> =
        widths.iter().map(|&width| width.clamp(rules.min_width, widest)).collect();
    widths.dedup();
    // A step of EM costs the letters times the alphabet's size squared.
    let count = (1_000_000 / sample.letters.max(1) / corpus.composition.len().pow(2)).clamp(2, 16);
    let letters = SEED_LETTERS >> usize::from(has_many);
    let by_width = widths.into_par_iter().map(|width| of_width(code, width, count, letters));
    Ok(by_width.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The best `count` windows among so many letters that do not overlap much, best first.
fn of_width(
    code: &SequenceCode,
    width: usize,
    count: usize,
    seed_letters: usize,
) -> Result<Vec<Seed>> {
    let SequenceCode { corpus, rules, columns: code, .. } = *code;
    let pieces = pieces(corpus, rules, width, 6 * seed_letters);
    // The position and piece of every letter that seeds come from.
    let letters: Vec<(usize, usize)> = (pieces.iter().enumerate())
        .flat_map(|(index, piece)| piece.iter().cloned().flatten().map(move |at| (at, index)))
        .take(seed_letters)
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
    let targets: Vec<_> = pieces.iter().map(|piece| targets(corpus, rules, piece, width)).collect();
    // What a sequence saves, if half of them hold a site, by the score of its best window.
    const LOWEST: i16 = -8 * UNITS_PER_BIT as i16;
    let savings: Vec<f32> = (LOWEST..=-LOWEST)
        .map(|units| (0.5 + (f64::from(units) / UNITS_PER_BIT - 1.0).exp2()).log2() as f32)
        .collect();

    let mut totals = vec![0.0f32; letters.len()];
    totals.par_chunks_mut(TILE).enumerate().try_for_each(|(tile, totals)| {
        let profiles: Vec<&[i16]> = profiles.iter().map(|row| &row[tile * TILE..]).collect();
        let (mut best, mut diagonals) =
            (vec![0; totals.len().next_multiple_of(SEED_LANES)], Vec::new());
        for (piece, targets) in targets.iter().enumerate() {
            corpus.monitor.check()?;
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
    let seed = |start: usize| {
        let matrix = Array2::from_shape_fn((width, size), |(column, a)| {
            columns[usize::from(codes[start + column])][a]
        });
        Seed::new(matrix, *rules.strands.end(), density)
    };
    Ok(chosen.into_iter().map(seed).collect())
}

/// The first pieces that have up to so many letters together.
fn pieces(corpus: &Corpus, rules: &Rules, width: usize, most_letters: usize) -> Vec<Piece> {
    // A long sequence counts as several, and as more if it is known to have many sites.
    let most = if rules.site_model == Some(SiteModel::AnyNumber) { 120 } else { SEED_LETTERS };
    let of_sequence = |index: usize| {
        let span = corpus.sequences.span(index);
        span.step_by(most).map(move |start| {
            let runs = corpus.open.within(index, start..start + most + width - 1);
            runs.filter(|run| run.len() >= width).collect::<Piece>()
        })
    };
    let mut letters = 0;
    let has_room = |piece: &Piece| {
        letters += piece.iter().map(Range::len).sum::<usize>();
        letters <= most_letters
    };
    (0..corpus.sequences.len())
        .flat_map(of_sequence)
        .filter(|piece| !piece.is_empty())
        .take_while(has_room)
        .collect()
}

/// Each strand of each run, with what every window adds to a score: its background bits, less those
/// that say where it is.
fn targets(
    corpus: &Corpus,
    rules: &Rules,
    piece: &Piece,
    width: usize,
) -> Vec<(Vec<u8>, Vec<i16>)> {
    let strands = *rules.strands.end();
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
