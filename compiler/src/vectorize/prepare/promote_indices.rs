//! Index promotion: counts in an `index` what the source counts in a narrower integer and uses as a
//! subscript, so that it can be a compress index. A trip count at which it might wrap runs as written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::small_loops;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Block, Function, Inst, Loop, Op, Rewrite, Rewriter, Scalar, Type, Value};
use crate::loops::{Assumption, Fallback, version_loop};

/// A carried integer that each iteration raises by one, or leaves.
struct Count {
    slot: usize,
    /// It, and what it becomes on its way to the next iteration.
    links: FxHashSet<Value>,
}

pub fn promote_indices(f: &Function) -> Option<Function> {
    let each = small_loops(f).map(|l| {
        (l.counter, (0..l.carried.len()).filter_map(|slot| count(f, l, slot)).collect::<Vec<_>>())
    });
    let counts: FxHashMap<_, _> = each.filter(|(_, own)| !own.is_empty()).collect();
    let (links, wide) = Default::default();
    (!counts.is_empty()).then(|| Promote { rw: Rewriter::new(f), counts, links, wide }.run())
}

fn count(f: &Function, l: Loop<'_>, slot: usize) -> Option<Count> {
    let carried =
        Some(l.carried[slot]).filter(|&it| f.elem(it).is_int() && f.elem(it).bits() < 64)?;
    let (mut links, mut open) = (FxHashSet::from_iter([carried]), vec![l.next[slot]]);
    while let Some(link) = open.pop() {
        if !links.insert(link) {
            continue;
        }
        let inst = f.def(link)?;
        match inst.op {
            Op::Add => {
                let side = inst.args.iter().position(|&arg| arg == carried)?;
                f.range(inst.args[1 - side]).within(0, 1).then_some(())?;
            }
            Op::Select => open.extend(&inst.args[1..]),
            Op::If { .. } => {
                let k = inst.results.iter().position(|&result| result == link)?;
                open.extend(inst.blocks.iter().map(|arm| arm.yields[k]));
            }
            _ => return None,
        }
    }
    let is_subscript = |inst: &Inst| {
        !inst.op.is_pure()
            && inst
                .args
                .first()
                .is_some_and(|&position| f.operands(position, &Op::Convert) == Some([carried]))
    };
    f.walk(l.body).any(is_subscript).then_some(Count { slot, links })
}

struct Promote<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    counts: FxHashMap<Value, Vec<Count>>,
    /// Those of the loop that is being rewritten, and what each is as an `index`.
    links: FxHashSet<Value>,
    wide: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> for Promote<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some((l, counts)) =
            inst.as_loop().and_then(|l| Some((l, self.counts.remove(&l.counter)?)))
        {
            return self.versions(l, counts);
        }
        let is_link = |value: &Value| self.links.contains(value);
        let (takes_link, gives_link) =
            (inst.args.iter().any(is_link), inst.results.iter().any(is_link));
        let results = match inst.op {
            Op::If { .. } if gives_link => {
                let arms = inst.blocks.iter().map(|arm| self.arm(arm, &inst.results)).collect();
                let condition = self.rw.get(inst.args[0]);
                self.rw.b.control(inst.op.clone(), &[condition], arms)
            }
            Op::Convert if takes_link && self.rw.source.ty(inst.result()) == Type::INDEX => {
                vec![self.as_index(inst.args[0])]
            }
            Op::Add | Op::Select if gives_link => vec![self.on_indices(inst)],
            Op::Lt | Op::Le | Op::Eq | Op::Ne if takes_link => vec![self.on_indices(inst)],
            _ => return self.copy(inst),
        };
        self.set(&inst.results, &results);
    }
}

impl<'a> Promote<'a> {
    fn as_index(&mut self, value: Value) -> Value {
        if let Some(&wide) = self.wide.get(&value) {
            return wide;
        }
        // A flag is widened at once, and so is still seen to be one.
        let f = self.rw.source;
        let flag = f.operands(value, &Op::Convert).filter(|&[flag]| f.elem(flag) == Scalar::Bool);
        let narrow = self.rw.get(flag.map_or(value, |[flag]| flag));
        self.rw.b.convert(narrow, Scalar::I64)
    }

    fn on_indices(&mut self, inst: &Inst) -> Value {
        let (condition, numbers) = inst.args.split_at(usize::from(inst.op == Op::Select));
        let mut args = self.rw.get_all(condition);
        args.extend(numbers.iter().map(|&number| self.as_index(number)).collect::<Vec<_>>());
        self.rw.b.op(inst.op.clone(), &args)
    }

    fn set(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.wide.extend(self.links.contains(&old).then_some((old, new)));
            let narrow = self.rw.b.convert(new, self.rw.source.elem(old));
            self.rw.set(old, narrow);
        }
    }

    /// What `block` yields, as indices where its `receivers` are links.
    fn yields(&mut self, block: &'a Block, receivers: &[Value]) -> Vec<Value> {
        self.rw.source.insts(block).for_each(|inst| {
            self.rw.stand_at(inst);
            self.inst(inst);
        });
        let each = block.yields.iter().zip(receivers);
        each.map(|(&value, receiver)| {
            if self.links.contains(receiver) { self.as_index(value) } else { self.rw.get(value) }
        })
        .collect()
    }

    fn arm(&mut self, arm: &'a Block, results: &[Value]) -> Block {
        self.rw.b.open(&[]);
        let yields = self.yields(arm, results);
        self.rw.b.close(yields)
    }

    fn versions(&mut self, l: Loop<'a>, counts: Vec<Count>) {
        let f = self.rw.source;
        let has_room = |count: &Count| {
            let initial = l.initial[count.slot];
            let last = &Polynomial::opaque(f, initial) + &Assumption::extent(f, l);
            Assumption::NonNegative(last.times(-1).plus(f.elem(initial).highest() as i64))
        };
        let never_wraps: Vec<_> = counts.iter().map(has_room).collect();
        version_loop(self, l, &never_wraps, Fallback::Conservative, |pass| {
            pass.promoted_loop(l, counts)
        });
    }

    fn promoted_loop(&mut self, l: Loop<'a>, counts: Vec<Count>) -> Vec<Value> {
        let args = &mut self.rw.header(l);
        for &Count { slot, .. } in &counts {
            args.set_initial(slot, self.rw.b.convert(args.initial()[slot], Scalar::I64));
        }
        let params = self.rw.b.open_loop(args);
        self.links = counts.into_iter().flat_map(|count| count.links).collect();
        self.set(&l.body.params, &params);
        let yields = self.yields(l.body, &l.body.params);
        (self.links, self.wide) = Default::default();
        self.rw.stand_at(l.inst);
        let results = self.rw.b.close_loop(*l.info, args, yields);
        self.set(&l.inst.results, &results);
        self.rw.get_all(&l.inst.results)
    }
}
