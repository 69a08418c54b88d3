//! Chunks run one after another here. This finds the elements on which threads would race.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::ir::ArrayId;

#[derive(Default)]
pub(super) struct Races {
    pub chunk: i64,
    /// For each element, the first chunk to use it, and whether that has stored to it.
    users: RefCell<FxHashMap<(ArrayId, usize), (i64, bool)>>,
    pub found: Cell<Option<(ArrayId, usize)>>,
}

impl Races {
    pub fn note(&self, element: (ArrayId, usize), writes: bool) {
        let mut users = self.users.borrow_mut();
        let (first, has_written) = users.entry(element).or_insert((self.chunk, false));
        *has_written |= writes;
        if *has_written && *first != self.chunk {
            self.found.set(Some(element));
        }
    }
}
