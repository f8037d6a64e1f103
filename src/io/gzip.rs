//! Undoing gzip and bgzip, where a stream starts as they do.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::GzDecoder;

const MAGIC: [u8; 2] = [0x1f, 0x8b];
/// How the extra field of a bgzip block starts.
const BGZIP_FIELD: &[u8] = b"BC\x02\0";
const BUFFER: usize = 1 << 15;

pub(super) fn decompressed<'a>(
    mut reader: impl Read + Send + 'a,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut head = Vec::new();
    (&mut reader).take(MAGIC.len() as u64).read_to_end(&mut head)?;
    let is_gzip = head == MAGIC;
    let stream = Cursor::new(head).chain(reader);
    if !is_gzip {
        return Ok(Box::new(stream));
    }
    let stream: Box<dyn BufRead + Send> = Box::new(BufReader::with_capacity(BUFFER, stream));
    Ok(Box::new(Members { decoder: GzDecoder::new(stream), has_data: false, is_open: false }))
}

/// gzip's members one after another, as joined files have them, with any padding of zeros.
struct Members<'a> {
    decoder: GzDecoder<Box<dyn BufRead + Send + 'a>>,
    /// Whether the present member has given any bytes.
    has_data: bool,
    /// Whether bgzip's empty last block is still due. It writes whole blocks, so a file that it
    /// did not finish is sound gzip.
    is_open: bool,
}

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let unfinished =
            || io::Error::new(ErrorKind::UnexpectedEof, "bgzip's last block is missing");
        loop {
            let read = self.decoder.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                self.has_data |= read > 0;
                return Ok(read);
            }
            let extra = self.decoder.header().and_then(|header| header.extra());
            let is_block = extra.is_some_and(|extra| extra.starts_with(BGZIP_FIELD));
            if self.is_open && !is_block {
                return Err(unfinished());
            }
            self.is_open = is_block && self.has_data;
            if !skip_zeros(self.decoder.get_mut())? {
                return if self.is_open { Err(unfinished()) } else { Ok(0) };
            }
            let stream = std::mem::replace(self.decoder.get_mut(), Box::new(io::empty()));
            self.decoder.reset(stream);
            self.has_data = false;
        }
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(stream: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = stream.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => stream.consume(zeros),
        }
    }
}
