//! Branches, and exits as structured control flow.
//!
//! After code that may have left, lowering opens the branch in which it did not, and goes on in
//! there, even in the middle of an expression. That branch closes with the enclosing scope: an arm
//! of an `if`, the body of a loop, or a function. How a scope ended is data, an [`Ending`].

use std::collections::{BTreeMap, BTreeSet};

use dslc_dsl::typed;
use rustc_hash::FxHashMap;

use super::Lowering;
use super::variables::Slot;
use crate::ir::{Block, FpFlags, Op, Span, Value};

/// Past this depth, exits and `else if`s follow one another under a flag instead of nesting.
const NESTING_BUDGET: usize = 12;

/// `Err` ends the scope here: what follows in it is never reached.
pub type Flow<T> = Result<T, Ending>;

/// How control reaches the end of a scope. `None` stands for values that nothing will use.
#[derive(Clone)]
pub struct Ending {
    /// By `break`, `continue` or `return`.
    left: Value,
    /// By `break` or `return`.
    pub stop: Value,
    pub returned: Value,
    /// The function's, if it returned.
    pub results: Option<Vec<Value>>,
    /// The scope's own, if control did not leave it.
    values: Option<Vec<Value>>,
}

/// A closed branch.
struct Arm {
    block: Block,
    ending: Ending,
    assigned: BTreeMap<Slot, Value>,
}

/// What an `If` tests, and where.
#[derive(Clone, Copy)]
pub struct Test {
    pub condition: Value,
    pub rare: bool,
    pub span: Span,
    pub flags: FpFlags,
}

/// An `If` whose one branch leaves, and whose other is still open.
pub struct EarlyExit {
    test: Test,
    leaves_if: bool,
    leaving: Arm,
    mark: usize,
}

impl Lowering<'_> {
    /// Notes a block that the builder has just opened.
    pub(super) fn enter_block(&mut self) -> usize {
        self.blocks_opened += 1;
        self.open_blocks.push(self.blocks_opened);
        self.variables.mark()
    }

    pub(super) fn leave_block(&mut self, yields: Vec<Value>) -> Block {
        self.open_blocks.pop();
        self.b.close(yields)
    }

    pub(super) fn test(&self, condition: Value) -> Test {
        Test { condition, rare: false, span: self.b.span, flags: self.b.flags }
    }

    fn staying(&mut self, values: Option<Vec<Value>>) -> Ending {
        let no = self.b.bool(false);
        Ending { left: no, stop: no, returned: no, results: None, values }
    }

    /// `break` if `stop`, or else `continue`.
    pub(super) fn leaving(&mut self, stop: bool) -> Ending {
        Ending { left: self.b.bool(true), stop: self.b.bool(stop), ..self.staying(None) }
    }

    /// A `return` that has happened if `returned` holds.
    pub(super) fn returning(&mut self, returned: Value, results: Option<Vec<Value>>) -> Ending {
        let values = (self.b.int_constant(returned) != Some(1)).then(Vec::new);
        Ending { left: returned, stop: returned, returned, results, values }
    }

    /// Lowers a scope, and closes the branches that its exits opened.
    pub(super) fn scope(&mut self, body: impl FnOnce(&mut Self) -> Flow<Vec<Value>>) -> Ending {
        let (first_exit, start) = (self.exits.len(), self.variables.tick());
        let ending = match body(self) {
            Ok(values) => self.staying(Some(values)),
            Err(ending) => ending,
        };
        self.close_exits(first_exit, ending, |this, slot| {
            this.variables.is_declared_before(slot, start)
        })
    }

    fn close_exits(
        &mut self,
        first: usize,
        mut ending: Ending,
        is_live: impl Fn(&Self, Slot) -> bool,
    ) -> Ending {
        for EarlyExit { test, leaves_if, leaving, mark } in
            self.exits.split_off(first).into_iter().rev()
        {
            let staying = self.close_arm(mark, ending);
            let mut arms = if leaves_if { [leaving, staying] } else { [staying, leaving] };
            for arm in &mut arms {
                arm.assigned.retain(|&slot, _| is_live(self, slot));
            }
            ending = self.merge(test, arms);
        }
        ending
    }

    /// Between two statements: if the exits from `first` on nest too deeply, makes them one.
    /// `declared` lists the variables declared among them that later statements can see.
    pub(super) fn flatten_exits(
        &mut self,
        first: usize,
        declared: &mut BTreeSet<Slot>,
    ) -> Flow<()> {
        if self.exits.len() - first < 2 || self.open_blocks.len() <= NESTING_BUDGET {
            return Ok(());
        }
        let (ending, declared) = (self.staying(Some(Vec::new())), std::mem::take(declared));
        let ending = self.close_exits(first, ending, |this, slot| {
            this.variables.current(slot).is_some() || declared.contains(&slot)
        });
        self.resume(ending).map(drop)
    }

    /// Goes on after a scope, where control did not leave it.
    pub(super) fn resume(&mut self, mut ending: Ending) -> Flow<Vec<Value>> {
        let left = ending.left;
        if self.b.int_constant(left) == Some(1) {
            return Err(ending);
        }
        let values = ending.values.take().unwrap_or_default();
        for flag in [&mut ending.left, &mut ending.stop, &mut ending.returned] {
            if *flag == left {
                *flag = self.b.bool(true);
            }
        }
        self.leave_if(self.test(left), true, |_| Err(ending))?;
        Ok(values)
    }

    /// Lowers the branch that always leaves, and goes on in the other.
    pub(super) fn leave_if(
        &mut self,
        test: Test,
        leaves_if: bool,
        leaving: impl FnOnce(&mut Self) -> Flow<Vec<Value>>,
    ) -> Flow<()> {
        match self.b.constant(test.condition) {
            Some(known) if known.is_true() == leaves_if => return Err(self.scope(leaving)),
            Some(_) => return Ok(()),
            None => {}
        }
        let leaving = self.arm(leaving);
        self.b.open(&[]);
        let mark = self.enter_block();
        self.exits.push(EarlyExit { test, leaves_if, leaving, mark });
        Ok(())
    }

    /// Lowers both branches of an `If`.
    pub(super) fn choose(
        &mut self,
        test: Test,
        mut branch: impl FnMut(&mut Self, bool) -> Flow<Vec<Value>>,
    ) -> Ending {
        if let Some(known) = self.b.constant(test.condition) {
            return self.scope(|this| branch(this, known.is_true()));
        }
        let arms = [true, false].map(|taken| self.arm(|this| branch(this, taken)));
        self.merge(test, arms)
    }

    fn arm(&mut self, body: impl FnOnce(&mut Self) -> Flow<Vec<Value>>) -> Arm {
        self.b.open(&[]);
        let mark = self.enter_block();
        let ending = self.scope(body);
        let mut arm = self.close_arm(mark, ending);
        arm.assigned.retain(|&slot, _| self.variables.current(slot).is_some());
        arm
    }

    fn close_arm(&mut self, mark: usize, ending: Ending) -> Arm {
        Arm { block: self.leave_block(Vec::new()), ending, assigned: self.variables.undo(mark) }
    }

    /// Joins two branches with an `If` that yields only what differs between them.
    fn merge(&mut self, test: Test, [yes, no]: [Arm; 2]) -> Ending {
        let slots: BTreeSet<Slot> =
            yes.assigned.keys().chain(no.assigned.keys()).copied().collect();
        let (a, b) = (&yes.ending, &no.ending);
        let count =
            |a: &Option<Vec<_>>, b: &Option<Vec<_>>| a.as_ref().or(b.as_ref()).map(Vec::len);
        let counts = [count(&a.results, &b.results), count(&a.values, &b.values)];
        let [from_yes, from_no] = [&yes, &no].map(|Arm { ending, assigned, .. }| {
            let mut all = vec![Some(ending.left), Some(ending.stop), Some(ending.returned)];
            for (list, count) in [&ending.results, &ending.values].into_iter().zip(counts) {
                all.extend((0..count.unwrap_or(0)).map(|k| list.as_ref().map(|list| list[k])));
            }
            let value = |slot| assigned.get(slot).copied().or(self.variables.current(*slot));
            all.extend(slots.iter().map(value));
            all
        });
        let pairs = from_yes.into_iter().zip(from_no).collect();
        let mut merged = self.join(test, [yes.block, no.block], pairs).into_iter();

        let [left, stop, returned] = [(); 3].map(|()| merged.next().expect("flags come first"));
        let [results, values] = counts.map(|count| Some(merged.by_ref().take(count?).collect()));
        slots.into_iter().zip(merged).for_each(|(slot, value)| self.variables.set(slot, value));
        Ending { left, stop, returned, results, values }
    }

    /// One value for each pair of a value from the first block and one from the second.
    fn join(
        &mut self,
        test: Test,
        mut blocks: [Block; 2],
        pairs: Vec<(Option<Value>, Option<Value>)>,
    ) -> Vec<Value> {
        self.b.span = test.span;
        let (yes, no) = (self.b.bool(true), self.b.bool(false));
        let mut yielded = FxHashMap::default();
        let mut join_pair = |pair: (Option<Value>, Option<Value>)| {
            let known = pair.0.or(pair.1).expect("one branch gives each value");
            let is_inside = blocks.iter().any(|block| self.b.is_inside(known, block));
            let absent = if is_inside { self.b.int(self.b.ty(known), 0) } else { known };
            match (pair.0.unwrap_or(absent), pair.1.unwrap_or(absent)) {
                (a, b) if a == b => Ok(a),
                pair if pair == (yes, no) => Ok(test.condition),
                pair if pair == (no, yes) => Ok(self.b.op(Op::Not, &[test.condition])),
                (a, b) => Err(*yielded.entry((a, b)).or_insert_with(|| {
                    blocks[0].yields.push(a);
                    blocks[1].yields.push(b);
                    blocks[0].yields.len() - 1
                })),
            }
        };
        let joined: Vec<Result<Value, usize>> = pairs.into_iter().map(&mut join_pair).collect();
        let mut results = Vec::new();
        if blocks.iter().any(|block| !block.insts.is_empty() || !block.yields.is_empty()) {
            let branch = Op::If { rare: test.rare };
            results = self.b.control_with(branch, &[test.condition], blocks.into(), test.flags);
        }
        joined.into_iter().map(|value| value.unwrap_or_else(|position| results[position])).collect()
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn if_else(
        &mut self,
        arms: &'a [typed::Arm],
        otherwise: &'a typed::Block,
    ) -> Flow<Vec<Value>> {
        if let [arm] = arms
            && arm.body.diverges != otherwise.diverges
        {
            let test = self.arm_test(arm)?;
            let leaves_if = arm.body.diverges;
            let (leaving, staying) =
                if leaves_if { (&arm.body, otherwise) } else { (otherwise, &arm.body) };
            self.leave_if(test, leaves_if, |this| this.block(leaving))?;
            return self.block(staying);
        }
        let group = NESTING_BUDGET.saturating_sub(self.open_blocks.len()).max(2);
        let ending = if arms.len() <= group {
            self.scope(|this| this.nested_arms(arms, &|this| this.block(otherwise)))
        } else {
            self.grouped_arms(arms, otherwise, group)
        };
        self.resume(ending)
    }

    fn arm_test(&mut self, arm: &'a typed::Arm) -> Flow<Test> {
        let condition = self.scalar(&arm.condition)?;
        self.stand_at(arm.condition.span, arm.condition.flags);
        Ok(Test { rare: arm.rare, ..self.test(condition) })
    }

    fn nested_arms(
        &mut self,
        arms: &'a [typed::Arm],
        otherwise: &dyn Fn(&mut Self) -> Flow<Vec<Value>>,
    ) -> Flow<Vec<Value>> {
        let Some((arm, rest)) = arms.split_first() else { return otherwise(self) };
        let test = self.arm_test(arm)?;
        Err(self.choose(test, |this, taken| {
            if taken { this.block(&arm.body) } else { this.nested_arms(rest, otherwise) }
        }))
    }

    /// A long `else if` chain, as groups that each run if the one before reached its `else`.
    fn grouped_arms(
        &mut self,
        arms: &'a [typed::Arm],
        otherwise: &'a typed::Block,
        group: usize,
    ) -> Ending {
        let (yes, no) = (self.b.bool(true), self.b.bool(false));
        let undecided = self.variables.declare_new(yes);
        let mut ending = self.staying(None);
        let mut groups = arms.chunks(group).peekable();
        while let Some(arms) = groups.next() {
            let is_last = groups.peek().is_none();
            let test = self.test(self.variables.get(undecided));
            self.variables.set(undecided, no);
            ending = self.choose(test, |this, taken| match taken {
                false => Err(ending.clone()),
                true if is_last => this.nested_arms(arms, &|this| this.block(otherwise)),
                true => this.nested_arms(arms, &|this| {
                    this.variables.set(undecided, yes);
                    Err(this.staying(None))
                }),
            });
        }
        // With no values, every arm leaves, though the flags may not show it.
        Ending { left: if ending.values.is_none() { yes } else { ending.left }, ..ending }
    }
}
