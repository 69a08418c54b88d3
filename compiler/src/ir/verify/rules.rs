//! The type rule of each operation, as `op.rs` states it.

use super::{ensure, types};
use crate::ir::*;

const INDEX: Type = Type::INDEX;

/// Checks an instruction by its parts, so that it need not have been built yet.
pub(in crate::ir) fn check(
    f: &Function,
    op: &Op,
    args: &[Value],
    blocks: &[Block],
    results: &[Type],
) -> Result<(), String> {
    let operands = types(f, args);
    let has_lanes = |ty: &Type| ty.lanes().is_none_or(|lanes| lanes.min.is_power_of_two());
    ensure(results.iter().all(has_lanes), "a lane count must be a power of two")?;
    let named = match *op {
        Op::View(view) => view.array(),
        Op::Len(array) => Some(array),
        _ => op.array(),
    };
    let array = named.map(|id| f.arrays.get(id.0 as usize).ok_or("no such array")).transpose()?;
    if op.writes().is_some() {
        ensure(array.is_some_and(Array::is_mutable), "the array is not mutable")?;
    }
    let is_view = |ty: &Type| matches!(ty, Type::View(..));
    let fits = match (op, array) {
        (&Op::View(ViewOp::Leaf { array, leaf }), Some(found)) => {
            let param = f
                .owner_of(array)
                .map(|position| &f.api().params[position])
                .ok_or("the array is no parameter")?;
            let leaf = param.ty.leaves().into_iter().nth(leaf as usize).ok_or("no such leaf")?;
            ensure(
                f.signature.params[param.raw_for(leaf.ty)].array == Some(array),
                "the leaf lies in another array",
            )?;
            blocks.is_empty()
                && args.is_empty()
                && results == [Type::View(found.elem, 1 + leaf.axes.len() as u32)]
        }
        (Op::View(view), _) => blocks.is_empty() && view_op(*view, array, &operands, results),
        _ if operands.iter().chain(results).any(is_view) => false,
        (Op::If { .. } | Op::Loop(_) | Op::Speculate | Op::Guard, _) => {
            control(f, op, &operands, blocks, results)
        }
        _ if !blocks.is_empty() => false,
        (&Op::Call { task }, _) => {
            let task = f.tasks.get(task as usize).ok_or("no such task")?;
            operands == types(task, &task.body.params) && results == types(task, &task.body.yields)
        }
        (Op::Check(id) | Op::Require(id), _) => {
            let failure = f.failures.get(id.0 as usize).ok_or("no such failure")?;
            let count = failure.pieces.len();
            ensure(count == args.len() && count <= 3, "the details do not fit the message")?;
            matches!(operands.as_slice(), [Type::BOOL, details @ ..]
                if results.is_empty() && details.iter().all(|&ty| is_integer(ty)))
        }
        (Op::Machine(op), _) => op.accepts(array.map(|array| array.elem), &operands, results),
        (_, Some(array)) => memory(op, array, &operands, results),
        (Op::Transpose, _) => {
            let rows = Some(Lanes::fixed(args.len() as u32));
            operands == results && results.iter().all(|&ty| ty == results[0] && ty.lanes() == rows)
        }
        _ => match *results {
            [result] if op.is_lanewise() => lanewise(op, &operands, result),
            [result] => across_lanes(op, &operands, result),
            _ => false,
        },
    };
    if !fits {
        let list =
            |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let with = if blocks.is_empty() { "" } else { " with these blocks" };
        return Err(format!(
            "the operation cannot take ({}) to ({}){with}",
            list(&operands),
            list(results)
        ));
    }
    constant_operands(f, op, args)
}

fn constant_operands(f: &Function, op: &Op, args: &[Value]) -> Result<(), String> {
    let last = || f.int_constant(args[2]);
    match (op, args.first().and_then(|&first| f.ty(first).lanes())) {
        (Op::Splice, Some(Lanes { min, scalable: false })) => ensure(
            last().is_some_and(|k| (0..=min.into()).contains(&k)),
            "the count must be a constant within the lanes",
        ),
        (Op::Spread, Some(Lanes { scalable: false, .. })) => ensure(
            last().is_some_and(|k| k > 0 && k.count_ones() == 1),
            "the distance must be a constant power of two",
        ),
        (Op::Loop(_), _) => ensure(f.range(args[2]).high > 0, "the step must be positive"),
        _ => Ok(()),
    }
}

fn is_integer(ty: Type) -> bool {
    matches!(ty, Type::Scalar(elem) if elem.is_int())
}

/// Whether `rest` is empty, or is a mask for the vector `data`.
pub(super) fn is_optional_mask(rest: &[Type], data: Type) -> bool {
    rest.is_empty() || (data.is_vector() && rest == [data.with_elem(Scalar::Bool)])
}

fn lanewise(op: &Op, args: &[Type], result: Type) -> bool {
    use Op::*;
    let Some(first) = args.first() else { return false };
    let (from, to) = (first.elem(), result.elem());
    let is_number = from != Scalar::Bool;
    let arity = |count: usize| args.len() == count && args.iter().all(|ty| ty == first);
    let closed = |count: usize| arity(count) && from == to;
    args.iter().all(|ty| ty.lanes() == result.lanes())
        && match op {
            Add | Sub | Mul | Div | Rem | Min | Max => closed(2) && is_number,
            Neg | Abs => closed(1) && is_number,
            Lesser | Greater | CopySign => closed(2) && from.is_float(),
            And | Or | Xor => closed(2) && !from.is_float(),
            Not => closed(1) && !from.is_float(),
            Shl | Shr | RotateLeft | MulHigh | SaturatingAdd | SaturatingSub => {
                closed(2) && from.is_int()
            }
            AbsDiff => arity(2) && from.is_int() && to == from.unsigned(),
            Average => closed(2) && from.is_unsigned(),
            MulFractions => closed(2) && from == Scalar::I16,
            CountOnes | LeadingZeros | TrailingZeros | SwapBytes => closed(1) && from.is_int(),
            Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven | RecipEstimate | RsqrtEstimate
            | Fence(_) => closed(1) && from.is_float(),
            MulAdd => closed(3) && from.is_float(),
            Scale => to.is_float() && args == [result, result.with_elem(to.signed())],
            Eq | Ne | Lt | Le => arity(2) && to == Scalar::Bool,
            InRange => arity(2) && from.is_signed() && to == Scalar::Bool,
            Select => args == [result.with_elem(Scalar::Bool), result, result],
            Convert => arity(1) && (to.is_int() || (to.is_float() && is_number)),
            ConvertInRange => arity(1) && from.is_float() && to.is_int(),
            Saturate => arity(1) && from.is_int() && to.is_int() && to.bits() <= from.bits(),
            Bitcast => arity(1) && from.bits() == to.bits() && is_number && to != Scalar::Bool,
            FromHalf => arity(1) && (from, to) == (Scalar::U16, Scalar::F32),
            ToHalf => arity(1) && (from, to) == (Scalar::F32, Scalar::U16),
            _ => false,
        }
}

fn across_lanes(op: &Op, args: &[Type], result: Type) -> bool {
    use Type::Vector;
    let mask = result.with_elem(Scalar::Bool);
    let keeps = |vector: Type| vector == result && result.is_vector();
    let fits_in_bits =
        |ty: Type| ty.is_mask() && ty.lanes().is_some_and(|n| !n.scalable && n.min <= 64);
    match (op, args) {
        (Op::LaneCount(_), []) => result == INDEX,
        (Op::Splat, &[scalar]) => result.is_vector() && scalar == result.elem().into(),
        (Op::Iota, []) => result.is_vector() && result.elem().is_int(),
        (Op::FirstLanes, &[INDEX]) => result.is_mask(),
        (Op::Extract, &[Vector(elem, _), INDEX]) => result == elem.into(),
        (Op::Reverse, &[vector]) => keeps(vector),
        (Op::Splice | Op::Spread, &[a, b, INDEX]) => keeps(a) && a == b,
        (&Op::Repeat { factor }, &[Vector(elem, lanes)]) => {
            result == Vector(elem, lanes.with_min(lanes.min * factor))
        }
        (Op::Compress | Op::Expand, &[vector, chosen]) => keeps(vector) && chosen == mask,
        (Op::Reduce(combine), &[Vector(elem, _)]) => {
            result == elem.into() && lanewise(&combine.op(), &[result, result], result)
        }
        (Op::OrderedSum, &[start, vector @ Vector(elem, _), ref rest @ ..]) => {
            start == result
                && result == elem.into()
                && elem != Scalar::Bool
                && is_optional_mask(rest, vector)
        }
        (Op::WideningSum, &[sums, x]) => keeps(sums) && widens(x, sums),
        (Op::WideningDot, &[sums, x, y]) => {
            keeps(sums) && widens(x, sums) && widens(y, sums) && x.lanes() == y.lanes()
        }
        (Op::Any, &[chosen]) => chosen.is_mask() && result == Type::BOOL,
        (Op::CountTrue | Op::FirstTrue | Op::LastTrue, &[chosen]) => {
            chosen.is_mask() && result == INDEX
        }
        (Op::MaskToBits, &[chosen]) => fits_in_bits(chosen) && result == Scalar::U64.into(),
        (Op::MaskFromBits, &[Type::Scalar(Scalar::U64)]) => fits_in_bits(result),
        _ => false,
    }
}

/// Whether `wide` has wider integers than `narrow`, and as many bits in all.
fn widens(narrow: Type, wide: Type) -> bool {
    let (Type::Vector(from, many), Type::Vector(to, few)) = (narrow, wide) else { return false };
    from.is_int()
        && to.is_int()
        && from.bits() < to.bits()
        && (many.scalable, many.min * from.bits()) == (few.scalable, few.min * to.bits())
}

fn memory(op: &Op, array: &Array, args: &[Type], results: &[Type]) -> bool {
    let elem = array.elem;
    let moves = |data: Type, rest: &[Type]| data.elem() == elem && is_optional_mask(rest, data);
    let moves_group = |group: &[Type], rest: &[Type]| {
        group.first().is_some_and(|&data| data.is_vector() && moves(data, rest))
            && group.iter().all(|&ty| ty == group[0])
    };
    let locates = |offsets: Type, data: Type, allowed: &[Scalar]| {
        data.is_vector() && offsets.lanes() == data.lanes() && allowed.contains(&offsets.elem())
    };
    let is_dynamic = array.storage == Storage::Dynamic;
    match (op, args, results) {
        (Op::Len(_), [], [INDEX]) => !is_dynamic,
        (Op::Allocated(_), [], [INDEX]) | (Op::Allocate(_), [INDEX], [Type::BOOL]) => is_dynamic,
        (Op::Allocate(_), &[INDEX, fill, INDEX, ref extents @ ..], [Type::BOOL]) => {
            is_dynamic && fill == elem.into() && extents.iter().all(|&extent| extent == INDEX)
        }
        (Op::AlignmentGap { bytes, .. }, [INDEX], [INDEX]) => {
            bytes.is_power_of_two() && *bytes >= elem.bits() / 8
        }
        (Op::Load(_), &[INDEX, ref rest @ ..], &[data])
        | (Op::Store(_), &[INDEX, data, ref rest @ ..], []) => moves(data, rest),
        (&Op::LoadGroup { factor, .. }, [INDEX, rest @ ..], group) => {
            group.len() == factor as usize && moves_group(group, rest)
        }
        (&Op::StoreGroup { factor, members, .. }, [INDEX, rest @ ..], []) => {
            let parts = rest.split_at_checked(members.count_ones() as usize);
            32 - members.leading_zeros() <= factor
                && parts.is_some_and(|(group, rest)| moves_group(group, rest))
        }
        (Op::Gather(_), &[INDEX, offsets, ref rest @ ..], &[data])
        | (Op::Scatter(_), &[INDEX, offsets, data, ref rest @ ..], []) => {
            locates(offsets, data, &[Scalar::I32, Scalar::I64]) && moves(data, rest)
        }
        (&Op::GatherGroup { factor, .. }, &[INDEX, offsets], group) => {
            group.len() == factor as usize
                && factor.is_power_of_two()
                && factor * elem.bits() <= 128
                && locates(offsets, group[0], &[Scalar::I32, Scalar::I64])
                && moves_group(group, &[])
        }
        (Op::Lookup { .. }, &[INDEX, offsets], &[data]) => {
            locates(offsets, data, &[elem.unsigned()]) && moves(data, &[])
        }
        _ => false,
    }
}

fn view_op(op: ViewOp, array: Option<&Array>, args: &[Type], results: &[Type]) -> bool {
    use Type::View;
    if let (ViewOp::Allocate(_), Some(&Array { elem, ref storage, .. })) = (op, array) {
        return args.split_first().is_some_and(|(&fill, extents)| {
            (storage, fill) == (&Storage::Dynamic, elem.into())
                && !extents.is_empty()
                && extents.iter().all(|&extent| extent == INDEX)
                && results == [View(elem, extents.len() as u32)]
        });
    }
    let Some((&View(elem, rank), rest)) = args.split_first() else {
        return args.is_empty() && array.is_some_and(|array| results == [View(array.elem, 1)]);
    };
    let are_integers = |types: &[Type], count: u32| {
        types.len() == count as usize && types.iter().all(|&ty| is_integer(ty))
    };
    match (op, results) {
        (ViewOp::Shape(Shape { strided, kept, .. }), &[View(to, axes)]) => {
            to == elem
                && kept < rank.min(axes)
                && 32 - strided.leading_zeros() <= axes - kept
                && are_integers(rest, (axes - kept).saturating_add(strided.count_ones()))
        }
        (ViewOp::Row { axis }, _) => {
            axis < rank && are_integers(rest, 1) && results == [View(elem, rank - 1)]
        }
        (ViewOp::Slice { axis }, _) => {
            axis < rank && are_integers(rest, 2) && results == [View(elem, rank)]
        }
        (ViewOp::Len, [INDEX]) => rest.is_empty(),
        (ViewOp::Extent { axis }, [INDEX]) => axis < rank && rest.is_empty(),
        (ViewOp::Stride { axis, kept }, [INDEX]) => {
            axis < rank.saturating_sub(kept) && rest.is_empty()
        }
        (ViewOp::Disjoint, []) => matches!(rest, [View(..)]),
        (ViewOp::Infers, []) => rest == [INDEX],
        (ViewOp::Get, _) => are_integers(rest, rank) && results == [elem.into()],
        (ViewOp::Set, []) => rest.split_last().is_some_and(|(&value, subscripts)| {
            value == elem.into() && are_integers(subscripts, rank)
        }),
        _ => false,
    }
}

fn control(f: &Function, op: &Op, args: &[Type], blocks: &[Block], results: &[Type]) -> bool {
    let gives_results = |block: &Block| types(f, &block.yields) == results;
    match (op, args, blocks) {
        (Op::If { .. }, [Type::BOOL], [_, _]) => {
            blocks.iter().all(|block| block.params.is_empty() && gives_results(block))
        }
        (Op::Loop(_), [INDEX, INDEX, INDEX, carried @ ..], [body]) => {
            let after = |first: Type| [&[first], carried].concat();
            results == after(INDEX)
                && types(f, &body.params) == results
                && types(f, &body.yields) == after(Type::BOOL)
        }
        (Op::Speculate, [], [fast, _]) => {
            fast.params.is_empty() && blocks.iter().all(gives_results)
        }
        (Op::Guard, [Type::BOOL], [state]) => state.params.is_empty() && results.is_empty(),
        _ => false,
    }
}
