//! Scanning files of any size into TSV, BED or GFF3.
//!
//! Memory holds a file's longest record, and neither the whole file nor its hits. A q-value needs
//! all of a file's p-values, so lines that have one wait in a temporary file until the scan ends.
//!
//! ```
//! use parsimotif::io::hits::{Format, HitWriter, Layout};
//! use parsimotif::io::{Output, Source};
//! use parsimotif::{Alphabet, Motif, Silent, ndarray::Array2, scan::Options};
//!
//! let motif = Motif::new(Alphabet::Dna, Array2::eye(4), 20.0)?;
//! let path = tempfile::NamedTempFile::new()?.into_temp_path();
//! let layout = Layout { format: Format::Bed, ..Layout::default() };
//! let mut writer = HitWriter::new(Output::create(&path)?, vec![motif], Options::default(), layout)?;
//! writer.scan(Source::new("memory", &b">chr1\nTTACGTTT\n"[..], &Silent)?, &Silent)?;
//! writer.commit()?;
//! assert!(std::fs::read_to_string(path)?.starts_with("chr1\t2\t6\tmotif1\t24\t+\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod queries;
mod rows;
mod spool;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

pub use queries::{QUERY_BYTES, read_queries};
pub use rows::Format;
pub(crate) use rows::{push_chance, push_score};

use super::peaks::{PeakOptions, Peaks, read_peaks};
use super::{Output, SequenceReader, Source};
use crate::scan::{Census, Hit, Options, Qvalues, Scanner, Tally};
use crate::{Alphabet, Error, Monitor, Motif, Region, Result, Sequences};
use rows::Rows;
use spool::{Page, Spool};

/// Short records are scanned together, up to this many letters.
const BATCH_LETTERS: usize = 1 << 21;
/// While a batch of up to this many letters is scanned, the next is read.
const READ_AHEAD_LETTERS: usize = 1 << 25;
/// Pages that are made or finished at once, in parallel.
const PAGES_AT_ONCE: usize = 64;
const PAGE_LINES: usize = 1 << 10;

/// What is written for each hit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The file format.
    pub format: Format,
    /// Whether TSV and GFF3 have q-values. Without them, lines are written as they are found.
    pub qvalues: bool,
    /// Set this to write several files' hits. Each line then names its file, and a file that
    /// turns out to be damaged adds no lines.
    pub several_files: bool,
    /// Gives positions in the genome, from the names of the sequences: see [`Region::from_names`].
    pub header_base: Option<usize>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { format: Format::Tsv, qvalues: true, several_files: false, header_base: None }
    }
}

/// The outcome of scanning one file.
#[derive(Debug)]
pub struct Report<'a> {
    /// The number of hits.
    pub hits: u64,
    /// What was tested and what was skipped.
    pub census: Census,
    /// The scanner, which knows the background and the thresholds.
    pub scanner: &'a Scanner,
}

/// Scans sequence files, and writes their hits to one output.
pub struct HitWriter<W = Output> {
    motifs: Vec<Motif>,
    options: Options,
    layout: Layout,
    /// By the alphabet of the sequences, which decides the strands.
    scanners: HashMap<Alphabet, Scanner>,
    sink: Sink<W>,
}

impl HitWriter {
    /// Checks the options. Nothing is written yet.
    pub fn new(
        output: Output,
        motifs: Vec<Motif>,
        options: Options,
        layout: Layout,
    ) -> Result<Self> {
        Self::with_writer(output.name().to_owned(), output, motifs, options, layout)
    }

    /// Puts the output in place. It fails as [`finish`](Self::finish) does.
    pub fn commit(self) -> Result<()> {
        self.finish()?.commit()
    }
}

impl<W: Write + Send> HitWriter<W> {
    /// [`new`](HitWriter::new) for any writer, which errors call `name`.
    pub fn with_writer(
        name: String,
        output: W,
        motifs: Vec<Motif>,
        options: Options,
        mut layout: Layout,
    ) -> Result<Self> {
        layout.qvalues &= layout.format != Format::Bed;
        let mut scanners = HashMap::new();
        if let Some(alphabet) = motifs.first().map(Motif::alphabet) {
            scanners.insert(alphabet.clone(), Scanner::new(&motifs, alphabet, &options)?);
        }
        let header = layout.format.header(layout.several_files, layout.qvalues).into_bytes();
        let sink = Sink { name, output, format: layout.format, header, is_whole: true };
        Ok(Self { motifs, options, layout, scanners, sink })
    }

    /// Scans a file of sequences, in the order of [`Scanner::scan`]. Its q-values are its own.
    pub fn scan(&mut self, source: Source, monitor: &dyn Monitor) -> Result<Report<'_>> {
        self.sink.check_whole()?;
        let path = source.name().to_owned();
        let alphabet = self.motifs.first().and_then(|motif| motif.alphabet().for_sequences());
        let mut reader = SequenceReader::new(source, alphabet)?;
        self.scan_batches(&path, || reader.read_batch(BATCH_LETTERS), None, monitor)
    }

    /// Scans a file of peaks, `size` letters of each or else the whole, and gives positions in the
    /// genome. Where one strand is scanned, it is each peak's own.
    pub fn scan_peaks(
        &mut self,
        source: Source,
        genome: impl AsRef<Path>,
        size: Option<usize>,
        monitor: &dyn Monitor,
    ) -> Result<Report<'_>> {
        self.sink.check_whole()?;
        if self.layout.header_base.is_some() {
            refuse!("header_base", "peaks that are cut from a genome have their positions already");
        }
        let path = source.name().to_owned();
        let alphabet = self.motifs.first().map_or(Alphabet::Dna, |motif| motif.alphabet().clone());
        let options =
            PeakOptions { size, ..PeakOptions::for_search(alphabet, self.options.both_strands) };
        let Peaks { sequences, regions, .. } = read_peaks(source, genome, &options, monitor)?;
        let mut only = Some(sequences);
        self.scan_batches(&path, || Ok(only.take()), Some(regions), monitor)
    }

    /// `regions` are those of the first batch.
    fn scan_batches(
        &mut self,
        path: &str,
        mut read_batch: impl FnMut() -> Result<Option<Sequences>> + Send,
        regions: Option<Vec<Region>>,
        monitor: &dyn Monitor,
    ) -> Result<Report<'_>> {
        let Self { motifs, options, layout, scanners, sink } = self;
        let blame_file = |error| match error {
            Error::Argument { message, name } => {
                let message = format!("{name}: {message}");
                Error::Format { path: path.to_owned(), line: None, message }
            }
            other => other,
        };
        let mut next = read_batch()?;
        let alphabet = next.as_ref().map_or(Alphabet::Dna, |batch| batch.alphabet().clone());
        let scanner = match scanners.entry(alphabet.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Scanner::new(motifs, &alphabet, options).map_err(blame_file)?)
            }
        };
        let file = layout.several_files.then_some(path);
        let mut pass = Pass {
            scanner,
            rows: Rows::new(layout.format, motifs, scanner.motif_ids(), file),
            header_base: layout.header_base,
            regions,
            tally: layout.qvalues.then(|| Tally::new(motifs.len())),
            spool: (layout.qvalues || layout.several_files).then(Spool::new),
            comment: Vec::new(),
            hits: 0,
            census: Census::default(),
        };
        if layout.format == Format::Gff {
            rows::push_background(&mut pass.comment, &alphabet, pass.scanner.background());
        }
        while let Some(batch) = next {
            let reads_ahead = batch.all_codes().len() <= READ_AHEAD_LETTERS;
            let (scanned, ahead) = rayon::join(
                || pass.scan(batch, sink, monitor),
                || reads_ahead.then(&mut read_batch),
            );
            scanned.map_err(blame_file)?;
            next = ahead.unwrap_or_else(&mut read_batch)?;
        }
        pass.finish(sink, monitor)
    }

    /// Gives the writer back. It fails if a scan failed after some of its lines were written.
    pub fn finish(self) -> Result<W> {
        self.sink.check_whole().map(|()| self.sink.output)
    }
}

/// The scan of one file.
struct Pass<'a> {
    scanner: &'a Scanner,
    rows: Rows,
    header_base: Option<usize>,
    /// Those of the next batch, if it holds peaks.
    regions: Option<Vec<Region>>,
    tally: Option<Tally>,
    spool: Option<Spool>,
    /// What stands above the file's first line, until it is written.
    comment: Vec<u8>,
    hits: u64,
    census: Census,
}

impl<'a> Pass<'a> {
    fn scan(
        &mut self,
        batch: Sequences,
        sink: &mut Sink<impl Write>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let regions = self.header_base.map(|base| Region::from_names(&batch, base)).transpose()?;
        let regions = regions.or(self.regions.take());
        let progress = FileProgress { monitor, earlier_letters: self.census.letters };
        let page = |hits: &&[Hit]| {
            let mut page = Page::default();
            for hit in *hits {
                let region = regions.as_ref().map(|regions| &regions[hit.sequence]);
                page.push(hit, |line| self.rows.push(line, hit, &batch, region));
            }
            page
        };
        let census = self.scanner.stream(&batch, &progress, |round| {
            self.hits += round.iter().map(|hits| hits.len() as u64).sum::<u64>();
            if let Some(tally) = &mut self.tally {
                tally.add(round.iter().flatten().map(|hit| (hit.motif, hit.pvalue, hit.score)))?;
            }
            let pages: Vec<_> = round.iter().flat_map(|hits| hits.chunks(PAGE_LINES)).collect();
            for pages in pages.chunks(PAGES_AT_ONCE) {
                monitor.check()?;
                let pages: Vec<_> = pages.par_iter().map(page).collect();
                match &mut self.spool {
                    Some(spool) => pages.iter().try_for_each(|page| spool.push(page)),
                    None => sink.write(&mut self.comment, &pages, None),
                }?;
            }
            Ok(())
        })?;
        self.census.add(&census);
        Ok(())
    }

    fn finish(mut self, sink: &mut Sink<impl Write>, monitor: &dyn Monitor) -> Result<Report<'a>> {
        let adjust =
            |tally: Tally| tally.finish(&self.census, &self.scanner.score_matrices(), monitor);
        let qvalues = self.tally.map(adjust).transpose()?;
        let mut waiting = self.spool.map(Spool::drain).transpose()?.into_iter().flatten();
        loop {
            monitor.check()?;
            let pages: Vec<_> = waiting.by_ref().take(PAGES_AT_ONCE).collect::<Result<_>>()?;
            sink.write(&mut self.comment, &pages, qvalues.as_ref())?;
            if pages.is_empty() {
                break;
            }
        }
        sink.is_whole = true;
        Ok(Report { hits: self.hits, census: self.census, scanner: self.scanner })
    }
}

struct Sink<W> {
    name: String,
    output: W,
    format: Format,
    /// The format's header, until it is written.
    header: Vec<u8>,
    /// False while a file's lines are partly written.
    is_whole: bool,
}

impl<W: Write> Sink<W> {
    fn write(&mut self, comment: &mut Vec<u8>, pages: &[Page], q: Option<&Qvalues>) -> Result<()> {
        let format = self.format;
        let finish = |page: &Page| {
            let mut text = Vec::with_capacity(page.len());
            for (motif, pvalue, line) in page.lines() {
                text.extend_from_slice(line);
                format.push_end(&mut text, q.map(|qvalues| qvalues.get(motif, pvalue)));
            }
            text
        };
        let mut texts = vec![std::mem::take(&mut self.header), std::mem::take(comment)];
        texts.par_extend(pages.par_iter().map(finish));
        self.is_whole = false;
        let written = texts.iter().try_for_each(|text| self.output.write_all(text));
        written.and_then(|()| self.output.flush()).map_err(|source| self.error(source))
    }

    fn error(&self, source: std::io::Error) -> Error {
        Error::Io { path: self.name.clone(), source }
    }

    fn check_whole(&self) -> Result<()> {
        let cause = || std::io::Error::other("given up, since it lacks some hits");
        if self.is_whole { Ok(()) } else { Err(self.error(cause())) }
    }
}

/// Reports a batch's progress as that of its file, whose size is unknown.
struct FileProgress<'a> {
    monitor: &'a dyn Monitor,
    earlier_letters: u64,
}

impl Monitor for FileProgress<'_> {
    fn is_cancelled(&self) -> bool {
        self.monitor.is_cancelled()
    }

    fn progress(&self, stage: &'static str, done: u64, _: u64) {
        self.monitor.progress(stage, self.earlier_letters + done, 0);
    }
}
