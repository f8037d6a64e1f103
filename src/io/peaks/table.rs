//! Reading the peaks of BED, narrowPeak, a table with a header, or a list of regions.

use std::ops::Range;

use super::columns::{self, Columns, Place, whole_number};
use super::summits::Summits;
use crate::io::Source;
use crate::io::delimited::{Row, Table, listed, shown};
use crate::io::kind::Kind;
use crate::{Result, Strand, memory};

const NAME: [&str; 8] =
    ["name", "peakname", "peakid", "id", "regionid", "regionname", "names", "v4"];
/// The columns of numbers in narrowPeak and broadPeak, the first of which is BED's.
const BED_NUMBERS: [(&str, usize); 5] =
    [("score", 4), ("signal", 6), ("signalValue", 6), ("pValue", 7), ("qValue", 8)];

pub(super) struct Peak {
    pub chromosome: String,
    pub span: Range<u64>,
    /// In the chromosome's coordinates. The centre, where the file gives none.
    pub summit: u64,
    pub strand: Strand,
    pub name: Option<String>,
    pub line: usize,
}

pub(super) struct PeakTable {
    table: Table,
    columns: Columns,
}

impl PeakTable {
    pub fn read(source: &mut Source) -> Result<Self> {
        // Their rows can pass for peaks.
        if matches!(source.kind(), Some(Kind::Foreign("VCF" | "GFF" | "SAM"))) {
            source.advance_to_text()?;
            return Err(source.error(format!("not BED: {}", expected_peak(&source.quoted()))));
        }
        let table = Table::read(source, is_remark, columns::fit)?;
        if table.rows().len() > 0 {
            return Ok(Self { columns: Columns::of(&table), table });
        }
        Err(match table.first_title {
            Some((line, text)) if !text.to_ascii_lowercase().contains("start") => {
                source.error_at(Some(line), format!("not BED: {}", expected_peak(&text)))
            }
            _ => source.error_at(None, "the file holds no peaks"),
        })
    }

    /// Faults in summits and strands are reported only if those are wanted.
    pub fn peaks(&self, source: &Source, with_summits: bool, stranded: bool) -> Result<Vec<Peak>> {
        let Self { table, columns } = self;
        let base = columns.base(source, table)?;
        let strands = self.strand_column();
        let (names, is_homer) = (self.name_column(strands), columns.is_homer(table));
        let read = |row: Row| {
            let mut peak = self.locate(source, row, &base)?;
            if let Some(column) = strands {
                let found = strand(row.cell(column), is_homer);
                if stranded && found.is_none() {
                    let (cell, place) = (shown(row.cell(column)), table.describe(column));
                    let message = format!("the strand {cell} in {place} is not +, - or .");
                    return Err(source.error_at(Some(row.line), message));
                }
                peak.strand = found.unwrap_or(peak.strand);
            }
            let name = names.map(|column| row.cell(column));
            peak.name = name.filter(|name| !matches!(*name, "" | "." | "NA")).map(str::to_owned);
            Ok(peak)
        };
        memory::ensure("the peaks", table.rows().len() * 2 * size_of::<Peak>())?;
        let mut peaks = Vec::with_capacity(table.rows().len());
        table.rows().try_for_each(|row| read(row).map(|peak| peaks.push(peak)))?;
        if with_summits && let Some(summits) = Summits::find(source, table, columns, &peaks)? {
            for (peak, row) in peaks.iter_mut().zip(table.rows()) {
                peak.summit = summits.read(source, table, row, peak, base.0)?;
            }
        }
        Ok(peaks)
    }

    /// The numbers in the column of that name.
    pub fn values(&self, source: &Source, name: &str) -> Result<Vec<f64>> {
        let Self { table, columns } = self;
        let is_named = |other: &str| other.eq_ignore_ascii_case(name.trim());
        let (column, is_chance) = match (table.column(source, name), columns.bed_start(table)) {
            (Ok(column), _) => (column, false),
            (Err(_), Some(first)) if columns.keys.is_empty() => {
                let has = |&(_, at): &(&str, usize)| {
                    table.rows().all(|row| row.len() > first + at)
                        && (at == 4
                            || table.rows().all(|row| row.len() >= first + 9)
                                && !self.has_thick_part(first))
                };
                let known: Vec<_> = BED_NUMBERS.into_iter().filter(has).collect();
                let Some(&(_, at)) = known.iter().find(|(known, _)| is_named(known)) else {
                    let names = known
                        .iter()
                        .map(|known| known.0)
                        .chain(table.names.iter().map(String::as_str));
                    let message = match listed(names.filter(|name| !name.is_empty()), 20) {
                        none if none.is_empty() => {
                            format!("there is no header to find {name:?} in")
                        }
                        names => format!("no column is named {name:?}; there are {names}"),
                    };
                    return Err(source.error_at(None, message));
                };
                (first + at, at >= 7)
            }
            (Err(error), _) => {
                (columns.find(&["signalvalue"]).filter(|_| is_named("signal")).ok_or(error)?, false)
            }
        };
        let mut values = table.numbers(source, column)?;
        // narrowPeak has -1 for a p-value or q-value that was not worked out.
        values
            .iter_mut()
            .filter(|value| is_chance && **value == -1.0)
            .for_each(|value| *value = f64::NAN);
        Ok(values)
    }

    fn has_thick_part(&self, first: usize) -> bool {
        self.table.rows().all(|row| super::summits::has_thick_part(row, first))
    }

    fn locate(&self, source: &Source, row: Row, (base, reason): &(u64, String)) -> Result<Peak> {
        let fail = |message: String| source.error_at(Some(row.line), message);
        let (chromosome, start, end, strand) = match self.columns.place {
            Place::Joined(column) => {
                let region = columns::region(row.cell(column)).ok_or_else(|| {
                    let found = shown(row.cell(column));
                    fail(format!(
                        "expected chromosome:start-end, with the start first, but found {found}"
                    ))
                })?;
                (region.chromosome, region.start as u64, region.end as u64, region.strand)
            }
            Place::Apart(columns @ [chromosome, start, end]) => {
                if columns.iter().any(|&column| column >= row.len()) {
                    let cells: Vec<_> = (0..row.len()).map(|at| row.cell(at)).collect();
                    return Err(fail(expected_peak(&shown(&cells.join(" ")))));
                }
                let coordinate = |what: &str, cell: &str| {
                    let value = whole_number(cell).and_then(|value| u64::try_from(value).ok());
                    value.ok_or_else(|| {
                        fail(format!("the {what} {} is not a whole number from 0 up", shown(cell)))
                    })
                };
                let (start, end) =
                    (coordinate("start", row.cell(start))?, coordinate("end", row.cell(end))?);
                (row.cell(chromosome).to_owned(), start, end, Strand::Forward)
            }
        };
        let first = start.checked_sub(*base).ok_or_else(|| {
            fail(format!("the start is 0, but the table counts from 1, as {reason}"))
        })?;
        if end < first {
            return Err(fail(format!("the end {end} is before the start {start}")));
        }
        let summit = first.midpoint(end);
        Ok(Peak { chromosome, span: first..end, summit, strand, name: None, line: row.line })
    }

    /// The column that is named so, or else BED's sixth, or else one that holds only strands.
    fn strand_column(&self) -> Option<usize> {
        let Self { table, columns } = self;
        if let Some(column) = columns.find(&["strand", "peakstrand", "orientation"]) {
            return Some(column);
        }
        if columns.is_homer(table) && columns.keys.is_empty() {
            return Some(4);
        }
        let cells = |column| table.rows().map(move |row| row.cell(column));
        let is_sign = |cell: &str| matches!(cell, "+" | "-" | "\u{2212}");
        let is_mark = |cell: &str| is_sign(cell) || matches!(cell, "." | "*" | "");
        // A further name, such as `gene_strand`, tells of something else.
        let is_unnamed =
            |&column: &usize| columns.keys.get(column).is_none_or(|key| key.len() <= 3);
        let sixth =
            columns.bed_start(table).map(|first| first + 5).filter(is_unnamed).filter(|&at| {
                cells(at).any(is_sign)
                    || cells(at).all(|cell| is_mark(cell) && !cell.is_empty())
                    || cells(at).all(|cell| matches!(cell, "1" | "-1"))
                        && cells(at).any(|cell| cell == "1")
            });
        let holds_strands = |&at: &usize| cells(at).all(is_mark) && cells(at).any(is_sign);
        sixth.or_else(|| {
            (1..table.rows().next()?.len().min(7)).filter(is_unnamed).find(holds_strands)
        })
    }

    fn name_column(&self, strands: Option<usize>) -> Option<usize> {
        let Self { table, columns } = self;
        let has_words = |&column: &usize| {
            table.rows().any(|row| row.cell(column).replace(',', ".").parse::<f64>().is_err())
        };
        let is_coordinate =
            |column| matches!(columns.place, Place::Apart(at) if at.contains(&column));
        let fourth = columns.bed_start(table).map(|first| first + 3);
        let found = match columns.find(&NAME) {
            _ if columns.is_homer(table) => Some(0),
            Some(column) => Some(column),
            // Without its header, MACS's table has the name last.
            None if columns.keys.is_empty() && columns.width(table).is_some() => {
                table.rows().next().map(|row| row.len() - 1).filter(has_words)
            }
            None if columns.keys.is_empty() => fourth,
            None => columns.find(&["peak"]).or(fourth).filter(has_words),
        };
        found.filter(|&column| Some(column) != strands && !is_coordinate(column))
    }
}

fn expected_peak(found: &str) -> String {
    format!("expected a chromosome, a start and an end, but found {found}")
}

/// Whether a line is a genome browser's setting.
fn is_remark(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    let rest = line.strip_prefix("track").or_else(|| line.strip_prefix("browser"));
    rest.is_some_and(|rest| {
        let words = rest.trim_start_matches([' ', '\t', ',', ';', '"']);
        rest.is_empty()
            || words.len() < rest.len() && !words.starts_with(|next: char| next.is_ascii_digit())
    })
}

/// HOMER has 0 for plus and 1 for minus, where Ensembl has 1 and -1.
fn strand(cell: &str, is_homer: bool) -> Option<Strand> {
    if matches!(cell, "+" | ".") {
        return Some(Strand::Forward);
    }
    let is_any = |marks: &[&str]| marks.iter().any(|mark| cell.eq_ignore_ascii_case(mark));
    if is_any(&["-", "\u{2212}", "-1", "minus", "reverse", "r"]) || is_homer && cell == "1" {
        return Some(Strand::Reverse);
    }
    let is_forward = is_any(&["*", "", "?", "NA", "1", "+1", "plus", "forward", "f"]);
    (is_forward || is_homer && cell == "0").then_some(Strand::Forward)
}
