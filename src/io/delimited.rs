//! Delimited tables, as programs, spreadsheets, R and pandas write them.

use std::collections::VecDeque;
use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::{Source, TITLE_LINES};
use crate::{Error, Result};

/// In the order in which they are preferred. A space stands for any run of white space.
const SEPARATORS: [u8; 4] = *b"\t,; ";
/// Lines above the first row, comments included, among which the header is looked for.
const HEADER_LINES: usize = 8;
/// Names that a message lists.
const LISTED: usize = 20;

/// A whole table. Cells are without their quotes and the white space around them.
#[derive(Default)]
pub(crate) struct Table {
    /// Empty if there is no header. A column of row names has an empty name.
    pub names: Vec<String>,
    pub header_line: Option<usize>,
    /// The number and the quoted start of the first line that was taken for a title.
    pub first_title: Option<(usize, String)>,
    separator: u8,
    /// All the rows, end to end.
    text: String,
    /// Where each cell lies in `text`.
    bounds: Vec<Range<usize>>,
    /// Each row's line and first cell.
    rows: Vec<(usize, usize)>,
}

impl Table {
    /// Reads a table that may have no rows. Blank rows, `#` comments, repeats of the header and
    /// the lines that `is_remark` picks are skipped.
    ///
    /// `fit(names, cells)` says how well the cells make a row under those names, which are empty
    /// for no header: 0 is not at all. The first line that fits is the first row, and the best fit
    /// settles the separator, the header and whether rows have names. A row with a typing error
    /// should still fit a little, or it passes for a title.
    pub fn read(
        source: &mut Source,
        is_remark: impl Fn(&str) -> bool,
        fit: impl Fn(&[String], &[String]) -> usize,
    ) -> Result<Self> {
        let mut table = Self::default();
        let mut splitter = Splitter::new();
        let Some((header, columns)) = table.find_start(source, &mut splitter, &is_remark, &fit)?
        else {
            return Ok(table);
        };
        let mut line = String::new();
        while source.advance()? {
            line.clear();
            match str::from_utf8(source.raw_line()) {
                Ok(text) => line.push_str(text),
                Err(_) => line.push_str(&String::from_utf8_lossy(source.raw_line())),
            }
            if is_blank(&line) || comment(&line).is_some() || is_remark(&line) || line == header {
                continue;
            }
            let (number, mut separator) = (source.line_number(), table.separator);
            while !splitter.split(&line, separator) {
                continue_cell(source, &mut line, number)?;
            }
            // Lines that were typed or joined on may have another separator.
            if splitter.len() != columns || (separator == b' ' && line.contains('\t')) {
                let mut fit_by = |other| fit(&table.names, &splitter.owned(&line, other));
                let others =
                    separators(&line).rev().chain((separator != b' ').then_some(separator));
                let fits = others.map(|other| (fit_by(other), other));
                let best = fits.filter(|found| found.0 > 0).max_by_key(|found| found.0);
                separator = best.map_or(separator, |found| found.1);
                splitter.split(&line, separator);
            }
            table.push(number, &splitter)?;
        }
        Ok(table)
    }

    /// Stops before the first row. Gives the header's text and that row's number of cells.
    fn find_start(
        &mut self,
        source: &mut Source,
        splitter: &mut Splitter,
        is_remark: &impl Fn(&str) -> bool,
        fit: &impl Fn(&[String], &[String]) -> usize,
    ) -> Result<Option<(String, usize)>> {
        let (mut above, mut titles) = (VecDeque::<(usize, String)>::new(), 0);
        // The header is one more line that is no row.
        while titles <= TITLE_LINES + 1 && source.advance()? {
            let line = String::from_utf8_lossy(source.raw_line()).into_owned();
            if is_blank(&line) || is_remark(&line) {
                continue;
            }
            if comment(&line).is_none() {
                let (mut best_fit, mut start) = (0, None);
                for separator in separators(&line) {
                    let cells = splitter.owned(&line, separator);
                    let headers = above.iter().flat_map(|header| {
                        let names =
                            splitter.owned(comment(&header.1).unwrap_or(&header.1), separator);
                        with_row_names(names, &cells).map(move |names| (names, Some(header)))
                    });
                    for (names, header) in headers.chain([(Vec::new(), None)]) {
                        let found = fit(&names, &cells);
                        if found > best_fit {
                            (best_fit, self.separator, self.names) = (found, separator, names);
                            self.header_line = header.map(|header| header.0);
                            let text = header.map(|header| header.1.clone()).unwrap_or_default();
                            start = Some((text, cells.len()));
                        }
                    }
                }
                if start.is_some() {
                    source.put_back();
                    return Ok(start);
                }
                titles += 1;
                self.first_title.get_or_insert_with(|| (source.line_number(), source.quoted()));
            }
            above.push_front((source.line_number(), line));
            above.truncate(HEADER_LINES);
        }
        Ok(None)
    }

    fn push(&mut self, line: usize, row: &Splitter) -> Result<()> {
        let (text, bounds) =
            (self.text.try_reserve(row.text.len()), self.bounds.try_reserve(row.len()));
        text.and(bounds).and(self.rows.try_reserve(1)).map_err(Error::Memory)?;
        self.rows.push((line, self.bounds.len()));
        let start = self.text.len();
        self.text.push_str(&row.text);
        self.bounds.extend(row.cells.iter().map(|cell| start + cell.start..start + cell.end));
        Ok(())
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().enumerate().map(|(index, &(line, first))| {
            let last = self.rows.get(index + 1).map_or(self.bounds.len(), |next| next.1);
            Row { line, text: &self.text, bounds: &self.bounds[first..last] }
        })
    }

    /// The column of that name: in the same case if there is one, or else in any.
    pub fn column(&self, source: &Source, name: &str) -> Result<usize> {
        let places = |is_same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&at| is_same(&self.names[at])).collect()
        };
        let lower = name.trim().to_lowercase();
        let found = Some(places(&|other| other == name)).filter(|found| !found.is_empty());
        let message =
            match found.unwrap_or_else(|| places(&|other| other.to_lowercase() == lower))[..] {
                [only] => return Ok(only),
                [first, second, ..] => {
                    format!("columns {} and {} are both named {name:?}", first + 1, second + 1)
                }
                [] if self.names.is_empty() => format!("there is no header to find {name:?} in"),
                [] => {
                    let names = self.names.iter().filter(|name| !name.is_empty());
                    format!("no column is named {name:?}; there are {}", listed(names, LISTED))
                }
            };
        Err(source.error_at(self.header_line, message))
    }

    /// A column's finite numbers, with NaN where one is missing: empty, `NA`, `NaN` or `.`.
    pub fn numbers(&self, source: &Source, column: usize) -> Result<Vec<f64>> {
        let is_missing = |cell: &str| {
            ["", ".", "NA", "NaN", "N/A", "#N/A"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
        };
        // `1,200` may be a thousand and more, unless semicolons or another cell show otherwise.
        let is_decimal = |row: Row| {
            let parts = row.cell(column).trim_start_matches('-').split_once(',');
            parts.is_some_and(|(whole, rest)| {
                whole == "0" || !rest.contains([',', '.']) && rest.len() != 3
            })
        };
        let has_decimal_commas = self.separator == b';' || self.rows().any(is_decimal);
        let number = |row: Row| {
            let cell = row.cell(column);
            let value =
                if has_decimal_commas { cell.replace(',', ".").parse() } else { cell.parse() };
            match value {
                _ if is_missing(cell) => Ok(f64::NAN),
                Ok(value) if f64::is_finite(value) => Ok(value),
                _ => {
                    let (cell, place) = (shown(cell), self.describe(column));
                    let hint = if cell.contains(',') { "; write it without commas" } else { "" };
                    let message = format!("{cell} in {place} is not a finite number{hint}");
                    Err(source.error_at(Some(row.line), message))
                }
            }
        };
        self.rows().map(number).collect()
    }

    /// `column 7`, with its name if it has one.
    pub fn describe(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("column {} ({})", column + 1, shown(name)),
            None => format!("column {}", column + 1),
        }
    }
}

/// One row of a [`Table`]. Rows may differ in length.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub line: usize,
    text: &'a str,
    bounds: &'a [Range<usize>],
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.bounds.len()
    }

    /// It is empty past the row's end.
    pub fn cell(self, column: usize) -> &'a str {
        self.bounds.get(column).map_or("", |cell| bare(&self.text[cell.clone()]))
    }
}

/// The start of a cell, quoted and escaped for a message.
pub(crate) fn shown(cell: &str) -> String {
    format!("{:?}", &cell[..cell.floor_char_boundary(40)])
}

/// Up to `most` names for a message, and the number of the others.
pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(most).map(|name| shown(name.as_ref())).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// A cell without white space or quotes around it.
fn bare(cell: &str) -> &str {
    let is_plain =
        |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_graphic() && byte != b'"');
    if is_plain(cell.bytes().next()) && is_plain(cell.bytes().next_back()) {
        cell
    } else {
        cell.trim().trim_matches('"')
    }
}

fn separators(line: &str) -> impl DoubleEndedIterator<Item = u8> {
    SEPARATORS.into_iter().filter(|&byte| byte == b' ' || line.as_bytes().contains(&byte))
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|next| next.is_whitespace() || matches!(next, ',' | ';' | '"'))
}

/// What follows the `#` of a comment, which a spreadsheet may have quoted.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    // A spreadsheet's errors start as comments do.
    let is_error =
        |text: &str| ["N/A", "REF!", "NAME?", "VALUE!"].iter().any(|e| text.starts_with(e));
    line.strip_prefix('"').unwrap_or(line).strip_prefix('#').filter(|text| !is_error(text))
}

/// The readings of a header. R leaves out the name of the column of row names.
fn with_row_names(
    names: Vec<String>,
    cells: &[String],
) -> impl Iterator<Item = Vec<String>> + use<> {
    let is_short =
        names.len() + 1 == cells.len() && cells.last().is_some_and(|cell| !cell.is_empty());
    let shifted = is_short.then(|| [&[String::new()], &names[..]].concat());
    shifted.into_iter().chain([names])
}

/// Adds the next line to one that ends within quotes.
fn continue_cell(source: &mut Source, line: &mut String, number: usize) -> Result<()> {
    /// More than this, and a stray quote is likelier than a cell of so many lines.
    const MOST_LINES: usize = 20;
    if source.line_number() - number >= MOST_LINES || !source.advance()? {
        return Err(source.error_at(Some(number), "a quote is not closed"));
    }
    line.push(' ');
    line.push_str(&String::from_utf8_lossy(source.raw_line()));
    Ok(())
}

/// Splits one line at a time.
struct Splitter {
    /// One for each of [`SEPARATORS`], made when it is first needed.
    readers: [Option<csv_core::Reader>; 4],
    text: String,
    cells: Vec<Range<usize>>,
}

impl Splitter {
    fn new() -> Self {
        Self { readers: Default::default(), text: String::new(), cells: Vec::new() }
    }

    /// Returns `false` if a quoted cell goes on in the next line. Between tabs or spaces, where
    /// quotes are seldom meant as such, an open quote is an ordinary character.
    fn split(&mut self, line: &str, separator: u8) -> bool {
        self.text.clear();
        self.cells.clear();
        let spaced;
        let line = if separator == b' ' {
            spaced = line.replace(char::is_whitespace, " ");
            &spaced
        } else {
            line
        };
        let has_quotes = line.contains('"');
        let is_closed = has_quotes && self.split_quoted(line, separator);
        if !is_closed {
            self.text.push_str(line);
            let ends =
                line.bytes().enumerate().filter_map(|(at, byte)| (byte == separator).then_some(at));
            let ends = ends.chain([line.len()]);
            let mut start = 0;
            self.cells.extend(ends.map(|end| std::mem::replace(&mut start, end + 1)..end));
        }
        if separator == b' ' {
            // An empty cell in quotes is kept as a space.
            self.cells.retain(|cell| !cell.is_empty());
        }
        is_closed || !has_quotes || matches!(separator, b'\t' | b' ')
    }

    fn split_quoted(&mut self, line: &str, separator: u8) -> bool {
        let slot = SEPARATORS.iter().position(|&other| other == separator).unwrap_or(0);
        let build = || ReaderBuilder::new().delimiter(separator).build();
        let reader = self.readers[slot].get_or_insert_with(build);
        reader.reset();
        let input = match separator {
            b' ' => format!(" {line} \n").replace(" \"\" ", " \" \" "),
            _ => format!("{line}\n"),
        };
        let (mut output, mut ends) = (vec![0; input.len()], vec![0; input.len()]);
        let (outcome, _, written, cells) =
            reader.read_record(input.as_bytes(), &mut output, &mut ends);
        if outcome != ReadRecordResult::Record {
            return false;
        }
        // Only ASCII was taken out, so the rest is still UTF-8.
        self.text.push_str(&String::from_utf8_lossy(&output[..written]));
        let mut start = 0;
        self.cells.extend(ends[..cells].iter().map(|&end| std::mem::replace(&mut start, end)..end));
        true
    }

    fn len(&self) -> usize {
        self.cells.len()
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| bare(&self.text[cell.clone()]))
    }

    fn owned(&mut self, line: &str, separator: u8) -> Vec<String> {
        self.split(line, separator);
        self.cells().map(str::to_owned).collect()
    }
}
