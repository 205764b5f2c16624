//! The one error type of the product.

pub use hdl_lib::netlist::Site;
use std::path::Path;
use std::{fmt, io};

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, where, and what to try. `Debug` prints the same text as `Display`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is out of range.
    Config,
    /// The kernel cannot become hardware.
    Unsupported,
    /// The range or the arguments do not suit the kernel.
    Launch,
    /// An index was out of range.
    OutOfBounds,
    /// A division by zero, or an overflow that Rust reports.
    Arithmetic,
    /// The kernel reached `panic!`, `unreachable!` or a failed `assert!`.
    Panic,
    /// Two work-items touched one place with no barrier between, and one of them wrote.
    DataRace,
    /// Local memory was read before it was written.
    UnwrittenLocal,
    /// The work-items of a group did not all reach a barrier.
    DivergentBarrier,
    /// Tasks wait for each other on channels, and none can go on.
    Deadlock,
    /// The run did not end within its budget.
    Timeout,
    /// The hardware's result differs from the native one.
    Mismatch,
    /// An outside tool is missing or failed.
    Tool,
    /// A file could not be read or written.
    Io,
    /// The memory answered the accelerator with an error, or the accelerator broke the bus protocol.
    Bus,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    #[doc(hidden)]
    pub fn at(kind: ErrorKind, site: Site, message: impl fmt::Display) -> Self {
        Self::new(kind, format_args!("{site}: {message}"))
    }

    #[doc(hidden)]
    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        Self::new(ErrorKind::Io, format_args!("cannot write {}: {error}", path.display()))
    }

    /// A broken invariant of the compiler.
    #[doc(hidden)]
    pub fn internal(site: Site, message: impl fmt::Display) -> Self {
        Self::at(ErrorKind::Unsupported, site, format_args!("this is a bug in sopencl: {message}"))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
