//! Profiles as a table: a header, and a line for each position of each profile.
//!
//! Fields are found by their names in the header, and unknown ones are skipped. A field that a
//! profile lacks is empty. Names are quoted as in CSV where they need it.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{Amount, Field, residue};
use crate::io::Source;
use crate::profile::Profile;
use crate::profile::letters::{ALL, LETTERS, STANDARD, X};
use crate::profile::scores::with_other_letters;
use crate::{Result, limits};

const NAMES: [&str; 4] = ["name", "query_name", "position", "query"];
const MATRICES: [&str; 3] = ["score", "observed", "probability"];
const SUMMARIES: [&str; 4] = ["information", "observations", "pseudocounts", "depth"];

fn header() -> Vec<String> {
    let letters = LETTERS[..STANDARD].iter().map(|&letter| char::from(letter));
    let cells =
        MATRICES.iter().flat_map(|name| letters.clone().map(move |a| format!("{name}_{a}")));
    NAMES.map(String::from).into_iter().chain(cells).chain(SUMMARIES.map(String::from)).collect()
}

pub(super) fn write_header(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", header().join("\t"))
}

pub(super) fn write_rows(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let names = format!("{}\t{}", quoted(&profile.name), quoted(&profile.query_name));
    let (observed, probabilities) = (profile.observed(), profile.probabilities());
    for (i, query) in profile.query().chars().enumerate() {
        write!(out, "{names}\t{}\t{query}", i + 1)?;
        profile.scores[i][..STANDARD].iter().try_for_each(|score| write!(out, "\t{score}"))?;
        let observed = (0..STANDARD).map(|a| observed.as_ref().map(|all| all[[i, a]]));
        let summaries = [
            Some(profile.information[i]),
            profile.observations().map(|all| all[i]),
            profile.pseudocounts().map(|all| all[i]),
            profile.depths().map(|all| all[i].into()),
        ];
        let probabilities = probabilities.row(i).into_iter().copied().map(Some);
        for value in observed.chain(probabilities).chain(summaries) {
            out.write_all(b"\t")?;
            value.map_or(Ok(()), |value| write!(out, "{value}"))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A name as one field of one line, which no reader takes for a comment or a formula.
fn quoted(name: &str) -> String {
    let mut name = name.replace(char::is_control, " ");
    if is_formula(&name) {
        name.insert(0, '\'');
    }
    if name.contains(['"', '#']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name }
}

/// Whether a name needs the apostrophe by which spreadsheets mark text, or could be taken to have it.
fn is_formula(name: &str) -> bool {
    name.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@'])
}

pub(super) fn starts_at(line: &str) -> bool {
    separator(line).is_some()
}

/// Spreadsheets save with commas, or with semicolons and decimal commas.
fn separator(header: &str) -> Option<char> {
    ['\t', ',', ';'].into_iter().find(|&separator| {
        let has = |name| fields(header, separator).any(|field| field.eq_ignore_ascii_case(name));
        has("score_A") && has("position")
    })
}

fn fields(line: &str, separator: char) -> impl Iterator<Item = Cow<'_, str>> {
    let mut is_quoted = false;
    let fields = line.split(move |c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    });
    fields.map(|field| match field.trim().strip_prefix('"').and_then(|f| f.strip_suffix('"')) {
        Some(inside) => inside.replace("\"\"", "\"").into(),
        None => field.trim().into(),
    })
}

/// One line of the table.
struct Row {
    names: [String; 2],
    position: u32,
    query: u8,
    scores: [i16; ALL],
    observed: Option<[f64; STANDARD]>,
    probabilities: [f64; STANDARD],
    information: Option<f64>,
    observations: Option<f64>,
    pseudocounts: Option<f64>,
    depth: Option<u32>,
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Profile>> {
    source.advance()?;
    let header_line = String::from_utf8_lossy(source.raw_line()).into_owned();
    let separator = separator(&header_line).unwrap_or('\t');
    let (found, names): (Vec<_>, _) = (fields(&header_line, separator).collect(), header());
    let place = |name: &String| found.iter().position(|field| field.eq_ignore_ascii_case(name));
    let places: Vec<_> = names.iter().map(place).collect();

    let (mut profiles, mut rows, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
    while source.advance_past_comments(b"#")? {
        let line = String::from_utf8_lossy(source.raw_line());
        let values: Vec<_> = fields(&line, separator).collect();
        if values == found || values.iter().all(|value| value.is_empty()) {
            continue;
        }
        if values.len() != found.len() {
            let (expected, found) = (found.len(), values.len());
            return Err(source.error(format!("expected {expected} fields but found {found}")));
        }
        let mut values: Vec<_> =
            places.iter().map(|at| at.map_or("", |at| &values[at]).into()).collect();
        if separator == ';' {
            values[NAMES.len()..].iter_mut().for_each(|value: &mut Cow<str>| {
                *value = value.replace(',', ".").into();
            });
        }
        let row = parse_row(&values, &names).map_err(|message| source.error(message))?;
        let is_empty = values[NAMES.len()..].iter().map(|value| value.is_empty());
        if row.position == 1 {
            profiles.extend((!rows.is_empty()).then(|| assemble(&std::mem::take(&mut rows))));
            lacking = is_empty.clone().collect();
        }
        if let Some(odd) = is_empty.zip(&lacking).position(|(here, &first)| here != first) {
            let name = &names[NAMES.len() + odd];
            return Err(source.error(format!("{name} is given for only some positions")));
        }
        let expected = limits::QUERY_LENGTH.check(rows.len() + 1)?;
        if row.position as usize != expected {
            let found = row.position;
            return Err(source.error(format!("expected position {expected} but found {found}")));
        }
        rows.push(row);
    }
    if rows.is_empty() {
        return Err(source.error_at(None, "the table has a header but no positions"));
    }
    profiles.push(assemble(&rows));
    Ok(profiles)
}

type Parsed<T> = std::result::Result<T, String>;

/// `values` are in the order of `names`, which is that of the header that we write.
fn parse_row(values: &[Cow<str>], names: &[String]) -> Parsed<Row> {
    let fields = Fields { values, names };
    let [scores, observed, probabilities, summaries] =
        [0, 1, 2, 3].map(|matrix| NAMES.len() + matrix * STANDARD);
    let query = values[3].as_bytes().try_into().ok().and_then(|[letter]: [u8; 1]| residue(letter));
    let query = query.ok_or_else(|| format!("query: {:.40?} is no amino acid", values[3]))?;
    let amount = |index| Ok::<_, String>(fields.optional(index)?.map(|Amount(value)| value));
    let has_observed = values[observed..probabilities].iter().any(|value| !value.is_empty());
    Ok(Row {
        names: [&values[0], &values[1]].map(|name| {
            name.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(name).to_owned()
        }),
        position: fields.required(2)?,
        query,
        scores: with_other_letters(fields.letters(scores, |score| score)?, query),
        observed: has_observed.then(|| fields.distribution(observed)).transpose()?,
        probabilities: fields.distribution(probabilities)?,
        information: fields.optional(summaries)?,
        observations: amount(summaries + 1)?,
        pseudocounts: amount(summaries + 2)?,
        depth: fields.optional(summaries + 3)?,
    })
}

struct Fields<'a> {
    values: &'a [Cow<'a, str>],
    names: &'a [String],
}

impl Fields<'_> {
    fn required<T: Field>(&self, index: usize) -> Parsed<T> {
        T::read(&self.values[index]).map_err(|message| format!("{}: {message}", self.names[index]))
    }

    fn optional<T: Field>(&self, index: usize) -> Parsed<Option<T>> {
        (!self.values[index].is_empty()).then(|| self.required(index)).transpose()
    }

    fn letters<T: Field, U: Copy + Default>(
        &self,
        first: usize,
        value: fn(T) -> U,
    ) -> Parsed<[U; STANDARD]> {
        let mut values = [U::default(); STANDARD];
        for (index, out) in (first..).zip(&mut values) {
            *out = value(self.required(index)?);
        }
        Ok(values)
    }

    fn distribution(&self, first: usize) -> Parsed<[f64; STANDARD]> {
        let values = self.letters(first, |Amount(value)| value)?;
        let sum = crate::checks::probability_sum("frequencies", &values);
        sum.map(|_| values).map_err(|error| format!("from {} on, {error}", self.names[first]))
    }
}

fn assemble(rows: &[Row]) -> Profile {
    // The table shows what such a column falls back on, which the profile knows by itself.
    let known = |values, is_known| if is_known { values } else { [0.0; STANDARD] };
    let is_covered = |row: &Row| row.depth != Some(1);
    let targets =
        rows.iter().map(|row| known(row.probabilities, is_covered(row) && row.query != X));
    let query = rows.iter().map(|row| row.query).collect();
    let scores = rows.iter().map(|row| row.scores).collect();
    let mut profile = Profile::new(query, targets.collect(), scores);
    [profile.name, profile.query_name] = rows[0].names.clone();
    if let Some(information) = rows.iter().map(|row| row.information).collect() {
        profile.information = information;
    }
    profile.frequencies =
        rows.iter().map(|row| Some(known(row.observed?, is_covered(row)))).collect();
    profile.observations = rows.iter().map(|row| row.observations).collect();
    profile.pseudocounts = rows.iter().map(|row| row.pseudocounts).collect();
    profile.depths = rows.iter().map(|row| row.depth).collect();
    profile
}
