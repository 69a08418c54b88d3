//! Checks that a function is well formed, in one walk.

mod permissions;
mod rules;
mod source;

pub use permissions::Permissions;
pub(super) use rules::check as check_types;
pub use source::verify_source;

use super::text::InstText;
use super::*;

/// Checks scopes, the type rule of each operation, and where guards stand. The error names the
/// first instruction that is wrong.
pub fn verify(f: &Function) -> Result<(), String> {
    let mut verifier = Verifier { f, in_scope: vec![false; f.value_count()], resume: Vec::new() };
    let checked = interface(f).and_then(|()| verifier.block(&f.body));
    checked.map_err(|problem| format!("in kernel `{}`: {problem}", f.signature.name))
}

fn ensure(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn types(f: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| f.ty(value)).collect()
}

/// The signature agrees with the arrays and the body.
fn interface(f: &Function) -> Result<(), String> {
    let mut unclaimed: Vec<bool> = f.arrays.iter().map(Array::is_param).collect();
    let mut scalars = Vec::new();
    for param in &f.signature.params {
        let Some(id) = param.array else {
            scalars.push(Type::from(param.ty.scalar()));
            continue;
        };
        let is_free = unclaimed.get_mut(id.0 as usize).is_some_and(std::mem::take);
        if !is_free || f.array(id).elem != param.ty.scalar() {
            return Err(format!(
                "parameter `{}` needs an array of its own and of its type",
                param.name
            ));
        }
    }
    ensure(!unclaimed.contains(&true), "a shared or mutable array belongs to no parameter")?;
    ensure(types(f, &f.body.params) == scalars, "the body must take the scalar parameters")?;
    let results: Vec<Type> = f.signature.results.iter().map(|ty| ty.scalar().into()).collect();
    ensure(types(f, &f.body.yields) == results, "the body must yield the results")
}

struct Verifier<'a> {
    f: &'a Function,
    in_scope: Vec<bool>,
    /// The resume state's types for each fast block that is open.
    resume: Vec<Vec<Type>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: &Block) -> Result<(), String> {
        let f = self.f;
        self.enter(&block.params)?;
        for inst in f.insts(block) {
            self.inst(inst).map_err(|problem| format!("`{}`: {problem}", InstText(f, inst)))?;
            self.inner_blocks(inst)?;
            self.enter(&inst.results)?;
        }
        self.visible(&block.yields).map_err(|problem| format!("a yield: {problem}"))?;
        for value in block.params.iter().chain(f.insts(block).flat_map(|inst| &inst.results)) {
            self.in_scope[value.index()] = false;
        }
        Ok(())
    }

    fn inner_blocks(&mut self, inst: &Inst) -> Result<(), String> {
        let mut blocks = inst.blocks.as_slice();
        if let (Op::Speculate, [fast, conservative]) = (&inst.op, blocks) {
            self.resume.push(types(self.f, &conservative.params));
            self.block(fast)?;
            self.resume.pop();
            blocks = &blocks[1..];
        }
        blocks.iter().try_for_each(|block| self.block(block))
    }

    fn inst(&self, inst: &Inst) -> Result<(), String> {
        let f = self.f;
        self.visible(&inst.args)?;
        rules::check(f, &inst.op, &inst.args, &inst.blocks, &types(f, &inst.results))?;
        if inst.op == Op::Guard {
            let state = self.resume.last().ok_or("a guard must stand in a fast block")?;
            let block = &inst.blocks[0];
            ensure(types(f, &block.yields) == *state, "a guard must yield the resume state")?;
            // Legalization passes lanes through scratch arrays, which nothing else sees.
            let lasts = |id| !matches!(f.array(id).storage, Storage::Scratch { .. });
            let has_effect =
                |inst: &Inst| inst.op.may_exit() || inst.op.writes().is_some_and(lasts);
            ensure(!f.walk(block).any(has_effect), "a guard's block may have no effects")?;
        }
        Ok(())
    }

    fn enter(&mut self, values: &[Value]) -> Result<(), String> {
        for value in values {
            if std::mem::replace(&mut self.in_scope[value.index()], true) {
                return Err(format!("v{} is defined twice", value.0));
            }
        }
        Ok(())
    }

    fn visible(&self, values: &[Value]) -> Result<(), String> {
        let is_visible =
            |value: Value| self.in_scope[value.index()] || self.f.constant(value).is_some();
        match values.iter().find(|&&value| !is_visible(value)) {
            Some(value) => Err(format!("v{} is not in scope", value.0)),
            None => Ok(()),
        }
    }
}
