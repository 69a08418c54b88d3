//! What became of the local arrays of run-time size.

use std::fmt;

use super::Report;
use crate::ir::{ArrayId, Span};

/// One copy of a declaration, or of one field of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayReport {
    pub id: ArrayId,
    pub name: String,
    pub span: Span,
    pub fate: Fate,
    pub fill: Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Nothing loads from it.
    Unread,
    /// Its elements are computed where they are used.
    Inlined,
    /// A few rows at a time are kept.
    Window,
    Whole,
}

/// How much of its fill is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Dropped,
    /// What the first nest does not store.
    Border,
    Whole,
}

impl Report {
    pub fn fate(&mut self, array: ArrayId, fate: Fate) {
        self.arrays
            .iter_mut()
            .filter(|entry| entry.id == array)
            .for_each(|entry| entry.fate = fate);
    }
}

impl fmt::Display for ArrayReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.fate {
            Fate::Unread => return out.write_str("is gone, since nothing reads it"),
            Fate::Inlined => {
                return out.write_str("is gone: its elements are computed where they are used");
            }
            Fate::Window => "shrinks to a window that slides with the fused loops if it is large",
            Fate::Whole => "is kept whole",
        })?;
        out.write_str(match self.fill {
            Fill::Dropped => ", and needs no fill",
            Fill::Border => ", and is filled only where its first loop stores nothing",
            Fill::Whole => ", and is filled",
        })
    }
}
