//! The type rules of the operations that legalization adds.

use super::rules::is_optional_mask;
use crate::ir::{Array, MachineOp, Scalar, Type};

pub(super) fn fits(op: &MachineOp, array: Option<&Array>, args: &[Type], results: &[Type]) -> bool {
    use MachineOp::*;
    match (op, args, results) {
        (WidenLow | WidenHigh, &[narrow], &[wide]) => is_twice_as_wide(narrow, wide),
        (Narrow, &[low, high], &[narrow]) => low == high && is_twice_as_wide(narrow, low),
        (ZipLow | ZipHigh | UnzipEven | UnzipOdd, &[a, b], &[result]) => {
            a.is_vector() && a == b && a == result
        }
        (LoadExtend(_), &[Type::INDEX, ref rest @ ..], &[data])
        | (StoreTruncate(_), &[Type::INDEX, data, ref rest @ ..], []) => {
            let is_narrower = |elem: Scalar| !elem.is_float() && elem.bits() <= data.elem().bits();
            data.is_vector()
                && data.elem().is_int()
                && array.is_some_and(|array| is_narrower(array.elem))
                && is_optional_mask(rest, data)
        }
        _ => false,
    }
}

fn is_twice_as_wide(narrow: Type, wide: Type) -> bool {
    let (Type::Vector(from, many), Type::Vector(to, few)) = (narrow, wide) else { return false };
    let doubles = from.is_float() == to.is_float() && 2 * from.bits() == to.bits();
    many == few.with_min(2 * few.min) && if narrow.is_mask() { wide.is_mask() } else { doubles }
}
