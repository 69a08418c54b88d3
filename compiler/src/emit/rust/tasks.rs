//! Calls of tasks, and the loop over the chunks of a parallel loop.
//!
//! The module around the tier's has the runtime's `chunks`, and a function `parallel_for` that tells
//! which threads to use.

use super::{Printer, tuple};
use crate::analysis::stack;
use crate::ir::{Inst, Loop, Op};

/// Every other function in a tier's module starts otherwise.
pub fn task_name(function: &str, task: u32) -> String {
    format!("task{task}_{function}")
}

fn task_of(call: &Inst) -> u32 {
    let Op::Call { task } = call.op else { unreachable!("only a call has a task") };
    task
}

impl<'a> Printer<'a> {
    pub(super) fn call(&mut self, inst: &Inst) {
        let arrays = self.array_arguments(inst);
        let call = self.call_expression(inst, arrays);
        let binding = self.bind(&inst.results, None);
        self.code.line(&format!("{binding}{call}?;"));
    }

    /// A pointer and a length for each of the task's arrays, which come before its scalars. A closure
    /// may copy them all.
    fn array_arguments(&mut self, call: &Inst) -> Vec<String> {
        let (f, mut arguments) = (self.f, Vec::new());
        for array in
            f.tasks[task_of(call) as usize].signature.params.iter().filter_map(|param| param.array)
        {
            let len = match f.array(array).fixed_len() {
                Some(len) => len.to_string(),
                None if f.array(array).is_param() => self.names.length(array).to_owned(),
                None => {
                    let len = self.names.fresh("len");
                    self.code.line(&format!("let {len} = {}.len;", self.names.buffer(array)));
                    len
                }
            };
            arguments.extend([self.names.array(array).to_owned(), len]);
        }
        arguments
    }

    fn call_expression(&self, inst: &Inst, mut arguments: Vec<String>) -> String {
        arguments.extend(inst.args.iter().map(|&scalar| self.operand(scalar)));
        let call =
            format!("self::{}({})", task_name(self.name, task_of(inst)), arguments.join(", "));
        // Were it inlined, the calling thread would hold its arrays twice while it runs a chunk.
        let task = &self.f.tasks[task_of(inst) as usize];
        let bytes = stack::arrays(task).into_iter().map(stack::bytes).sum::<usize>()
            + stack::room_for_dynamic(task);
        if bytes >= super::frames::PAGE_BYTES {
            format!("in_own_frame(move || {call})")
        } else {
            call
        }
    }

    /// See [`Directives::chunks`](crate::ir::Directives::chunks).
    pub(super) fn chunks(&mut self, l: Loop<'a>, most: u32) {
        let insts: Vec<_> = self.f.insts(l.body).collect();
        let at = insts
            .iter()
            .position(|inst| matches!(inst.op, Op::Call { .. }))
            .expect("a chunk is a call");
        let (chunk, call) = (self.names.fresh("chunk"), insts[at]);
        self.names.set(l.counter, chunk.clone());
        let (arrays, binding) = (self.array_arguments(call), self.bind(&l.inst.results[1..], None));
        self.code.verbatim(&format!(
            "// The chunks of the loop of line {}, which store to no element in common.",
            l.inst.span.line
        ));
        self.code.open(&format!("{binding}super::chunks::fold::<{most}, _, _>("));
        self.code.line(&format!(
            "super::parallel_for(), {}, {},",
            self.operand(l.end),
            self.all(l.initial)
        ));
        self.code.open(&format!("move |{chunk}: i64| {{"));
        self.sequence(&insts[..at]);
        self.code.line(&self.call_expression(call, arrays));
        self.code.close("},");
        self.bind(l.carried, Some("s"));
        self.bind(&call.results, None);
        let types = tuple(l.carried.iter().map(|&carried| self.type_name(self.f.ty(carried))));
        self.code.open(&format!(
            "|{}: {types}, {}: {types}| {{",
            self.all(l.carried),
            self.all(&call.results)
        ));
        self.sequence(&insts[at + 1..]);
        if !l.next.is_empty() {
            self.code.line(&self.all(l.next));
        }
        self.code.close("},");
        self.code.close(")?;");
    }
}
