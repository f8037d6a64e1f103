//! A genome that stays open, for windows that are asked for batch after batch.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;

use noodles_fasta::fai;
use noodles_fasta::io::BufReader;

use super::indexed::{self, Indexed};
use super::streamed::{read_letters, read_records, second_record};
use super::{Chromosome, LISTED, by_chromosome};
use crate::io::Source;
use crate::io::delimited::listed;
use crate::io::kind::Kind;
use crate::{Error, Monitor, Result};

/// A FASTA file. Without an index that fits, it is read through a temporary copy.
pub(crate) struct Genome<'a> {
    path: &'a Path,
    indexed: Indexed,
    is_copy: bool,
    /// The genome's own name for each that it was asked for.
    own_names: HashMap<String, String>,
    monitor: &'a dyn Monitor,
}

/// The letters of a span, up to the end of its chromosome.
#[derive(Clone, Default)]
pub(crate) struct Cut {
    pub letters: Vec<u8>,
    pub chromosome_length: u64,
}

impl<'a> Genome<'a> {
    pub fn open(path: &'a Path, monitor: &'a dyn Monitor) -> Result<Self> {
        let indexed = indexed::open(path);
        let is_copy = indexed.is_none();
        let indexed = indexed.map_or_else(|| copy(path, monitor), Ok)?;
        Ok(Self { path, indexed, is_copy, own_names: HashMap::new(), monitor })
    }

    /// Whether it has a chromosome, under that name or as the other convention writes it.
    pub fn has(&mut self, name: &str) -> Result<bool> {
        while !self.own_names.contains_key(name) {
            let is_record = |own: &String| self.indexed.records.contains_key(own.as_bytes());
            match spellings(name).find(is_record) {
                Some(own) => drop(self.own_names.insert(name.to_owned(), own)),
                None if self.is_copy => return Ok(false),
                None => self.distrust_index()?,
            }
        }
        Ok(true)
    }

    /// Its first chromosomes, for a message.
    pub fn listed_names(&self) -> String {
        let mut records: Vec<_> = self.indexed.records.values().collect();
        records.sort_by_key(|record| record.position());
        listed(records.iter().map(|record| record.name().to_string()), LISTED)
    }

    /// Cuts spans out of chromosomes that it [`has`](Self::has).
    pub fn cut(&mut self, spans: &[(&str, Range<u64>)]) -> Result<Vec<Cut>> {
        loop {
            let own = spans.iter().map(|(name, span)| (&*self.own_names[*name], span.clone()));
            let mut chromosomes = by_chromosome(own);
            if indexed::cut_from(&mut self.indexed, &mut chromosomes, self.monitor)? {
                let mut cuts = vec![Cut::default(); spans.len()];
                for (window, length) in chromosomes.into_values().flat_map(Chromosome::into_cuts) {
                    cuts[window.peak] = Cut { letters: window.letters, chromosome_length: length };
                }
                return Ok(cuts);
            }
            if self.is_copy {
                let message = "its index names chromosomes that it lacks: index it again".into();
                return Err(Error::Format {
                    path: self.path.display().to_string(),
                    line: None,
                    message,
                });
            }
            self.distrust_index()?;
        }
    }

    fn distrust_index(&mut self) -> Result<()> {
        (self.indexed, self.is_copy) = (copy(self.path, self.monitor)?, true);
        Ok(())
    }
}

/// A name, and then what UCSC or Ensembl would call the same chromosome.
fn spellings(name: &str) -> impl Iterator<Item = String> {
    let other = name.strip_prefix("chr").map_or_else(|| format!("chr{name}"), str::to_owned);
    let mitochondrion = match name {
        "MT" => Some("chrM"),
        "chrM" => Some("MT"),
        _ => None,
    };
    [name.to_owned(), other].into_iter().chain(mitochondrion.map(str::to_owned))
}

/// Writes a genome into a temporary file, each record on one line, and indexes it.
fn copy(path: &Path, monitor: &dyn Monitor) -> Result<Indexed> {
    let fail = |source| {
        let folder = tempfile::env::temp_dir();
        Error::Io { path: format!("a copy of the genome in {}", folder.display()), source }
    };
    let mut genome = Source::open(path, monitor)?;
    let mut file = BufWriter::with_capacity(1 << 18, tempfile::tempfile().map_err(fail)?);
    let (mut records, mut written) = (HashMap::new(), 0);
    read_records(&mut genome, |genome, name| {
        if records.contains_key(name.as_bytes()) {
            return Err(second_record(genome, name));
        }
        let header = format!("\n>{name}\n");
        file.write_all(header.as_bytes()).map_err(fail)?;
        written += header.len() as u64;
        let length = read_letters(genome, |_, letters| file.write_all(letters).map_err(fail))?;
        if let Some(line) = NonZero::new(length) {
            let record = fai::Record::new(name, length, written, line, line.saturating_add(1));
            records.insert(name.as_bytes().to_vec(), record);
        }
        written += length;
        monitor.progress("reading the genome", written, 0);
        Ok(genome.kind() != Some(Kind::Motifs))
    })?;
    let file = file.into_inner().map_err(|error| fail(error.into_error()))?;
    Ok(Indexed { file: BufReader::Uncompressed(io::BufReader::new(file)), records })
}
