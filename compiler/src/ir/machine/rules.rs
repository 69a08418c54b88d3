//! The types that the machine operations take, and the bounds of what they give.

use super::{ANY_LANE, MachineOp};
use crate::ir::{Function, Interval, Scalar, Type, Value};

fn lanes(ty: Type) -> u32 {
    ty.lanes().map_or(0, |lanes| lanes.min)
}

/// Whether `wide` has half the lanes of `narrow` in as many bits.
fn doubles(narrow: Type, wide: Type) -> bool {
    let masks = narrow.is_mask() && wide.is_mask();
    lanes(narrow) == 2 * lanes(wide) && (masks || wide.elem().bits() == 2 * narrow.elem().bits())
}

fn same_size(a: Type, b: Type) -> bool {
    a.is_vector() && lanes(a) * a.elem().bits() == lanes(b) * b.elem().bits()
}

impl MachineOp {
    /// Whether these types fit. `element` is the type in the array, if there is one.
    pub fn accepts(&self, element: Option<Scalar>, args: &[Type], results: &[Type]) -> bool {
        use MachineOp::*;
        if let Some(element) = element {
            return self.accepts_access(element, args, results);
        }
        let &[ty] = results else { return false };
        let is_int = ty.elem().is_int();
        (ty.is_vector() || *self == Opaque)
            && match (self, args) {
                (WidenLow | WidenHigh, &[a]) => doubles(a, ty),
                (Narrow, &[a, b]) => a == b && doubles(ty, a),
                (NarrowSaturate | Pack, &[a, b]) => a == b && doubles(ty, a) && is_int,
                (ZipLow | ZipHigh | UnzipEven | UnzipOdd | UnpackLow | UnpackHigh, _) => {
                    args == [ty, ty]
                }
                (DotAdjacent, &[a, b]) => {
                    doubles(a, ty) && b == a.with_elem(a.elem().signed()) && ty.elem().is_signed()
                }
                (Shuffle(pattern), _) => {
                    let &[a, b] = args else { return false };
                    let exists = |&k: &u8| k == ANY_LANE || u32::from(k) < 2 * lanes(a);
                    let fills = pattern.len() as u32 == lanes(ty);
                    a == b
                        && a.is_vector()
                        && a.elem() == ty.elem()
                        && fills
                        && pattern.iter().all(exists)
                }
                (&Permute { tables: count }, [tables @ .., indices]) => {
                    tables == vec![ty; count as usize]
                        && *indices == ty.with_elem(ty.elem().unsigned())
                }
                (PermuteBlocks, _) => args == [ty, ty] && ty.elem() == Scalar::U8,
                (Build, _) => args == vec![ty.elem().into(); lanes(ty) as usize],
                (MaskAsNumbers, &[a]) => a == ty.with_elem(Scalar::Bool) && ty.elem().is_signed(),
                (NumbersAsMask, &[a]) => ty == a.with_elem(Scalar::Bool) && a.elem().is_signed(),
                (Opaque | SchedulingBarrier, _) => args == [ty],
                (MinOrNan | MaxOrNan, _) => args == [ty, ty] && ty.elem().is_float(),
                (NarrowTwice, &[a, ..]) => {
                    args == [a; 4] && same_size(a, ty) && lanes(ty) == 4 * lanes(a)
                }
                (Reinterpret, &[a]) => same_size(a, ty) && !a.is_mask() && !ty.is_mask(),
                (ShlBounded | ShrBounded, &[a, amount]) => {
                    a == ty && is_int && (amount == ty || amount == ty.elem().into())
                }
                (MulHalves, _) => args == [ty, ty] && is_int && ty.elem().bits() == 64,
                (SumAdjacent, &[a]) => same_size(a, ty) && lanes(a) > lanes(ty) && is_int,
                (SumAbsDiff, &[sums, a, b]) => sums == ty && a == b && same_size(a, ty) && is_int,
                (RoundToInt | ToIntOrLowest { .. }, &[a]) => {
                    a.elem().is_float() && ty == a.with_elem(a.elem().signed())
                }
                _ => false,
            }
    }

    fn accepts_access(&self, element: Scalar, args: &[Type], results: &[Type]) -> bool {
        use MachineOp::*;
        if let Reload(_) | ReloadPair(_) = self {
            let count = if let Reload(_) = self { 1 } else { 2 };
            return args == [Type::INDEX] && results == vec![element.into(); count];
        }
        let (mask, args) = match args {
            [rest @ .., last] if last.is_mask() => (Some(*last), rest),
            _ => (None, args),
        };
        let (offsets, data) = match (self, args, results) {
            (LoadLow { .. } | LoadExtend(_), &[Type::INDEX], &[data])
            | (StoreFirst(_), &[Type::INDEX, data, Type::INDEX], [])
            | (StoreLow { .. } | StoreTruncate(_), &[Type::INDEX, data], []) => (None, data),
            (GatherExtend(_), &[Type::INDEX, offsets], &[data])
            | (ScatterTruncate(_), &[Type::INDEX, offsets, data], []) => (Some(offsets), data),
            _ => return false,
        };
        let element = if element == Scalar::Bool { Scalar::U8 } else { element };
        let fits = match self {
            LoadLow { .. } | StoreLow { .. } | StoreFirst(_) => {
                data.elem() == element && mask.is_none()
            }
            _ => data.elem().is_int() && data.elem().bits() >= element.bits(),
        };
        fits && data.is_vector() && mask.into_iter().chain(offsets).all(|t| lanes(t) == lanes(data))
    }

    /// Bounds on the integer result, before any wrapping.
    pub(in crate::ir) fn range(&self, f: &Function, args: &[Value]) -> Option<Interval> {
        use MachineOp::*;
        let moved = match self {
            Permute { tables } => &args[..*tables as usize],
            WidenLow | WidenHigh | Narrow | NarrowSaturate | ZipLow | ZipHigh | UnzipEven
            | UnzipOdd | Shuffle(_) | Build | NarrowTwice | Opaque | Pack | UnpackLow
            | UnpackHigh => args,
            MaskAsNumbers => return Some(Interval::new(-1, 0)),
            _ => return None,
        };
        let is_float = f.elem(moved[0]).is_float();
        moved.iter().map(|&arg| f.range(arg)).reduce(Interval::union).filter(|_| !is_float)
    }
}
