//! psiblast's ASCII PSSM.

use std::io::{self, Write};

use super::{Amount, Field, residue};
use crate::io::Source;
use crate::profile::letters::{ALL, IMPOSSIBLE, LETTERS, STANDARD, X, code};
use crate::profile::scores::{implied_targets, with_other_letters};
use crate::profile::{Profile, Statistics};
use crate::{Result, limits};

const TITLE: &str = "Last position-specific scoring matrix computed, weighted observed percentages \
    rounded down, information per position, and relative weight of gapless real matches to \
    pseudocounts";
/// Twenty percentages can each be rounded up.
const MOST_PERCENT: f64 = 120.0;

pub(super) fn write(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let width = score_width(profile);
    write!(out, "\n{TITLE}\n{:9}", "")?;
    for width in [width, 4] {
        let mut letters = LETTERS[..STANDARD].iter().map(|&letter| char::from(letter));
        letters.try_for_each(|letter| write!(out, "{letter:>width$}"))?;
    }
    let mut line = Vec::new();
    for (i, &query) in profile.query.iter().enumerate() {
        line.clear();
        line.push(b'\n');
        push_aligned(&mut line, i as i32 + 1, 5);
        line.extend([b' ', LETTERS[usize::from(query)], b' ', b' ']);
        for &score in &profile.scores[i][..STANDARD] {
            push_aligned(&mut line, score.into(), width);
        }
        line.push(b' ');
        let frequencies = profile.frequencies.as_ref().map_or([0.0; STANDARD], |all| all[i]);
        frequencies.iter().for_each(|f| push_aligned(&mut line, (100.0 * f + 0.5) as i32, 4));
        let is_unknown = query == X || profile.targets[i] == [0.0; STANDARD];
        let weight = profile.gapless_weights.as_ref().map_or(0.0, |weights| weights[i]);
        let space = if is_unknown { "     " } else { " " };
        write!(line, "  {:.2}{space}{weight:.2}", profile.information[i])?;
        out.write_all(&line)?;
    }
    writeln!(out, "\n\n                      K         Lambda")?;
    let labels = ["PSI Ungapped", "PSI Gapped"];
    for (label, Statistics { k, lambda, .. }) in
        labels.iter().zip(profile.statistics.iter().flatten())
    {
        writeln!(out, "{label:21}{k:.4}     {lambda:.4}")?;
    }
    Ok(())
}

/// psiblast sizes the field by the scores of all letters, of which it prints the standard ones.
fn score_width(profile: &Profile) -> usize {
    let shown = |&(letter, &score): &(usize, &i16)| letter < STANDARD || score != IMPOSSIBLE;
    let scores = profile.scores.iter().flat_map(|column| column.iter().enumerate().filter(shown));
    let largest = scores.map(|(_, score)| score.unsigned_abs()).max().unwrap_or(0);
    largest.max(1).ilog10() as usize + 3
}

fn push_aligned(line: &mut Vec<u8>, number: i32, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    line.resize(line.len() + width.saturating_sub(digits.len()), b' ');
    line.extend_from_slice(digits);
}

pub(super) fn starts_at(line: &str) -> bool {
    is_title(line) || letter_order(line).is_some()
}

fn is_title(line: &str) -> bool {
    line.get(..22).is_some_and(|start| start.eq_ignore_ascii_case(&TITLE[..22]))
}

/// The codes of the 20 letters in a header, and whether they come again, over percentages.
fn letter_order(line: &str) -> Option<([usize; STANDARD], bool)> {
    let letter = |word: &str| (word.len() == 1).then(|| usize::from(code(word.as_bytes()[0])));
    let codes = line.split_ascii_whitespace().map(letter).collect::<Option<Vec<_>>>()?;
    let (order, again) = codes.split_first_chunk::<STANDARD>()?;
    let is_complete = (0..STANDARD).all(|code| order.contains(&code));
    (is_complete && (again.is_empty() || again == order)).then_some((*order, !again.is_empty()))
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Profile>> {
    let mut profiles = Vec::new();
    while source.advance_past_comments(b"#")? {
        profiles.push(read_one(source)?);
    }
    Ok(profiles)
}

/// One line of the matrix.
struct Column {
    query: u8,
    scores: [i16; ALL],
    frequencies: [f64; STANDARD],
    /// The information and the weight of gapless matches.
    summary: Option<[f64; 2]>,
}

fn read_one(source: &mut Source) -> Result<Profile> {
    let has_title = is_title(&source.text());
    if has_title {
        source.advance_past_comments(b"#")?;
    }
    let Some((order, has_percentages)) = letter_order(&source.text()) else {
        return Err(source.error(format!("expected the 20 letters but found {}", source.quoted())));
    };
    let (mut columns, mut has_footer, mut footer) = (Vec::new(), false, [None; 2]);
    while source.advance_past_comments(b"#")? {
        let line = source.text().to_ascii_lowercase();
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        has_footer |= words == ["k", "lambda"];
        let parsed = match words[..] {
            ["k", "lambda"] | ["standard", ..] => Ok(()),
            ["psi", kind @ ("ungapped" | "gapped"), k, lambda] => {
                let values = f64::read(k).and_then(|k| Ok([k, f64::read(lambda)?]));
                values.map(|values| footer[usize::from(kind == "gapped")] = Some(values))
            }
            _ if starts_at(&line) => {
                source.put_back();
                break;
            }
            _ => {
                let position = limits::QUERY_LENGTH.check(columns.len() + 1)?;
                parse_column(&line, position, &order, has_percentages).map(|c| columns.push(c))
            }
        };
        parsed.map_err(|message| source.error(message))?;
    }
    if columns.is_empty() || (has_title && !has_footer) {
        return Err(source.error("the PSSM ends before its K and Lambda: it is cut short"));
    }
    Ok(assemble(&columns, footer))
}

fn parse_column(
    line: &str,
    position: usize,
    order: &[usize; STANDARD],
    has_percentages: bool,
) -> std::result::Result<Column, String> {
    let fields: Vec<_> = line.split_ascii_whitespace().flat_map(split_before_minus).collect();
    if fields.first().and_then(|field| field.parse().ok()) != Some(position) {
        return Err(format!("expected position {position} but found {:.40?}", line));
    }
    let numbers = STANDARD * (1 + usize::from(has_percentages));
    if fields.len() != numbers + 2 && fields.len() != numbers + 4 {
        return Err(format!("expected {} fields but found {}", numbers + 4, fields.len()));
    }
    let query = match fields[1].as_bytes() {
        &[letter] => residue(letter),
        _ => None,
    };
    let query = query.ok_or_else(|| format!("{:.40?} is no amino acid", fields[1]))?;
    let (mut scores, mut frequencies) = ([0; STANDARD], [0.0; STANDARD]);
    for (place, &letter) in order.iter().enumerate() {
        scores[letter] = i16::read(fields[2 + place])?;
        if has_percentages {
            frequencies[letter] = Amount::read(fields[2 + STANDARD + place])?.0 / 100.0;
        }
    }
    let percent = 100.0 * frequencies.iter().sum::<f64>();
    if percent > MOST_PERCENT {
        return Err(format!("the percentages sum to {percent:.0}"));
    }
    let summary = match fields[2 + numbers..] {
        // Some versions of psiblast divide by zero for the weight.
        [information, "inf" | "nan" | "-nan"] => Some([f64::read(information)?, 0.0]),
        [information, weight] => Some([f64::read(information)?, f64::read(weight)?]),
        _ => None,
    };
    Ok(Column { query, scores: with_other_letters(scores, query), frequencies, summary })
}

/// Older versions of psiblast leave no space before a score of -10 or less.
fn split_before_minus(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let minus = word.bytes().skip(1).position(|byte| byte == b'-');
        let field;
        (field, word) = word.split_at(minus.map_or(word.len(), |found| found + 1));
        (!field.is_empty()).then_some(field)
    })
}

fn assemble(columns: &[Column], footer: [Option<[f64; 2]>; 2]) -> Profile {
    let has_frequencies = |column: &Column| column.frequencies != [0.0; STANDARD];
    let is_empty = |column: &Column| !has_frequencies(column) && column.summary == Some([0.0; 2]);
    let targets = columns.iter().map(|column| match column.query == X || is_empty(column) {
        true => [0.0; STANDARD],
        false => implied_targets(&column.scores),
    });
    let query = columns.iter().map(|column| column.query).collect();
    let scores = columns.iter().map(|column| column.scores).collect();
    let mut profile = Profile::new(query, targets.collect(), scores);
    // Without observed frequencies, psiblast prints zeros.
    if columns.iter().any(has_frequencies) || columns.iter().all(is_empty) {
        profile.frequencies = Some(columns.iter().map(|column| column.frequencies).collect());
    }
    if let Some(summaries) = columns.iter().map(|c| c.summary).collect::<Option<Vec<_>>>() {
        profile.information = summaries.iter().map(|summary| summary[0]).collect();
        profile.gapless_weights = Some(summaries.iter().map(|summary| summary[1]).collect());
    }
    // The file has no H, so that stays as the scores give it.
    for (statistics, stated) in profile.statistics.iter_mut().flatten().zip(footer) {
        [statistics.k, statistics.lambda] = stated.unwrap_or([statistics.k, statistics.lambda]);
    }
    profile
}
