//! Removes the instructions and block parameters that nothing needs.
//!
//! Selection relies on this: it emits every instruction, even one that its user then folds in.

use regalloc2::VReg;

use super::code::{Code, Exit, Inst, Kind};

pub fn prune(code: &mut Code) {
    let needed = needed(code);
    let is_needed = |register: &VReg| needed[register.vreg()];
    let params: Vec<Vec<VReg>> = code.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut code.blocks {
        block.params.retain(is_needed);
        let is_used = |inst: &Inst| inst.defs.iter().any(|def| is_needed(&def.register));
        block.insts.retain(|inst| inst.kind == Kind::Effect || is_used(inst));
        if let Exit::Jump(target, args) = &mut block.exit {
            let mut params = params[*target].iter();
            args.retain(|_| params.next().is_some_and(is_needed));
        }
    }
}

fn needed(code: &Code) -> Vec<bool> {
    let mut sources: Vec<Vec<VReg>> = vec![Vec::new(); code.depths.len()];
    let mut pending = Vec::new();
    for block in &code.blocks {
        for inst in &block.insts {
            let uses = inst.used();
            if inst.kind == Kind::Effect {
                pending.extend(uses.clone());
            }
            for def in &inst.defs {
                sources[def.register.vreg()].extend(uses.clone());
            }
        }
        if let Exit::Jump(target, args) = &block.exit {
            for (param, &arg) in code.blocks[*target].params.iter().zip(args) {
                sources[param.vreg()].push(arg);
            }
        }
    }
    let mut needed = vec![false; sources.len()];
    while let Some(register) = pending.pop() {
        needed[register.vreg()] = true;
        pending.append(&mut sources[register.vreg()]);
    }
    needed
}
