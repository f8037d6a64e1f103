//! Profiles of many files, in parallel and in bounded memory.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::AlignmentReader;
use crate::io::Source;
use crate::io::pipe::Relay;
use crate::profile::batch::{Counter, largest_first};
use crate::profile::{Alignment, AlignmentFormat, Options, Profile, build_profile};
use crate::{Monitor, Result};

/// Each of these can stay open, and some systems allow only 256 open files.
const INPUTS_AT_ONCE: usize = 200;
const FAMILIES_AT_ONCE: usize = 500;

/// Where alignments come from.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file with any number of alignments, or standard input for `-`.
    Path(PathBuf),
    /// An alignment in memory.
    Alignment(Arc<Alignment>),
}

/// What became of one alignment, or of an input that could not be read.
#[derive(Debug)]
pub struct Built {
    /// The index of its input.
    pub input: usize,
    /// Its index within the input, if that holds several.
    pub family: Option<usize>,
    /// Its profile, or why it has none.
    pub profile: Result<Profile>,
}

/// Reads alignments and builds their profiles on the current rayon pool, a batch at a time and in
/// the order of the inputs. One that fails stops no other.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::alignment::{Input, ProfileStream};
///
/// let paths = ["examples/data/family.sto", "missing.a3m"].map(|path| Input::Path(path.into()));
/// let mut stream = ProfileStream::new(paths.into(), None, Default::default());
/// let mut worked = Vec::new();
/// while let Some(batch) = stream.next_batch(&Silent)? {
///     worked.extend(batch.iter().map(|built| built.profile.is_ok()));
/// }
/// assert_eq!(worked, [true, false]);
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub struct ProfileStream {
    inputs: Vec<Input>,
    format: Option<AlignmentFormat>,
    options: Options,
    started: usize,
    pending: VecDeque<Pending>,
    relay: Relay,
}

enum Pending {
    Built(Box<Built>),
    /// A file's families from the index `family` on. A batch's monitor stands in for the reader's.
    Families {
        input: usize,
        family: usize,
        reader: Box<AlignmentReader<'static>>,
    },
}

impl ProfileStream {
    /// Nothing is read before the first batch. With no `format`, each file's content and name tell.
    pub fn new(inputs: Vec<Input>, format: Option<AlignmentFormat>, options: Options) -> Self {
        Self {
            inputs,
            format,
            options,
            started: 0,
            pending: VecDeque::new(),
            relay: Relay::default(),
        }
    }

    /// The next profiles, or `None` at the end. It fails only if it is cancelled.
    pub fn next_batch(&mut self, monitor: &dyn Monitor) -> Result<Option<Vec<Built>>> {
        let is_finished = self.pending.is_empty() && self.started == self.inputs.len();
        let batch = match is_finished {
            true => Vec::new(),
            false => self.relay.clone().during(monitor, || self.fill_batch(monitor)),
        };
        monitor.check().map(|()| (!batch.is_empty()).then_some(batch))
    }

    fn fill_batch(&mut self, monitor: &dyn Monitor) -> Vec<Built> {
        if self.pending.is_empty() {
            self.start_inputs(monitor);
        }
        let mut batch = Vec::new();
        while batch.len() < FAMILIES_AT_ONCE
            && let Some(pending) = self.pending.pop_front()
        {
            match pending {
                Pending::Built(built) => batch.push(*built),
                Pending::Families { input, family, mut reader } => {
                    batch.extend(self.build_families(input, family, &mut reader, monitor));
                    if reader.has_more {
                        let family = family + FAMILIES_AT_ONCE;
                        self.pending.push_front(Pending::Families { input, family, reader });
                    }
                }
            }
        }
        batch
    }

    fn start_inputs(&mut self, monitor: &dyn Monitor) {
        let next = self.started..self.inputs.len().min(self.started + INPUTS_AT_ONCE);
        let counter = Counter::new(monitor, self.started, self.inputs.len());
        let size = |&input: &usize| match &self.inputs[input] {
            Input::Path(path) => path.metadata().map_or(0, |file| file.len()),
            Input::Alignment(alignment) => alignment.cells() as u64,
        };
        let (inputs, format, options) = (&self.inputs, self.format, &self.options);
        let relay = &self.relay;
        let start =
            |input| counter.count(start(input, &inputs[input], format, options, relay, &counter));
        let started = largest_first(next.clone().collect(), size, start);
        self.pending.extend(started.into_iter().flatten());
        self.started = next.end;
    }

    /// One thread reads a family while the others build theirs.
    fn build_families(
        &self,
        input: usize,
        first: usize,
        reader: &mut AlignmentReader,
        monitor: &dyn Monitor,
    ) -> Vec<Built> {
        let (counter, options) = (Counter::new(monitor, first, 0), &self.options);
        let alignments = std::iter::from_fn(|| reader.has_more.then(|| reader.read(monitor)));
        let families = (first..first + FAMILIES_AT_ONCE).zip(alignments).par_bridge();
        let build = |(family, alignment): (usize, Result<Alignment>)| {
            let profile = alignment.and_then(|found| build_profile(&found, options, &counter));
            counter.count(Built { input, family: Some(family), profile })
        };
        let mut batch: Vec<_> = families.map(build).collect();
        batch.sort_unstable_by_key(|built| built.family);
        batch
    }
}

/// Builds an input's first profile, and leaves the file open if there are more.
fn start(
    index: usize,
    input: &Input,
    format: Option<AlignmentFormat>,
    options: &Options,
    relay: &Relay,
    monitor: &dyn Monitor,
) -> Vec<Pending> {
    let mut rest = None;
    let profile = monitor.check().and_then(|()| match input {
        Input::Alignment(alignment) => build_profile(alignment, options, monitor),
        Input::Path(path) => {
            let mut reader = AlignmentReader::new(Source::open_with(path, relay.clone())?, format)?;
            let alignment = reader.read(monitor);
            rest = reader.has_more.then(|| Box::new(reader));
            build_profile(&alignment?, options, monitor)
        }
    });
    let built = Built { input: index, family: rest.as_ref().map(|_| 0), profile };
    let rest = rest.map(|reader| Pending::Families { input: index, family: 1, reader });
    [Pending::Built(Box::new(built))].into_iter().chain(rest).collect()
}
