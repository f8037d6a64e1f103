//! Writing motif files.

use std::fmt::{self, Write};
use std::io;
use std::str::FromStr;

use super::matrix::Letters;
use crate::background::standard;
use crate::checks::choice;
use crate::{Alphabet, Error, Motif, Result};

/// Stands in for the motifs where a format has no header, since an empty file is an error to read.
pub(super) const NO_MOTIFS: &str = "no motifs";
/// Numbers are written in millionths.
const UNITS: u64 = 1_000_000;
/// The most sites whose millionths fit a `u64`.
const MOST_SITES: f64 = 1e12;
/// The least probability in HOMER's own matrices.
const HOMER_FLOOR: f64 = 0.001;

/// A format that motifs can be written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MotifFormat {
    /// Minimal MEME: probabilities, with the number of sites rounded to a whole one.
    #[default]
    Meme,
    /// JASPAR: counts, one row for each letter.
    Jaspar,
    /// TRANSFAC: counts, one row for each position.
    Transfac,
    /// HOMER: probabilities of nucleotides, with a score threshold.
    Homer,
}

impl MotifFormat {
    /// Every format.
    pub const ALL: [Self; 4] = [Self::Meme, Self::Jaspar, Self::Transfac, Self::Homer];

    /// The name that [`str::parse`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Meme => "meme",
            Self::Jaspar => "jaspar",
            Self::Transfac => "transfac",
            Self::Homer => "homer",
        }
    }

    fn can_hold(self, alphabet: &Alphabet) -> bool {
        match (self, alphabet) {
            (Self::Meme, _) => {
                alphabet.letters().bytes().all(|letter| letter.is_ascii_alphanumeric())
            }
            (Self::Jaspar | Self::Transfac, Alphabet::Protein) => true,
            _ => alphabet.is_nucleotide(),
        }
    }
}

impl FromStr for MotifFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choice("format", name, &Self::ALL.map(|format| (format.name(), format)))
    }
}

/// Writes [`format_motifs`]' text to `out`.
pub fn write_motifs(
    mut out: impl io::Write,
    motifs: &[Motif],
    format: MotifFormat,
    alphabet: Option<&Alphabet>,
) -> Result<()> {
    let text = format_motifs(motifs, format, alphabet)?;
    out.write_all(text.as_bytes()).map_err(|source| Error::Io { path: "the motifs".into(), source })
}

/// The text of a motif file.
///
/// The motifs must share one alphabet. `alphabet` states it for a list that may be empty, or has
/// DNA written as RNA or the reverse. A motif without an id takes its name, or else `motif1`,
/// `motif2`, ... by its place.
///
/// ```
/// use parsimotif::io::motifs::{MotifFormat, format_motifs};
/// use parsimotif::{Motif, Sequences};
///
/// let motif = Motif::from_sites(&Sequences::new(["AC", "AG"], None)?)?;
/// let text = format_motifs(&[motif], MotifFormat::Jaspar, None)?;
/// assert_eq!(text, ">motif1\nA [ 2 0 ]\nC [ 0 1 ]\nG [ 0 1 ]\nT [ 0 0 ]\n");
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn format_motifs(
    motifs: &[Motif],
    format: MotifFormat,
    alphabet: Option<&Alphabet>,
) -> Result<String> {
    format_stranded_motifs(motifs, format, alphabet, true)
}

/// [`format_motifs`] for motifs of DNA that may not lie on `both_strands`, which MEME's header says.
pub fn format_stranded_motifs(
    motifs: &[Motif],
    format: MotifFormat,
    alphabet: Option<&Alphabet>,
    both_strands: bool,
) -> Result<String> {
    let shared = alphabet.or(motifs.first().map(Motif::alphabet)).unwrap_or(&Alphabet::Dna);
    let fits =
        |own: &Alphabet| own == shared || alphabet.is_some() && own.shares_codes_with(shared);
    if let Some(index) = motifs.iter().position(|motif| !fits(motif.alphabet())) {
        let own = motifs[index].alphabet();
        refuse!("motifs", "item {index} is {own}, but the file's alphabet is {shared}");
    }
    if !format.can_hold(shared) {
        refuse!("format", "{} cannot hold {shared}", format.name());
    }
    Ok(File { motifs, format, letters: Letters::sorted(shared), both_strands }.to_string())
}

struct File<'a> {
    motifs: &'a [Motif],
    format: MotifFormat,
    letters: Letters,
    both_strands: bool,
}

impl fmt::Display for File<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.format {
            MotifFormat::Meme => self.meme_header(out)?,
            _ if !self.motifs.is_empty() => {}
            MotifFormat::Jaspar => writeln!(out, ">{NO_MOTIFS}")?,
            MotifFormat::Transfac => writeln!(out, "VV  {NO_MOTIFS}\nXX\n//")?,
            MotifFormat::Homer => writeln!(out, "#{NO_MOTIFS}")?,
        }
        self.motifs.iter().enumerate().try_for_each(|(index, motif)| {
            let label = Label::new(motif, index);
            match self.format {
                MotifFormat::Meme => self.meme(out, motif, &label),
                MotifFormat::Jaspar => self.jaspar(out, motif, &label),
                MotifFormat::Transfac => self.transfac(out, motif, &label),
                MotifFormat::Homer => self.homer(out, motif, &label),
            }
        })
    }
}

impl File<'_> {
    fn meme_header(&self, out: &mut impl Write) -> fmt::Result {
        let alphabet = &self.letters.alphabet;
        out.write_str("MEME version 4\n\n")?;
        if let Alphabet::Custom(_) = alphabet {
            out.write_str("ALPHABET \"custom\"\n")?;
            self.letters.chars().try_for_each(|letter| writeln!(out, "{letter}"))?;
            out.write_str("END ALPHABET\n\n")?;
        } else {
            writeln!(out, "ALPHABET= {}\n", self.letters.chars().collect::<String>())?;
        }
        if alphabet.is_nucleotide() {
            writeln!(
                out,
                "strands: {}\n",
                if *alphabet == Alphabet::Dna && self.both_strands { "+ -" } else { "+" }
            )?;
        }
        let first = self.motifs.first().and_then(Motif::background);
        let shared = first.filter(|_| self.motifs.iter().all(|motif| motif.background() == first));
        let background = shared.map_or_else(|| standard(alphabet), Vec::from);
        let pairs = self.letters.chars().zip(self.rounded(1.0, |code| background[code]));
        let pairs: Vec<_> = pairs.map(|(letter, value)| format!("{letter} {value}")).collect();
        writeln!(out, "Background letter frequencies\n{}\n", pairs.join(" "))
    }

    fn meme(&self, out: &mut impl Write, motif: &Motif, label: &Label) -> fmt::Result {
        // Biopython and MEME's own older programs take only a whole number of sites.
        let (size, width, nsites) =
            (self.letters.codes.len(), motif.width(), motif.nsites().round().max(1.0));
        let evalue =
            motif.log10_evalue.filter(|log| log.is_finite()).map_or("0".into(), power_of_ten);
        writeln!(out, "MOTIF {label}")?;
        writeln!(
            out,
            "letter-probability matrix: alength= {size} w= {width} nsites= {nsites} E= {evalue}"
        )?;
        self.probabilities(out, motif, ' ')?;
        writeln!(out)
    }

    fn homer(&self, out: &mut impl Write, motif: &Motif, label: &Label) -> fmt::Result {
        let last = self.letters.alphabet.letter(3).to_string();
        let consensus = motif.consensus().replace(['T', 'U'], &last);
        let given = motif.homer_threshold.filter(|threshold| threshold.is_finite());
        let threshold = given.unwrap_or_else(|| homer_threshold(motif));
        // With no U to show it, the motif would read back as DNA.
        let mark = if last == "U" && !consensus.contains('U') { "\tRNA" } else { "" };
        writeln!(out, ">{consensus}\t{label}\t{threshold:.6}\t0\t0\tT:{}{mark}", motif.nsites())?;
        self.probabilities(out, motif, '\t')
    }

    fn probabilities(&self, out: &mut impl Write, motif: &Motif, separator: char) -> fmt::Result {
        for row in motif.probabilities().rows() {
            for (index, value) in self.rounded(1.0, |code| row[code]).enumerate() {
                let end = if index + 1 == row.len() { '\n' } else { separator };
                write!(out, "{value}{end}")?;
            }
        }
        Ok(())
    }

    fn jaspar(&self, out: &mut impl Write, motif: &Motif, label: &Label) -> fmt::Result {
        writeln!(out, ">{label}")?;
        let (counts, digits) = self.counts(motif);
        for (index, letter) in self.letters.chars().enumerate() {
            write!(out, "{letter} [")?;
            counts.iter().try_for_each(|row| write!(out, " {:>digits$}", row[index]))?;
            out.write_str(" ]\n")?;
        }
        Ok(())
    }

    fn transfac(&self, out: &mut impl Write, motif: &Motif, label: &Label) -> fmt::Result {
        writeln!(out, "AC  {}\nXX", label.id)?;
        if !label.name.is_empty() {
            writeln!(out, "ID  {}\nXX", label.name)?;
        }
        let (counts, digits) = self.counts(motif);
        out.write_str("P0")?;
        self.letters.chars().try_for_each(|letter| write!(out, "  {letter:>digits$}"))?;
        for (index, (row, best)) in counts.iter().zip(motif.consensus().chars()).enumerate() {
            write!(out, "\n{:02}", index + 1)?;
            row.iter().try_for_each(|count| write!(out, "  {count:>digits$}"))?;
            write!(out, "  {best}")?;
        }
        out.write_str("\nXX\n//\n")
    }

    /// The counts of each position as text, in the file's order, and the length of the longest.
    fn counts(&self, motif: &Motif) -> (Vec<Vec<String>>, usize) {
        let (matrix, nsites) = (motif.probabilities(), motif.nsites().clamp(1.0, MOST_SITES));
        // Counts that were whole before another file rounded their probabilities are whole again.
        let slack = (2.0 * nsites / UNITS as f64).min(0.05);
        let are_whole = matrix.iter().all(|p| (p * nsites - (p * nsites).round()).abs() < slack);
        let text = |count: Millionths| match are_whole {
            true => ((count.0 + UNITS / 2) / UNITS).to_string(),
            false => trimmed(count.to_string()),
        };
        let row = |row: ndarray::ArrayView1<f64>| {
            self.rounded(nsites, |code| row[code]).map(text).collect()
        };
        let counts: Vec<Vec<_>> = matrix.rows().into_iter().map(row).collect();
        let digits = counts.iter().flatten().map(String::len).max().unwrap_or(0);
        (counts, digits)
    }

    /// The shares of `total` in the file's order. Rounding their running sum keeps the total exact.
    fn rounded(
        &self,
        total: f64,
        probability: impl Fn(usize) -> f64,
    ) -> impl Iterator<Item = Millionths> {
        self.letters.codes.iter().scan((0.0, 0), move |(sum, written), &code| {
            *sum += probability(code);
            let reached = (*sum * total * UNITS as f64 + 0.5) as u64;
            Some(Millionths(reached - std::mem::replace(written, reached)))
        })
    }
}

struct Millionths(u64);

impl fmt::Display for Millionths {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{:06}", self.0 / UNITS, self.0 % UNITS)
    }
}

/// A motif's id as one word and its name as one line, so that neither can break a file's layout.
struct Label {
    id: String,
    name: String,
}

impl Label {
    fn new(motif: &Motif, index: usize) -> Self {
        let joined = |text: &str, joint: &str| {
            let words = text.split(|c: char| c.is_whitespace() || c.is_control());
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(joint)
        };
        let id = [&motif.id, &motif.name]
            .map(|text| joined(text, "_"))
            .into_iter()
            .find(|id| !id.is_empty());
        Self {
            id: id.unwrap_or_else(|| format!("motif{}", index + 1)),
            name: joined(&motif.name, " "),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}{}", self.id, if self.name.is_empty() { "" } else { " " }, self.name)
    }
}

/// A decimal fraction without the zeros at its end.
fn trimmed(mut number: String) -> String {
    number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
    number
}

fn power_of_ten(log: f64) -> String {
    // The nudge keeps a mantissa that rounds up from being written as 10.
    let exponent = (log + 1e-6).floor();
    format!("{}e{exponent:+04}", trimmed(format!("{:.5}", 10f64.powf(log - exponent))))
}

/// A score that most of the motif's own sites reach: a standard deviation below their mean, but
/// at least half of it.
fn homer_threshold(motif: &Motif) -> f64 {
    let (mut mean, mut variance) = (0.0, 0.0);
    for row in motif.probabilities().rows() {
        let total: f64 = row.iter().map(|p| p.max(HOMER_FLOOR)).sum();
        let moment = |power: i32| -> f64 {
            let floored = row.iter().map(|p| p.max(HOMER_FLOOR) / total);
            floored.map(|p| p * (4.0 * p).ln().powi(power)).sum()
        };
        mean += moment(1);
        variance += moment(2) - moment(1).powi(2);
    }
    (mean - variance.max(0.0).sqrt()).max(mean / 2.0)
}
