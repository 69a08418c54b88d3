//! Sets of values that grow by joining.

use rustc_hash::FxHashMap;

use crate::ir::Value;

/// At first, each value is a set of its own.
#[derive(Debug, Default)]
pub struct DisjointSets {
    parents: FxHashMap<Value, Value>,
}

impl DisjointSets {
    /// The value that stands for the set of `member`.
    pub fn root(&mut self, mut member: Value) -> Value {
        while let Some(&parent) = self.parents.get(&member) {
            let Some(&grandparent) = self.parents.get(&parent) else { return parent };
            self.parents.insert(member, grandparent);
            member = grandparent;
        }
        member
    }

    /// The root of `b` stands for both sets from now on.
    pub fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents.extend((a != b).then_some((a, b)));
    }
}
