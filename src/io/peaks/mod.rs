//! Cutting the sequences of peaks out of a genome.

mod columns;
mod genome;
mod indexed;
mod matched;
mod streamed;
mod summits;
mod table;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::delimited::listed;
use super::kind::Kind;
use super::{Source, read_sequences};
use crate::{Alphabet, Error, Monitor, Region, Result, Sequences, SequencesBuilder, Strand};
use crate::{complement, limits, memory};
pub(crate) use genome::{Cut, Genome};
pub use matched::matched_windows;
use table::{Peak, PeakTable};

/// Names that a message lists.
const LISTED: usize = 10;
/// What a peak takes beside its letters: its window, name and region.
const PEAK_BYTES: usize = 256;

/// How peaks are cut.
#[derive(Clone, Debug)]
pub struct PeakOptions {
    /// The letters to take around each summit or centre. `None` takes whole intervals.
    pub size: Option<usize>,
    /// Whether peaks on the minus strand are reverse-complemented, as those of RNA should be.
    pub stranded: bool,
    /// The alphabet that the genome is read in.
    pub alphabet: Alphabet,
}

impl Default for PeakOptions {
    fn default() -> Self {
        Self::for_alphabet(Alphabet::Dna)
    }
}

impl PeakOptions {
    /// The default for motifs of `alphabet`: those of RNA lie on the peak's own strand.
    pub fn for_alphabet(alphabet: Alphabet) -> Self {
        Self::for_search(alphabet, true)
    }

    /// The default for a search that may look at `both_strands` of DNA. Where only one strand is
    /// searched, it is the peak's own.
    pub fn for_search(alphabet: Alphabet, both_strands: bool) -> Self {
        let stranded = alphabet == Alphabet::Rna || alphabet == Alphabet::Dna && !both_strands;
        Self { size: Some(100), stranded, alphabet }
    }
}

/// Sequences with their places in a genome, in the order of their file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peaks {
    /// Each is named as in its file, or else `chromosome:start-end`.
    pub sequences: Sequences,
    /// One for each sequence.
    pub regions: Vec<Region>,
    /// The strand that the file gives each peak, whether or not its sequence was turned.
    pub file_strands: Vec<Strand>,
}

/// Reads a file of peaks, and cuts each out of the FASTA file `genome`.
///
/// The file is BED, narrowPeak, broadPeak, a list of `chromosome:start-end`, or a table whose
/// header names its columns, as those of MACS, HOMER and R do.
///
/// A window is centred on the summit, or else on the interval, and is clipped at the
/// chromosome's ends. An index beside the genome (`.fai`, with `.gzi` if it is bgzipped) is used if
/// it fits the file. Otherwise the genome is read through once; nothing is written beside it.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::Source;
/// use parsimotif::io::peaks::{PeakOptions, read_peaks};
///
/// let genome = tempfile::NamedTempFile::new()?;
/// std::fs::write(&genome, ">chr1\nAAAACG\nTCAAAA\n")?;
/// let bed = Source::new("memory", &b"chr1\t2\t10\n"[..], &Silent)?;
/// let options = PeakOptions { size: Some(4), ..Default::default() };
/// let peaks = read_peaks(bed, &genome, &options, &Silent)?;
/// assert_eq!((peaks.regions[0].start, peaks.sequences.codes(0)), (4, &[1, 2, 3, 1][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_peaks(
    mut source: Source,
    genome: impl AsRef<Path>,
    options: &PeakOptions,
    monitor: &dyn Monitor,
) -> Result<Peaks> {
    let table = read_table(&mut source, options)?;
    cut(&source, table, genome.as_ref(), options, monitor)
}

/// [`read_peaks`], with each peak's number in the column of that name, in any case.
///
/// BED has `score`; narrowPeak and broadPeak also have `signal` or `signalValue`, `pValue` and
/// `qValue`. A missing value is NaN: an empty cell, `NA`, `NaN`, `.`, or -1 in the last two.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::{Source, peaks::read_peaks_with_signal};
///
/// let genome = tempfile::NamedTempFile::new()?;
/// std::fs::write(&genome, ">chr1\nAAAACGTCAAAA\n")?;
/// let text = "chrom,start,end,Fold\nchr1,2,10,-1.5\nchr1,0,4,NA\n";
/// let table = Source::new("memory", text.as_bytes(), &Silent)?;
/// let (_, fold) = read_peaks_with_signal(table, &genome, "fold", &Default::default(), &Silent)?;
/// assert!(fold[0] == -1.5 && fold[1].is_nan());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_peaks_with_signal(
    mut source: Source,
    genome: impl AsRef<Path>,
    column: &str,
    options: &PeakOptions,
    monitor: &dyn Monitor,
) -> Result<(Peaks, Vec<f64>)> {
    let table = read_table(&mut source, options)?;
    let signal = table.values(&source, column)?;
    Ok((cut(&source, table, genome.as_ref(), options, monitor)?, signal))
}

/// Reads a file that holds either sequences, or peaks to cut out of `genome`.
pub fn read_sequences_or_peaks(
    source: Source,
    genome: impl AsRef<Path>,
    options: &PeakOptions,
    monitor: &dyn Monitor,
) -> Result<Sequences> {
    if holds_sequences(&source) {
        return read_sequences(source, Some(options.alphabet.clone()));
    }
    Ok(read_peaks(source, genome, options, monitor)?.sequences)
}

/// Whether a file starts as one of sequences does, and not as one of peaks.
pub fn holds_sequences(source: &Source) -> bool {
    matches!(source.kind(), Some(Kind::Fasta | Kind::Fastq | Kind::List))
}

fn read_table(source: &mut Source, options: &PeakOptions) -> Result<PeakTable> {
    if options.size == Some(0) {
        refuse!("size", "must be at least 1");
    }
    if options.stranded && !options.alphabet.is_nucleotide() {
        refuse!("stranded", "{} has no strands", options.alphabet);
    }
    PeakTable::read(source).map_err(|error| source.explain(error, &[Kind::Bed]))
}

fn cut(
    source: &Source,
    table: PeakTable,
    genome: &Path,
    options: &PeakOptions,
    monitor: &dyn Monitor,
) -> Result<Peaks> {
    let peaks = table.peaks(source, options.size.is_some(), options.stranded);
    drop(table);
    let peaks = peaks.map_err(|error| source.explain(error, &[Kind::Bed]))?;
    let length = |peak: &Peak| options.size.unwrap_or((peak.span.end - peak.span.start) as usize);
    limits::PEAK_LETTERS.check(peaks.iter().map(length).fold(0, usize::saturating_add))?;
    memory::ensure("the peaks", PEAK_BYTES * peaks.len())?;
    let mut chromosomes = gather(&peaks, options.size);
    if !indexed::cut(genome, &mut chromosomes, monitor)? {
        chromosomes = gather(&peaks, options.size);
        let names = streamed::cut(Source::open(genome, monitor)?, &mut chromosomes)?;
        check_names(source, &peaks, &chromosomes, &names)?;
    }

    let mut cuts: Vec<_> = chromosomes.into_values().flat_map(Chromosome::into_cuts).collect();
    cuts.sort_unstable_by_key(|(window, _)| window.peak);
    let mut builder = SequencesBuilder::for_file(source.name(), Some(options.alphabet.clone()));
    let mut regions = Vec::with_capacity(peaks.len());
    for (peak, (mut window, length)) in peaks.iter().zip(cuts) {
        monitor.check()?;
        let region = place(source, peak, &window, length, options.stranded)?;
        if region.strand == Strand::Reverse {
            complement::reverse_text(&mut window.letters);
        }
        builder.extend(&window.letters, peak.line).map_err(|error| match error {
            Error::Format { message, line, .. } => {
                source.error_at(line, format!("in the genome, {message}"))
            }
            other => other,
        })?;
        match &peak.name {
            Some(name) => builder.end_sequence(name),
            None => builder
                .end_sequence(&format!("{}:{}-{}", peak.chromosome, region.start, region.end)),
        }?;
        regions.push(region);
    }
    let file_strands = peaks.iter().map(|peak| peak.strand).collect();
    Ok(Peaks { sequences: builder.finish_watched(monitor)?, regions, file_strands })
}

/// The chromosomes that have peaks, by name.
type Chromosomes<'a> = BTreeMap<&'a [u8], Chromosome>;

#[derive(Default)]
struct Chromosome {
    /// In the order of their starts.
    windows: Vec<Window>,
    /// Known once the genome has shown it.
    length: Option<u64>,
}

impl Chromosome {
    fn into_cuts(self) -> impl Iterator<Item = (Window, u64)> {
        self.windows.into_iter().map(move |window| (window, self.length.unwrap_or(0)))
    }
}

struct Window {
    peak: usize,
    /// It may reach past the chromosome's end.
    span: Range<u64>,
    letters: Vec<u8>,
}

fn gather(peaks: &[Peak], size: Option<usize>) -> Chromosomes<'_> {
    by_chromosome(peaks.iter().map(|peak| {
        let span = size.map_or(peak.span.clone(), |size| {
            let before = size as u64 / 2;
            peak.summit.saturating_sub(before)..peak.summit.saturating_add(size as u64 - before)
        });
        (peak.chromosome.as_str(), span)
    }))
}

fn by_chromosome<'a>(spans: impl Iterator<Item = (&'a str, Range<u64>)>) -> Chromosomes<'a> {
    let mut chromosomes = Chromosomes::new();
    for (index, (name, span)) in spans.enumerate() {
        let window = Window { peak: index, span, letters: Vec::new() };
        chromosomes.entry(name.as_bytes()).or_default().windows.push(window);
    }
    for chromosome in chromosomes.values_mut() {
        chromosome.windows.sort_unstable_by_key(|window| window.span.start);
    }
    chromosomes
}

fn place(
    source: &Source,
    peak: &Peak,
    window: &Window,
    length: u64,
    stranded: bool,
) -> Result<Region> {
    let (chromosome, Range { start, end }) = (peak.chromosome.clone(), &peak.span);
    if window.span.start.max(*start) >= length {
        let message = format!(
            "the peak {start}-{end} lies past the end of {chromosome:?}, which has {length} letters; \
             is the genome of another assembly?"
        );
        return Err(source.error_at(Some(peak.line), message));
    }
    let (start, end) = (window.span.start as usize, window.span.end.min(length) as usize);
    Ok(Region {
        chromosome,
        start,
        end,
        strand: if stranded { peak.strand } else { Strand::Forward },
    })
}

/// Fails if the genome, whose records are `names`, lacks a peak's chromosome.
fn check_names(
    source: &Source,
    peaks: &[Peak],
    chromosomes: &Chromosomes,
    names: &[String],
) -> Result<()> {
    let is_missing = |peak: &&Peak| chromosomes[peak.chromosome.as_bytes()].length.is_none();
    let Some(first) = peaks.iter().find(is_missing) else { return Ok(()) };
    let missing = chromosomes.iter().filter(|(_, chromosome)| chromosome.length.is_none());
    let missing: Vec<_> =
        missing.map(|(name, _)| String::from_utf8_lossy(name).into_owned()).collect();
    let bare = |name: &str| name.to_ascii_lowercase().trim_start_matches("chr").to_owned();
    let by_bare: BTreeMap<_, _> = names.iter().map(|name| (bare(name), name)).collect();
    let hint = match missing.iter().find_map(|name| Some((name, by_bare.get(&bare(name))?))) {
        Some((ours, theirs)) if ours.eq_ignore_ascii_case(theirs) => {
            format!("it has {theirs:?}, in another case")
        }
        Some((ours, theirs)) => {
            format!("it has {theirs:?} for {ours:?}: the names differ by the chr prefix")
        }
        None => format!("it has {}", listed(names, LISTED)),
    };
    Err(source.error_at(
        Some(first.line),
        format!("the genome lacks {}; {hint}", listed(&missing, LISTED)),
    ))
}
