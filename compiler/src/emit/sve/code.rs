//! Machine code in basic blocks, on virtual registers.

use regalloc2::{OperandConstraint, RegClass, VReg};

use crate::target::sve::Condition;

/// The general registers.
pub const GENERAL: RegClass = RegClass::Int;
/// The z registers, whose low lanes are the scalar floats.
pub const VECTOR: RegClass = RegClass::Float;
pub const PREDICATE: RegClass = RegClass::Vector;

pub type BlockId = usize;

#[derive(Debug, Default)]
pub struct Code {
    pub blocks: Vec<Block>,
    /// The blocks in source order, from the entry. Only the back edges of loops lead backwards.
    pub order: Vec<BlockId>,
    /// For each virtual register, the number of loops around its definition.
    pub depths: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub params: Vec<VReg>,
    /// The last one has the operands of the exit, and no text.
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// The number of loops around the block.
    pub depth: usize,
    pub cold: bool,
}

/// A block with several predecessors is reached by jumps alone, so that every edge has a place for
/// moves.
#[derive(Debug, Default)]
pub enum Exit {
    Jump(BlockId, Vec<VReg>),
    /// Tests the flags or, if the exit has an operand, compares that word with zero.
    Branch {
        condition: Condition,
        yes: BlockId,
        no: BlockId,
    },
    #[default]
    Return,
}

/// One step of a template, with a virtual register for each name.
#[derive(Clone, Debug, Default)]
pub struct Inst {
    pub text: String,
    pub uses: Vec<Named>,
    /// One that has the name of a use takes over its register.
    pub defs: Vec<Named>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Pure,
    Load,
    /// It writes memory or sets flags for a branch, and stays even if nothing uses what it defines.
    Effect,
}

#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub name: u8,
    pub register: VReg,
    pub constraint: OperandConstraint,
}

impl Named {
    /// In the physical register `number`.
    pub fn fixed(name: u8, register: VReg, number: usize) -> Self {
        let physical = regalloc2::PReg::new(number, register.class());
        Self { name, register, constraint: OperandConstraint::FixedReg(physical) }
    }
}

impl Inst {
    pub fn used(&self) -> impl Iterator<Item = VReg> + Clone {
        self.uses.iter().map(|used| used.register)
    }

    pub fn defined(&self) -> impl Iterator<Item = VReg> {
        self.defs.iter().map(|def| def.register)
    }

    /// The position of the use that `def` destroys.
    pub fn destroyed_by(&self, def: &Named) -> Option<usize> {
        self.uses.iter().position(|used| used.name == def.name)
    }
}

impl Exit {
    pub fn successors(&self) -> Vec<BlockId> {
        match *self {
            Exit::Jump(target, _) => vec![target],
            Exit::Branch { yes, no, .. } => vec![yes, no],
            Exit::Return => Vec::new(),
        }
    }
}

/// The class of the register whose name follows the letter `kind`.
pub fn class_of(kind: u8) -> RegClass {
    match kind {
        b'x' | b'w' => GENERAL,
        b'p' | b'g' => PREDICATE,
        _ => VECTOR,
    }
}
