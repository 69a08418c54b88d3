//! Run-time errors.

use core::fmt;

/// A place in a kernel that can fail.
#[derive(Debug, PartialEq, Eq)]
pub struct Site {
    file: &'static str,
    line: u32,
    /// The message, cut where the numbers go.
    pieces: &'static [&'static str],
    /// The first number is a `u64`.
    starts_unsigned: bool,
}

impl Site {
    pub const fn new(file: &'static str, line: u32, pieces: &'static [&'static str]) -> Self {
        Self { file, line, pieces, starts_unsigned: false }
    }

    pub const fn starting_unsigned(self) -> Self {
        Self { starts_unsigned: true, ..self }
    }
}

/// The error of one of a kernel's sites.
#[cold]
pub fn error(sites: &'static [Site], site: u32, details: [i64; 2]) -> Error {
    Error { site: &sites[site as usize], details }
}

/// Why a kernel stopped: a subscript out of range, a wrong shape, an integer division by zero, a
/// step below 1, a false `require`, or no memory for a local array.
///
/// Every store that the source performs before the failing operation has happened, and no later
/// one, except in later iterations of a parallel loop.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    site: &'static Site,
    details: [i64; 2],
}

impl Error {
    /// The name of the kernel file, without its folder.
    pub fn file(&self) -> &'static str {
        self.site.file
    }

    /// The line of the failing operation, counted from 1.
    pub fn line(&self) -> u32 {
        self.site.line
    }

    #[doc(hidden)]
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn raise(self) -> ! {
        panic!("{self}")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pieces = self.site.pieces.iter();
        write!(f, "{}:{}: {}", self.file(), self.line(), pieces.next().unwrap_or(&""))?;
        let mut details = self.details.map(i128::from);
        if self.site.starts_unsigned {
            details[0] = self.details[0].cast_unsigned().into();
        }
        details.iter().zip(pieces).try_for_each(|(detail, piece)| write!(f, "{detail}{piece}"))
    }
}

/// The message, since `unwrap` and `main` show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}
