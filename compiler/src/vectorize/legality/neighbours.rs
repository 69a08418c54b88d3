//! Finds the gathers that can share a load for each lane, such as `t[k]` and `t[k + 1]`.

use rustc_hash::FxHashMap;

use super::patterns::record_of;
use super::{AccessPattern, AccessPatterns, Analysis, parts};
use crate::analysis::dependence::Access;
use crate::ir::{Block, Function, Inst, Interval, Scalar};
use crate::loops::Assumption;
use crate::vectorize::if_conversion::condition_of;

/// Neighbours that are gathered together are at most this many, and fit this many bits.
const MAX_NEIGHBOURS: u32 = 4;
const NEIGHBOURS_BITS: u32 = 128;

impl<'a> Analysis<'a> {
    /// Gives one load to the `gathers` that are a few elements apart, and always happen together.
    pub(super) fn join_neighbours(
        &self,
        gathers: &[&Access<'a>],
        patterns: &mut AccessPatterns,
        assumptions: &mut Vec<Assumption>,
    ) {
        let mut stretches = FxHashMap::default();
        number_stretches(self.f, self.l.body, &mut 0, &mut stretches);
        let mut groups: FxHashMap<_, Vec<&Access<'a>>> = FxHashMap::default();
        for &gather in gathers.iter().filter(|it| !self.f.array(it.array).is_scratch()) {
            let key = (
                record_of(gather),
                condition_of(gather.inst),
                stretches[&std::ptr::from_ref(gather.inst)],
            );
            groups.entry(key).or_default().push(gather);
        }
        let offset = |access: &Access<'_>| i128::from(access.position.constant_term());
        for mut group in groups.into_values() {
            group.sort_by_key(|access| offset(access));
            let (array, mut rest) = (group[0].array, group.as_slice());
            let elem = self.f.array(array).elem;
            let most = if elem == Scalar::Bool {
                1
            } else {
                MAX_NEIGHBOURS.min(NEIGHBOURS_BITS / elem.bits())
            };
            while let Some(&first) = rest.first() {
                let near;
                (near, rest) = rest
                    .split_at(rest.partition_point(|it| offset(it) - offset(first) < most.into()));
                let span = (offset(near[near.len() - 1]) - offset(first)) as u32 + 1;
                let factor = span.next_power_of_two();
                if span == 1 || self.f.array(array).fixed_len().is_some_and(|len| len < factor) {
                    continue;
                }
                if factor > span || condition_of(first.inst).is_some() {
                    assumptions.push(Assumption::Length(array, Interval::at_least(factor.into())));
                }
                for access in near {
                    let member = (offset(access) - offset(first)) as u32;
                    patterns
                        .by_access
                        .insert(access.inst, (AccessPattern::Neighbours { member, span }, false));
                }
            }
        }
    }
}

/// Gives the instructions of `block` one number if no check and no edge of a block lies between them.
fn number_stretches(
    f: &Function,
    block: &Block,
    count: &mut u32,
    numbers: &mut FxHashMap<*const Inst, u32>,
) {
    *count += 1;
    let mut own = *count;
    for inst in f.insts(block) {
        numbers.insert(inst, own);
        dslc_dsl::limits::with_stack(|| {
            inst.blocks.iter().for_each(|inner| number_stretches(f, inner, count, numbers))
        });
        if parts(f, inst).any(|part| part.op.may_exit()) {
            *count += 1;
            own = *count;
        }
    }
}
