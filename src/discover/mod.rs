//! Motif discovery by description length.
//!
//! A motif is reported if the sequences can be described in fewer bits with it than without, its
//! own description included. The same measure chooses its width.
//!
//! ```
//! use parsimotif::discover::{Options, discover};
//! use parsimotif::{Silent, io};
//!
//! let sequences = io::read_sequences(io::Source::open("examples/data/peaks.fa", &Silent)?, None)?;
//! let found = discover(&sequences, &Options::default(), &Silent)?;
//! assert!(found.motifs[0].bits_saved > 1000.0);
//! # Ok::<(), parsimotif::Error>(())
//! ```

mod background;
mod blend;
mod candidate;
mod columns;
mod contrast;
mod control;
mod corpus;
mod likeness;
mod options;
mod race;
mod rate;
mod repeats;
mod report;
mod search;
mod seeds;
mod sites;
mod width;

use std::borrow::Cow;

pub use options::{Options, SiteModel};
pub use sites::Site;

use crate::sequences::Runs;
use crate::{Monitor, Motif, Result, Sequences};
use corpus::Corpus;
use options::Rules;
use search::Search;

/// With any number of sites, longer sequences are searched in pieces of this length.
const PIECE: usize = 20_000;

/// A motif that was found, with its evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct DiscoveredMotif {
    /// Its id is `motif` and its rank from 1, and its name its consensus.
    pub motif: Motif,
    /// How much shorter it makes the sequences' description, its own cost included. With a control,
    /// at most what its higher rate than the control's saves. It is above 0 unless `min_motifs`
    /// or `start` asked for a motif that is not there.
    pub bits_saved: f64,
    /// The expected share of the sequences that hold it.
    pub share: f64,
    /// In the order of sequence and start.
    pub sites: Vec<Site>,
}

/// The result of [`discover`].
#[derive(Clone, Debug, PartialEq)]
pub struct Discovery {
    /// Best first.
    pub motifs: Vec<DiscoveredMotif>,
    /// The composition of the letters that were searched.
    pub background: Vec<f64>,
    /// The order of the background's Markov chain.
    pub background_order: usize,
    /// Letters left out as ambiguous, or as lower case on request.
    pub skipped_letters: usize,
    /// Letters left out of the search as copies of earlier ones.
    pub repeated_letters: usize,
    /// Sequences with no room for a motif of the least width.
    pub skipped_sequences: usize,
}

/// Finds the motifs that shorten the description of `sequences`. The result does not depend on the
/// number of threads.
pub fn discover(
    sequences: &Sequences,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Discovery> {
    let rules = options.rules(sequences)?;
    let masked = |set| {
        if options.mask_lower_case {
            Cow::Owned(Sequences::mask_lower_case(set))
        } else {
            Cow::Borrowed(set)
        }
    };
    let (whole, control) = (masked(sequences), options.control.map(masked));
    let (pieces, control_pieces) = (
        in_pieces(&whole, &rules)?,
        control.as_ref().map(|set| in_pieces(set, &rules)).transpose()?,
    );
    monitor.progress("preparing", 0, 0);
    let corpus = Corpus::new(&pieces, &rules, options, monitor)?;
    let control = control_pieces
        .as_ref()
        .map(|control| Corpus::new(control, &rules, options, monitor))
        .transpose()?;
    let unambiguous = Runs::unambiguous(&whole);
    let has_room = |&index: &usize| unambiguous.of(index).any(|run| run.len() >= rules.min_width);
    Ok(Discovery {
        background: corpus.composition.clone(),
        background_order: corpus.background_order,
        skipped_letters: corpus.all.letters - unambiguous.letters(),
        repeated_letters: unambiguous.letters() - corpus.open.letters(),
        skipped_sequences: sequences.len() - (0..sequences.len()).filter(has_room).count(),
        motifs: Search::new(corpus, control, options, rules).run(&whole)?,
    })
}

/// Where sites are independent, cutting a long sequence loses only the few windows on the cuts,
/// and lets the search sample it and share it out among threads.
fn in_pieces<'a>(sequences: &'a Sequences, rules: &Rules) -> Result<Cow<'a, Sequences>> {
    if rules.site_model != SiteModel::AnyNumber
        || sequences.iter().all(|codes| codes.len() <= PIECE)
    {
        return Ok(Cow::Borrowed(sequences));
    }
    let lengths = sequences.iter().flat_map(|codes| codes.chunks(PIECE)).map(<[u8]>::len);
    Sequences::from_codes(sequences.alphabet().clone(), sequences.all_codes().to_vec(), lengths)
        .map(Cow::Owned)
}
