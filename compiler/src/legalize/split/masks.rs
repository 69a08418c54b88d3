//! Masks that come from scalars, and scalars that come from masks.

use super::Splitter;
use crate::ir::{Function, Inst, Interval, Loop, Op, Scalar, Type, Value};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;

impl<'m> Splitter<'m> {
    pub(super) fn remake_mask(&self, mask: Value, width: u32) -> Wide<'m> {
        let (m, lanes, ty) = (self.m, self.lanes(mask), self.m.mask(width));
        let Some(def) = self.f.def(mask) else {
            let number = self.f.constant(mask).expect("a mask without a definition is constant");
            return m.wide(lanes, width, |_, _| m.number(ty, number));
        };
        if def.op == Op::Not {
            return self.remake_mask(def.args[0], width).map(|part| !part);
        }
        let scalar = self.scalar(def.args[0]);
        m.wide(lanes, width, |_, start| match def.op {
            Op::FirstLanes => m.first_lanes(beyond(scalar, start), width),
            Op::MaskFromBits => from_bits(scalar >> start.convert(scalar.elem()), width),
            _ => m.typed(Op::Splat, &[scalar], ty),
        })
    }
}

/// `count - start`, which does not wrap from far below zero.
pub(super) fn beyond<'m>(count: Expr<'m>, start: Expr<'m>) -> Expr<'m> {
    let may_wrap = count.range().low - start.range().high < Scalar::I64.lowest();
    (if may_wrap { count.max(0) } else { count }) - start
}

/// If `inst` is `end - counter` of the loop `l`, bounds that spare a tail's mask its clamps.
pub(super) fn iterations_left(f: &Function, l: &Loop<'_>, inst: &Inst) -> Option<Interval> {
    let is_left = inst.op == Op::Sub && inst.args == [l.end, l.counter];
    if !is_left || f.range(l.end).low < 0 || f.range(l.counter).low < 0 {
        return None;
    }
    // An epilogue starts where the main loop ended, which is some constant short of the same end.
    let main = f.def(l.start).and_then(Inst::as_loop);
    let main =
        main.filter(|main| main.inst.results[0] == l.start && f.int_constant(main.stop) == Some(0));
    let short = main.and_then(|main| {
        let def = f.def(main.end).filter(|def| def.args.len() == 2 && def.args[0] == l.end)?;
        let k = f.int_constant(def.args[1])?;
        match def.op {
            Op::Sub => Some(k),
            Op::Add => Some(-k),
            _ => None,
        }
    });
    let most = short.filter(|&short| short > 0).unwrap_or(f.range(l.end).high);
    Some(Interval::new(1, most.max(1)))
}

fn from_bits(bits: Expr<'_>, width: u32) -> Expr<'_> {
    let (m, elem) = (bits.m, Scalar::int(width, false));
    m.native(Op::MaskFromBits, &[bits], m.mask(width)).unwrap_or_else(|| {
        let count = m.lanes_of(width);
        let words = bits.convert(Scalar::int(count.max(width), false)).splat().view(elem);
        // Every word of the splat is equal, so each lane looks in its own.
        let own = |j: u32| j / count.div_ceil(width) * count.div_ceil(width) + j / width;
        let spread =
            if count <= width { words } else { shuffle(&[words], count, |j| Some(own(j))) };
        let bit = m.constants(elem, |j| 1 << (j % width));
        (spread & bit).equals(bit)
    })
}

impl<'m> Wide<'m> {
    /// `MaskToBits`.
    pub(super) fn bits(&self) -> Expr<'m> {
        let (m, width, live) = (self.m(), self.width(), self.live().min);
        if !self.parts[0].has(Op::MaskToBits) && live > width {
            return self.at_width(2 * width).bits();
        }
        let of_part = |&part: &Expr<'m>| match m.native(Op::MaskToBits, &[part], Scalar::U64.into())
        {
            Some(bits) if self.is_full() => bits,
            Some(bits) => bits & ((1i128 << live) - 1),
            None => {
                let weights = m.constants(Scalar::int(width, false), |j| 1 << j);
                let chosen = Wide { lanes: self.live(), parts: vec![part.select(weights, 0)] };
                chosen.reduce(crate::ir::Combine::Add).convert(Scalar::U64)
            }
        };
        let placed = (0..).zip(self.parts.iter().map(of_part)).map(|(k, bits)| bits << (k * live));
        placed.reduce(|all, bits| all | bits).expect("a mask has a register")
    }

    pub(super) fn part(&self, k: usize) -> Self {
        Self { lanes: self.live(), parts: vec![self.parts[k]] }
    }

    /// `Any`, `CountTrue`, `FirstTrue` or `LastTrue`.
    pub(super) fn query(&self, op: &Op) -> Expr<'m> {
        let (m, count) = (self.m(), self.parts.len());
        let of = |k: usize, op: &Op| self.part(k).query(op);
        let has_row = self.parts[0].has(op.clone());
        match op {
            Op::Any if count > 1 => {
                Self { lanes: self.live(), parts: vec![self.combine_parts(&Op::Or)] }.query(op)
            }
            Op::CountTrue if count > 1 => (1..count).fold(of(0, op), |sum, k| sum + of(k, op)),
            _ if count == 1 && has_row => {
                let ty = if *op == Op::Any { Type::BOOL } else { Type::INDEX };
                let answer = m.verbatim(op.clone(), &self.zero_padded().parts, ty);
                if *op == Op::FirstTrue && !self.is_full() {
                    answer.min(m.count(self.lanes))
                } else {
                    answer
                }
            }
            _ if !self.lanes.scalable && self.lanes.min <= 64 => self.query_bits(op),
            Op::FirstTrue => (0..count).rev().fold(m.count(self.lanes), |later, k| {
                of(k, &Op::Any).select(of(k, op) + self.start(k), later)
            }),
            _ => (0..count).fold(m.index(-1), |earlier, k| {
                of(k, &Op::Any).select(of(k, op) + self.start(k), earlier)
            }),
        }
    }

    fn query_bits(&self, op: &Op) -> Expr<'m> {
        let bits = self.bits();
        match op {
            Op::Any => bits.differs(0),
            Op::CountTrue => bits.apply(Op::CountOnes).signed(),
            Op::FirstTrue => (bits | (1i128 << self.lanes.min)).apply(Op::TrailingZeros).signed(),
            _ => self.m().index(63) - bits.apply(Op::LeadingZeros).signed(),
        }
    }
}
