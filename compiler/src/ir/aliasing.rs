//! What memory a function's array parameters may share. Only a C caller can make them share any.

use super::ArrayId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aliasing {
    /// A mutable array overlaps no other, but each of these pairs `(input, output)` may start at one
    /// address. A pass may ignore that: `analysis::in_place` drops the pairs that it has spoiled.
    InPlace(Vec<(ArrayId, ArrayId)>),
    /// A store to one parameter may change any element of any other.
    Any,
}

impl Aliasing {
    pub const NONE: Self = Self::InPlace(Vec::new());

    pub fn pairs(&self) -> &[(ArrayId, ArrayId)] {
        match self {
            Self::InPlace(pairs) => pairs,
            Self::Any => &[],
        }
    }

    /// Whether a store to `written` may change what is loaded from `read`.
    pub fn may_alias(&self, read: ArrayId, written: ArrayId) -> bool {
        read == written || *self == Self::Any || self.pairs().contains(&(read, written))
    }
}
