//! The dependences among the statements of a loop, within an iteration and across them.

use rustc_hash::FxHashMap;

use crate::analysis::components::strongly_connected;
use crate::ir::{Function, Inst, Loop, Value};

/// A node is a statement of the loop's own body, or after those, a carried value.
#[derive(Clone, Debug)]
pub struct Graph<'a> {
    pub statements: Vec<&'a Inst>,
    /// For each node, those that must come first.
    needs: Vec<Vec<usize>>,
    nodes: FxHashMap<Value, usize>,
}

impl<'a> Graph<'a> {
    /// The dependences through values and checks; memory is the caller's to add.
    pub fn of(f: &'a Function, l: Loop<'a>) -> Self {
        let statements: Vec<&Inst> = f.insts(l.body).collect();
        let results = statements.iter().map(|inst| inst.results.as_slice());
        let defined = results.chain(l.carried.chunks(1)).enumerate();
        let nodes =
            defined.flat_map(|(node, values)| values.iter().map(move |&value| (value, node)));
        let mut graph = Self { needs: Vec::new(), nodes: nodes.collect(), statements };

        let mut last_check = None;
        for (node, &statement) in graph.statements.iter().enumerate() {
            let uses = parts(f, statement).flat_map(Inst::uses);
            let mut needs: Vec<usize> = uses.filter_map(|value| graph.node(value)).collect();
            let checks = parts(f, statement).any(|inst| inst.op.may_exit());
            // An inner loop may end only thanks to a check.
            if checks || !statement.op.is_pure() {
                needs.extend(last_check);
            }
            last_check = checks.then_some(node).or(last_check);
            graph.needs.push(needs);
        }
        let carried: Vec<_> = l.next.iter().map(|&next| Vec::from_iter(graph.node(next))).collect();
        graph.needs.extend(carried);
        graph
    }

    pub fn node(&self, value: Value) -> Option<usize> {
        self.nodes.get(&value).copied()
    }

    pub fn order(&mut self, first: usize, then: usize) {
        self.needs[then].push(first);
    }

    /// Marks `roots` and all that they need.
    pub fn ancestors(&self, mut roots: Vec<usize>) -> Vec<bool> {
        let mut marked = vec![false; self.needs.len()];
        while let Some(node) = roots.pop() {
            if !std::mem::replace(&mut marked[node], true) {
                roots.extend(&self.needs[node]);
            }
        }
        marked
    }

    /// The strongly connected components, each after those that it needs and otherwise in source
    /// order.
    pub fn components(&self) -> Vec<Vec<usize>> {
        strongly_connected(&self.needs)
    }
}

/// A statement and everything inside it.
pub fn parts<'a>(f: &'a Function, statement: &'a Inst) -> impl Iterator<Item = &'a Inst> {
    f.parts(statement)
}
