//! The seed of sequences that are aligned already, as phosphosites and MHC ligands are.

use ndarray::s;

use super::Seed;
use crate::Strand;
use crate::discover::objective::positions::Positions;
use crate::discover::objective::sequences::SequenceCode;
use crate::discover::search::width::Frame;
use crate::em::engine::Window;

/// The run of columns that pays best if the sequences are aligned on their centres. Bases get none:
/// words find their motifs, and what is left at fixed places is the bias of a library.
pub(in crate::discover::search) fn columns(code: &SequenceCode) -> Option<Seed> {
    let SequenceCode { corpus, rules, columns, sample } = *code;
    if corpus.sequences.alphabet().is_nucleotide() {
        return None;
    }
    let centre = |index: usize| {
        let span = corpus.sequences.span(index);
        let start = (span.start + span.len().saturating_sub(1) / 2) as u32;
        Window { sequence: index as u32, start, strand: Strand::Forward, posterior: 1.0 }
    };
    let margin = (sample.longest / 2).min(rules.max_width).max(rules.min_width);
    let frame =
        Frame::new(corpus, &corpus.open, &sample.iter().map(centre).collect::<Vec<_>>(), 1, margin);
    let chosen = frame.best_columns(code);
    // In half letters. An even sequence's centre lies half a letter past the column taken for it.
    let offset = (chosen.start + chosen.end - 1) as isize
        - 2 * margin as isize
        - (1 - sample.longest as isize % 2);
    let matrix = columns.working_estimate(&frame.counts.slice(s![chosen, ..]).to_owned());
    let positions = Positions::within(offset..offset + 1, 20.0 * sample.longest as f64);
    Some(Seed {
        positions,
        ..Seed::new(matrix, 1, sample.iter().len() as f64 / sample.letters as f64)
    })
}
