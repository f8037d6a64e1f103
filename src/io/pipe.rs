//! Reading a pipe or a terminal in a way that can be cancelled while it is silent.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use crate::Monitor;

/// How long a wait lasts before the monitor is asked again.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// What a pipe usually holds.
const CHUNK: usize = 1 << 16;

/// A blocked read cannot be interrupted, so a thread of its own makes it. Once this is dropped,
/// that thread ends with its next read.
pub(super) struct Pipe<M> {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    monitor: M,
}

impl<M> Pipe<M> {
    /// Opening a named pipe waits for its writer, so the thread does that too.
    pub fn new<R: Read>(
        open: impl FnOnce() -> io::Result<R> + Send + 'static,
        monitor: M,
    ) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(2);
        thread::Builder::new().spawn(move || {
            if let Err(error) = open().and_then(|reader| forward(reader, &sender)) {
                sender.send(Err(error)).ok();
            }
        })?;
        Ok(Self { chunks, chunk: Cursor::default(), monitor })
    }
}

fn forward(mut reader: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    loop {
        match reader.read(&mut buffer) {
            Ok(read) if read > 0 && sender.send(Ok(buffer[..read].to_vec())).is_ok() => {}
            Ok(_) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

impl<M: Monitor> Read for Pipe<M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(TICK) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => self.monitor.check().map_err(io::Error::other)?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.chunk.read(buffer)
    }
}
