//! Motif discovery by description length.
//!
//! A motif is reported if the data can be described in fewer bits with it than without, its own
//! description included. The same measure chooses its width, its strands and its site model.
//!
//! ```
//! use parsimotif::discover::{Options, discover};
//! use parsimotif::{Silent, io};
//!
//! let sequences = io::read_sequences(io::Source::open("examples/data/peaks.fa", &Silent)?, None)?;
//! let found = discover(&sequences, &Options::default(), &Silent)?;
//! assert!(found.motifs[0].bits_saved > 500.0);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod classes;
mod corpus;
mod objective;
mod options;
mod pairs;
mod report;
mod results;
mod search;
mod sites;

pub use options::{Options, SiteModel};
pub use results::{DiscoveredMotif, Discovery, Effect, Pair, Repeat, Site};

use crate::sequences::Runs;
use crate::{Background, Monitor, Result, Sequences, prepare};
use corpus::Corpus;
use corpus::arrange::Arranged;
use objective::ranks::Ranks;
use objective::worth::Objective;
use options::Rules;
use report::Reporter;
use search::Search;

/// The labels of fewer sequences hold too few bits to rank motifs or to train them.
const SEQUENCES_FOR_SHUFFLES: usize = 200;
/// More letters of shuffles add little to the training of a matrix.
const SHUFFLED_LETTERS: usize = 1_000_000;

/// A little more than a search was measured to take for each letter and each sequence.
const LETTER_BYTES: usize = 14;
const SEQUENCE_BYTES: usize = 300;

/// Finds the motifs that shorten the description of `sequences`. The result depends neither on the
/// number of threads nor on the order of the sequences.
pub fn discover(
    sequences: &Sequences,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Discovery> {
    let rules = options.rules(sequences)?;
    let bytes = |set: &Sequences| LETTER_BYTES * set.all_codes().len() + SEQUENCE_BYTES * set.len();
    crate::memory::ensure("the search", bytes(sequences) + options.control.map_or(0, bytes))?;
    let masked = |set| prepare::masked(set, options.mask_lower_case);
    let (given, control) = (masked(sequences), options.control.map(masked));
    monitor.progress("preparing", 0, 0);

    let (arranged, strands) =
        (Arranged::new(&given, options.signal, &rules, monitor)?, *rules.strands.end());
    let corpus = Corpus::new(&arranged.sequences, strands, rules.background_order, monitor)?;
    let copies = corpus.copies(&rules)?;
    let searched = corpus.open.without(copies.iter().map(|copy| copy.letters.clone()));
    let unambiguous = Runs::unambiguous(&given);
    let left_out =
        report::left_out(&given, [&unambiguous, &searched], options.signal, rules.min_width);
    let negatives = match options.signal {
        Some(_) => None,
        None => negatives(&arranged.sequences, &searched, control.as_deref(), &rules, monitor)?,
    };
    // A background of another order would see another rate of the same motif.
    let background_order = corpus.background_order();
    let negatives =
        negatives.as_ref().map(|set| Corpus::new(set, strands, Some(background_order), monitor));
    let ranks =
        options.signal.map(|signal| Ranks::new(&corpus, &arranged.distinct.ranks(&given, signal)));
    let objective = Objective::new(corpus, negatives.transpose()?, &rules);
    let control_copies = objective.control().map(|control| control.copies(&rules)).transpose()?;

    let may_have_classes = options.start.is_none()
        && options.signal.is_none()
        && classes::are_possible(&given, &rules);
    let plain_bits = may_have_classes.then(|| objective.corpus.length());
    let mut search = Search::new(objective, ranks);
    search.run(options.start, [copies, control_copies.unwrap_or_default()])?;

    let classes = plain_bits
        .map(|plain| classes::find(&search.objective, plain - search.letter_bits_saved, &given));
    let (mut motifs, set_aside) = match classes.transpose()?.flatten() {
        Some(classes) => classes,
        None => {
            let mut reporter =
                Reporter::new(&search.objective, &given, unambiguous, arranged.is_cut);
            let motifs = search.found.iter().map(|found| reporter.describe(found));
            (motifs.collect::<Result<_>>()?, search.set_aside)
        }
    };
    let mut pairs = pairs::find(&search.objective, &searched, &motifs, &search.found)?;
    let background =
        Background::fit(&given, 0).unwrap_or_else(|_| Background::standard(given.alphabet()));
    report::name(&mut motifs, &mut pairs, background.frequencies())?;

    Ok(Discovery {
        motifs,
        pairs,
        background: background.frequencies().to_vec(),
        background_order,
        constant_ends: arranged
            .distinct
            .constant_ends
            .each_ref()
            .map(|codes| given.alphabet().decode(codes)),
        set_aside,
        ..left_out
    })
}

/// What the sequences are told from: the control, cut to their lengths, or shuffles of their
/// `searched` letters.
fn negatives(
    sequences: &Sequences,
    searched: &Runs,
    control: Option<&Sequences>,
    rules: &Rules,
    monitor: &dyn Monitor,
) -> Result<Option<Sequences>> {
    if let Some(control) = control {
        let control = Arranged::new(control, None, rules, monitor)?.sequences;
        return prepare::control_like(&control, sequences, rules.seed).map(Some);
    }
    let letters = prepare::negative_letters(sequences.all_codes().len(), SHUFFLED_LETTERS);
    let shuffles = || prepare::shuffles(sequences, searched, letters, rules.seed, monitor);
    (sequences.len() >= SEQUENCES_FOR_SHUFFLES).then(shuffles).transpose()
}
