//! Reading a pipe or a terminal in a way that can be cancelled while it is silent.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use crate::Monitor;

/// How long a wait lasts before the monitor is asked again.
const TICK: Duration = Duration::from_millis(50);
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

/// The monitor of a pipe that stays open from call to call, each with a monitor of its own.
#[derive(Clone, Default)]
pub(super) struct Relay(Arc<AtomicBool>);

impl Relay {
    /// Runs `work`, and passes it on if `monitor` cancels meanwhile.
    pub fn during<T>(&self, monitor: &dyn Monitor, work: impl FnOnce() -> T) -> T {
        self.0.store(false, Ordering::Relaxed);
        thread::scope(|scope| {
            let (_running, finished) = mpsc::channel::<()>();
            let watch = move || {
                while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.0.fetch_or(monitor.is_cancelled(), Ordering::Relaxed);
                }
            };
            // With no thread to spare, the work is still right, and only slower to stop.
            thread::Builder::new().spawn_scoped(scope, watch).ok();
            work()
        })
    }
}

impl Monitor for Relay {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
