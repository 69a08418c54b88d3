//! Checks that no pass gives an operation a floating-point flag that the source did not.

use rustc_hash::FxHashMap;

use crate::ir::text::InstText;
use crate::ir::{FpFlags, Function, Inst, Op, Span};

/// The flags that a function's operations have, by source position and kind.
#[derive(Debug)]
pub struct Permissions(FxHashMap<(Span, Kind), FpFlags>);

/// An operation may turn into others of its own kind, and take its flags along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Arithmetic,
    Comparison,
    Choice,
}

fn key(inst: &Inst) -> (Span, Kind) {
    let kind = match inst.op {
        Op::If { .. } | Op::Select | Op::Min | Op::Max | Op::Lesser | Op::Greater => Kind::Choice,
        _ if inst.op.is_comparison() => Kind::Comparison,
        _ => Kind::Arithmetic,
    };
    (inst.span, kind)
}

impl Permissions {
    pub fn of(f: &Function) -> Self {
        let mut granted = FxHashMap::default();
        for inst in f.walk(&f.body).filter(|inst| !inst.flags.is_empty()) {
            *granted.entry(key(inst)).or_insert(FpFlags::empty()) |= inst.flags;
        }
        Self(granted)
    }

    /// Checks a successor of that function, in which a pass may have proved the flags `proved`.
    pub fn verify(&self, f: &Function, proved: FpFlags) -> Result<(), String> {
        let excess = |inst: &Inst| {
            inst.flags - proved - self.0.get(&key(inst)).copied().unwrap_or(FpFlags::empty())
        };
        let mut flagged = f.walk(&f.body).filter(|inst| !inst.flags.is_empty());
        match flagged.find(|inst| !excess(inst).is_empty()) {
            Some(inst) => Err(format!("`{}` has flags that its source lacked", InstText(f, inst))),
            None => Ok(()),
        }
    }
}
