//! Chooses among the alternatives of a destructive instruction.
//!
//! Destroying an operand that is needed again costs a copy. So does leaving the register of a value
//! that a loop carries, since the result must return there.

use regalloc2::VReg;

use super::code::{Code, Exit};
use crate::target::sve::template;

pub fn tie(code: &mut Code) {
    let last_uses = last_uses(code);
    let mut is_carried = vec![false; code.depths.len()];
    let mut position = 0;
    for &id in &code.order {
        let block = &mut code.blocks[id];
        for param in &block.params {
            is_carried[param.vreg()] = true;
        }
        for inst in &mut block.insts {
            position += 1;
            let [def] = inst.defs.as_mut_slice() else { continue };
            let dies = |used: VReg| {
                last_uses[used.vreg()] == position && code.depths[used.vreg()] == block.depth
            };
            let is_free_and_carried = |used: VReg| dies(used) && is_carried[used.vreg()];
            let penalty = |form: &&str| {
                let name = template::destination(form).1;
                let destroyed = inst.uses.iter().find(|used| used.name == name);
                destroyed.map(|used| (!dies(used.register), !is_free_and_carried(used.register)))
            };
            if inst.text.contains('|') {
                let forms = inst.text.split('|').map(str::trim);
                inst.text = forms.min_by_key(penalty).unwrap_or_default().to_owned();
                def.name = template::destination(&inst.text).1;
            }
            let mut uses = inst.uses.iter().map(|used| used.register);
            is_carried[def.register.vreg()] =
                uses.any(|used| used.class() == def.register.class() && is_free_and_carried(used));
        }
    }
}

/// For each register, the position of the last instruction that reads it, counted from 1.
fn last_uses(code: &Code) -> Vec<usize> {
    let mut last_uses = vec![0; code.depths.len()];
    let mut position = 0;
    for block in code.order.iter().map(|&id| &code.blocks[id]) {
        for inst in &block.insts {
            position += 1;
            inst.uses.iter().for_each(|used| last_uses[used.register.vreg()] = position);
        }
        if let Exit::Jump(_, args) = &block.exit {
            args.iter().for_each(|arg| last_uses[arg.vreg()] = position);
        }
    }
    last_uses
}
