//! Drawing a control from a genome: windows like the sequences in length and GC share.
//!
//! The genome is cut into consecutive windows, each as long as a random one of the sequences. Every
//! class of length and GC keeps a uniform sample of its own, so one pass does, in little memory.

use std::collections::HashMap;
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Peaks;
use super::streamed::{read_letters, read_records};
use crate::io::Source;
use crate::prepare::negative_letters;
use crate::{Error, Region, Result, Sequences, SequencesBuilder, Strand, memory};

/// Classes of the GC share are two points wide.
const GC_CLASSES: usize = 51;
/// Lengths of one class differ by less than a tenth.
const LENGTH_CLASSES_PER_NAT: f64 = 11.0;
/// The share of a window's letters that may be ambiguous.
const MOST_AMBIGUOUS: f64 = 0.1;
/// What a window takes beside its letters.
const WINDOW_BYTES: usize = 256;

/// Draws windows of the FASTA `genome` that are like `sequences` in length and in GC share: one for
/// each sequence, or up to four if there are few. They overlap neither one another nor the regions
/// to `avoid`. A class of which the genome has too few gives all that it has.
///
/// ```
/// use parsimotif::io::{Source, peaks::matched_windows};
/// use parsimotif::{Sequences, Silent};
///
/// let genome = format!(">chr1\n{}{}\n", "AT".repeat(500), "GC".repeat(500));
/// let genome = Source::new("memory", genome.as_bytes(), &Silent)?;
/// let control = matched_windows(genome, &Sequences::new(["GGCCGGCCGG"], None)?, &[], 0)?;
/// assert!(control.regions.iter().all(|window| window.start >= 1000));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn matched_windows(
    mut genome: Source,
    sequences: &Sequences,
    avoid: &[Region],
    seed: u64,
) -> Result<Peaks> {
    let mut sample = Reservoirs::new(sequences, seed)?;
    let mut avoided = HashMap::<&str, Vec<Range<usize>>>::new();
    for region in avoid {
        avoided.entry(&region.chromosome).or_default().push(region.start..region.end);
    }
    let mut records = 0;
    let names = read_records(&mut genome, |genome, name| {
        genome.monitor().progress("drawing the control", records as u64, 0);
        let mut avoid = avoided.remove(name).unwrap_or_default();
        avoid.sort_unstable_by_key(|span| span.start);
        sample.add_record(genome, records, &avoid)?;
        records += 1;
        Ok(true)
    })?;

    let mut windows: Vec<_> = sample.classes.into_iter().flat_map(|class| class.windows).collect();
    if windows.is_empty() {
        let message = "outside the peaks, the genome has no window of their length and GC share; \
                       set them against shuffles or a control of your own";
        return Err(genome.error_at(None, message));
    }
    windows.sort_unstable_by_key(|window| (window.record, window.start));
    let mut builder = SequencesBuilder::for_file(genome.name(), Some(sequences.alphabet().clone()));
    let mut regions = Vec::with_capacity(windows.len());
    for Window { record, start, letters } in windows {
        let (chromosome, end) = (names[record].clone(), start + letters.len());
        let name = format!("{chromosome}:{start}-{end}");
        builder.extend_watched(&letters, 0, genome.monitor()).map_err(|error| match error {
            Error::Format { message, .. } => genome.error_at(None, format!("in {name}, {message}")),
            other => other,
        })?;
        builder.end_sequence(&name)?;
        regions.push(Region { chromosome, start, end, strand: Strand::Forward });
    }
    let file_strands = vec![Strand::Forward; regions.len()];
    Ok(Peaks { sequences: builder.finish_watched(genome.monitor())?, regions, file_strands })
}

struct Window {
    record: usize,
    start: usize,
    letters: Vec<u8>,
}

#[derive(Default)]
struct Class {
    wanted: usize,
    seen: usize,
    windows: Vec<Window>,
}

struct Reservoirs {
    /// Of the sequences that have letters, sorted.
    lengths: Vec<usize>,
    classes: Vec<Class>,
    rng: Xoshiro256PlusPlus,
}

impl Reservoirs {
    fn new(sequences: &Sequences, seed: u64) -> Result<Self> {
        if !sequences.alphabet().is_nucleotide() {
            refuse!("genome", "windows are matched in GC, which {} has not", sequences.alphabet());
        }
        let letters = sequences.all_codes().len();
        let copies = negative_letters(letters, usize::MAX).div_ceil(letters.max(1));
        memory::ensure("the control", copies * (2 * letters + WINDOW_BYTES * sequences.len()))?;
        let (mut lengths, mut classes) = (Vec::new(), Vec::new());
        for codes in sequences.iter() {
            let (gc, bases) = count_bases(codes, |code| (code == 1 || code == 2, code < 4));
            if bases > 0 {
                let class = class_of(codes.len(), gc, bases);
                classes.resize_with(classes.len().max(class + 1), Class::default);
                classes[class].wanted += copies;
                lengths.push(codes.len());
            }
        }
        if lengths.is_empty() {
            refuse!("sequences", "there are no unambiguous letters");
        }
        lengths.sort_unstable();
        Ok(Self { lengths, classes, rng: Xoshiro256PlusPlus::seed_from_u64(seed) })
    }

    fn random_length(&mut self) -> usize {
        self.lengths[self.rng.random_range(0..self.lengths.len())]
    }

    /// `avoid` is in the order of its starts.
    fn add_record(
        &mut self,
        genome: &mut Source,
        record: usize,
        mut avoid: &[Range<usize>],
    ) -> Result<()> {
        let mut window = Window { record, start: 0, letters: Vec::new() };
        let mut length = self.random_length();
        read_letters(genome, |_, mut letters| {
            while !letters.is_empty() {
                let taken = letters.len().min(length - window.letters.len());
                window.letters.extend_from_slice(letters.split_off(..taken).unwrap_or_default());
                if window.letters.len() == length {
                    while avoid.first().is_some_and(|span| span.end <= window.start) {
                        avoid = &avoid[1..];
                    }
                    if avoid.first().is_none_or(|span| span.start >= window.start + length) {
                        self.offer(&window);
                    }
                    window.letters.clear();
                    (window.start, length) = (window.start + length, self.random_length());
                }
            }
            Ok(())
        })
        .map(drop)
    }

    /// Vitter's algorithm R.
    fn offer(&mut self, window: &Window) {
        let (gc, bases) = count_bases(&window.letters, |letter| {
            let is = |base: u8| letter | 0x20 == base;
            (is(b'c') | is(b'g'), is(b'a') | is(b'c') | is(b'g') | is(b't') | is(b'u'))
        });
        let length = window.letters.len();
        if (length - bases) as f64 > MOST_AMBIGUOUS * length as f64 {
            return;
        }
        let Some(class) = self.classes.get_mut(class_of(length, gc, bases)) else { return };
        class.seen += 1;
        let copy = || Window { letters: window.letters.clone(), ..*window };
        if class.windows.len() < class.wanted {
            class.windows.push(copy());
        } else if let Some(old) = class.windows.get_mut(self.rng.random_range(0..class.seen)) {
            *old = copy();
        }
    }
}

fn class_of(length: usize, gc: usize, bases: usize) -> usize {
    let of_length = ((length as f64).ln() * LENGTH_CLASSES_PER_NAT) as usize;
    of_length * GC_CLASSES + ((GC_CLASSES - 1) * gc + bases / 2) / bases
}

/// How many letters are G or C, and how many are bases at all, going by `test`.
fn count_bases(letters: &[u8], test: impl Fn(u8) -> (bool, bool)) -> (usize, usize) {
    // Sums in bytes are vectorised.
    letters.chunks(u8::MAX.into()).fold((0, 0), |(all_gc, all_bases), letters| {
        let add = |(gc, bases): (u8, u8), (is_gc, is_base)| {
            (gc + u8::from(is_gc), bases + u8::from(is_base))
        };
        let (gc, bases) = letters.iter().map(|&letter| test(letter)).fold((0, 0), add);
        (all_gc + usize::from(gc), all_bases + usize::from(bases))
    })
}
