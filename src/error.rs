//! The one error type: what happened, where, and what to do.

/// Why a job did not finish. The message names the cause and, where there is one, the remedy.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    is_forbidden: bool,
}

/// The class of an [`Error`], which decides the command's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A database, a file or the data failed the job. Status 1.
    Failed,
    /// The job is described wrongly. Status 2.
    Usage,
    /// A limit refused the job. Status 3.
    Refused,
    /// A signal stopped the job. Status 130.
    Interrupted,
}

impl ErrorKind {
    /// The command's exit status.
    pub fn status(self) -> u8 {
        match self {
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Refused => 3,
            Self::Interrupted => 130,
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// An error of this class, for a client that reports its own faults as the library does.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message, is_forbidden: false }
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// Marks that a database refused for want of a right, or because it is read-only.
    pub(crate) fn forbidden(self) -> Self {
        Self { is_forbidden: true, ..self }
    }

    pub(crate) fn is_forbidden(&self) -> bool {
        self.is_forbidden
    }

    /// Puts the place where the error arose before its message. An interruption is left as it is.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        match self.kind {
            ErrorKind::Interrupted => self,
            kind => Self::new(kind, format!("{place}: {}", self.message)),
        }
    }
}
