//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempPath;

use crate::{Error, Result};

/// A file under way. It takes the place of `path` in [`commit`](Self::commit); dropped before
/// that, it leaves no trace. Standard output (`-`), pipes and devices are written as they are.
/// A file whose name ends in `.gz` is gzipped, and one that ends in `.bgz` is bgzipped.
pub struct Output {
    name: String,
    writer: BufWriter<Sink>,
}

enum Sink {
    Stream(Box<dyn Write + Send>),
    Staged { file: File, gzip: Option<Box<Compressor>>, temporary: TempPath, target: PathBuf },
}

enum Compressor {
    Gzip(GzEncoder<File>),
    Bgzip(noodles_bgzf::io::Writer<File>),
}

impl Compressor {
    /// The one that a file's name asks for.
    fn for_path(path: &Path, file: &File) -> io::Result<Option<Self>> {
        let extension = path.extension().map(|end| end.to_ascii_lowercase());
        Ok(match extension.as_ref().and_then(|end| end.to_str()) {
            Some("gz") => Some(Self::Gzip(GzEncoder::new(file.try_clone()?, Compression::new(2)))),
            Some("bgz" | "bgzf") => {
                Some(Self::Bgzip(noodles_bgzf::io::Writer::new(file.try_clone()?)))
            }
            _ => None,
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Gzip(writer) => writer,
            Self::Bgzip(writer) => writer,
        }
    }

    fn finish(self) -> io::Result<File> {
        match self {
            Self::Gzip(writer) => writer.finish(),
            Self::Bgzip(writer) => writer.finish(),
        }
    }
}

impl Output {
    /// Starts writing to `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (name, sink) = if path == Path::new("-") {
            ("standard output".to_owned(), Ok(Sink::Stream(Box::new(io::stdout()))))
        } else {
            (path.display().to_string(), Sink::open(path))
        };
        match sink {
            Ok(sink) => Ok(Self { name, writer: BufWriter::with_capacity(1 << 16, sink) }),
            Err(source) => Err(Error::Io { path: name, source }),
        }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Names this file in an error from writing to it.
    pub fn error(&self, source: io::Error) -> Error {
        Error::Io { path: self.name.clone(), source }
    }

    /// Gets everything onto the disk. To write several files together, call this on all of them
    /// before the first [`commit`](Self::commit), and write no more.
    pub fn prepare(&mut self) -> Result<()> {
        let synced = self.writer.flush().and_then(|()| match self.writer.get_mut() {
            Sink::Staged { file, gzip, .. } => {
                gzip.take().map(|gzip| gzip.finish()).transpose().and_then(|_| file.sync_data())
            }
            Sink::Stream(_) => Ok(()),
        });
        synced.map_err(|source| self.error(source))
    }

    /// Puts the finished file in place.
    pub fn commit(mut self) -> Result<()> {
        self.prepare()?;
        let Sink::Staged { file, temporary, target, .. } = self.writer.into_parts().0 else {
            return Ok(());
        };
        drop(file);
        temporary.persist(target).map_err(|e| Error::Io { path: self.name, source: e.error })
    }
}

/// Writes `path` through an [`Output`].
///
/// ```
/// use std::io::Write;
///
/// let folder = tempfile::tempdir()?;
/// parsimotif::io::write_whole(folder.path().join("note.txt"), |out| writeln!(out, "whole"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut Output) -> io::Result<()>,
) -> Result<()> {
    let mut output = Output::create(path)?;
    write(&mut output).map_err(|source| output.error(source))?;
    output.commit()
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // /dev/stdout may lead to a regular file, which the shell has open and expects us to use.
        if existing.as_ref().is_some_and(|found| !found.is_file() || is_descriptor(path)) {
            return Ok(Self::Stream(Box::new(File::options().append(true).open(path)?)));
        }
        if existing.is_some() {
            // Renaming would get round the file's own write protection.
            File::options().append(true).open(path)?;
        }
        // Write through a symbolic link, not over it.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("."));
        let staged = tempfile::Builder::new()
            .prefix(".parsimotif-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = staged.into_parts();
        if let Some(found) = existing {
            file.set_permissions(found.permissions())?;
        }
        let gzip = Compressor::for_path(path, &file)?.map(Box::new);
        Ok(Self::Staged { file, gzip, temporary, target })
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::Staged { gzip: Some(gzip), .. } => gzip.writer(),
            Self::Staged { file, .. } => file,
        }
    }
}

fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
