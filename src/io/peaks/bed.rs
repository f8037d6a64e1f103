//! Reading BED, narrowPeak and broadPeak.

use std::ops::Range;

use crate::io::Source;
use crate::io::kind::Kind;
use crate::{Result, Strand};

/// Lines that may stand above the first peak, as titles and column names do.
const TITLE_LINES: usize = 5;
/// The largest coordinate that a float holds exactly.
const LARGEST: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) struct Peak {
    pub chromosome: String,
    pub span: Range<u64>,
    /// In the chromosome's coordinates. The centre, where the file gives none.
    pub summit: u64,
    pub strand: Strand,
    pub name: Option<String>,
    pub line: usize,
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Peak>> {
    let (mut peaks, mut titles, mut not_bed) = (Vec::new(), 0, None);
    while titles <= TITLE_LINES && source.advance_to_text()? {
        let line = source.text();
        let cells = cells(&line);
        // VCF's rows can pass for peaks.
        if line.starts_with("##") && Kind::of_line(&line).is_some() {
            return Err(source.error(format!("not BED: {}", expected_peak(source))));
        }
        if is_remark(&cells) {
            continue;
        }
        if !peaks.is_empty() || looks_like_peak(&cells) {
            peaks.push(parse(source, &cells)?);
            continue;
        }
        titles += 1;
        not_bed.get_or_insert_with(|| source.error(format!("not BED: {}", expected_peak(source))));
    }
    if peaks.is_empty() {
        return Err(not_bed.unwrap_or_else(|| source.error_at(None, "the file holds no peaks")));
    }
    Ok(peaks)
}

fn expected_peak(source: &Source) -> String {
    format!("expected a chromosome, a start and an end, but found {}", source.quoted())
}

/// Splits at tabs, commas or semicolons, whichever gives coordinates, or else at any white space.
fn cells(line: &str) -> Vec<&str> {
    for separator in ['\t', ',', ';'].into_iter().filter(|&separator| line.contains(separator)) {
        let mut is_quoted = false;
        let pieces = line.split(|next| {
            is_quoted ^= next == '"' && separator != '\t';
            next == separator && !is_quoted
        });
        let cells: Vec<_> = pieces.map(|cell| cell.trim().trim_matches('"')).collect();
        if cells.len() >= 3 && !cells[..3].iter().any(|cell| cell.contains([' ', '\t', ';'])) {
            return cells;
        }
    }
    line.split_whitespace().map(|cell| cell.trim_matches('"')).collect()
}

/// Whether a line is empty, a comment, a browser's setting or the names of the columns.
fn is_remark(cells: &[&str]) -> bool {
    let names_start =
        |cell: &&str| cell.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"start"));
    cells.iter().all(|cell| cell.is_empty())
        || cells[0].starts_with('#')
        || matches!(cells[0], "track" | "browser")
        || cells.get(1).is_some_and(names_start)
}

/// A first peak with a typing error must not pass for a title.
fn looks_like_peak(cells: &[&str]) -> bool {
    let coordinates = || cells.iter().skip(1).take(2);
    coordinates().any(|cell| whole_number(cell).is_some())
        || coordinates().filter(|cell| cell.contains(|next: char| next.is_ascii_digit())).count()
            == 2
}

fn parse(source: &Source, cells: &[&str]) -> Result<Peak> {
    let &[chromosome, start, end, ..] = cells else {
        return Err(source.error(expected_peak(source)));
    };
    let coordinate = |what: &str, cell: &str| {
        let value = whole_number(cell).and_then(|value| u64::try_from(value).ok());
        value.ok_or_else(|| {
            source.error(format!("the {what} \"{cell:.40}\" is not a whole number from 0 up"))
        })
    };
    let (start, end) = (coordinate("start", start)?, coordinate("end", end)?);
    if end < start {
        return Err(source.error(format!("the end {end} is before the start {start}")));
    }
    let summit = match summit_offset(cells) {
        None | Some(-1) => start.midpoint(end),
        Some(offset) => start.checked_add_signed(offset).filter(|at| (start..=end).contains(at)).ok_or_else(|| {
            let length = end - start;
            source.error(format!("the summit {offset} in column 10 is not an offset within the peak's {length} letters"))
        })?,
    };
    Ok(Peak {
        chromosome: chromosome.into(),
        span: start..end,
        summit,
        strand: if cells.get(5) == Some(&"-") { Strand::Reverse } else { Strand::Forward },
        name: cells.get(3).filter(|name| !matches!(**name, "" | ".")).map(|&name| name.into()),
        line: source.line_number(),
    })
}

/// The tenth column, if the line is narrowPeak's. In BED12 that column counts the blocks.
fn summit_offset(cells: &[&str]) -> Option<i64> {
    let [chromosome, _, _, _, _, "+" | "-" | "." | "*" | "", signal, p, q, summit, rest @ ..] =
        cells
    else {
        return None;
    };
    let summit = whole_number(summit)?;
    let has_blocks = matches!(rest, [sizes, starts, ..]
        if starts.split(',').next() == Some("0") && sizes.split_terminator(',').count() as i64 == summit);
    // Columns that were joined on from another file hold words, or a second interval.
    let is_word = |cell: &&str| {
        !matches!(*cell, "." | "" | "NA") && cell.replace(',', ".").parse::<f64>().is_err()
    };
    let words = [*signal, p, q].into_iter().filter(is_word).count();
    let is_joined = words > 1 || (words == 1 && signal == chromosome);
    (!has_blocks && !is_joined).then_some(summit)
}

/// Also reads pandas' `100.0` and R's `1e+05`, but not `1.000` or a spreadsheet's rounded `1.2E+08`.
fn whole_number(cell: &str) -> Option<i64> {
    cell.strip_suffix(".0").unwrap_or(cell).parse().ok().or_else(|| {
        let value = cell.parse::<f64>().ok().filter(|_| cell.contains('e'))?;
        (value.fract() == 0.0 && value.abs() <= LARGEST).then_some(value as i64)
    })
}
