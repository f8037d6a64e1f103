//! psiblast's checkpoint: NCBI's `PssmWithParameters` in ASN.1 text.
//!
//! What NCBI's fields cannot hold, the pseudocounts and names that are not ASCII, goes in a user
//! object of the query, which other programs pass over. Fields that are not known are skipped.

use std::fmt::Display;
use std::io::{self, Write};

use super::asn::{Document, Octets, Real, Value, Visible};
use super::{Amount, Field, residue};
use crate::io::Source;
use crate::profile::letters::{ALL, IMPOSSIBLE, STANDARD, code};
use crate::profile::scores::{implied_targets, integer_scores};
use crate::profile::{Profile, Statistics};
use crate::{Result, limits};

/// NCBI's order of the letters. Older files end before O and J.
const NCBI_ORDER: &[u8; ALL] = b"-ABCDEFGHIKLMNPQRSTVWXYZU*OJ";
const OLD_LETTERS: usize = 26;
const USER_OBJECT: &str = "parsimotif";
/// The suffixes of the labels of the ungapped and the gapped statistics.
const SUFFIXES: [&str; 2] = ["Ungapped", ""];
/// Target frequencies sum to about 1. Odds in their place would sum to 20 or more.
const LARGEST_SUM: f64 = 5.0;
/// A column's weights sum to 1, or to a little more if they come from rounded percentages.
const LARGEST_WEIGHT: f64 = 1.201;

pub(super) fn write(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    writeln!(out, "PssmWithParameters ::= {{\n  pssm {{\n    isProtein TRUE,")?;
    writeln!(out, "    numRows {ALL},\n    numColumns {},\n    byRow FALSE,", profile.length())?;
    write_query(out, profile)?;

    write!(out, "    intermediateData {{")?;
    if let Some(frequencies) = &profile.frequencies {
        write_list(out, "", "weightedResFreqsPerPos", flattened(frequencies, 0.0).map(Real))?;
        write!(out, ",")?;
    }
    write_list(out, "", "freqRatios", flattened(&profile.targets, 0.0).map(Real))?;
    write_list(out, ",", "informationContent", reals(&profile.information))?;
    if let Some(weights) = &profile.gapless_weights {
        write_list(out, ",", "gaplessColumnWeights", reals(weights))?;
    }
    if let Some(depths) = &profile.depths {
        write_list(out, ",", "numMatchingSeqs", depths.iter())?;
    }
    if let Some(observations) = &profile.observations {
        write_list(out, ",", "numIndeptObsr", reals(observations))?;
    }

    write!(out, "\n    }},\n    finalData {{")?;
    write_list(out, "", "scores", flattened(&profile.scores, IMPOSSIBLE))?;
    // To NCBI's programs, 0 is a parameter that is not known.
    let statistics = profile.statistics.unwrap_or([Statistics { lambda: 0.0, k: 0.0, h: 0.0 }; 2]);
    for (suffix, Statistics { lambda, k, h }) in SUFFIXES.iter().zip(statistics).rev() {
        for (label, value) in [("lambda", lambda), ("kappa", k), ("h", h)] {
            write!(out, ",\n      {label}{suffix} {}", Real(value))?;
        }
    }
    writeln!(out, "\n    }}\n  }},\n  params {{\n    pseudocount 0,")?;
    writeln!(out, "    rpsdbparams {{\n      matrixName \"BLOSUM62\"\n    }}\n  }}\n}}")
}

fn write_query(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    // makeprofiledb needs ids that differ, and families often share the name of a first row.
    let family = if profile.name.contains(' ') { "" } else { &profile.name };
    let names = [family, &profile.query_name];
    let id = Visible(names.into_iter().find(|name| !name.is_empty()).unwrap_or("query"));
    writeln!(
        out,
        "    query seq {{\n      id {{\n        local str {id}\n      }},\n      descr {{"
    )?;
    if profile.name != profile.query_name {
        writeln!(out, "        title {},", Visible(&profile.name))?;
    }
    write!(out, "        user {{ type str \"{USER_OBJECT}\", data {{")?;
    for (comma, label, name) in [("", "name", &profile.name), (",", "query", &profile.query_name)] {
        write!(out, "{comma}\n          {{ label str \"{label}\", data os {} }}", Octets(name))?;
    }
    if let Some(pseudocounts) = &profile.pseudocounts {
        write!(out, ",\n          {{ label str \"pseudocounts\", num {}", pseudocounts.len())?;
        write_list(out, ",", "data reals", reals(pseudocounts))?;
        write!(out, " }}")?;
    }
    writeln!(out, "\n        }} }}\n      }},\n      inst {{\n        repr raw,\n        mol aa,")?;
    write!(out, "        length {},\n        seq-data ncbieaa \"", profile.length())?;
    writeln!(out, "{}\"\n      }}\n    }},", profile.query())
}

/// psiblast takes a file for ASN.1 text only if enough of it is spaces, so the indent matters.
fn write_list(
    out: &mut dyn Write,
    comma: &str,
    label: &str,
    values: impl Iterator<Item = impl Display>,
) -> io::Result<()> {
    write!(out, "{comma}\n      {label} {{")?;
    for (index, value) in values.enumerate() {
        out.write_all(&b",\n        "[usize::from(index == 0)..])?;
        write!(out, "{value}")?;
    }
    write!(out, "\n      }}")
}

fn reals(values: &[f64]) -> impl Iterator<Item = Real> {
    values.iter().copied().map(Real)
}

/// Column after column in NCBI's order, with `other` for the letters that the columns lack.
fn flattened<T: Copy, const N: usize>(columns: &[[T; N]], other: T) -> impl Iterator<Item = T> {
    let value =
        move |column: &[T; N], letter| *column.get(usize::from(code(letter))).unwrap_or(&other);
    columns.iter().flat_map(move |column| NCBI_ORDER.map(|letter| value(column, letter)))
}

pub(super) fn starts_at(line: &str) -> bool {
    line.get(..18).is_some_and(|start| start.eq_ignore_ascii_case("PssmWithParameters"))
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Profile>> {
    let document = Document::read(source)?;
    if document.values().next().is_none() {
        return Err(source.error("the checkpoint is empty: it is cut short"));
    }
    document.values().map(|value| read_one(value.require("pssm")?)).collect()
}

fn read_one(pssm: Value) -> Result<Profile> {
    let (shape, query) = (Shape::new(pssm)?, pssm.require("query")?);
    let letters = read_query(query.require("inst")?.require("seq-data")?, shape.columns)?;
    let intermediate = |label| pssm.get("intermediateData").and_then(|data| data.get(label));
    let targets =
        intermediate("freqRatios").map(|list| shape.frequencies(list, LARGEST_SUM)).transpose()?;
    let last = pssm.get("finalData");
    let scale = last.and_then(|data| data.get("scalingFactor")).map(Value::number::<u32>);
    let scale = scale.transpose()?.unwrap_or(1).max(1);
    let scores = last.map(|data| shape.scores(data.require("scores")?, scale)).transpose()?;
    let (targets, scores) = match (targets, scores) {
        (Some(targets), Some(scores)) => (targets, scores),
        (None, Some(scores)) => (scores.iter().map(implied_targets).collect(), scores),
        (Some(targets), None) => {
            let scores = integer_scores(&targets, &letters);
            (targets, scores)
        }
        (None, None) => return Err(pssm.error("the checkpoint has neither freqRatios nor scores")),
    };
    let mut profile = Profile::new(letters, targets, scores);

    let frequencies = intermediate("weightedResFreqsPerPos");
    profile.frequencies =
        frequencies.map(|list| shape.frequencies(list, LARGEST_WEIGHT)).transpose()?;
    if let Some(information) = shape.per_column(intermediate("informationContent"))? {
        profile.information = information;
    }
    profile.gapless_weights = shape.per_column(intermediate("gaplessColumnWeights"))?;
    profile.depths = shape.per_column(intermediate("numMatchingSeqs"))?;
    profile.observations = shape.per_column(intermediate("numIndeptObsr"))?.map(amounts);
    if let Some(last) = last.filter(|_| scale == 1) {
        read_statistics(last, &mut profile)?;
    }
    read_descriptions(query, &shape, &mut profile)?;
    Ok(profile)
}

fn read_query(data: Value, length: usize) -> Result<Vec<u8>> {
    let letter = |byte: u8| match data.has_label(1, "ncbistdaa") {
        true => NCBI_ORDER.get(usize::from(byte)).copied().and_then(residue),
        false => residue(byte),
    };
    let query: Option<Vec<_>> = data.bytes()?.into_iter().map(letter).collect();
    let query = query.ok_or_else(|| data.error("the query has a letter that is no amino acid"))?;
    if query.len() != length || length == 0 {
        return Err(
            data.error(format!("the query has {} letters for {length} columns", query.len()))
        );
    }
    Ok(query)
}

/// What the file does not state stays as the scores give it.
fn read_statistics(data: Value, profile: &mut Profile) -> Result<()> {
    for (statistics, suffix) in profile.statistics.iter_mut().flatten().zip(SUFFIXES) {
        let Statistics { lambda, k, h } = statistics;
        for (label, value) in [("lambda", lambda), ("kappa", k), ("h", h)] {
            let stated = data.get(&format!("{label}{suffix}")).map(Value::number).transpose()?;
            *value = stated.filter(|&stated| stated > 0.0).unwrap_or(*value);
        }
    }
    Ok(())
}

fn read_descriptions(query: Value, shape: &Shape, profile: &mut Profile) -> Result<()> {
    profile.query_name = query.get("id").map(sequence_name).transpose()?.unwrap_or_default();
    let title = query.get("descr").and_then(|all| all.get("title")).map(Value::text).transpose()?;
    profile.name = title.unwrap_or_else(|| profile.query_name.clone());

    let is_named = |value: Value, field, name: &str| {
        value.get(field).is_some_and(|found| found.text().is_ok_and(|found| found == name))
    };
    let mut descriptions = query.get("descr").into_iter().flat_map(Value::items);
    let ours = descriptions.find(|&found| is_named(found, "type", USER_OBJECT));
    let field = |name| {
        let mut fields = ours?.get("data")?.items();
        fields.find(|&field| is_named(field, "label", name))?.get("data")
    };
    for (label, name) in [("name", &mut profile.name), ("query", &mut profile.query_name)] {
        if let Some(exact) = field(label) {
            *name = exact.text()?;
        }
    }
    profile.pseudocounts = shape.per_column(field("pseudocounts"))?.map(amounts);
    Ok(())
}

/// A sequence's ids as BLAST prints them: an accession with its version, or PDB's molecule and chain.
fn sequence_name(ids: Value) -> Result<String> {
    // A gi number stands beside a better name.
    let is_named = |id: &Value| !id.has_label(0, "gi");
    let Some(id) = ids.items().find(is_named).or(ids.items().next()) else {
        return Ok(String::new());
    };
    let field = |label| id.get(label).map(Value::text).transpose();
    let joined = |first: String, mark, second: Option<String>| match second {
        Some(second) if !second.trim().is_empty() => format!("{first}{mark}{second}"),
        _ => first,
    };
    if let Some(accession) = field("accession")? {
        return Ok(joined(accession, '.', field("version")?));
    }
    if let Some(molecule) = field("mol")? {
        // Older files have only the chain's ASCII code.
        let code =
            field("chain")?.and_then(|code| code.parse::<u8>().ok()).filter(u8::is_ascii_graphic);
        return Ok(joined(
            molecule,
            '_',
            field("chain-id")?.or(code.map(|code| char::from(code).into())),
        ));
    }
    let name = id.get("name").or(id.get("tag")).or(id.innermost());
    Ok(name.map(Value::text).transpose()?.unwrap_or_default())
}

fn amounts(values: Vec<Amount>) -> Vec<f64> {
    values.into_iter().map(|Amount(value)| value).collect()
}

/// How a file lays out its matrices.
struct Shape {
    letters: usize,
    columns: usize,
    is_by_letter: bool,
}

impl Shape {
    fn new(pssm: Value) -> Result<Self> {
        let count = |label| pssm.require(label)?.number::<u32>().map(|count| count as usize);
        let (letters, columns) = (count("numRows")?, count("numColumns")?);
        let is_protein = pssm.get("isProtein").is_none_or(|flag| flag.has_label(1, "TRUE"));
        if !is_protein || ![OLD_LETTERS, ALL].contains(&letters) {
            return Err(pssm.error(format!("this is no protein profile: it has {letters} letters")));
        }
        let is_by_letter = pssm.get("byRow").is_some_and(|flag| flag.has_label(1, "TRUE"));
        Ok(Self { letters, columns: limits::QUERY_LENGTH.check(columns)?, is_by_letter })
    }

    fn per_column<T: Field>(&self, list: Option<Value>) -> Result<Option<Vec<T>>> {
        list.map(|list| numbers(list, self.columns)).transpose()
    }

    /// Columns of the first `N` letters in our order, with `absent` for those that the file lacks.
    fn matrix<T: Copy, const N: usize>(&self, values: &[T], absent: T) -> Vec<[T; N]> {
        let mut matrix = vec![[absent; N]; self.columns];
        for (index, &value) in values.iter().enumerate() {
            let (letter, column) = match self.is_by_letter {
                true => (index / self.columns, index % self.columns),
                false => (index % self.letters, index / self.letters),
            };
            if let Some(cell) = matrix[column].get_mut(usize::from(code(NCBI_ORDER[letter]))) {
                *cell = value;
            }
        }
        matrix
    }

    fn frequencies(&self, list: Value, largest_sum: f64) -> Result<Vec<[f64; STANDARD]>> {
        let matrix = self.matrix(&amounts(numbers(list, self.letters * self.columns)?), 0.0);
        match matrix.iter().map(|column| column.iter().sum()).find(|&sum: &f64| sum > largest_sum) {
            Some(sum) => {
                Err(list.error(format!("a column sums to {sum}: these are no frequencies")))
            }
            None => Ok(matrix),
        }
    }

    fn scores(&self, list: Value, scale: u32) -> Result<Vec<[i16; ALL]>> {
        let unscaled = |score: f64| match score <= IMPOSSIBLE.into() {
            true => IMPOSSIBLE,
            false => (score / f64::from(scale)).round() as i16,
        };
        let scores = numbers(list, self.letters * self.columns)?.into_iter().map(unscaled);
        Ok(self.matrix(&scores.collect::<Vec<_>>(), IMPOSSIBLE))
    }
}

fn numbers<T: Field>(list: Value, expected: usize) -> Result<Vec<T>> {
    let numbers = list.items().map(Value::number).collect::<Result<Vec<_>>>()?;
    if numbers.len() != expected {
        return Err(list.error(format!("expected {expected} values but found {}", numbers.len())));
    }
    Ok(numbers)
}
