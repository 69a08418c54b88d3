//! Masked and partial loads and stores of one register: by one instruction, in power-of-two pieces,
//! or lane by lane.

use crate::ir::{ArrayId, Lanes, MachineOp, Op, Scalar, Storage, Type};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;
use crate::target::{Class, Form};

/// A masked store that takes this many cycles is worth some branches to avoid.
const SLOW_STORE: f32 = 4.0;

/// Which of the lanes that matter take part.
#[derive(Clone, Copy)]
pub(super) enum Active<'m> {
    All,
    /// Those below `count`, which may be any number. It `varies` if branches on it would be
    /// guesses.
    First {
        count: Expr<'m>,
        varies: bool,
    },
    Mask(Expr<'m>),
}

/// The consecutive elements that the first `live` lanes of a register of `elem` stand for.
#[derive(Clone, Copy)]
pub(super) struct Access<'m> {
    pub array: ArrayId,
    pub position: Expr<'m>,
    pub elem: Scalar,
    pub live: Lanes,
    pub active: Active<'m>,
}

impl<'m> Access<'m> {
    fn ty(self) -> Type {
        self.position.m.register(self.elem)
    }

    fn stored(self) -> Scalar {
        self.position.m.f().array(self.array).elem
    }

    /// The mask to give an instruction, unless every lane of the register takes part.
    pub fn mask(self) -> Option<Expr<'m>> {
        let (m, width) = (self.position.m, self.elem.bits());
        let is_full = self.ty().lanes() == Some(self.live);
        Some(match self.active {
            Active::All if is_full => return None,
            Active::All => m.first_lanes(m.count(self.live), width),
            Active::First { count, .. } if is_full => m.first_lanes(count, width),
            Active::First { count, .. } => m.first_lanes(count.min(m.count(self.live)), width),
            Active::Mask(mask) => {
                Wide { lanes: self.live, parts: vec![mask] }.zero_padded().parts[0]
            }
        })
    }

    /// A bit for each lane that takes part.
    pub fn bits(self) -> Expr<'m> {
        let mask = self
            .mask()
            .unwrap_or_else(|| self.position.m.int(self.position.m.mask(self.elem.bits()), 1));
        Wide { lanes: self.live, parts: vec![mask] }.bits()
    }

    /// `count` lanes from `position` on, all taking part.
    pub fn piece(self, position: Expr<'m>, count: u32) -> Self {
        Self { position, live: Lanes::fixed(count), active: Active::All, ..self }
    }

    /// The size of an unmasked access to part of a register, if that is what this is.
    fn low_bytes(self) -> Option<u32> {
        let bits = self.live.min * self.elem.bits();
        let is_low =
            matches!(self.active, Active::All) && bits < self.position.m.target.register_bits;
        (is_low && !self.live.scalable && self.stored().bits() == self.elem.bits())
            .then_some(bits / 8)
    }

    /// By one instruction, if there is one.
    pub fn native_load(self) -> Option<Expr<'m>> {
        let (m, array) = (self.position.m, self.array);
        let low =
            |bytes| m.native(MachineOp::LoadLow { array, bytes }, &[self.position], self.ty());
        self.low_bytes().and_then(low).or_else(|| {
            let op = if self.stored() == self.elem {
                Op::Load(array)
            } else {
                MachineOp::LoadExtend(array).into()
            };
            m.native(
                op,
                &[self.position].into_iter().chain(self.mask()).collect::<Vec<_>>(),
                self.ty(),
            )
        })
    }

    pub fn load(self) -> Expr<'m> {
        let m = self.position.m;
        let zero = m.int(self.ty(), 0);
        let whole = || vec![self.piece(self.position, self.live.min).load()];
        self.native_load().unwrap_or_else(|| match self.active {
            Active::All => panic!("`{}` cannot load {} lanes", m.target.tier, self.live.min),
            Active::First { count, .. } => {
                m.branch(count.below(self.live.min), || vec![self.load_pieces(count.max(0))], whole)
                    [0]
            }
            Active::Mask(_) => {
                let (bits, each) = (self.bits(), |lane| self.position + lane);
                m.branch(bits.equals(self.all_bits()), whole, || {
                    vec![self.load_each(bits, each, zero)]
                })[0]
            }
        })
    }

    fn all_bits(self) -> i128 {
        (1 << self.live.min) - 1
    }

    /// One piece for each bit of `count`, from the last and smallest, each pushing up those before.
    fn load_pieces(self, count: Expr<'m>) -> Expr<'m> {
        let m = count.m;
        let (zero, size) = (m.int(self.ty(), 0), m.lanes_of(self.elem.bits()));
        (0..self.live.min.ilog2()).map(|k| 1u32 << k).fold(zero, |later, piece| {
            let prepend = || {
                let first = self.piece(self.position + (count & -(2 * piece as i32)), piece).load();
                // The lanes past a piece are zero.
                vec![shuffle(&[first, later], size, |j| {
                    Some(if j / piece == 1 { size + j - piece } else { j })
                })]
            };
            m.branch((count & piece).differs(0), prepend, || vec![later])[0]
        })
    }

    /// Loads the lanes whose `bits` are set, one at a time, into `others`.
    pub fn load_each(
        self,
        bits: Expr<'m>,
        position: impl Fn(Expr<'m>) -> Expr<'m>,
        others: Expr<'m>,
    ) -> Expr<'m> {
        let (m, numbers) = (bits.m, self.elem.signed());
        let iota = m.typed(Op::Iota, &[], m.register(numbers));
        m.for_each_bit(bits, &[others], |lane, vector| {
            let element = self.load_element(position(lane)).splat();
            vec![iota.equals(lane.convert(numbers).splat()).select(element, vector[0])]
        })[0]
    }

    pub fn load_element(self, position: Expr<'m>) -> Expr<'m> {
        position.m.verbatim(Op::Load(self.array), &[position], self.stored()).convert(self.elem)
    }

    pub fn store_element(self, position: Expr<'m>, element: Expr<'m>) {
        let element = if self.stored() == Scalar::Bool { element.differs(0) } else { element };
        position.m.effect(Op::Store(self.array), &[position, element]);
    }

    fn store_op(self) -> Op {
        let array = self.array;
        if self.stored() == self.elem {
            Op::Store(array)
        } else {
            MachineOp::StoreTruncate(array).into()
        }
    }

    fn store_args(self, value: Expr<'m>) -> Vec<Expr<'m>> {
        [self.position, value].into_iter().chain(self.mask()).collect()
    }

    /// The cycles of the one instruction that does this store, if there is one.
    pub fn store_cycles(self, value: Expr<'m>) -> Option<f32> {
        Some(value.m.row_for(&self.store_op(), &self.store_args(value), None)?.cost.store)
    }

    pub fn store(self, value: Expr<'m>) {
        let (m, array) = (value.m, self.array);
        let low =
            |bytes| m.native_effect(MachineOp::StoreLow { array, bytes }, &[self.position, value]);
        if self.low_bytes().is_some_and(low) {
            return;
        }
        let cycles = self.store_cycles(value);
        let native = || m.effect(self.store_op(), &self.store_args(self.kept_whole(value)));
        let whole = || self.piece(self.position, self.live.min).store(value);
        match (self.active, cycles) {
            (_, Some(cycles)) if cycles < SLOW_STORE || m.target.predicated => native(),
            (Active::First { count, varies: true }, _)
                if self.stored() == self.elem && value.has(MachineOp::StoreFirst(array)) =>
            {
                m.effect(
                    MachineOp::StoreFirst(array),
                    &[self.position, value, count.max(0).min(self.live.min)],
                );
            }
            (Active::All, Some(_)) => native(),
            (Active::All, None) => {
                panic!("`{}` cannot store {} lanes", m.target.tier, self.live.min)
            }
            (Active::First { count, .. }, _) => {
                m.either(
                    count.below(self.live.min),
                    || self.store_pieces(value, count.max(0)),
                    whole,
                );
            }
            (Active::Mask(_), _) => {
                let bits = self.bits();
                m.either(bits.equals(self.all_bits()), whole, || match cycles {
                    Some(_) => m.either(bits.differs(0), native, || ()),
                    None => self.store_each(bits, |lane| self.position + lane, value),
                });
            }
        }
    }

    /// LLVM makes a masked store of a blend with what the memory held, even where that is slow.
    fn kept_whole(self, value: Expr<'m>) -> Expr<'m> {
        let masked = value.m.row(Op::Store(self.array), Form::Masked, &[Class::Vector(self.elem)]);
        let is_slow = masked.is_some_and(|row| row.cost.store >= SLOW_STORE);
        let mut source = value;
        while let Some([inner]) = source.operands(&Op::Bitcast) {
            source = inner;
        }
        if is_slow && source.operands::<3>(&Op::Select).is_some() { value.opaque() } else { value }
    }

    /// One piece for each bit of `count`, from the first and largest.
    fn store_pieces(self, value: Expr<'m>, count: Expr<'m>) {
        (0..self.live.min.ilog2()).rev().map(|k| 1u32 << k).fold(value, |rest, piece| {
            let store = || {
                self.piece(self.position + (count & (self.live.min - 2 * piece)), piece)
                    .store(rest);
                vec![shuffle(&[rest], piece - 1, |j| Some(piece + j))]
            };
            value.m.branch((count & piece).differs(0), store, || vec![rest])[0]
        });
    }

    /// Stores the lanes whose `bits` are set, one at a time from the first.
    pub fn store_each(
        self,
        bits: Expr<'m>,
        position: impl Fn(Expr<'m>) -> Expr<'m>,
        value: Expr<'m>,
    ) {
        // To take a lane from the register, LLVM would put all of it on the stack again for each.
        let copy = Scratch::holding(&Wide { lanes: self.live, parts: vec![value] });
        value.m.for_each_bit(bits, &[], |lane, _| {
            self.store_element(position(lane), copy.at(lane, 1).load_element(lane));
            Vec::new()
        });
    }
}

/// A copy of a vector on the stack.
pub(super) struct Scratch {
    array: ArrayId,
    elem: Scalar,
}

impl Scratch {
    pub fn holding(vector: &Wide<'_>) -> Self {
        let storage = Storage::Scratch { len: vector.lanes.min };
        let scratch =
            Self { array: vector.m().array("lanes", vector.elem(), storage), elem: vector.elem() };
        for (k, &part) in vector.parts.iter().enumerate() {
            scratch.at(vector.start(k), vector.live().min).store(part);
        }
        scratch
    }

    pub fn at<'m>(&self, position: Expr<'m>, count: u32) -> Access<'m> {
        Access {
            array: self.array,
            position,
            elem: self.elem,
            live: Lanes::fixed(count),
            active: Active::All,
        }
    }
}
