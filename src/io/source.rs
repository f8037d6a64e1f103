//! The one path from a file to its lines.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::gzip::decompressed;
use super::kind::{self, Kind};
use super::pipe::Pipe;
use crate::{Error, Monitor, Result, Silent, limits};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Bytes by which a file's kind is told.
const HEAD: usize = 1 << 10;
const FIRST_BLOCK: usize = 1 << 14;
const LARGEST_READ: usize = 1 << 18;
/// Bytes of a text that a message quotes.
const QUOTED: usize = 40;

/// The lines of a text: plain, gzipped or bgzipped; UTF-8, or UTF-16 with a byte-order mark;
/// ended by LF, CRLF or CR.
///
/// ```
/// use parsimotif::{Silent, io::Source};
///
/// let mut source = Source::new("memory", &b"one\r\n\n two \r"[..], &Silent)?;
/// assert!(source.advance()? && source.line() == b"one");
/// assert!(source.advance_to_text()? && source.text() == "two");
/// assert_eq!(source.line_number(), 3);
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub struct Source<'a> {
    name: String,
    reader: Box<dyn Read + Send + 'a>,
    monitor: Box<dyn Monitor + Send + 'a>,
    head: Vec<u8>,
    buffer: Vec<u8>,
    /// The part of `buffer` that is read and not yet handed out.
    pending: Range<usize>,
    line: Range<usize>,
    line_number: usize,
    after_carriage_return: bool,
    repeat_line: bool,
}

impl<'a> Source<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, monitor: &'a dyn Monitor) -> Result<Self> {
        Self::open_with(path.as_ref(), monitor)
    }

    /// [`open`](Self::open) with a monitor that may be owned, for a source that outlives a call.
    pub(crate) fn open_with(
        path: &Path,
        monitor: impl Monitor + Clone + Send + 'a,
    ) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let fail = |source| Error::Io { path: name.clone(), source };
        let pipe = if is_stdin {
            Pipe::new(|| Ok(io::stdin()), monitor.clone())
        } else if path.is_file() {
            return Self::start(
                &name,
                Box::new(File::open(path).map_err(fail)?),
                Box::new(monitor),
            );
        } else {
            let path = path.metadata().map(|_| path.to_owned()).map_err(fail)?;
            Pipe::new(|| File::open(path), monitor.clone())
        };
        Self::start(&name, Box::new(pipe.map_err(fail)?), Box::new(monitor))
    }

    /// Reads any stream. Errors call it `name`.
    pub fn new(
        name: &str,
        reader: impl Read + Send + 'a,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        Self::start(name, Box::new(reader), Box::new(monitor))
    }

    fn start(
        name: &str,
        reader: Box<dyn Read + Send + 'a>,
        monitor: Box<dyn Monitor + Send + 'a>,
    ) -> Result<Self> {
        let bytes = decompressed(reader).map_err(|error| read_error(name, error))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut source = Self {
            name: name.to_owned(),
            reader: Box::new(text),
            monitor,
            head: Vec::new(),
            buffer: vec![0; FIRST_BLOCK],
            pending: 0..0,
            line: 0..0,
            line_number: 0,
            after_carriage_return: false,
            repeat_line: false,
        };
        while source.pending.len() < HEAD && source.fill()? {}
        source.head = source.buffer[..source.pending.len().min(HEAD)].to_vec();
        match kind::binary(&source.head) {
            Some(what) => Err(source.error_at(None, format!("this is {what}"))),
            None => Ok(source),
        }
    }

    /// The file's path, or the name that the stream was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Moves to the next line. Returns `false` at the end.
    pub fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.repeat_line) {
            return Ok(true);
        }
        let mut searched = 0;
        let length = loop {
            if self.after_carriage_return && !self.pending.is_empty() {
                self.after_carriage_return = false;
                self.pending.start += usize::from(self.buffer[self.pending.start] == b'\n');
            }
            let pending = &self.buffer[self.pending.clone()];
            if let Some(found) = memchr::memchr3(b'\n', b'\r', 0, &pending[searched..]) {
                break searched + found;
            }
            searched = limits::LINE_LENGTH.check(pending.len())?;
            if !self.fill()? {
                if searched == 0 {
                    self.line = 0..0;
                    return Ok(false);
                }
                break searched;
            }
        };
        self.line = self.pending.start..self.pending.start + length;
        self.line_number += 1;
        let line_end = (self.line.end < self.pending.end).then(|| self.buffer[self.line.end]);
        self.after_carriage_return = line_end == Some(b'\r');
        self.pending.start = self.line.end + usize::from(line_end.is_some());
        // Files that were joined keep their marks.
        if self.raw_line().starts_with(BYTE_ORDER_MARK) {
            self.line.start += BYTE_ORDER_MARK.len();
        }
        // MMseqs2 ends an entry with a NUL. One within a line means that this is no text.
        if line_end == Some(0) && length > 0 && !self.pending.is_empty() {
            return Err(self.error("holds a NUL byte: this is not a text file, plain or gzipped"));
        }
        if line_end == Some(0) && self.pending.len() > 1 && self.buffer[self.pending.start] == 0 {
            return Err(self.error("holds NUL bytes: this is not a text file, plain or gzipped"));
        }
        Ok(true)
    }

    /// Moves to the next line that is not blank. Returns `false` at the end.
    pub fn advance_to_text(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.line().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next line that is neither blank nor a comment, which starts with one of `marks`.
    #[inline]
    pub(super) fn advance_past_comments(&mut self, marks: &[u8]) -> Result<bool> {
        while self.advance_to_text()? {
            let first = self.line()[0];
            if marks.iter().all(|&mark| mark != first) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes the next lines, as a source of their own with the same name and line numbers. They are
    /// about `bytes` long, and end before a line that starts with `mark`, or with the file.
    pub(super) fn split_off(&mut self, bytes: usize, mark: u8) -> Result<Source<'static>> {
        if std::mem::take(&mut self.repeat_line) {
            (self.pending.start, self.line_number) = (self.line.start, self.line_number - 1);
            self.after_carriage_return = false;
        }
        let mut searched = bytes.max(1);
        let length = loop {
            let pending = &self.buffer[self.pending.clone()];
            let marks = memchr::memchr_iter(mark, pending.get(searched..).unwrap_or_default());
            let starts_line = |at: &usize| matches!(pending[at - 1], b'\n' | b'\r');
            if let Some(at) = marks.map(|at| searched + at).find(starts_line) {
                break at;
            }
            searched = searched.max(limits::LINE_LENGTH.check(pending.len())?);
            if !self.fill()? {
                break self.pending.len();
            }
        };
        let text = self.buffer[self.pending.start..][..length].to_vec();
        let returns =
            memchr::memchr_iter(b'\r', &text).filter(|at| text.get(at + 1) != Some(&b'\n'));
        let lines = memchr::memchr_iter(b'\n', &text).count() + returns.count();
        let part = Source {
            name: self.name.clone(),
            reader: Box::new(io::empty()),
            monitor: Box::new(Silent),
            head: self.head.clone(),
            pending: 0..length,
            buffer: text,
            line: 0..0,
            ..*self
        };
        (self.pending.start, self.line) = (self.pending.start + length, 0..0);
        (self.line_number, self.after_carriage_return) = (self.line_number + lines, false);
        Ok(part)
    }

    /// The text that is read and not yet handed out: for a part that was split off, all the rest.
    pub(super) fn pending(&self) -> &[u8] {
        &self.buffer[self.pending.clone()]
    }

    /// Makes the next move stay on the present line.
    pub fn put_back(&mut self) {
        self.repeat_line = true;
    }

    /// The present line, without white space at either end.
    pub fn line(&self) -> &[u8] {
        self.raw_line().trim_ascii()
    }

    /// The present line with its white space, but without its line end.
    pub fn raw_line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    /// [`line`](Self::line) as text.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.line())
    }

    /// The number of the present line, from 1.
    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// The start of the present line, quoted and escaped for a message.
    pub(crate) fn quoted(&self) -> String {
        quoted(self.line())
    }

    /// An error in the present line.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(Some(self.line_number), message)
    }

    /// An error in some line, or in the file as a whole.
    pub(crate) fn error_at(&self, line: Option<usize>, message: impl Into<String>) -> Error {
        Error::Format { path: self.name.clone(), line, message: message.into() }
    }

    /// What the file's first lines suggest. It is a guess, so refuse no sound file by it.
    pub(crate) fn kind(&self) -> Option<Kind> {
        Kind::of_file(&self.head)
    }

    /// Adds to a fault of the format what the file looks like, unless that is an `expected` kind.
    pub(crate) fn explain(&self, mut error: Error, expected: &[Kind]) -> Error {
        if let Error::Format { message, .. } = &mut error
            && let Some(kind) = self.kind().filter(|kind| !expected.contains(kind))
        {
            *message = format!("{message}; this looks like {}", kind.description());
        }
        error
    }

    /// What can cancel the reading.
    pub(crate) fn monitor(&self) -> &dyn Monitor {
        &*self.monitor
    }

    /// Reads more into the buffer. Returns `false` at the end.
    fn fill(&mut self) -> Result<bool> {
        self.monitor.check()?;
        if self.pending.start > 0 {
            self.buffer.copy_within(self.pending.clone(), 0);
            self.pending = 0..self.pending.len();
        }
        let wanted = self.pending.end + self.buffer.len().min(LARGEST_READ);
        if self.buffer.len() < wanted {
            self.buffer.try_reserve(wanted - self.buffer.len()).map_err(Error::Memory)?;
            self.buffer.resize(wanted, 0);
        }
        loop {
            match self.reader.read(&mut self.buffer[self.pending.end..wanted]) {
                Ok(read) => {
                    self.pending.end += read;
                    return Ok(read > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => self.monitor.check()?,
                Err(error) => return Err(read_error(&self.name, error)),
            }
        }
    }
}

/// The start of a text, quoted and escaped for a message.
pub(super) fn quoted(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(QUOTED)]);
    format!("{start:?}{}", if text.len() > QUOTED { "..." } else { "" })
}

fn read_error(name: &str, source: io::Error) -> Error {
    let path = name.to_owned();
    match source.kind() {
        _ if source.get_ref().is_some_and(|inner| inner.is::<Error>()) => Error::Cancelled,
        ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData
            if source.raw_os_error().is_none() =>
        {
            let message = format!("the gzip data is truncated or damaged ({source})");
            Error::Format { path, line: None, message }
        }
        _ => Error::Io { path, source },
    }
}
