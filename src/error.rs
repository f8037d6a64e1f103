//! The crate's error type.

/// A result whose error is this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Everything that can go wrong. Each message is one line that names its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{path}: {source}")]
    Io {
        /// The file.
        path: String,
        /// What the operating system reported.
        source: std::io::Error,
    },
    /// An input's content is not what its format allows.
    #[error("{path}{}: {message}", line.map(|n| format!(", line {n}")).unwrap_or_default())]
    Format {
        /// The file, or another name for the input.
        path: String,
        /// The line, counted from 1, where one line is at fault.
        line: Option<usize>,
        /// What is wrong, with the offending value.
        message: String,
    },
    /// An argument has a value that makes no sense.
    #[error("{name}: {message}")]
    Argument {
        /// The argument.
        name: &'static str,
        /// What is wrong, with the offending value.
        message: String,
    },
    /// An input is larger than a stated limit.
    #[error("{what} is {value}, above the limit of {limit}")]
    Limit {
        /// The quantity that is limited.
        what: &'static str,
        /// Its size in the input.
        value: usize,
        /// The largest size accepted.
        limit: usize,
    },
    /// There is no memory for an input or a result.
    #[error("out of memory")]
    Memory(#[source] std::collections::TryReserveError),
    /// Work was refused beforehand, since it would not fit in memory.
    #[error("out of memory: there is no room for {} MB more, for {what}", bytes.div_ceil(1_000_000))]
    NoRoom {
        /// What needs the memory.
        what: &'static str,
        /// How much it needs.
        bytes: usize,
    },
    /// The caller's [`Monitor`](crate::Monitor) asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn argument(name: &'static str, message: impl Into<String>) -> Self {
        Self::Argument { name, message: shortened(message.into()) }
    }

    /// Makes an error about an inner call's argument name the one that the caller gave.
    pub(crate) fn renamed(self, name: &'static str) -> Self {
        match self {
            Self::Argument { message, .. } => Self::Argument { name, message },
            other => other,
        }
    }
}

/// Returns an [`Error::Argument`] with a name and a formatted message.
macro_rules! refuse {
    ($name:expr, $($text:tt)+) => { return Err($crate::Error::argument($name, format!($($text)+))) };
}

/// A message can quote a value of any length. Its start and its end say what is wrong.
fn shortened(mut message: String) -> String {
    const KEPT: usize = 150;
    if message.len() > 2 * KEPT {
        let [from, to] = [KEPT, message.len() - KEPT].map(|at| message.floor_char_boundary(at));
        message.replace_range(from..to, "...");
    }
    message
}
