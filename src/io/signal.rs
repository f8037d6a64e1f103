//! Tables with a sequence and a number in each row.

use super::Source;
use super::delimited::Table;
use crate::sequences::SequencesBuilder;
use crate::{Alphabet, Result, Sequences};

/// The names of a column of sequences, and of their names, in order of preference.
const SEQUENCE_NAMES: [&str; 6] = ["sequence", "seq", "sequences", "peptide", "probe", "oligo"];
const NAME_NAMES: [&str; 3] = ["name", "id", ""];

/// Reads sequences and the numbers of one `column` from a TSV or CSV table with a header. A missing
/// number is NaN.
///
/// The sequences are in the column named `sequence` or the like, or else in the only one that
/// holds letters alone. A column named `name` or `id` gives their names.
///
/// ```
/// use parsimotif::{Silent, io};
///
/// let text = "name,Sequence,activity\na,ACGTTGCA,1.5\nb,GGCATTAC,NA\n";
/// let source = io::Source::new("reporters.csv", text.as_bytes(), &Silent)?;
/// let (sequences, activity) = io::read_signal(source, "activity", None)?;
/// assert!(sequences.name(1) == "b" && activity[0] == 1.5 && activity[1].is_nan());
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_signal(
    mut source: Source,
    column: &str,
    alphabet: Option<Alphabet>,
) -> Result<(Sequences, Vec<f64>)> {
    let is_number = |cell: &String| cell.replace(',', ".").parse::<f64>().is_ok();
    let fit = |names: &[String], cells: &[String]| {
        // A title has no such header above it, and a header has no numbers where a row has some.
        let is_row = names.len() >= 2
            && names.len() == cells.len()
            && cells.iter().any(|cell| is_letters(cell));
        let names_column = names.iter().any(|name| name.eq_ignore_ascii_case(column.trim()));
        usize::from(is_row && (names_column || cells.iter().any(is_number)))
            * (1 + usize::from(names_column))
    };
    let table = Table::read(&mut source, |line| line.starts_with('>'), fit)?;
    if table.names.is_empty() {
        let message = format!(
            "this is no table with a header, a column of sequences and one named {column:?}; peaks need a genome"
        );
        return Err(source.error_at(None, message));
    }
    let signal = table.numbers(&source, table.column(&source, column)?)?;
    let named = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| table.names.iter().position(|own| own.eq_ignore_ascii_case(name)))
    };
    let holds_letters = |at: &usize| table.rows().all(|row| is_letters(row.cell(*at)));
    let lettered: Vec<_> = (0..table.names.len()).filter(holds_letters).collect();
    let Some(letters) = named(&SEQUENCE_NAMES).or((lettered.len() == 1).then(|| lettered[0]))
    else {
        return Err(source.error_at(table.header_line, "name the column of sequences \"sequence\""));
    };
    let (names, mut builder) =
        (named(&NAME_NAMES), SequencesBuilder::for_file(source.name(), alphabet));
    for row in table.rows() {
        builder.extend_watched(row.cell(letters).as_bytes(), row.line, source.monitor())?;
        builder.end_sequence(names.map_or("", |at| row.cell(at)))?;
    }
    Ok((builder.finish_watched(source.monitor())?, signal))
}

/// Whether a cell could be a sequence, and is not a mark such as `NA` or `+`.
fn is_letters(cell: &str) -> bool {
    cell.len() >= 4 && cell.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-*".contains(&byte))
}
