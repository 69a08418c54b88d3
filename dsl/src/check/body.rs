//! The state of checking one function or constant: names in scope, and types not yet decided.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use std::rc::Rc;

use super::block_consts::BlockConst;
use super::calls::Callee;
use super::infer::{Inference, Unknown};
use super::inlining::{CallSite, Measure};
use super::items::{Context, Item};
use super::literal::Literal;
use super::loops::OpenLoop;
use super::matching::Case;
use super::places::Place;
use super::types::{Ty, room_for};
use super::{Checker, Outcome, Reported};
use crate::data::DataType;
use crate::limits::{MAX_KERNEL_SIZE, MAX_TABLE_ELEMENTS, too_large};
use crate::syntax::ast;
use crate::typed::{self, Constant, ExprKind, FunctionId, Leaf, Type};
use crate::{Diagnostic, FpFlags, Span};

pub struct Body<'a, 'c> {
    pub checker: &'c mut Checker<'a>,
    pub scope: usize,
    pub flags: FpFlags,
    /// The file's flags that the caller has forbidden. An `fp` pragma brings them back.
    pub withheld: FpFlags,
    pub generics: Vec<(&'a str, Unknown)>,
    pub result: Ty,
    pub infer: Inference,
    pub pending: Vec<Pending<'a>>,
    /// For each name, its bindings from the outermost to the visible one.
    names: HashMap<&'a str, Vec<Outcome<Binding>>>,
    /// The names in `names`, in the order of their binding.
    pub bound: Vec<&'a str>,
    /// For each open block, how many names were bound before its current statement.
    pub statement_starts: Vec<usize>,
    pub block_consts: Vec<BlockConst<'a>>,
    pub assigned: HashSet<Leaf>,
    pub borrowed: HashSet<Leaf>,
    /// The expressions so far that have no type, for an error in them or in an item that they use.
    pub untyped: usize,
    /// The assignments, loops, `require`s and calls so far that may do more than give a value.
    pub effects: usize,
    pub variables: Vec<Local<'a>>,
    pub arrays: Vec<Local<'a>>,
    pub constants: Vec<Constant>,
    pub types: Vec<Unknown>,
    pub callees: Vec<FunctionId>,
    pub loops: Vec<OpenLoop<'a>>,
    /// How often `#pragma specialize` repeats the current block.
    pub copies: u64,
    /// In a constant, how many of the `bound` names come from outside it.
    pub outer_names: Option<usize>,
    /// The `x` of the latest `x.f(..)`. As in Rust, a reference there needs no `*`.
    pub receiver: Option<Span>,
    /// The `break`s, `continue`s and `return`s so far.
    pub exits: usize,
    pub depth: u32,
    pub measure: Measure,
    /// `None` once it has been passed.
    size_limit: Option<u64>,
}

/// A [`typed::Named`] whose type may not be known yet.
pub struct Local<'a> {
    pub name: ast::Name<'a>,
    pub ty: Unknown,
    pub shape: Vec<u64>,
    pub copies: u64,
}

/// What a name stands for.
#[derive(Clone)]
pub enum Binding {
    Place(Rc<Place>),
    Constant(Type, Constant),
    /// A constant that is no scalar, with a table for each leaf.
    Tables(Range<usize>, DataType),
    /// A position in [`Body::block_consts`]. [`Body::lookup`] gives its value instead.
    BlockConst(usize),
}

/// Work that waits until the types are decided.
pub enum Pending<'a> {
    /// `to` is `map(from)`.
    Derived {
        from: Unknown,
        to: Unknown,
        map: fn(Type) -> Type,
        span: Span,
    },
    Literal(Literal<'a>),
    Integer {
        slot: usize,
        ty: Unknown,
        value: i128,
    },
    /// The cases of a `match` on a value of this type.
    Coverage(Unknown, Vec<Case>, Span),
    SaturatingSub(Unknown, Span),
    Call {
        slot: usize,
        callee: Callee,
        depth: u32,
        copies: u64,
        span: Span,
    },
}

impl<'a, 'c> Body<'a, 'c> {
    pub fn new(checker: &'c mut Checker<'a>, context: Context) -> Self {
        Self {
            checker,
            scope: context.scope,
            flags: context.flags,
            withheld: FpFlags::empty(),
            statement_starts: Vec::new(),
            block_consts: Vec::new(),
            assigned: HashSet::new(),
            borrowed: HashSet::new(),
            untyped: 0,
            effects: 0,
            generics: Vec::new(),
            result: Ty::UNIT,
            infer: Inference::default(),
            pending: Vec::new(),
            names: HashMap::new(),
            bound: Vec::new(),
            variables: Vec::new(),
            arrays: Vec::new(),
            constants: Vec::new(),
            types: Vec::new(),
            callees: Vec::new(),
            loops: Vec::new(),
            copies: 1,
            outer_names: None,
            receiver: None,
            exits: 0,
            depth: 0,
            measure: Measure::default(),
            // Each element of a table counts as a value, and once more in each list around it.
            size_limit: Some(4 * MAX_TABLE_ELEMENTS),
        }
    }

    /// Checks one instance, and fills in its place in the program.
    pub fn function(mut self, id: FunctionId) {
        self.size_limit = Some(MAX_KERNEL_SIZE);
        let instance = &self.checker.instances[id];
        (self.flags, self.withheld) = (instance.permitted, self.flags - instance.permitted);
        let generics: Vec<_> = instance.types.iter().map(|&ty| self.infer.known(ty)).collect();
        let item = instance.item;
        let (syntax, signature) =
            (self.checker.functions[item].syntax.clone(), self.checker.signature(item));
        let names = syntax.generics.iter().map(|generic| generic.name.text);
        self.generics = names.zip(generics.iter().copied()).collect();
        if self.constrain(&signature, &generics, syntax.name.span).is_err() {
            return;
        }
        self.result = self.substitute(&signature, &signature.result, &generics);

        let (params, inferred) = self.params(&syntax, &signature, &generics);
        let (body, ty) = self.block(&syntax.body);
        let span = syntax.body.tail.as_ref().map_or(syntax.body.end, |tail| tail.span);
        if let Err(mut mismatch) = self.agree(&self.result.clone(), &ty, span) {
            if syntax.result.is_none() {
                mismatch = mismatch.help("add `;`, or declare the result with `-> T`");
            } else if syntax.body.tail.is_none() {
                mismatch = mismatch.help("end with `return value;`, or with a value and no `;`");
            }
            self.error(mismatch);
        }
        self.settle(0);

        let result = self.infer.decide_all(&self.result).unwrap_or_default();
        let finished = self.finish(body);
        let function = &mut self.checker.program.functions[id];
        *function = typed::Function {
            name: std::mem::take(&mut function.name),
            generic: function.generic.take(),
            span: function.span,
            docs: syntax.docs.iter().map(|&line| line.to_owned()).collect(),
            params,
            inferred,
            result,
            ..finished
        };
        self.checker.instances[id].measure = self.measure;
    }

    /// A function with this body, and no name or signature yet. The types must be settled.
    pub fn finish(&mut self, body: typed::Block) -> typed::Function {
        let (variables, arrays) =
            (std::mem::take(&mut self.variables), std::mem::take(&mut self.arrays));
        typed::Function {
            in_library: self.in_library(),
            body,
            variables: self.decide_locals(variables, Leaf::Variable),
            arrays: self.decide_locals(arrays, Leaf::Array),
            constants: std::mem::take(&mut self.constants),
            types: self
                .types
                .iter()
                .map(|&ty| self.infer.decide(ty).unwrap_or(Type::Index))
                .collect(),
            callees: std::mem::take(&mut self.callees),
            ..typed::Function::default()
        }
    }

    /// Runs `check` on a body of its own, which sees the constants and types of this one.
    pub fn apart<T>(&mut self, check: impl FnOnce(&mut Body<'a, '_>) -> T) -> T {
        let context = Context { scope: self.scope, flags: self.flags, has_pragma: false };
        let mut inner = Body {
            outer_names: Some(self.bound.len()),
            generics: self.generics.clone(),
            infer: std::mem::take(&mut self.infer),
            names: std::mem::take(&mut self.names),
            bound: std::mem::take(&mut self.bound),
            statement_starts: std::mem::take(&mut self.statement_starts),
            block_consts: std::mem::take(&mut self.block_consts),
            ..Body::new(self.checker, context)
        };
        let checked = check(&mut inner);
        (self.infer, self.names, self.bound) = (inner.infer, inner.names, inner.bound);
        (self.statement_starts, self.block_consts) = (inner.statement_starts, inner.block_consts);
        self.measure.size += inner.measure.size;
        self.untyped += inner.untyped;
        checked
    }

    /// Also measures those that lie in memory.
    fn decide_locals(&mut self, locals: Vec<Local>, leaf: fn(usize) -> Leaf) -> Vec<typed::Named> {
        let named =
            locals.into_iter().enumerate().map(|(id, Local { name, ty, shape, copies })| {
                let ty = self.infer.decide(ty).unwrap_or(Type::Index);
                let (is_assigned, is_borrowed) =
                    (self.assigned.contains(&leaf(id)), self.borrowed.contains(&leaf(id)));
                if !shape.is_empty() || is_borrowed && matches!(leaf(id), Leaf::Variable(_)) {
                    self.measure.local_bytes += copies * room_for(&shape) * ty.bytes();
                }
                typed::Named {
                    name: name.text.into(),
                    ty,
                    span: name.span,
                    shape,
                    is_assigned,
                    is_borrowed,
                }
            });
        named.collect()
    }

    /// Decides the types that the pending work from position `from` on waits for, and does it.
    pub fn settle(&mut self, from: usize) {
        let pending = self.pending.split_off(from);
        // Results first tell their operands what they can be, and then the operands decide.
        for work in pending.iter().rev() {
            if let &Pending::Derived { from, to, map, .. } = work {
                let wanted = self.infer.candidates(to);
                let fitting =
                    self.infer.candidates(from).iter().filter(|&ty| wanted.contains(map(ty)));
                self.infer.narrow(from, fitting.collect());
            }
        }
        for work in &pending {
            if let &Pending::Derived { from, to, map, span } = work {
                let derived = self.infer.decide(from).map(map).ok_or(Reported);
                let derived = self.unknown_for(derived);
                self.expect(to, derived, span);
            }
        }
        for work in pending {
            match work {
                Pending::Derived { .. } => {}
                Pending::Literal(literal) => self.settle_literal(literal),
                Pending::SaturatingSub(ty, span) => self.settle_saturating_sub(ty, span),
                Pending::Integer { slot, ty, value } => {
                    let ty = self.infer.decide(ty).unwrap_or(Type::Index);
                    self.constants[slot] = Constant::from_int(ty.scalar(), value);
                }
                Pending::Coverage(ty, cases, span) => self.settle_coverage(ty, &cases, span),
                Pending::Call { slot, callee, depth, copies, span } => {
                    if let Ok(id) = self.settle_callee(callee, span) {
                        self.callees[slot] = id;
                        self.measure.calls.push(CallSite { callee: id, depth, span, copies });
                    }
                }
            }
        }
    }

    /// Fails once there is no point in going on, which bounds the work on hopeless input.
    pub fn may_continue(&mut self, span: Span) -> Outcome<()> {
        let limit =
            self.size_limit.filter(|_| !self.checker.diagnostics.is_full()).ok_or(Reported)?;
        if self.measure.size > limit {
            self.size_limit = None;
            return Err(self.error(too_large(limit, span)));
        }
        Ok(())
    }

    pub fn in_library(&self) -> bool {
        self.checker.library == Some(self.scope)
    }

    pub fn error(&mut self, diagnostic: Diagnostic) -> Reported {
        self.checker.error(diagnostic)
    }

    pub fn warn(&mut self, diagnostic: Diagnostic) {
        if !self.in_library() {
            self.checker.diagnostics.push(diagnostic);
        }
    }

    pub fn node(&mut self, kind: ExprKind, span: Span) -> typed::Expr {
        self.measure.size += 1;
        typed::Expr { kind, span, flags: self.flags }
    }

    /// The position that the type will have in [`typed::Function::types`].
    pub fn type_slot(&mut self, ty: Unknown) -> usize {
        self.types.push(ty);
        self.types.len() - 1
    }

    pub fn bind(&mut self, name: &'a str, binding: Outcome<Binding>) {
        if name != "_" {
            self.names.entry(name).or_default().push(binding);
            self.bound.push(name);
        }
    }

    /// Runs `check`, and then forgets the names and flags that it set.
    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (bound, flags) = (self.bound.len(), (self.flags, self.withheld));
        let checked = check(self);
        for name in self.bound.drain(bound..) {
            self.names.get_mut(name).and_then(Vec::pop);
        }
        (self.flags, self.withheld) = flags;
        checked
    }

    /// Runs `check` with only the first `count` of the bound names.
    pub fn with_names<T>(&mut self, count: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let hidden: Vec<_> = (self.bound.drain(count..).rev())
            .filter_map(|name| Some((name, self.names.get_mut(name)?.pop()?)))
            .collect();
        let checked = self.scoped(check);
        hidden.into_iter().rev().for_each(|(name, binding)| self.bind(name, binding));
        checked
    }

    /// The flags that an `fp` pragma here is read against.
    pub fn own_flags(&mut self) -> FpFlags {
        self.flags | std::mem::take(&mut self.withheld)
    }

    pub fn local(&self, name: &str) -> Option<&Outcome<Binding>> {
        self.names.get(name)?.last()
    }

    /// The value or array that a name stands for.
    pub fn lookup(&mut self, text: &str, span: Span) -> Outcome<Binding> {
        match self.local(text) {
            Some(&Ok(Binding::BlockConst(id))) => return self.block_const(id, span),
            Some(Ok(Binding::Place(_)))
                if self.outer_names.is_some_and(|outer| !self.bound[outer..].contains(&text)) =>
            {
                return Err(self.not_constant(span));
            }
            Some(binding) => return binding.clone(),
            None => {}
        }
        let diagnostic = match self.checker.find_item(self.scope, ast::Name { text, span })? {
            Some(Item::Const(id)) => return self.checker.const_value(id, span),
            Some(Item::Struct(_)) => Diagnostic::error(format!("`{text}` is a struct"))
                .label(span, "expected a value")
                .help(format!("give its fields: `{text} {{ field: value }}`")),
            Some(Item::Function(_)) => Diagnostic::error(format!("`{text}` is a function"))
                .label(span, "expected a value")
                .help(format!("call it: `{text}(..)`")),
            None => Diagnostic {
                help: super::suggest::for_value(text).or_else(|| {
                    self.checker.missing_item_help(self.scope, text, self.bound.iter().copied())
                }),
                ..Diagnostic::error(format!("cannot find `{text}`")).label(span, "not in scope")
            },
        };
        Err(self.error(diagnostic))
    }
}
