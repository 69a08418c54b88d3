//! Recurrences: the ways in which a value can pass from one iteration to the next in a vector loop.
//!
//! Each has a module that recognises it, tells the planner its [`Properties`], and gives its vector
//! code in [`Hooks`]. To add one, write that module and name its `recognise` in [`of_cycle`] or
//! [`selections`]. A *slot* is a position among the loop's carried values.

mod affine;
mod argmin;
mod bitmap;
mod chain;
mod compress_index;
mod find_last;
mod first_order;
mod horner;
mod induction;
mod limited_sum;
mod lookahead;
mod monotonic_extreme;
mod ordered_sum;
mod packed_bits;
mod reduction;
mod scan;
mod selection;
mod serial;
mod speculation;
mod ties;
mod widening_sum;

pub use self::chain::Chain;
pub use self::compress_index::CompressIndex;
pub use self::lookahead::{Lookahead, overwritten_end};
pub use self::reduction::Reduction;
pub use self::selection::Claim;
pub use self::serial::Serial;
pub use self::speculation::Speculation;
use super::emit::Emitter;
use super::legality::Analysis;
use crate::ir::{Combine, Inst, Op, Value};
use crate::loops::Assumption;
use crate::report::Remark;

pub type Boxed<'a> = Box<dyn Recurrence + 'a>;

/// What the rest of the vectorizer may ask of a recurrence.
pub trait Recurrence: UntypedHooks {
    fn slots(&self) -> Vec<usize>;

    fn properties(&self) -> Properties;

    fn remark(&self, is_float: bool) -> Option<Remark>;

    /// A cheaper operation and operands for `inst`, if that is one of the recurrence's statements.
    fn relaxed(&self, _inst: &Inst) -> Option<(Op, Vec<Value>)> {
        None
    }

    /// A cheaper form, which runs some iterations again after the loop.
    fn deferred<'a>(&self, _of: &Analysis<'a>) -> Option<Boxed<'a>> {
        None
    }

    /// The store that it takes the place of, if it sets bits in an array.
    fn bitmap_store(&self) -> Option<&Inst> {
        None
    }

    fn as_compress_index(&self) -> Option<&CompressIndex> {
        None
    }

    fn as_reduction(&self) -> Option<&Reduction> {
        None
    }

    fn as_serial(&self) -> Option<&Serial<'_>> {
        None
    }
}

/// What a recurrence allows a plan to do.
#[derive(Clone, Copy, Debug)]
pub struct Properties {
    pub overlap: Overlap,
    /// Running an iteration twice would change the result, so repeated lanes are masked off.
    pub counts_iterations: bool,
    /// Its terms may be combined in any order, by this operation.
    pub reduces_by: Option<Combine>,
    /// The source's statements run unchanged, on the lanes that [`Hooks::define`] gives.
    pub keeps_statements: bool,
    /// Its value is that of an expression in the iteration before.
    pub is_first_order: bool,
    /// How floats round depends on where each vector begins.
    pub rounds_by_vector: bool,
    /// [`Hooks::define`] may store, so a step cannot be run again after it.
    pub has_effects: bool,
    pub max_lanes: u32,
}

/// Whether a vector may have lanes that another has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    Never,
    AcrossSteps,
    /// Also among the vectors of one step.
    WithinStep,
}

impl Properties {
    /// Each iteration counts once, and nothing else is asked.
    const PLAIN: Self = Self {
        overlap: Overlap::WithinStep,
        counts_iterations: true,
        reduces_by: None,
        keeps_statements: false,
        is_first_order: false,
        rounds_by_vector: false,
        has_effects: false,
        max_lanes: u32::MAX,
    };
}

/// The vector code of a recurrence, in the order in which the emitter asks for it.
pub trait Hooks {
    /// What the vector loop carries for it.
    type State: State;

    /// The state before the first step, for steps of one vector.
    fn start<'a>(&'a self, e: &mut Emitter<'a>) -> Self::State;

    /// The same state for steps of this many vectors.
    fn resize(&self, _e: &mut Emitter<'_>, state: Self::State, _vectors: u32) -> Self::State {
        state
    }

    /// Gives lanes to those of its values that the loop reads. If that shows the state after the
    /// whole step, returns it.
    fn define<'a>(&'a self, _e: &mut Emitter<'a>, _state: Self::State) -> Option<Self::State> {
        None
    }

    /// The state after the lanes that the step commits, which an exit may make fewer than
    /// [`Self::define`] saw. `defined` is what that returned.
    fn step<'a>(
        &'a self,
        _e: &mut Emitter<'a>,
        state: Self::State,
        defined: Option<Self::State>,
    ) -> Self::State {
        defined.unwrap_or(state)
    }

    /// The scalars of its slots before the iteration `at`: after the loop, or at a failed guard.
    /// `state` is sized for one vector.
    fn finish<'a>(&'a self, e: &mut Emitter<'a>, state: Self::State, at: Value) -> Vec<Value>;
}

/// Values that pass through loops and branches as a flat list.
pub trait State {
    fn from_values(values: &[Value]) -> Self;
    fn into_values(self) -> Vec<Value>;
}

impl State for () {
    fn from_values(_: &[Value]) {}
    fn into_values(self) -> Vec<Value> {
        Vec::new()
    }
}

impl State for Value {
    fn from_values(values: &[Value]) -> Self {
        values[0]
    }
    fn into_values(self) -> Vec<Value> {
        vec![self]
    }
}

impl State for Vec<Value> {
    fn from_values(values: &[Value]) -> Self {
        values.to_vec()
    }
    fn into_values(self) -> Vec<Value> {
        self
    }
}

/// [`Hooks`] on flat lists, so that the emitter can treat all recurrences alike.
pub trait UntypedHooks {
    fn start_values<'a>(&'a self, e: &mut Emitter<'a>) -> Vec<Value>;
    fn resize_values(&self, e: &mut Emitter<'_>, state: &[Value], vectors: u32) -> Vec<Value>;
    fn define_values<'a>(&'a self, e: &mut Emitter<'a>, state: &[Value]) -> Option<Vec<Value>>;
    fn step_values<'a>(
        &'a self,
        e: &mut Emitter<'a>,
        state: &[Value],
        defined: Option<&[Value]>,
    ) -> Vec<Value>;
    fn finish_values<'a>(&'a self, e: &mut Emitter<'a>, state: &[Value], at: Value) -> Vec<Value>;
}

impl<R: Hooks> UntypedHooks for R {
    fn start_values<'a>(&'a self, e: &mut Emitter<'a>) -> Vec<Value> {
        self.start(e).into_values()
    }

    fn resize_values(&self, e: &mut Emitter<'_>, state: &[Value], vectors: u32) -> Vec<Value> {
        self.resize(e, State::from_values(state), vectors).into_values()
    }

    fn define_values<'a>(&'a self, e: &mut Emitter<'a>, state: &[Value]) -> Option<Vec<Value>> {
        self.define(e, State::from_values(state)).map(State::into_values)
    }

    fn step_values<'a>(
        &'a self,
        e: &mut Emitter<'a>,
        state: &[Value],
        defined: Option<&[Value]>,
    ) -> Vec<Value> {
        self.step(e, State::from_values(state), defined.map(State::from_values)).into_values()
    }

    fn finish_values<'a>(&'a self, e: &mut Emitter<'a>, state: &[Value], at: Value) -> Vec<Value> {
        self.finish(e, State::from_values(state), at)
    }
}

/// The recurrences that select one iteration of the loop. They are found before its dependence
/// graph is cut into cycles, since one of them may span several.
pub fn selections<'a>(of: &Analysis<'a>) -> Vec<Claim<'a>> {
    selection::claims(of, &[monotonic_extreme::recognise, argmin::recognise, find_last::recognise])
}

/// The recurrences of a cycle through `slots` and `statements`, and not through memory.
pub fn of_cycle<'a>(
    of: &Analysis<'a>,
    slots: &[usize],
    statements: &[&'a Inst],
    assumptions: &mut Vec<Assumption>,
) -> Option<Vec<Boxed<'a>>> {
    // Only reductions pass through branches and inner loops, and several may share one.
    let is_straight = slots.len() == 1 && statements.iter().all(|inst| inst.blocks.is_empty());
    let each = slots.iter().map(|&slot| {
        let chain = &Chain::new(of, slot, statements);
        if !is_straight {
            return reduction::recognise(of, chain, assumptions);
        }
        first_order::recognise(of, chain)
            .or_else(|| packed_bits::recognise(of, chain))
            .or_else(|| induction::recognise(of, chain))
            .or_else(|| widening_sum::recognise(of, chain))
            .or_else(|| ordered_sum::recognise(of, chain))
            .or_else(|| reduction::recognise(of, chain, assumptions))
            .or_else(|| limited_sum::recognise(of, chain))
            .or_else(|| horner::recognise(of, chain))
            .or_else(|| scan::recognise(of, chain, assumptions))
    });
    each.collect()
}

/// The recurrence of a cycle that is `statements` and passes through memory alone.
pub fn of_memory_cycle<'a>(of: &Analysis<'a>, statements: &[&'a Inst]) -> Option<Boxed<'a>> {
    bitmap::recognise(of, statements)
}
