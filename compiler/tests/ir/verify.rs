use std::sync::Arc;

use dslc::ir::*;

pub const INPUT: ArrayId = ArrayId(0);
pub const OUTPUT: ArrayId = ArrayId(1);
pub const SCRATCH: ArrayId = ArrayId(2);

/// A kernel without results over two arrays of `i32`, with a scratch array of 8.
pub fn kernel(body: impl FnOnce(&mut Builder)) -> Function {
    let array = |name: &str, storage| Array { name: name.into(), elem: Scalar::I32, storage };
    let arrays = vec![
        array("x", Storage::Param { mutable: false }),
        array("y", Storage::Param { mutable: true }),
        array("scratch", Storage::Scratch { len: 8 }),
    ];
    let param = |id: ArrayId| Param {
        name: arrays[id.0 as usize].name.clone(),
        ty: PublicType::Scalar(Scalar::I32),
        array: Some(id),
    };
    let signature = Signature { params: vec![param(INPUT), param(OUTPUT)], ..Signature::default() };
    let mut b = Builder::new(Arc::new(signature), arrays);
    let body = block(&mut b, &[], |b, _| {
        body(b);
        Vec::new()
    });
    b.finish(body)
}

pub fn block(
    b: &mut Builder,
    params: &[Type],
    fill: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Block {
    let params = b.open(params);
    let yields = fill(b, &params);
    b.close(yields)
}

/// A guard that holds, with the block that `state` fills.
pub fn guard(b: &mut Builder, state: impl FnOnce(&mut Builder) -> Vec<Value>) {
    let (holds, state) = (b.bool(true), block(b, &[], |b, _| state(b)));
    b.control(Op::Guard, &[holds], vec![state]);
}

/// Its conservative block stores the resume state, one `i32`, at the start of the output.
pub fn speculate(b: &mut Builder, fast: impl FnOnce(&mut Builder)) {
    let fast = block(b, &[], |b, _| {
        fast(b);
        Vec::new()
    });
    let conservative = block(b, &[Scalar::I32.into()], |b, state| {
        let start = b.index(0);
        b.effect(Op::Store(OUTPUT), &[start, state[0]]);
        Vec::new()
    });
    b.control(Op::Speculate, &[], vec![fast, conservative]);
}

fn refuses(complaint: &str, body: impl FnOnce(&mut Builder)) {
    let error = verify(&kernel(body)).unwrap_err();
    assert!(error.contains(complaint), "{error}");
}

#[test]
fn a_guard_needs_a_fast_block_and_its_resume_state() {
    verify(&kernel(|b| speculate(b, |b| guard(b, |b| vec![b.int(Scalar::I32, 1)])))).unwrap();
    refuses("must stand in a fast block", |b| guard(b, |_| vec![]));
    refuses("must yield the resume state", |b| speculate(b, |b| guard(b, |_| vec![])));
    refuses("must yield the resume state", |b| speculate(b, |b| guard(b, |b| vec![b.index(1)])));
    let storing = |b: &mut Builder| {
        let operands = [b.index(0), b.int(Scalar::I32, 1)];
        b.effect(Op::Store(OUTPUT), &operands);
        vec![operands[1]]
    };
    refuses("may have no effects", |b| speculate(b, |b| guard(b, storing)));
}

#[test]
fn values_end_with_their_blocks() {
    refuses("is not in scope", |b| {
        let mut inner = None;
        speculate(b, |b| inner = Some(b.op(Op::Len(INPUT), &[])));
        b.op(Op::Neg, &[inner.unwrap()]);
    });
}

#[test]
fn accesses_fit_their_arrays_and_masks() {
    let store = |array, elem, mask_lanes| {
        move |b: &mut Builder| {
            let value = b.int(Type::Vector(elem, Lanes::fixed(4)), 0);
            let operands =
                [b.index(0), value, b.int(Type::Vector(Scalar::Bool, Lanes::fixed(mask_lanes)), 1)];
            b.effect(Op::Store(array), &operands);
        }
    };
    verify(&kernel(store(OUTPUT, Scalar::I32, 4))).unwrap();
    refuses("not mutable", store(INPUT, Scalar::I32, 4));
    refuses("cannot take (i64, <4 x u32>, <4 x bool>)", store(OUTPUT, Scalar::U32, 4));
    refuses("cannot take (i64, <4 x i32>, <8 x bool>)", store(OUTPUT, Scalar::I32, 8));
}
