//! How far out of its loops each value could be computed.

use crate::ir::{Block, Function, Inst, Op, Value};

/// A value's *level* is the number of enclosing loops that must stay around it. In a loop that
/// `depth` others enclose, the values with a level of at most `depth` are invariant.
#[derive(Debug)]
pub struct Levels {
    levels: Vec<Level>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Level {
    level: u32,
    /// The longest chain of operations that would have to move with the value.
    chain: u32,
}

/// Longer chains stay where they are, which bounds the recursion of whoever moves one.
const LONGEST_CHAIN: u32 = 24;

impl Levels {
    pub fn new(f: &Function) -> Self {
        let mut all = Self { levels: vec![Level::default(); f.value_count()] };
        all.visit(f, &f.body, 0);
        all
    }

    pub fn of(&self, value: Value) -> u32 {
        self.levels[value.index()].level
    }

    /// Sorts a value after its operands, and after all that is invariant in its loop.
    pub fn rank(&self, value: Value) -> (u32, Value) {
        (self.of(value), value)
    }

    fn visit(&mut self, f: &Function, block: &Block, depth: u32) {
        let fixed = Level { level: depth, chain: 0 };
        for param in &block.params {
            self.levels[param.index()] = fixed;
        }
        for inst in f.insts(block) {
            for inner in &inst.blocks {
                self.visit(f, inner, depth + u32::from(inst.as_loop().is_some()));
            }
            let args = || inst.args.iter().map(|arg| self.levels[arg.index()]);
            let level = args().map(|arg| arg.level).max().unwrap_or(0);
            let chain = args().map(|arg| arg.chain).max().unwrap_or(0) + 1;
            let moves = level < depth && chain <= LONGEST_CHAIN && can_move(f, inst);
            for result in &inst.results {
                self.levels[result.index()] = if moves { Level { level, chain } } else { fixed };
            }
        }
    }
}

/// A load that moves needs a test of its own that its position is in the array.
fn can_move(f: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Load(array) => !f.array(array).is_mutable() && !f.ty(inst.result()).is_vector(),
        _ => inst.op.is_pure(),
    }
}
