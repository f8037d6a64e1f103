//! Lines that wait for the end of their file's scan, in memory and then on disk.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;

use crate::scan::Hit;
use crate::{Error, Result};

const MOST_IN_MEMORY: usize = 16 << 20;
/// Bytes before each line: its motif, p-value and length.
const HEAD: usize = 24;

/// Unfinished lines end to end, each with what its q-value is looked up by.
#[derive(Default)]
pub(super) struct Page(Vec<u8>);

impl Page {
    pub fn push(&mut self, hit: &Hit, write_line: impl FnOnce(&mut Vec<u8>)) {
        let start = self.0.len();
        self.0.extend_from_slice(&[0; HEAD]);
        write_line(&mut self.0);
        let head = [hit.motif as u64, hit.pvalue.to_bits(), (self.0.len() - start - HEAD) as u64];
        self.0[start..][..HEAD].copy_from_slice(head.map(u64::to_ne_bytes).as_flattened());
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Each line, after its motif and p-value.
    pub fn lines(&self) -> impl Iterator<Item = (usize, f64, &[u8])> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let (head, after) = rest.split_at_checked(HEAD)?;
            let number = |index: usize| u64::from_ne_bytes(head.as_chunks().0[index]);
            let line;
            (line, rest) = after.split_at_checked(number(2) as usize)?;
            Some((number(0) as usize, f64::from_bits(number(1)), line))
        })
    }
}

/// A queue of pages.
pub(super) struct Spool {
    file: SpooledTempFile,
    pages: usize,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(MOST_IN_MEMORY), pages: 0 }
    }

    pub fn push(&mut self, page: &Page) -> Result<()> {
        self.pages += 1;
        let parts = [&page.len().to_ne_bytes()[..], &page.0];
        parts.iter().try_for_each(|part| self.file.write_all(part)).map_err(error)
    }

    /// The pages, in the order in which they were pushed.
    pub fn drain(mut self) -> Result<impl Iterator<Item = Result<Page>>> {
        self.file.rewind().map_err(error)?;
        let pages = 0..self.pages;
        Ok(pages.map(move |_| self.read_page().map_err(error)))
    }

    fn read_page(&mut self) -> io::Result<Page> {
        let mut length = 0usize.to_ne_bytes();
        self.file.read_exact(&mut length)?;
        let mut page = vec![0; usize::from_ne_bytes(length)];
        self.file.read_exact(&mut page)?;
        Ok(Page(page))
    }
}

fn error(source: io::Error) -> Error {
    Error::Io { path: format!("a temporary file in {}", std::env::temp_dir().display()), source }
}
