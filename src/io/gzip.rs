//! Undoing gzip and bgzip, where a stream starts as they do.

use std::io::{self, Cursor, ErrorKind, Read};

use flate2::read::MultiGzDecoder;

const MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The empty block that ends a bgzip file. Bytes 10 to 15 of every block are the same as its.
const BGZIP_END: [u8; 28] =
    *b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

pub(super) fn decompressed<'a>(
    mut reader: impl Read + Send + 'a,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut head = Vec::new();
    (&mut reader).take(16).read_to_end(&mut head)?;
    let (is_gzip, is_bgzip) =
        (head.starts_with(&MAGIC), head.get(10..) == Some(&BGZIP_END[10..16]));
    let stream = Cursor::new(head).chain(reader);
    Ok(match (is_gzip, is_bgzip) {
        (false, _) => Box::new(stream),
        (true, false) => Box::new(MultiGzDecoder::new(stream)),
        (true, true) => Box::new(MultiGzDecoder::new(Blocks { stream, tail: Vec::new() })),
    })
}

/// bgzip writes whole blocks, so a file that it did not finish is still sound gzip.
struct Blocks<R> {
    stream: R,
    /// The last bytes read.
    tail: Vec<u8>,
}

impl<R: Read> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        if read == 0 && self.tail != BGZIP_END {
            return Err(io::Error::new(ErrorKind::UnexpectedEof, "bgzip's last block is missing"));
        }
        self.tail.extend_from_slice(&buffer[read.saturating_sub(BGZIP_END.len())..read]);
        self.tail.drain(..self.tail.len().saturating_sub(BGZIP_END.len()));
        Ok(read)
    }
}
