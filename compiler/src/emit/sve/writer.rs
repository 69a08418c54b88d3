//! Turns templates into instructions, and places each in a block.
//!
//! A pure instruction is shared with an equal one that is in scope, and otherwise goes in front of
//! every loop that none of its operands depends on. Constants, addresses and the invariant steps of
//! a template all leave their loops this way.

use regalloc2::{OperandConstraint, RegClass, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Block, BlockId, Code, Exit, Inst, Kind, Named, class_of};
use super::frame::ALL_TRUE;
use crate::target::sve::{Condition, template};

/// The registers that the names of a template stand for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Names([Option<VReg>; 26]);

impl Names {
    /// Names `operands` from `A` on.
    pub fn of(operands: &[VReg]) -> Self {
        let named = (b'A'..).zip(operands).chain(operands.first().map(|first| (b'E', first)));
        named.fold(Self::default(), |names, (name, &register)| names.with(name, register))
    }

    pub fn with(mut self, name: u8, register: VReg) -> Self {
        self.0[usize::from(name - b'A')] = Some(register);
        self
    }

    pub fn masked(self, mask: Option<VReg>) -> Self {
        mask.map_or(self, |mask| self.with(b'M', mask))
    }

    pub fn get(&self, name: u8) -> Option<VReg> {
        self.0[usize::from(name - b'A')]
    }

    /// An instruction that reads the registers which `step` names, and defines nothing yet.
    pub fn read_by(&self, step: &str) -> Inst {
        let text = match self.get(b'M') {
            Some(_) => step.to_owned(),
            None => step.replace("gM", &format!("p{ALL_TRUE}")),
        };
        let mut uses: Vec<Named> = Vec::new();
        for (kind, name) in template::registers(&text) {
            if let Some(register) = self.get(name)
                && uses.iter().all(|used| used.name != name)
            {
                let constraint =
                    if kind == b'g' { OperandConstraint::Limit(8) } else { OperandConstraint::Reg };
                uses.push(Named { name, register, constraint });
            }
        }
        Inst { text, uses, ..Inst::default() }
    }
}

/// The most values of one class that go in front of one loop. With many more than there are
/// registers, loading one back is no better than making it again, and allocation is slow.
const MOST_HOISTED: usize = 64;

type Computation = (String, Vec<VReg>);

#[derive(Debug)]
struct OpenLoop {
    preheader: BlockId,
    /// The scope that the preheader is in.
    scope: usize,
    /// How many values of each class have been put into the preheader.
    hoisted: [usize; 3],
}

#[derive(Debug, Default)]
struct Scope {
    computations: Vec<Computation>,
    /// In cold code, the number of loops around its start. Nothing is hoisted out of those.
    cold_from: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Writer {
    code: Code,
    current: BlockId,
    loops: Vec<OpenLoop>,
    scopes: Vec<Scope>,
    available: FxHashMap<Computation, VReg>,
    jumped_to: FxHashSet<BlockId>,
}

impl Writer {
    /// Stands in the entry block.
    pub fn new() -> Self {
        let code = Code { blocks: vec![Block::default()], order: vec![0], depths: Vec::new() };
        Self { code, scopes: vec![Scope::default()], ..Self::default() }
    }

    pub fn finish(self) -> Code {
        self.code
    }

    /// The number of loops that are open.
    pub fn depth(&self) -> usize {
        self.loops.len()
    }

    pub fn depth_of(&self, register: VReg) -> usize {
        self.code.depths[register.vreg()]
    }

    pub fn register(&mut self, class: RegClass) -> VReg {
        self.register_at(class, self.depth())
    }

    fn register_at(&mut self, class: RegClass, depth: usize) -> VReg {
        self.code.depths.push(depth);
        VReg::new(self.code.depths.len() - 1, class)
    }

    /// A template that depends on nothing but its operands.
    pub fn pure(&mut self, template: &str, operands: &[VReg]) -> VReg {
        self.pure_named(template, Names::of(operands))
    }

    pub fn pure_named(&mut self, template: &str, mut names: Names) -> VReg {
        let mut result = names.get(b'A');
        for step in template::steps(template) {
            let register = self.pure_step(step, &names);
            names = names.with(template::destination(step).1, register);
            result = Some(register);
        }
        result.expect("a template has a step or an operand")
    }

    fn pure_step(&mut self, step: &str, names: &Names) -> VReg {
        let inst = names.read_by(step);
        let computation = (inst.text.clone(), inst.used().collect());
        if let Some(&earlier) = self.available.get(&computation) {
            return earlier;
        }
        let depths = inst.uses.iter().map(|used| self.depth_of(used.register));
        let depth = depths.fold(self.cold_from().unwrap_or(0), usize::max);
        let class = class_of(template::destination(step).0) as usize;
        let (block, scope) = match self.loops.get_mut(depth) {
            Some(open) if open.hoisted[class] == MOST_HOISTED => {
                return self.define(inst, self.current, self.depth());
            }
            Some(open) => {
                open.hoisted[class] += 1;
                (open.preheader, open.scope)
            }
            None => (self.current, self.scopes.len() - 1),
        };
        let result = self.define(inst, block, depth.min(self.depth()));
        self.available.insert(computation.clone(), result);
        self.scopes[scope].computations.push(computation);
        result
    }

    /// Computes a template here, into a register of its own.
    pub fn here(&mut self, template: &str, mut names: Names) -> VReg {
        let (before, last) = template.rsplit_once(';').unwrap_or(("", template));
        for step in template::steps(before) {
            names = names.with(template::destination(step).1, self.pure_step(step, &names));
        }
        self.define(names.read_by(last.trim()), self.current, self.depth())
    }

    pub fn load(&mut self, step: &str, names: Names) -> VReg {
        self.define(Inst { kind: Kind::Load, ..names.read_by(step) }, self.current, self.depth())
    }

    /// An instruction that gives a value, and sets the flags for a branch.
    pub fn flagging(&mut self, step: &str, names: Names) -> VReg {
        self.define(Inst { kind: Kind::Effect, ..names.read_by(step) }, self.current, self.depth())
    }

    fn define(&mut self, mut inst: Inst, block: BlockId, depth: usize) -> VReg {
        let (kind, name) = template::destination(&inst.text);
        let register = self.register_at(class_of(kind), depth);
        inst.defs.push(Named { name, register, constraint: OperandConstraint::Reg });
        let block = &mut self.code.blocks[block];
        let is_preheader = matches!(block.exit, Exit::Jump(..));
        block.insts.insert(block.insts.len() - usize::from(is_preheader), inst);
        register
    }

    /// An instruction that writes memory or flags, and no register.
    pub fn effect(&mut self, step: &str, names: Names) {
        self.push(Inst { kind: Kind::Effect, ..names.read_by(step) });
    }

    pub fn push(&mut self, inst: Inst) {
        self.code.blocks[self.current].insts.push(inst);
    }

    /// A block to be entered later, as deep in loops as the current one.
    pub fn block(&mut self, params: &[RegClass]) -> BlockId {
        let params = params.iter().map(|&class| self.register(class)).collect();
        self.code.blocks.push(Block { params, depth: self.depth(), ..Block::default() });
        self.code.blocks.len() - 1
    }

    /// Goes on in `block`, and returns its parameters.
    pub fn enter(&mut self, block: BlockId) -> Vec<VReg> {
        self.current = block;
        self.code.order.push(block);
        self.code.blocks[block].cold = self.cold_from().is_some();
        self.code.blocks[block].params.clone()
    }

    fn end(&mut self, exit: Exit, uses: Vec<Named>) {
        self.push(Inst { uses, kind: Kind::Effect, ..Inst::default() });
        self.code.blocks[self.current].exit = exit;
    }

    pub fn jump(&mut self, target: BlockId, args: Vec<VReg>) {
        self.jumped_to.insert(target);
        self.end(Exit::Jump(target, args), Vec::new());
    }

    pub fn is_jumped_to(&self, block: BlockId) -> bool {
        self.jumped_to.contains(&block)
    }

    /// Ends the block with a test of the flags, or of `word` against zero. Returns the blocks in
    /// which `condition` holds and does not hold.
    pub fn branch(&mut self, condition: Condition, word: Option<VReg>) -> [BlockId; 2] {
        let (yes, no) = (self.block(&[]), self.block(&[]));
        let uses = Names::of(word.as_slice()).read_by("wA").uses;
        self.end(Exit::Branch { condition, yes, no }, uses);
        [yes, no]
    }

    pub fn leave(&mut self, outputs: Vec<Named>) {
        self.end(Exit::Return, outputs);
    }

    fn cold_from(&self) -> Option<usize> {
        self.scopes.last().and_then(|scope| scope.cold_from)
    }

    /// Starts code that does not dominate what follows its [`Self::close_scope`].
    pub fn open_scope(&mut self, cold: bool) {
        let cold_from = if cold { Some(self.depth()) } else { self.cold_from() };
        self.scopes.push(Scope { computations: Vec::new(), cold_from });
    }

    pub fn close_scope(&mut self) {
        for computation in self.scopes.pop().expect("a scope is open").computations {
            self.available.remove(&computation);
        }
    }

    /// Makes the current block the preheader of a loop, and enters its head, which it returns with
    /// its parameters.
    pub fn open_loop(&mut self, initial: Vec<VReg>) -> (BlockId, Vec<VReg>) {
        self.loops.push(OpenLoop {
            preheader: self.current,
            scope: self.scopes.len() - 1,
            hoisted: [0; 3],
        });
        let head = self.block(&initial.iter().map(|value| value.class()).collect::<Vec<_>>());
        self.jump(head, initial);
        self.open_scope(false);
        (head, self.enter(head))
    }

    pub fn close_loop(&mut self) {
        self.close_scope();
        self.loops.pop();
    }
}
