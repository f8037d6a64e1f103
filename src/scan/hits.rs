//! The result of a scan.

use rayon::prelude::*;

use super::qvalues::of_hits;
use crate::score::ScoreMatrix;
use crate::sums::add_to;
use crate::{Error, Monitor, Region, Result, Sequences, Strand, memory};

/// A window that a motif matches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The motif's index.
    pub motif: usize,
    /// The sequence's index.
    pub sequence: usize,
    /// The first position, from 0, on the forward strand.
    pub start: usize,
    /// The position after the last.
    pub end: usize,
    /// The strand that the motif reads along.
    pub strand: Strand,
    /// The log-odds, in bits.
    pub score: f64,
    /// The chance that a word from the background scores at least as much. It is never 0.
    pub pvalue: f64,
}

impl Hit {
    /// The hit in the coordinates of the chromosome that its sequence was cut from.
    pub fn placed(self, region: &Region) -> Self {
        let (span, strand) = region.place(self.start..self.end, self.strand);
        Self { start: span.start, end: span.end, strand, ..self }
    }
}

/// What a scan tested and what it skipped. Each strand of a window counts as a window.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The number of sequences.
    pub records: usize,
    /// The number of their letters.
    pub letters: u64,
    /// How many of these are ambiguous or masked.
    pub ambiguous_letters: u64,
    /// How often each of the other letters occurs, on all the strands that were scanned.
    pub letter_counts: Vec<u64>,
    /// For each motif, the windows that were tested.
    pub tested_windows: Vec<u64>,
    /// For each motif, the windows that were skipped for an ambiguous letter.
    pub skipped_windows: Vec<u64>,
    /// For each motif, the sequences that are shorter than it.
    pub skipped_records: Vec<u64>,
}

impl Census {
    /// `clean_windows` holds each distinct width, in order, with its windows on one strand.
    pub(super) fn new(
        sequences: &Sequences,
        widths: &[usize],
        strands: usize,
        clean_windows: &[(usize, usize)],
        mut letter_counts: Vec<u64>,
    ) -> Self {
        let letters = sequences.all_codes().len() as u64;
        let ambiguous_letters = letters - letter_counts.iter().sum::<u64>();
        if strands == 2 {
            let complements: Vec<_> = letter_counts.iter().rev().copied().collect();
            add_to(&mut letter_counts, &complements);
        }
        let count = |&(width, clean): &(usize, usize)| {
            let (mut windows, mut short) = (0, 0);
            for length in sequences.iter().map(<[u8]>::len) {
                windows += (length + 1).saturating_sub(width);
                short += usize::from(length < width);
            }
            [strands * clean, strands * (windows - clean), short].map(|count| count as u64)
        };
        let counts: Vec<_> = clean_windows.par_iter().map(count).collect();
        let of_width = |width| counts[clean_windows.partition_point(|&(other, _)| other < width)];
        let column = |index: usize| widths.iter().map(|&width| of_width(width)[index]).collect();
        Self {
            records: sequences.len(),
            letters,
            ambiguous_letters,
            letter_counts,
            tested_windows: column(0),
            skipped_windows: column(1),
            skipped_records: column(2),
        }
    }

    /// The frequency of each letter. If one is absent, every count is raised by 1.
    pub(super) fn composition(&self) -> Vec<f64> {
        let extra = f64::from(self.letter_counts.contains(&0));
        let counts = || self.letter_counts.iter().map(|&count| count as f64 + extra);
        let total: f64 = counts().sum();
        counts().map(|count| count / total).collect()
    }

    /// Adds the counts from more sequences.
    pub fn add(&mut self, other: &Self) {
        self.records += other.records;
        self.letters += other.letters;
        self.ambiguous_letters += other.ambiguous_letters;
        add_to(&mut self.letter_counts, &other.letter_counts);
        add_to(&mut self.tested_windows, &other.tested_windows);
        add_to(&mut self.skipped_windows, &other.skipped_windows);
        add_to(&mut self.skipped_records, &other.skipped_records);
    }
}

/// Hits as columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hits {
    /// Each [`Hit::motif`].
    pub motif: Vec<usize>,
    /// Each [`Hit::sequence`].
    pub sequence: Vec<usize>,
    /// Each [`Hit::start`].
    pub start: Vec<usize>,
    /// Each [`Hit::end`].
    pub end: Vec<usize>,
    /// The [sign](Strand::sign) of each [`Hit::strand`].
    pub strand: Vec<i8>,
    /// Each [`Hit::score`].
    pub score: Vec<f64>,
    /// Each [`Hit::pvalue`].
    pub pvalue: Vec<f64>,
    /// Each hit's q-value: see [`qvalues`](super::qvalues()). Where no background was given, the
    /// p-value in that formula is the chance of the hit's score in the sequences' own composition.
    pub qvalue: Vec<f64>,
    /// What was tested and what was skipped.
    pub census: Census,
    /// Each motif's scores, by which [`concatenate`](Self::concatenate) works out q-values for the
    /// joint composition. There are none where a background was given.
    pub score_matrices: Vec<ScoreMatrix>,
}

impl Hits {
    /// What the columns take for each hit.
    const BYTES_PER_HIT: usize = 4 * size_of::<usize>() + 3 * size_of::<f64>() + 1;

    pub(super) fn new(
        parts: Vec<Vec<Hit>>,
        census: Census,
        score_matrices: Vec<ScoreMatrix>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        fn fill<T>(column: &mut Vec<T>, parts: &[Vec<Hit>], field: impl Fn(&Hit) -> T) {
            parts.iter().for_each(|part| column.extend(part.iter().map(&field)));
        }
        let mut hits =
            Self { census, score_matrices, ..Self::with_room(parts.iter().map(Vec::len).sum())? };
        rayon::scope(|scope| {
            scope.spawn(|_| fill(&mut hits.motif, &parts, |hit| hit.motif));
            scope.spawn(|_| fill(&mut hits.sequence, &parts, |hit| hit.sequence));
            scope.spawn(|_| fill(&mut hits.start, &parts, |hit| hit.start));
            scope.spawn(|_| fill(&mut hits.end, &parts, |hit| hit.end));
            scope.spawn(|_| fill(&mut hits.strand, &parts, |hit| hit.strand.sign()));
            scope.spawn(|_| fill(&mut hits.score, &parts, |hit| hit.score));
            scope.spawn(|_| fill(&mut hits.pvalue, &parts, |hit| hit.pvalue));
        });
        drop(parts);
        hits.with_qvalues(monitor)
    }

    fn with_room(hits: usize) -> Result<Self> {
        fn column<T>(hits: usize) -> Result<Vec<T>> {
            let mut column = Vec::new();
            column.try_reserve_exact(hits).map_err(Error::Memory).map(|()| column)
        }
        Self::ensure_room(hits)?;
        Ok(Self {
            motif: column(hits)?,
            sequence: column(hits)?,
            start: column(hits)?,
            end: column(hits)?,
            strand: column(hits)?,
            score: column(hits)?,
            pvalue: column(hits)?,
            ..Self::default()
        })
    }

    /// Fails unless memory can hold the columns of so many more hits.
    pub fn ensure_room(hits: usize) -> Result<()> {
        let what = "the hits (lower the p-value, or count or stream them instead)";
        memory::ensure(what, hits.saturating_mul(Self::BYTES_PER_HIT))
    }

    fn with_qvalues(mut self, monitor: &dyn Monitor) -> Result<Self> {
        let Self { motif, pvalue, score, census, score_matrices, .. } = &self;
        self.qvalue = of_hits(motif, pvalue, score, census, score_matrices, monitor)?;
        Ok(self)
    }

    /// Joins the hits that one scanner found in consecutive batches of sequences. The result
    /// equals that of scanning all the sequences at once, q-values included.
    pub fn concatenate(parts: &[Self], monitor: &dyn Monitor) -> Result<Self> {
        let mut all = Self::with_room(parts.iter().map(Self::len).sum())?;
        all.score_matrices =
            parts.first().map(|part| part.score_matrices.clone()).unwrap_or_default();
        for part in parts {
            monitor.check()?;
            all.motif.extend(&part.motif);
            all.sequence
                .extend(part.sequence.iter().map(|at| at.saturating_add(all.census.records)));
            all.start.extend(&part.start);
            all.end.extend(&part.end);
            all.strand.extend(&part.strand);
            all.score.extend(&part.score);
            all.pvalue.extend(&part.pvalue);
            all.census.add(&part.census);
        }
        all.with_qvalues(monitor)
    }

    /// The number of hits.
    pub fn len(&self) -> usize {
        self.motif.len()
    }

    /// Whether there are no hits.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The hits one by one, without their q-values.
    pub fn iter(&self) -> impl Iterator<Item = Hit> {
        (0..self.len()).map_while(|row| {
            Some(Hit {
                motif: self.motif[row],
                sequence: *self.sequence.get(row)?,
                start: *self.start.get(row)?,
                end: *self.end.get(row)?,
                strand: Strand::from_sign(*self.strand.get(row)?),
                score: *self.score.get(row)?,
                pvalue: *self.pvalue.get(row)?,
            })
        })
    }

    /// Moves starts, ends and strands to the genome, given the region of each sequence.
    pub fn place(&mut self, regions: &[Region]) -> Result<()> {
        let missing = || Error::argument("regions", "there are fewer of them than sequences");
        let placed = self.iter().map(|hit| Some(hit.placed(regions.get(hit.sequence)?)));
        let placed = placed.map(|hit| hit.map(|hit| (hit.start, hit.end, hit.strand.sign())));
        (self.start, self.end, self.strand) = placed.collect::<Option<_>>().ok_or_else(missing)?;
        Ok(())
    }
}
