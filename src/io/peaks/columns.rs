//! Which columns of a peak table say where a peak is, and whether they count from 0 or from 1.

use crate::io::Source;
use crate::io::delimited::{Row, Table};
use crate::{Region, Result};

/// The largest coordinate that a float holds exactly.
const LARGEST: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

// Names are compared by their `key`. In each list, an earlier one is preferred.
const CHROMOSOME: [&str; 16] = [
    "chrom",
    "chr",
    "seqnames",
    "chromosome",
    "seqname",
    "seqid",
    "contig",
    "scaffold",
    "space",
    "chrname",
    "chromname",
    "chromosomename",
    "chromosomescaffoldname",
    "sequencename",
    "peakchr",
    "sequence",
];
const START: [&str; 4] = ["chromstart", "start", "begin", "from"];
const END: [&str; 4] = ["chromend", "end", "stop", "to"];
const WIDTH: [&str; 6] = ["width", "length", "size", "len", "peakwidth", "peaklength"];
/// Columns that only programs which count from 1 write: GenomicRanges, MACS, DiffBind, FIMO,
/// BioMart, biomaRt and HOMER.
const FROM_ONE: [&str; 9] = [
    "seqnames",
    "abssummit",
    "conc",
    "matchedsequence",
    "chromosomescaffoldname",
    "chromosomename",
    "foldenrichment",
    "normalizedtagcount",
    "findpeaksscore",
];

/// Where the coordinates stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The columns of the chromosome, the start and the end.
    Apart([usize; 3]),
    /// The column of `chromosome:start-end`.
    Joined(usize),
}

/// What is known of a table's columns.
pub(super) struct Columns {
    pub place: Place,
    /// The header's names as keys, if they name the coordinates. Otherwise there are none.
    pub keys: Vec<String>,
}

impl Columns {
    pub fn of(table: &Table) -> Self {
        let keys: Vec<_> = table.names.iter().map(|name| key(name)).collect();
        if let Some(columns) = named(&keys) {
            return Self { place: Place::Apart(columns), keys };
        }
        // One odd row must not decide, and Ensembl's chromosomes pass for starts.
        let rows = || table.rows().take(20);
        let total = |place| rows().map(|row| place_fit(place, |at| row.cell(at))).sum::<usize>();
        let columns = rows().next().map_or(0, Row::len);
        let has_row_names = keys.first().is_some_and(String::is_empty);
        let mut places: Vec<_> = unnamed_places(columns).collect();
        if has_row_names {
            places.remove(0);
        } else if rows().all(|row| has_leading_id(|at| row.cell(at))) {
            places.swap(0, 1);
        }
        let place = places.into_iter().rev().max_by_key(|&place| total(place)).unwrap_or(BED);
        let keys = if matches!(place, Place::Joined(_)) { keys } else { Vec::new() };
        Self { place, keys }
    }

    /// The column that has the first of these names to be found.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        find(&self.keys, names)
    }

    /// Whether the columns are an id, the chromosome, the start, the end and the strand, as in
    /// HOMER's peak files and in SAF.
    pub fn is_homer(&self, table: &Table) -> bool {
        let is_strand = |row: Row| matches!(row.cell(4), "+" | "-" | "0" | "1" | ".");
        self.place == AFTER_ID
            && match &self.keys[..] {
                [] => {
                    table.names.first().is_none_or(|name| !name.is_empty())
                        && table.rows().all(is_strand)
                }
                [_, _, _, _, strand, ..] if strand == "strand" => {
                    let id = table.names[0].to_lowercase();
                    id.starts_with("peakid") || id == "geneid" || id.contains("(cmd")
                }
                _ => false,
            }
    }

    /// The column from which on the table is laid out as BED, apart from any row names.
    pub fn bed_start(&self, table: &Table) -> Option<usize> {
        let has_row_names = || match table.names.first() {
            Some(name) if !self.keys.is_empty() || name.is_empty() => is_index(&key(name)),
            _ => table.rows().all(|row| whole_number(row.cell(0)).is_some()),
        };
        match self.place {
            BED => Some(0),
            AFTER_ID if has_row_names() && !self.is_homer(table) => Some(1),
            _ => None,
        }
    }

    /// The column that holds every peak's width, and the first position that this implies.
    pub fn width(&self, table: &Table) -> Option<(usize, u64)> {
        let Place::Apart([_, start, end]) = self.place else { return None };
        let base = |column: usize| {
            let excess = |row: Row| {
                let [start, end, width] = [start, end, column].map(|at| whole_number(row.cell(at)));
                u64::try_from(width?.checked_sub(end?.checked_sub(start?)?)?).ok()
            };
            // A faulty row is reported later, by its line.
            let mut sound = table.rows().filter(|row| whole_number(row.cell(start)).is_some());
            let first = excess(sound.next()?).filter(|&excess| excess <= 1)?;
            sound.all(|row| excess(row) == Some(first)).then_some((column, first))
        };
        if self.keys.is_empty() {
            // MACS's and GenomicRanges' tables, without their headers.
            return base(end + 1)
                .filter(|&(_, base)| base == 1 && table.rows().all(|row| row.len() > end + 2));
        }
        WIDTH.iter().find_map(|name| base(self.find(&[name])?))
    }

    /// The number of a chromosome's first position, with the reason for a message.
    pub fn base(&self, source: &Source, table: &Table) -> Result<(u64, String)> {
        let Place::Apart([chromosome, start, _]) = self.place else {
            return Ok((0, String::new()));
        };
        let name = |column: usize| self.keys.get(column).map_or("", String::as_str);
        let shown_by = |base, column| Ok((base, format!("{} shows", table.describe(column))));
        if let Some(base) = ["0based", "1based"].iter().position(|mark| name(start).contains(mark))
        {
            return shown_by(base as u64, start);
        }
        if let Some((column, base)) = self.width(table) {
            return shown_by(base, column);
        }
        if name(start) == "chromstart" {
            return shown_by(0, start);
        }
        // BED that was given a header may have any further names.
        let is_proof = |&column: &usize| {
            name(column) != "foldenrichment" || self.find(&["pileup", "tags"]).is_some()
        };
        if let Some(column) = self.find(&FROM_ONE).filter(is_proof) {
            return shown_by(1, column);
        }
        if self.is_homer(table) {
            return Ok((1, "HOMER's layout has it".into()));
        }
        let has_zero = || table.rows().any(|row| whole_number(row.cell(start)) == Some(0));
        if self.bed_start(table).is_some() || name(chromosome) == "chrom" || has_zero() {
            return Ok((0, String::new()));
        }
        let line = table.header_line.or(table.rows().next().map(|row| row.line));
        let message = format!(
            "cannot tell whether {} counts from 0 or from 1, since the columns are in neither BED's \
             order nor a known program's; name it start_0based or start_1based, or add a width column",
            table.describe(start)
        );
        Err(source.error_at(line, message))
    }
}

const BED: Place = Place::Apart([0, 1, 2]);
const AFTER_ID: Place = Place::Apart([1, 2, 3]);

/// How well `cells` make a peak under `names`: see [`Table::read`].
pub(super) fn fit(names: &[String], cells: &[String]) -> usize {
    /// More than any fit of the cells alone.
    const NAMED: usize = 100;
    let keys = |names: &[String]| names.iter().map(|name| key(name)).collect::<Vec<_>>();
    if is_ruler(cells) || named(&keys(cells)).is_some() {
        return 0;
    }
    let cell = |at: usize| cells.get(at).map_or("", String::as_str);
    if let Some(columns) = named(&keys(names)) {
        return NAMED + place_fit(Place::Apart(columns), cell);
    }
    let fit = |place| place_fit(place, cell);
    match names.first() {
        Some(_) if names.len() != cells.len() => 0,
        Some(first) if first.is_empty() => {
            unnamed_places(cells.len()).skip(1).map(fit).max().unwrap_or(0)
        }
        _ => unnamed_places(cells.len()).map(fit).max().unwrap_or(0),
    }
}

/// Whether the cells only number the columns, as pandas' `0,1,2` and R's `V1 V2 V3` do.
fn is_ruler(cells: &[String]) -> bool {
    let cells = &cells[usize::from(cells.first().is_some_and(String::is_empty))..];
    let Some(first) = cells.first().filter(|_| cells.len() >= 3) else { return false };
    let prefix = first.trim_end_matches(['0', '1']);
    let numbers = usize::from(!prefix.is_empty() && first.ends_with('1'))..;
    cells.iter().zip(numbers).all(|(cell, number)| *cell == format!("{prefix}{number}"))
}

fn unnamed_places(columns: usize) -> impl Iterator<Item = Place> {
    [BED, AFTER_ID].into_iter().chain((0..columns.min(3)).map(Place::Joined))
}

/// 0 for a title, a little for a peak with a typing error, and most for a sound one.
fn place_fit<'a>(place: Place, cell: impl Fn(usize) -> &'a str) -> usize {
    let has_digit = |at| cell(at).contains(|next: char| next.is_ascii_digit());
    match place {
        Place::Joined(at) if region(cell(at)).is_some() => 4,
        Place::Joined(at) => {
            let range = cell(at).rsplit_once(':').filter(|_| at == 0 && !cell(at).contains(' '));
            usize::from(
                range.is_some_and(|(_, range)| range.contains(|next: char| next.is_ascii_digit())),
            )
        }
        Place::Apart(columns) if columns.iter().any(|&at| cell(at).contains('\t')) => 0,
        Place::Apart([chromosome, start, end]) => {
            // Grouped digits are refused later, and must not be split into two numbers.
            let ungrouped = |text: &str| {
                whole_number(&text.replace(|next: char| next == ',' || next.is_whitespace(), ""))
            };
            let is_grouped = |text: &str| {
                text.split(|next: char| !next.is_ascii_digit())
                    .skip(1)
                    .all(|group| group.len() == 3)
            };
            let number =
                |text| whole_number(text).or_else(|| ungrouped(text).filter(|_| is_grouped(text)));
            match [start, end].map(|at| number(cell(at))) {
                [Some(start), Some(end)] if !cell(chromosome).contains([' ', ';']) => {
                    3 + usize::from(start <= end) + usize::from(is_chromosome(cell(chromosome)))
                }
                [None, None] => usize::from(place == BED && has_digit(start) && has_digit(end)),
                _ => 2 * usize::from(chromosome == 0 || has_digit(start) && has_digit(end)),
            }
        }
    }
}

/// Chromosomes are numbered with one digit or two, where coordinates seldom are.
fn is_chromosome(cell: &str) -> bool {
    cell.len() <= 2 || whole_number(cell).is_none()
}

/// Whether a row that could be BED is rather HOMER's, on a numbered chromosome.
fn has_leading_id<'a>(cell: impl Fn(usize) -> &'a str) -> bool {
    let is_chromosome =
        cell(0).strip_prefix("chr").is_some_and(|rest| rest.chars().all(char::is_alphanumeric));
    !is_chromosome && matches!(cell(4), "+" | "-" | "0" | "1")
}

/// Whether a column of this key holds row names, as R, pandas or UCSC's tables write them.
fn is_index(key: &str) -> bool {
    matches!(key, "" | "x" | "1" | "unnamed0" | "index" | "rownames" | "bin")
}

/// A name in lower case, with only its letters and digits.
fn key(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|next| next.to_ascii_lowercase()).collect()
}

fn find(keys: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().position(|key| key == name))
}

/// The columns of the chromosome, the start and the end, if a header names them.
fn named(keys: &[String]) -> Option<[usize; 3]> {
    let is_short = |key: &str| key.len() <= 30;
    let holding = |parts: &[&str]| {
        keys.iter().position(|key| is_short(key) && parts.iter().any(|part| key.contains(part)))
    };
    let start = find(keys, &START).or_else(|| holding(&["start"]))?;
    // The end of `gene_start` is `gene_end`.
    let partners = ["end", "stop"].map(|word| keys[start].replace("start", word));
    let end = find(keys, &partners.each_ref().map(String::as_str)).filter(|&end| end != start);
    let end = end.or_else(|| find(keys, &END)).or_else(|| holding(&["end", "stop"]))?;
    // A column of sequences is not that of the chromosomes.
    let is_fit = |&at: &usize| keys[at] != "sequence" || at + 1 == start;
    let before = || start.checked_sub(1).filter(|_| end == start + 1);
    let chromosome = find(keys, &CHROMOSOME).filter(is_fit).or_else(before)?;
    let is_row = keys.iter().filter(|key| key.parse::<u64>().is_ok()).count() >= 2
        && find(keys, &START).is_none();
    (start != end && !is_row).then_some([chromosome, start, end])
}

/// Reads `chr1:100-200`, with any mark of a strand, or `chr1-100-200` or `chr1_100_200`.
pub(super) fn region(cell: &str) -> Option<Region> {
    let joined_by = |mark| {
        let mut parts = cell.rsplitn(3, mark);
        let (end, start, chromosome) = (parts.next()?, parts.next()?, parts.next()?);
        // A date is no region.
        is_chromosome(chromosome)
            .then(|| Region::parse(&format!("{chromosome}:{start}-{end}"), 0))?
    };
    let found = Region::parse(cell, 0).or_else(|| ['-', '_', ':'].into_iter().find_map(joined_by));
    found.filter(|region| !region.chromosome.contains(char::is_whitespace))
}

/// Also reads pandas' `100.0` and R's `1e+05`, but not `1.000` or a spreadsheet's rounded `1.2E+08`.
pub(super) fn whole_number(cell: &str) -> Option<i64> {
    cell.strip_suffix(".0").unwrap_or(cell).parse().ok().or_else(|| {
        let value = cell.parse::<f64>().ok().filter(|_| cell.contains('e'))?;
        (value.fract() == 0.0 && value.abs() <= LARGEST).then_some(value as i64)
    })
}
