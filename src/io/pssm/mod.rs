//! Reading and writing profiles: psiblast's ASCII PSSM and checkpoint, and a table.

mod ascii;
mod asn;
mod checkpoint;
mod tsv;

use std::io::{self, Write};
use std::str::FromStr;

use super::kind::Kind;
use super::{Source, TITLE_LINES};
use crate::checks::choice;
use crate::profile::Profile;
use crate::profile::letters::{self, GAP};
use crate::{Error, Result};

/// The format of a profile's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfileFormat {
    /// psiblast's `-out_ascii_pssm`: scores, and observed frequencies in whole percent.
    #[default]
    Ascii,
    /// psiblast's `-out_pssm`, which `-in_pssm` and makeprofiledb read. It holds a profile exactly.
    Checkpoint,
    /// A table with a header and a line for each column, at full precision.
    Tsv,
}

impl ProfileFormat {
    /// The usual extension of a file's name, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ascii => "pssm",
            Self::Checkpoint => "asn",
            Self::Tsv => "tsv",
        }
    }
}

/// Reads `ascii`, `checkpoint` or `tsv`.
impl FromStr for ProfileFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let formats =
            [("ascii", Self::Ascii), ("checkpoint", Self::Checkpoint), ("tsv", Self::Tsv)];
        choice("format", text, &formats)
    }
}

/// Writes a profile as the first of a file.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::Source;
/// use parsimotif::io::pssm::{ProfileFormat, read_profile, write_profile};
/// use parsimotif::profile::{Alignment, build_profile};
///
/// let alignment = Alignment::new([("a", "MKWLE"), ("b", "MRWID")], None)?;
/// let profile = build_profile(&alignment, &Default::default(), &Silent)?;
/// let mut file = Vec::new();
/// write_profile(&mut file, &profile, ProfileFormat::Checkpoint)?;
/// assert_eq!(read_profile(Source::new("memory", &file[..], &Silent)?)?, profile);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_profile(
    mut out: impl Write,
    profile: &Profile,
    format: ProfileFormat,
) -> io::Result<()> {
    if format == ProfileFormat::Tsv {
        tsv::write_header(&mut out)?;
    }
    append_profile(out, profile, format)
}

/// Writes a profile after others of the same format. [`read_profiles`] reads such a file.
pub fn append_profile(
    mut out: impl Write,
    profile: &Profile,
    format: ProfileFormat,
) -> io::Result<()> {
    match format {
        ProfileFormat::Ascii => ascii::write(&mut out, profile),
        ProfileFormat::Checkpoint => checkpoint::write(&mut out, profile),
        ProfileFormat::Tsv => tsv::write_rows(&mut out, profile),
    }
}

/// Reads a file that holds one profile, in any of the formats, and refuses one that holds several.
pub fn read_profile(source: Source) -> Result<Profile> {
    let path = source.name().to_owned();
    let profiles = read_profiles(source)?;
    let message = format!("holds {} profiles: use read_profiles", profiles.len());
    let [profile] = profiles.try_into().map_err(|_| Error::Format { path, line: None, message })?;
    Ok(profile)
}

/// Whether a file starts as one of profiles does. It is a guess, so refuse no sound file by it.
pub fn looks_like_profiles(source: &Source) -> bool {
    source.kind() == Some(Kind::Profile)
}

/// Reads every profile of a file. Its content tells the format.
pub fn read_profiles(mut source: Source) -> Result<Vec<Profile>> {
    let mut unknown = None;
    for _ in 0..=TITLE_LINES {
        if !source.advance_past_comments(b"#")? {
            break;
        }
        let read = match &*source.text() {
            line if ascii::starts_at(line) => ascii::read,
            line if checkpoint::starts_at(line) => checkpoint::read,
            line if tsv::starts_at(line) => tsv::read,
            _ => {
                let message = "not an ASCII PSSM, a text checkpoint or a profile's table";
                let error = source.error(format!("{message}: {}", source.quoted()));
                unknown.get_or_insert(source.explain(error, &[Kind::Profile]));
                continue;
            }
        };
        source.put_back();
        return read(&mut source);
    }
    Err(unknown.unwrap_or_else(|| source.error_at(None, "the file holds no profile")))
}

/// The code of a query's letter.
fn residue(letter: u8) -> Option<u8> {
    Some(letters::code(letter)).filter(|&code| code < GAP)
}

/// A number that a profile can hold, as its fields are checked in every format.
trait Field: FromStr {
    const EXPECTED: &str;

    fn is_valid(&self) -> bool {
        true
    }

    fn read(text: &str) -> std::result::Result<Self, String> {
        // A table that went through a data frame can have 3.0 for 3.
        let value = text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(Self::is_valid);
        value.ok_or_else(|| format!("expected {} but found {text:.40?}", Self::EXPECTED))
    }
}

impl Field for i16 {
    const EXPECTED: &str = "a whole-number score";
}

impl Field for u32 {
    const EXPECTED: &str = "a count";
}

/// A frequency or a fractional count.
struct Amount(f64);

impl FromStr for Amount {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl Field for Amount {
    const EXPECTED: &str = "a number from 0 to 1e9";

    fn is_valid(&self) -> bool {
        (0.0..=1e9).contains(&self.0)
    }
}

impl Field for f64 {
    const EXPECTED: &str = "a finite number";

    fn is_valid(&self) -> bool {
        self.is_finite()
    }
}
