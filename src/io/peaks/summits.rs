//! Which column of a peak table holds the summits, and how it counts.

use std::path::Path;

use super::columns::{Columns, whole_number};
use super::table::Peak;
use crate::Result;
use crate::io::Source;
use crate::io::delimited::{Row, Table, shown};

/// Numbers whose geometric mean is a smaller share of their peaks' lengths are likelier counts than
/// offsets. Summits that lay anywhere in their peaks would give 1/e, and central ones 1/2.
const LEAST_SHARE: f64 = 0.15;
/// ... unless there are so few that the product of the shares is above this.
const LEAST_PRODUCT: f64 = 0.002;

/// Rows that are looked at to tell what the tenth column is.
const SAMPLED_ROWS: usize = 200;

pub(super) struct Summits {
    column: usize,
    /// What an offset is at the peak's first letter. `None` for positions in the chromosome.
    first_offset: Option<i64>,
}

impl Summits {
    pub fn find(
        source: &Source,
        table: &Table,
        columns: &Columns,
        peaks: &[Peak],
    ) -> Result<Option<Self>> {
        let are_positions = |column: usize| {
            let is_inside = |(row, peak): (Row, &Peak)| {
                let at = whole_number(row.cell(column)).and_then(|at| u64::try_from(at).ok());
                at.is_some_and(|at| (peak.span.start..=peak.span.end).contains(&at))
            };
            2 * table.rows().zip(peaks).filter(|&pair| is_inside(pair)).count() > peaks.len()
        };
        // ChIPseeker keeps the names that R gave to a file's further columns.
        let unnamed = columns.find(&["v10"]).filter(|&column| column >= 9);
        let tenth = unnamed.or(columns.bed_start(table).map(|first| first + 9));
        if !columns.keys.is_empty() {
            let is_other = |key: &str| {
                ["height", "score", "signal", "value", "dist", "count"]
                    .iter()
                    .any(|word| key.contains(word))
            };
            let is_summit = |key: &String| key.contains("summit") && !is_other(key);
            let named = columns
                .find(&["abssummit", "summit"])
                .or_else(|| columns.keys.iter().position(is_summit));
            if let Some(column) = named {
                let is_position = columns.keys[column].contains("abs") || are_positions(column);
                // MACS 1 counts its offsets from 1.
                let first = i64::from(columns.find(&["tags"]).is_some());
                return Ok(Some(Self { column, first_offset: (!is_position).then_some(first) }));
            }
            // narrowPeak calls its offset `peak`, which elsewhere is a peak's name or number.
            let is_narrow =
                |&column: &usize| Some(column) == tenth || columns.find(&["signalvalue"]).is_some();
            let has_numbers =
                |&column: &usize| table.rows().any(|row| whole_number(row.cell(column)).is_some());
            if let Some(column) = columns
                .find(&["peak", "pointsource", "offset"])
                .filter(is_narrow)
                .filter(has_numbers)
            {
                return Ok(Some(Self { column, first_offset: Some(0) }));
            }
            if unnamed.is_none() && tenth.is_none_or(|column| column < columns.keys.len()) {
                return Ok(None);
            }
        } else if let Some((width, _)) = columns.width(table) {
            return Ok(
                are_positions(width + 1).then_some(Self { column: width + 1, first_offset: None })
            );
        }
        let Some(column) = tenth else { return Ok(None) };
        let step = peaks.len().div_ceil(SAMPLED_ROWS);
        let offsets = || table.rows().step_by(step).map(|row| narrow_peak_offset(row, column - 9));
        if offsets().all(|offset| offset.is_none())
            || 2 * table.rows().step_by(step).filter(|&row| has_thick_part(row, column - 9)).count()
                >= peaks.len().div_ceil(step)
        {
            return Ok(None);
        }
        let file = Path::new(source.name())
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        if file.contains("broadpeak") {
            return Ok(None);
        }
        if !file.contains("narrowpeak") && are_too_small(offsets().zip(peaks.iter().step_by(step)))
        {
            let message = format!(
                "cannot tell whether {} holds summits, as in narrowPeak, or counts, since its numbers are \
                 all small; remove it, or end the file's name with .narrowPeak or .broadPeak",
                table.describe(column)
            );
            return Err(source.error_at(Some(peaks[0].line), message));
        }
        Ok(Some(Self { column, first_offset: Some(0) }))
    }

    /// The summit of a row, or its centre. Positions count from `base`.
    pub fn read(
        &self,
        source: &Source,
        table: &Table,
        row: Row,
        peak: &Peak,
        base: u64,
    ) -> Result<u64> {
        let (cell, span) = (row.cell(self.column), &peak.span);
        let summit = match (whole_number(cell), self.first_offset) {
            (Some(-1), _) => return Ok(peak.summit),
            (None, _) if matches!(cell, "" | "." | "NA" | "NaN" | "nan") => return Ok(peak.summit),
            (None, _) => None,
            (Some(offset), Some(first)) if offset >= 0 => {
                span.start.checked_add_signed((offset - first).max(0))
            }
            (Some(_), Some(_)) => None,
            (Some(position), None) => {
                u64::try_from(position).ok().and_then(|at| at.checked_sub(base))
            }
        };
        summit.filter(|at| (span.start..=span.end).contains(at)).ok_or_else(|| {
            let cell = whole_number(cell).map_or_else(|| shown(cell), |number| number.to_string());
            let expected = match self.first_offset {
                Some(_) => format!("an offset within the peak's {} letters", span.end - span.start),
                None => "a position within the peak".into(),
            };
            let place = table.describe(self.column);
            source
                .error_at(Some(row.line), format!("the summit {cell} in {place} is not {expected}"))
        })
    }
}

fn are_too_small<'a>(offsets: impl Iterator<Item = (Option<i64>, &'a Peak)>) -> bool {
    let (mut log_product, mut count) = (0.0, 0.0);
    for (offset, peak) in offsets {
        if let Some(offset @ 0..) = offset {
            let length = (peak.span.end - peak.span.start) as f64;
            log_product += ((offset as f64 + 1.0) / (length + 1.0)).ln();
            count += 1.0;
        }
    }
    log_product < (count * LEAST_SHARE.ln()).min(LEAST_PRODUCT.ln())
}

/// Whether columns 7 to 9, counted from `first`, are BED's thick part and colour.
pub(super) fn has_thick_part(row: Row, first: usize) -> bool {
    let [start, end, from, to] = [1, 2, 6, 7].map(|at| whole_number(row.cell(first + at)));
    let is_colour =
        row.cell(first + 8).split(',').filter(|part| part.parse::<u8>().is_ok()).count() == 3;
    from.is_some() && (is_colour || start <= from && from <= to && to <= end && to > Some(0))
}

/// The tenth column from `first`, if the row is narrowPeak's. In BED12 it counts the blocks.
fn narrow_peak_offset(row: Row, first: usize) -> Option<i64> {
    let [chromosome, strand, signal, p, q, summit, sizes, starts] =
        [0, 5, 6, 7, 8, 9, 10, 11].map(|at| row.cell(first + at));
    let summit = whole_number(summit).filter(|_| matches!(strand, "+" | "-" | "." | "*" | ""))?;
    let has_blocks = starts.split(',').next() == Some("0")
        && sizes.split_terminator(',').count() as i64 == summit;
    // Columns that were joined on from another file hold words, or a second interval.
    let is_word = |cell: &&str| {
        !matches!(*cell, "." | "" | "NA")
            && cell.parse::<f64>().or_else(|_| cell.replace(',', ".").parse()).is_err()
    };
    let words = [signal, p, q].into_iter().filter(is_word).count();
    let is_joined = words > 1 || (words == 1 && signal == chromosome);
    (!has_blocks && !is_joined).then_some(summit)
}
