//! The identities that the builder applies as it goes: those that need no new instruction, so that
//! passes can emit naive code.

use super::{Builder, Number, Op, Type, Value, eval};

impl Builder {
    /// A constant or an existing value that equals `op(args)`.
    pub fn fold(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let constants: Option<Vec<Number>> = args.iter().map(|&arg| self.constant(arg)).collect();
        match (op, constants.as_deref()) {
            (Op::RecipEstimate | Op::RsqrtEstimate, _) => None,
            (_, Some(numbers)) if op.is_lanewise() => {
                Some(self.number(ty, eval::lane(op, numbers, ty.elem())))
            }
            (Op::Splat | Op::Reverse | Op::Any | Op::Repeat { .. }, Some(&[number])) => {
                Some(self.number(ty, number))
            }
            (Op::Extract, _) if self.constant(args[0]).is_some() => {
                self.constant(args[0]).map(|number| self.number(ty, number))
            }
            (Op::Extract, _) => self.operands(args[0], &Op::Splat).map(|[scalar]| scalar),
            (Op::LaneCount(lanes), _) if !lanes.scalable => Some(self.index(lanes.min.into())),
            (&Op::Len(array), _) => self.array(array).fixed_len().map(|len| self.index(len.into())),
            (Op::FirstLanes, _) => {
                let (count, most) = (self.range(args[0]), ty.lanes()?.most());
                (count.high <= 0 || count.low >= most.into())
                    .then(|| self.int(ty, (count.high > 0).into()))
            }
            (Op::Reverse, _) if self.operands::<1>(args[0], &Op::Splat).is_some() => Some(args[0]),
            (Op::Reverse | Op::Not, _) => self.operands(args[0], op).map(|[inner]| inner),
            (Op::Convert | Op::Bitcast, _) => (self.ty(args[0]) == ty).then_some(args[0]),
            (Op::Select, _) => self.fold_select(args[0], args[1], args[2]),
            _ if args.len() == 2 && op.is_lanewise() && !self.elem(args[0]).is_float() => {
                self.fold_integers(op, args[0], args[1], ty)
            }
            _ => None,
        }
    }

    fn fold_select(&self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(known) = self.constant(condition) {
            return Some(if known.is_true() { yes } else { no });
        }
        // Where integers are equal, either will do.
        for (op, unequal) in [(Op::Ne, yes), (Op::Xor, yes), (Op::Eq, no)] {
            let compared = self.operands(condition, &op).filter(|_| !self.elem(yes).is_float());
            if compared.is_some_and(|pair| pair == [yes, no] || pair == [no, yes]) {
                return Some(unequal);
            }
        }
        let is_condition = self.ty(yes) == self.ty(condition)
            && (self.int_constant(yes), self.int_constant(no)) == (Some(1), Some(0));
        if is_condition { Some(condition) } else { (yes == no).then_some(yes) }
    }

    /// A commutative operation has its constant on the right by now.
    fn fold_integers(&mut self, op: &Op, a: Value, b: Value, ty: Type) -> Option<Value> {
        let right = self.int_constant(b);
        let ones = Some(Number::int(self.elem(b), -1).as_int());
        let (low, high) = (self.range(a), self.range(b));
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr if right == Some(0) => Some(a),
            Op::Mul | Op::Div if right == Some(1) => Some(a),
            Op::Mul | Op::And if right == Some(0) => Some(b),
            Op::And if right == ones => Some(a),
            Op::Or if right == ones => Some(b),
            Op::And | Op::Or | Op::Min | Op::Max if a == b => Some(a),
            Op::Sub | Op::Xor | Op::Ne | Op::Lt if a == b => Some(self.int(ty, 0)),
            Op::Eq | Op::Le if a == b => Some(self.int(ty, 1)),
            Op::Min | Op::Max if low.high <= high.low => Some(if *op == Op::Min { a } else { b }),
            Op::Min | Op::Max if high.high <= low.low => Some(if *op == Op::Min { b } else { a }),
            _ => None,
        }
    }
}
