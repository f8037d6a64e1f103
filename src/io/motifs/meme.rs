//! Reading MEME's text formats: minimal, and the reports of MEME, STREME and DREME.

use super::matrix::{Letters, Matrix, after, fields, file_order, is_number, split_word, text};
use crate::io::Source;
use crate::motif::DEFAULT_NSITES;
use crate::{Error, Motif, Result, limits};

const VERSION: &str = "MEME version";
const BACKGROUND: &str = "Background letter frequencies";
const PROBABILITIES: &str = "letter-probability matrix";

/// Whether a line shows that its file is MEME's.
pub(super) fn is_start(line: &str) -> bool {
    [VERSION, BACKGROUND, PROBABILITIES].iter().any(|start| after(line, start).is_some())
        || (line.starts_with("ALPHABET") && alphabet_line(line).is_some())
        || split_word(line).0 == "MOTIF"
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Motif>> {
    let (mut reader, mut motifs) = (Reader::default(), Vec::new());
    while source.advance_past_comments(b"#")? {
        let line = text(source).into_owned();
        let (word, rest) = split_word(&line);
        if word == "MOTIF" || (word.eq_ignore_ascii_case("MOTIF") && !reader.is_report) {
            reader.start_motif(source, rest)?;
        } else if let Some(properties) = after(&line, PROBABILITIES) {
            motifs.push(reader.read_motif(source, properties)?);
        } else if after(&line, VERSION).is_some() {
            // Files that were joined end to end each have their own header.
            reader.expect_no_heading(source)?;
            reader = Reader::default();
        } else if after(&line, BACKGROUND).is_some() {
            reader.read_background(source)?;
        } else if let Some(rest) = alphabet_line(&line) {
            reader.letters = Some(read_alphabet(source, rest)?);
        } else if word == "log-odds" {
            reader.after_matrix = false;
        } else if reader.after_matrix && is_number(word) && fields(rest).all(is_number) {
            return Err(source.error("a row of numbers outside any matrix"));
        }
    }
    reader.expect_no_heading(source)?;
    Ok(motifs)
}

#[derive(Default)]
struct Reader {
    letters: Option<Letters>,
    /// Each letter with its frequency, and the line that introduces them.
    background: (Vec<(u8, f64)>, usize),
    /// The MOTIF line that still waits for its matrix, and its number.
    heading: Option<(String, usize)>,
    /// MEME's full report has section titles that start with "Motif".
    is_report: bool,
    /// Whether more rows would be those of a matrix that a stray line cut in two.
    after_matrix: bool,
}

impl Reader {
    fn start_motif(&mut self, source: &Source, heading: &str) -> Result<()> {
        self.expect_no_heading(source)?;
        let names = heading.rsplit_once("width =").filter(|(_, rest)| rest.contains("sites ="));
        self.is_report |= names.is_some();
        self.after_matrix = false;
        self.heading =
            Some((names.map_or(heading, |(names, _)| names).into(), source.line_number()));
        Ok(())
    }

    fn expect_no_heading(&self, source: &Source) -> Result<()> {
        let Some((heading, line)) = &self.heading else { return Ok(()) };
        let message = format!("motif {:?} has no {PROBABILITIES}", split_word(heading).0);
        Err(source.error_at(Some(*line), message))
    }

    fn read_background(&mut self, source: &mut Source) -> Result<()> {
        self.background = (Vec::new(), source.line_number());
        while source.advance_past_comments(b"#")? {
            let line = text(source);
            let words: Vec<_> = fields(&line).collect();
            let pair = |pair: &[&str]| match pair {
                [letter, value] if letter.len() == 1 => {
                    Some((letter.as_bytes()[0], value.parse().ok()?))
                }
                _ => None,
            };
            let Some(pairs) = words.chunks(2).map(pair).collect::<Option<Vec<_>>>() else {
                source.put_back();
                break;
            };
            self.background.0.extend(pairs);
        }
        Ok(())
    }

    fn read_motif(&mut self, source: &mut Source, properties: &str) -> Result<Motif> {
        let line = Some(source.line_number());
        let number = |key: &str| -> Result<Option<f64>> {
            let parse = |word: &str| {
                let value =
                    word.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
                value.ok_or_else(|| source.error(format!("{key}= {word:?} is not a count")))
            };
            property(properties, key).map(parse).transpose()
        };
        let (size, width, nsites) = (number("alength")?, number("w")?, number("nsites")?);
        limits::MOTIF_WIDTH.check(width.unwrap_or(0.0) as usize)?;

        let matrix = read_rows(source)?;
        self.after_matrix = width.is_none();
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let problem = match (width, size) {
            _ if rows == 0 => Some("the matrix has no rows".into()),
            (Some(width), _) if width != rows as f64 => {
                Some(format!("w= {width}, but {rows} rows follow"))
            }
            (_, Some(size)) if size != columns as f64 => {
                Some(format!("alength= {size}, but the rows have {columns} numbers"))
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(source.error_at(line, problem));
        }
        let letters = self.letters.clone().or_else(|| self.background_letters());
        let letters = letters.or_else(|| Letters::implied(columns)).ok_or_else(|| {
            source.error_at(line, format!("rows of {columns} numbers are neither DNA nor protein"))
        })?;
        // Converters write 0 for a number of sites that they do not know.
        let nsites = nsites.filter(|&nsites| nsites > 0.0).unwrap_or(DEFAULT_NSITES);
        let mut motif = matrix.probabilities(source, &letters, nsites)?;
        let (heading, _) = self.heading.take().unwrap_or_default();
        let (id, name) = split_word(&heading);
        (motif.id, motif.name) = (id.into(), name.into());
        motif.log10_evalue = property(properties, "E").and_then(log10);
        self.add_background(source, motif)
    }

    /// Without an ALPHABET line, the letters of the background name the alphabet.
    fn background_letters(&self) -> Option<Letters> {
        let letters: Vec<_> = self.background.0.iter().map(|pair| pair.0).collect();
        Letters::standard(&letters).map(|found| Letters::sorted(&found.alphabet))
    }

    fn add_background(&self, source: &Source, motif: Motif) -> Result<Motif> {
        let (pairs, line) = &self.background;
        if pairs.is_empty() {
            return Ok(motif);
        }
        let codes = motif.alphabet().code_table();
        let frequency = |code: usize| {
            pairs.iter().find(|(letter, _)| usize::from(codes[usize::from(*letter)]) == code)
        };
        let values: Vec<_> =
            (0..motif.alphabet().size()).filter_map(frequency).map(|p| p.1).collect();
        motif
            .with_background(&values)
            .map_err(|error| source.error_at(Some(*line), error.to_string()))
    }
}

fn read_rows(source: &mut Source) -> Result<Matrix> {
    let mut matrix = Matrix::default();
    while source.advance_past_comments(b"#")? {
        let line = text(source);
        if fields(&line).next().is_none() {
            continue;
        }
        // A row with a typing error in its first number must not pass for the end of the matrix.
        let is_row = line.starts_with(|first: char| first.is_ascii_digit())
            || fields(&line).next().is_some_and(is_number)
            || (!is_start(&line) && fields(&line).filter(|word| is_number(word)).count() >= 3);
        if !is_row {
            source.put_back();
            break;
        }
        matrix.push(source, fields(&line))?;
    }
    Ok(matrix)
}

/// The value of `key= value`, with or without spaces around the sign.
fn property<'a>(properties: &'a str, key: &str) -> Option<&'a str> {
    memchr::memchr_iter(b'=', properties.as_bytes()).find_map(|sign| {
        let before = properties[..sign].trim_ascii_end();
        let (start, name) = before.split_at_checked(before.len().checked_sub(key.len())?)?;
        let is_key = name.eq_ignore_ascii_case(key)
            && (start.is_empty() || start.ends_with([' ', '\t', ':']));
        is_key.then(|| fields(&properties[sign + 1..]).next().unwrap_or(""))
    })
}

/// The logarithm of a number that may be too small for an `f64`. Zero stands for no E-value.
fn log10(number: &str) -> Option<f64> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let log = mantissa.parse::<f64>().ok()?.log10() + exponent.parse::<f64>().ok()?;
    log.is_finite().then_some(log)
}

/// What follows the word ALPHABET.
fn alphabet_line(line: &str) -> Option<&str> {
    after(line, "ALPHABET").filter(|rest| rest.is_empty() || rest.starts_with(['=', ' ', '\t']))
}

/// Reads `ALPHABET= ACGT`, or the block that defines an alphabet one symbol a line.
fn read_alphabet(source: &mut Source, rest: &str) -> Result<Letters> {
    let line = source.line_number();
    let refuse = |source: &Source, name: &str| -> Error {
        let message = format!("the custom alphabet {} is not supported", name.trim());
        source.error_at(Some(line), message)
    };
    if let Some(letters) = rest.trim_start().strip_prefix('=') {
        let letters: String = fields(letters).collect();
        return Letters::standard(letters.as_bytes()).ok_or_else(|| refuse(source, &letters));
    }
    let (symbols, has_complements) = read_symbols(source)?;
    let plain = || {
        let is_plain = !has_complements && !rest.contains("-LIKE");
        let mut sorted: Vec<_> = symbols.chars().collect();
        sorted.sort_by_key(|&symbol| file_order(symbol));
        let alphabet = String::from_iter(&sorted).parse().ok().filter(|_| is_plain)?;
        Some(Letters { alphabet, codes: (0..sorted.len()).collect() })
    };
    let letters =
        Letters::standard(symbols.as_bytes()).map(|found| Letters::sorted(&found.alphabet));
    letters.or_else(plain).ok_or_else(|| refuse(source, &format!("{rest} ({symbols})")))
}

/// The core symbols of an alphabet's block, and whether any has a complement.
fn read_symbols(source: &mut Source) -> Result<(String, bool)> {
    let (mut symbols, mut has_complements) = (String::new(), false);
    while source.advance_past_comments(b"#")? {
        // Every second piece between quotes is a symbol's name.
        let line: String = text(source).split('"').step_by(2).collect();
        if line.starts_with("**") && symbols.is_empty() {
            continue;
        }
        if split_word(&line).0.len() > 1 && !line.contains(['~', '=']) || is_start(&text(source)) {
            source.put_back();
            break;
        }
        if !line.contains('=') {
            has_complements |= line.contains('~');
            symbols.extend(line.split('~').filter_map(|half| half.trim().chars().next()));
        }
    }
    Ok((symbols, has_complements))
}
