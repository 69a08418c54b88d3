//! Function versioning on the strides of array parameters.
//!
//! ```text
//! body(r, c)   =>   if c == 1 { body(r, 1) } else if r == 1 { body(1, c) } else { body(r, c) }
//! ```
//!
//! An array whose last axis has a stride may lie by rows or by columns, and the best order of a nest
//! depends on which. So each way gets a copy of the whole kernel, in which the accesses are those of a
//! plain array. Only a stride that is itself a parameter is tested.

use crate::ir::api::Axis;
use crate::ir::*;
use crate::loops::as_version;

/// Besides the general one.
const MOST_VERSIONS: usize = 8;
/// The operations in all of those.
const MOST_COPIED: usize = 20_000;

pub fn run(f: &Function) -> Option<Function> {
    let mut versions = versions(f);
    versions.truncate(MOST_COPIED / f.walk(&f.body).count().max(1));
    if versions.is_empty() {
        return None;
    }
    let mut rw = Rewriter::new(f);
    let params = rw.b.open_like(f, &f.body.params);
    let results = choose(&mut rw, &params, &versions);
    let body = rw.b.close(results);
    Some(rw.finish(body))
}

/// For each version, the positions among the body's parameters of the strides that are 1 in it.
fn versions(f: &Function) -> Vec<Vec<usize>> {
    let params = &f.api().params;
    let stride_of = |axis: &Axis| {
        let position = axis.stride.as_ref()?.as_param()?;
        Some(params[..position].iter().filter(|param| param.is_scalar()).count())
    };
    // For each array, the strides that could be the one, from the last axis's outwards.
    let arrays = params.iter().filter(|param| param.shape.last().and_then(stride_of).is_some());
    let choices =
        arrays.map(|param| Vec::from_iter(param.shape.iter().rev().filter_map(stride_of)));
    let (vectors, matrices): (Vec<_>, Vec<_>) = choices.partition(|strides| strides.len() == 1);
    let count =
        matrices.iter().fold(1, |count: usize, strides| count.saturating_mul(strides.len()));
    let layouts: Vec<Vec<usize>> = if count <= MOST_VERSIONS {
        matrices.iter().fold(vec![Vec::new()], |layouts, strides| {
            layouts
                .iter()
                .flat_map(|first| strides.iter().map(move |&last| [&first[..], &[last]].concat()))
                .collect()
        })
    } else {
        [<[usize]>::first, <[usize]>::last]
            .map(|end| matrices.iter().filter_map(|strides| end(strides).copied()).collect())
            .into()
    };
    let mut versions: Vec<_> =
        layouts.iter().map(|layout| [layout.clone(), vectors.concat()].concat()).collect();
    // A matrix is worth its version even beside a vector that has gaps.
    if !vectors.is_empty() && 2 * layouts.len() <= MOST_VERSIONS {
        versions.extend(layouts);
    }
    versions.retain(|strides| !strides.is_empty());
    versions
}

fn choose(rw: &mut Rewriter<'_>, params: &[Value], versions: &[Vec<usize>]) -> Vec<Value> {
    let Some((strides, others)) = versions.split_first() else { return copy(rw, params, &[]) };
    let (mut known, mut tests) = (params.to_vec(), Vec::new());
    for &position in strides {
        known[position] = rw.b.int(rw.b.ty(params[position]), 1);
        tests.push(rw.b.op(Op::Eq, &[params[position], known[position]]));
    }
    let applies = rw.b.all(tests);
    let blocks = [true, false].map(|holds| {
        rw.b.open(&[]);
        let results = if holds { copy(rw, &known, strides) } else { choose(rw, params, others) };
        rw.b.close(results)
    });
    rw.b.control(Op::If { rare: false }, &[applies], blocks.into())
}

/// The body, with its loops marked as the version in which the parameters at `ones` are 1.
fn copy(rw: &mut Rewriter<'_>, params: &[Value], ones: &[usize]) -> Vec<Value> {
    let bits = ones.iter().filter_map(|&position| 1_u32.checked_shl(position as u32));
    let (body, layout) = (&rw.source.body, When::Layout(bits.fold(0, |all, bit| all | bit)));
    as_version(rw, layout, true, |rw| rw.inline(body, params))
}
