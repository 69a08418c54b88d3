//! Dynamic arrays, for which the assembly calls back into Rust.

use regalloc2::VReg;

use super::Selector;
use crate::emit::buffers::{LEN_OFFSET, START_OFFSET};
use crate::emit::sve::boundary::Input;
use crate::emit::sve::writer::Names;
use crate::ir::{ArrayId, Inst, Op};

impl Selector<'_> {
    fn field(&mut self, array: ArrayId, offset: u32) -> VReg {
        let buffer = self.inputs[&Input::Buffer(array)];
        self.w.load(&format!("ldr xV, [xA, #{offset}]"), Names::of(&[buffer]))
    }

    pub(super) fn allocated(&mut self, array: ArrayId) -> VReg {
        self.field(array, LEN_OFFSET)
    }

    pub(super) fn allocate(&mut self, inst: &Inst, array: ArrayId) {
        let (count, before) = (self.get(inst.args[0]), self.allocated(array));
        let operands =
            [self.inputs[&Input::Buffer(array)], count, self.inputs[&Input::Reserve], before];
        let call = call();
        let unless_long_enough = format!("cmp xB, xD & b.ls .+{}", 4 * (call.len() + 1));
        self.w
            .effect(&format!("{unless_long_enough} & {}", call.join(" & ")), Names::of(&operands));
        let after = self.allocated(array);
        let succeeds = self.w.pure("cmp xA, xB & cset wD, ls", &[count, after]);
        self.set_all(&inst.results, &[succeeds]);
    }

    /// Loads the address of each array that `inst` may have moved, and gives the registers that held them.
    pub(super) fn follow_buffers(&mut self, inst: &Inst) -> Vec<(Input, VReg)> {
        let (f, mut before) = (self.f, Vec::new());
        if self.inputs.contains_key(&Input::Reserve) {
            for inst in inst.blocks.iter().flat_map(|block| f.walk(block)).chain([inst]) {
                let Op::Allocate(array) = inst.op else { continue };
                let (input, start) = (Input::Pointer(array), self.field(array, START_OFFSET));
                before.extend(self.inputs.insert(input, start).map(|old| (input, old)));
            }
        }
        before
    }
}

/// Calls `xC(xA, xB)` and changes no register, so that the allocator need not know of calls. Each push
/// is of at most a page, and stores at its lowest address.
fn call() -> Vec<String> {
    let general = (0..9).map(|pair| (2 * pair, 2 * pair + 1)).chain([(18, 30)]);
    let mut steps: Vec<[String; 2]> = general
        .map(|(a, b)| {
            [format!("stp x{a}, x{b}, [sp, #-16]!"), format!("ldp x{a}, x{b}, [sp], #16")]
        })
        .collect();
    for (kind, first, vectors) in [('p', 0, 2), ('z', 0, 16), ('z', 16, 16)] {
        steps.push([-vectors, vectors].map(|amount| format!("addvl sp, sp, #{amount}")));
        steps.extend((0..16).map(|k| {
            ["str", "ldr"].map(|op| format!("{op} {kind}{}, [sp, #{k}, mul vl]", first + k))
        }));
    }
    // The operands may be in each other's places.
    let call = ["stp xA, xB, [sp, #-16]!", "mov x16, xC", "ldp x0, x1, [sp], #16", "blr x16"];
    let (saves, restores) = (
        steps.iter().map(|step| step[0].as_str()),
        steps.iter().rev().map(|step| step[1].as_str()),
    );
    saves.chain(call).chain(restores).map(str::to_owned).collect()
}
