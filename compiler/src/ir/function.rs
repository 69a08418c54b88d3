//! Modules, functions, blocks and instructions.

use std::ops::Range;
use std::sync::Arc;

use super::api::{Api, NamedConstant, Struct};
use super::{Aliasing, FpFlags, Interval, Loop, LoopId, LoopInfo, Number, Op, Scalar, Span, Type};

/// The kernels of one file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The names that spans refer to; the first is the kernel file itself.
    pub files: Vec<String>,
    /// Each after those that it holds.
    pub structs: Vec<Arc<Struct>>,
    pub constants: Vec<NamedConstant>,
    pub kernels: Vec<Function>,
}

/// Values are numbered in the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FailureId(pub u32);

impl Value {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One kernel, with every helper inlined.
#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Arc<Signature>,
    pub arrays: Vec<Array>,
    /// Complete once checks are exposed, and so the same for every tier.
    pub failures: Arc<Vec<Failure>>,
    /// Some subscript may be in range only because its arithmetic wraps. Otherwise, the position of an
    /// access with no check left equals its polynomial as a whole number.
    pub may_wrap: bool,
    pub aliasing: Aliasing,
    /// Nothing else uses a mutable array during a call, so an element may be stored back unchanged.
    pub is_exclusive: bool,
    /// It is a piece of a kernel, the rest of which may load what this stores to local arrays.
    pub is_excerpt: bool,
    /// The arrays with elements that may be another's: between strides, or in a struct of several types.
    pub with_gaps: Vec<ArrayId>,
    /// What the views of source form showed about the arrays of parallel loops.
    pub ownership: Vec<(Span, ArrayId, Ownership)>,
    /// The functions that an [`Op::Call`] runs. They have this one's failures, and no tasks of their own.
    pub tasks: Vec<Arc<Function>>,
    /// Takes the scalar parameters in order, and yields the results.
    pub body: Block,
    pub(super) values: Vec<ValueInfo>,
    pub(super) insts: Vec<Inst>,
}

/// Why the iterations of a parallel loop, which is known by its pragma, share no element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    /// It is declared in the loop.
    Private,
    /// Each iteration keeps to a part of its own. Unless the counter is itself the part's subscript,
    /// that holds only while the subscript does not wrap.
    Partitioned { may_wrap: bool },
}

/// What a kernel's code takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub params: Vec<Param>,
    pub results: Vec<PublicType>,
    /// What callers see.
    pub api: Api,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    /// Of an array, the elements' type.
    pub ty: PublicType,
    pub array: Option<ArrayId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicType {
    Scalar(Scalar),
    /// `usize` outside, the same bits as `i64` inside. The body requires a scalar to fit; it then
    /// uses `n & i64::MAX`, which tells its sign to the intervals.
    Index,
}

impl PublicType {
    pub const fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Index => Scalar::I64,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub name: String,
    pub elem: Scalar,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    /// [`Function::aliasing`] says what it may overlap.
    Param {
        mutable: bool,
    },
    /// On the stack, and zero on entry.
    Local {
        len: u32,
    },
    /// On the stack, aligned to 64 bytes, and written before it is read. Never in source form.
    Scratch {
        len: u32,
    },
    /// A local array that is empty on entry, and gets its memory from [`Op::Allocate`].
    Dynamic,
    Constant(Arc<[Number]>),
}

impl Array {
    /// No machine addresses more, which keeps sums of lengths from overflowing.
    pub const MAX_LEN: i128 = 1 << 57;

    pub fn fixed_len(&self) -> Option<u32> {
        match &self.storage {
            Storage::Param { .. } | Storage::Dynamic => None,
            Storage::Local { len } | Storage::Scratch { len } => Some(*len),
            Storage::Constant(data) => Some(data.len() as u32),
        }
    }

    /// Whether some elements may hold no value yet, and so must not be read on the off chance.
    pub fn is_scratch(&self) -> bool {
        matches!(self.storage, Storage::Scratch { .. })
    }

    pub fn is_param(&self) -> bool {
        matches!(self.storage, Storage::Param { .. })
    }

    pub fn is_mutable(&self) -> bool {
        !matches!(self.storage, Storage::Param { mutable: false } | Storage::Constant(_))
    }
}

/// A run-time error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    pub span: Span,
    /// The message, cut where the details of the check go: one more piece than there are details.
    pub pieces: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<InstId>,
    pub yields: Vec<Value>,
    /// The values that were made while the block was open.
    pub(super) scope: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Vec<Value>,
    pub results: Vec<Value>,
    pub blocks: Vec<Block>,
    /// Empty unless it takes or gives a float, or branches on a comparison of floats.
    pub flags: FpFlags,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) struct ValueInfo {
    pub ty: Type,
    pub origin: Origin,
    pub range: Interval,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// In every lane. A constant belongs to no block.
    Constant(Number),
    Result(InstId),
    Param,
}

impl Inst {
    pub fn result(&self) -> Value {
        self.results[0]
    }

    pub fn as_loop(&self) -> Option<Loop<'_>> {
        let Op::Loop(info) = &self.op else { return None };
        let body = &self.blocks[0];
        Some(Loop {
            inst: self,
            info,
            body,
            start: self.args[0],
            end: self.args[1],
            step: self.args[2],
            counter: body.params[0],
            stop: body.yields[0],
            initial: &self.args[3..],
            carried: &body.params[1..],
            next: &body.yields[1..],
        })
    }

    /// Where `#pragma parallel` stands, if this is a loop that has it.
    pub fn parallel_pragma(&self) -> Option<Span> {
        self.as_loop()?.info.pragmas.parallel
    }

    /// The operands, and what the instruction's own blocks yield.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.blocks.iter().flat_map(|block| &block.yields)).copied()
    }
}

impl Function {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub fn elem(&self, value: Value) -> Scalar {
        self.ty(value).elem()
    }

    /// Bounds on every lane of an integer or `bool` that hold wherever it is in scope.
    pub fn range(&self, value: Value) -> Interval {
        self.values[value.index()].range
    }

    pub fn constant(&self, value: Value) -> Option<Number> {
        match self.values[value.index()].origin {
            Origin::Constant(number) => Some(number),
            _ => None,
        }
    }

    /// The value of a constant integer or `bool`.
    pub fn int_constant(&self, value: Value) -> Option<i128> {
        self.constant(value).filter(|number| !number.ty().is_float()).map(Number::as_int)
    }

    pub fn def_id(&self, value: Value) -> Option<InstId> {
        match self.values[value.index()].origin {
            Origin::Result(id) => Some(id),
            _ => None,
        }
    }

    /// The instruction that gives `value`, unless it is a constant or a block's parameter.
    pub fn def(&self, value: Value) -> Option<&Inst> {
        self.def_id(value).map(|id| self.inst(id))
    }

    /// The operands of `value`, if `op` gives it.
    pub fn operands<const N: usize>(&self, value: Value, op: &Op) -> Option<[Value; N]> {
        self.def(value).filter(|inst| inst.op == *op)?.args.as_slice().try_into().ok()
    }

    pub fn inst(&self, id: InstId) -> &Inst {
        &self.insts[id.0 as usize]
    }

    /// The instructions that were built after `id`. Those of one block come in its order.
    pub fn built_after(&self, id: InstId) -> &[Inst] {
        &self.insts[id.0 as usize + 1..]
    }

    pub fn insts<'a>(&'a self, block: &'a Block) -> impl DoubleEndedIterator<Item = &'a Inst> {
        block.insts.iter().map(|&id| self.inst(id))
    }

    /// The instructions of `block` and of the blocks inside it, each before its own blocks.
    pub fn walk<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Inst> {
        let mut open = vec![block.insts.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(&id) = open.last_mut()?.next() {
                    let inst = self.inst(id);
                    open.extend(inst.blocks.iter().rev().map(|block| block.insts.iter()));
                    return Some(inst);
                }
                open.pop();
            }
        })
    }

    /// A statement and everything inside it.
    pub fn parts<'a>(&'a self, statement: &'a Inst) -> impl Iterator<Item = &'a Inst> {
        std::iter::once(statement).chain(statement.blocks.iter().flat_map(|block| self.walk(block)))
    }

    /// Whether `value` is defined in `block`, at any depth.
    pub fn is_inside(&self, value: Value, block: &Block) -> bool {
        block.scope.contains(&value.0) && self.constant(value).is_none()
    }

    /// The loops of `block` at any depth, each before those inside it.
    pub fn loops<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = Loop<'a>> {
        self.walk(block).filter_map(Inst::as_loop)
    }

    pub fn has_parallel_loop(&self) -> bool {
        self.walk(&self.body).any(|inst| inst.parallel_pragma().is_some())
    }

    /// This function, and then its tasks.
    pub fn with_tasks(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.tasks.iter().map(|task| &**task))
    }

    /// Every instruction of [`Self::with_tasks`], in the order of [`Self::walk`].
    pub fn walk_with_tasks(&self) -> impl Iterator<Item = &Inst> {
        self.with_tasks().flat_map(|f| f.walk(&f.body))
    }

    /// The arrays that it passes to some task.
    pub fn passed_arrays(&self) -> impl Iterator<Item = ArrayId> {
        self.tasks.iter().flat_map(|task| &task.signature.params).filter_map(|param| param.array)
    }

    /// Gives each loop an identity of its own.
    pub fn number_loops(&mut self) {
        let mut number = 0;
        self.amend_loops_from(0, |info| {
            info.id = LoopId::of_source(number);
            number += 1;
        });
    }

    pub(super) fn amend_loops_from(&mut self, first: usize, mut amend: impl FnMut(&mut LoopInfo)) {
        for inst in &mut self.insts[first..] {
            if let Op::Loop(info) = &mut inst.op {
                amend(info);
            }
        }
    }

    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0 as usize]
    }

    /// Whether any element of `array` may be stored back unchanged, though the source leaves it alone.
    pub fn may_store_back(&self, array: ArrayId) -> bool {
        self.is_exclusive && !self.with_gaps.contains(&array) && !self.array(array).is_scratch()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// How often each value is an operand or is yielded.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        for value in self.walk(&self.body).flat_map(Inst::uses).chain(self.body.yields.clone()) {
            counts[value.index()] += 1;
        }
        counts
    }

    /// Whether a call may need the heap.
    pub fn may_allocate(&self) -> bool {
        self.with_tasks().any(|f| {
            f.used_arrays().into_iter().any(|array| f.array(array).storage == Storage::Dynamic)
        })
    }

    /// The arrays that some instruction names or passes on, in their order.
    pub fn used_arrays(&self) -> std::collections::BTreeSet<ArrayId> {
        self.walk(&self.body)
            .filter_map(|inst| inst.op.array())
            .chain(self.passed_arrays())
            .collect()
    }
}
