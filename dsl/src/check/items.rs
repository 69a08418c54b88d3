//! The items of files: their names, their signatures and the copies of generic functions.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::body::{Binding, Body};
use super::imports::File;
use super::inlining::{Measure, Visit};
use super::params::Signature;
use super::structs::StructItem;
use super::{Checker, Outcome, Reported, suggest};
use crate::data::{DataType, Generic, NamedConstant};
use crate::limits::{MAX_INSTANCES, MAX_NESTING, MAX_PROGRAM_SIZE, too_deep, with_stack};
use crate::syntax::{self, ast};
use crate::typed::{self, FunctionId, Type};
use crate::{Diagnostic, FpFlags, Span};

/// The names of one file, or of the whole library.
#[derive(Default)]
pub struct Scope<'a> {
    file_name: String,
    own: HashMap<&'a str, (Item, Span)>,
    uses: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Function(usize),
    Const(usize),
    Struct(usize),
}

/// Where an item was written.
#[derive(Clone, Copy)]
pub struct Context {
    pub scope: usize,
    pub flags: FpFlags,
    /// An `fp` pragma has set the flags.
    pub has_pragma: bool,
}

pub struct FunctionItem<'a> {
    pub syntax: Rc<ast::Function<'a>>,
    /// Worked out at its first use, since it may name any item.
    pub signature: Option<Rc<Signature<'a>>>,
    pub context: Context,
}

pub struct ConstItem<'a> {
    syntax: Rc<ast::Const<'a>>,
    context: Context,
    state: Lazy<Binding>,
}

/// What an item stands for, worked out at its first use.
pub enum Lazy<T> {
    Waiting,
    Open,
    Done(Outcome<T>),
}

impl<T: Clone> Lazy<T> {
    /// `None` if the value is now to be worked out, under `depth` other constants that wait for it.
    pub fn open(
        &mut self,
        name: ast::Name,
        used_at: Span,
        depth: u32,
    ) -> Option<Result<Outcome<T>, Diagnostic>> {
        Some(match self {
            Self::Done(value) => Ok(value.clone()),
            Self::Open => {
                let message = format!("the constant `{}` depends on itself", name.text);
                Err(Diagnostic::error(message).label(used_at, "used here"))
            }
            Self::Waiting if depth == MAX_NESTING => {
                Err(too_deep(used_at).help("define each constant after those that it uses"))
            }
            Self::Waiting => {
                *self = Self::Open;
                return None;
            }
        })
    }
}

/// A function with its type parameters chosen.
pub struct Instance {
    pub item: usize,
    pub types: Vec<Type>,
    /// What its caller permits, which limits all that is written under no `fp` pragma.
    pub permitted: FpFlags,
    pub measure: Measure,
    /// How far its body has been checked, and how far its calls have been added to its measure.
    pub checking: Visit,
    pub expansion: Visit,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_files(&mut self, files: Vec<File<'a>>, flags: FpFlags) {
        let root = files.len() - 1;
        for (scope, file) in files.into_iter().enumerate() {
            self.scopes.push(Scope { file_name: file.name, own: HashMap::new(), uses: file.uses });
            self.declare(file.items, Context { scope, flags, has_pragma: false }, scope == root);
        }
    }

    /// The library's function of this name. The library is parsed when it is first needed.
    pub(super) fn library_function(&mut self, name: &str) -> Option<usize> {
        if self.library.is_none() {
            let context =
                Context { scope: self.scopes.len(), flags: FpFlags::empty(), has_pragma: true };
            self.library = Some(context.scope);
            self.scopes.push(Scope::default());
            for (file, (_, text)) in (self.first_library_file..).zip(self.library_files) {
                let items = syntax::parse(file, text, &|name| name, &mut self.diagnostics);
                self.declare(items.unwrap_or_default(), context, false);
            }
        }
        match self.scopes[self.library?].own.get(name)? {
            (Item::Function(item), _) => Some(*item),
            _ => None,
        }
    }

    fn declare(&mut self, items: Vec<ast::Item<'a>>, mut context: Context, is_root: bool) {
        for item in items {
            let (name, item) = match item {
                ast::Item::Import(_) => continue,
                ast::Item::Function(function) if function.is_kernel && !is_root => continue,
                ast::Item::Pragma(pragma) => {
                    context.flags = self.file_pragma(&pragma, context.flags);
                    context.has_pragma = true;
                    continue;
                }
                ast::Item::Function(function) => {
                    let (name, signature) = (function.name, None);
                    self.functions.push(FunctionItem {
                        syntax: function.into(),
                        signature,
                        context,
                    });
                    (name, Item::Function(self.functions.len() - 1))
                }
                ast::Item::Struct(syntax) => {
                    let (name, state) = (syntax.name, Lazy::Waiting);
                    self.structs.push(StructItem { syntax: syntax.into(), context, state });
                    (name, Item::Struct(self.structs.len() - 1))
                }
                ast::Item::Const(syntax) => {
                    let (name, state) = (syntax.name, Lazy::Waiting);
                    self.consts.push(ConstItem { syntax: syntax.into(), context, state });
                    (name, Item::Const(self.consts.len() - 1))
                }
            };
            match self.scopes[context.scope].own.entry(name.text) {
                Entry::Vacant(entry) => drop(entry.insert((item, name.span))),
                Entry::Occupied(first) => self.diagnostics.push(defined_twice(name, first.get().1)),
            }
        }
    }

    /// A file's own item, or else the one that a used file gives.
    pub(super) fn find_item(&mut self, scope: usize, name: ast::Name) -> Outcome<Option<Item>> {
        let scope = &self.scopes[scope];
        if let Some(&(item, _)) = scope.own.get(name.text) {
            return Ok(Some(item));
        }
        let mut found = scope.uses.iter().filter_map(|&used| self.scopes[used].own.get(name.text));
        let Some(&(item, first)) = found.next() else { return Ok(None) };
        let Some(&(_, second)) = found.find(|other| other.0 != item) else { return Ok(Some(item)) };
        Err(self.error(
            Diagnostic::error(format!("`{}` is ambiguous", name.text))
                .label(name.span, "two used files define this")
                .label(first, "one is here")
                .label(second, "the other is here"),
        ))
    }

    /// Help for a name that `scope` lacks, given the other names that it could have meant.
    pub(super) fn missing_item_help(
        &self,
        scope: usize,
        name: &str,
        others: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        if self.diagnostics.is_full() {
            return None;
        }
        let mut files = self.scopes.iter().take(self.library.unwrap_or(usize::MAX));
        let scope = &self.scopes[scope];
        if let Some(file) = files.find(|file| file.own.contains_key(name))
            && !scope.own.contains_key(name)
        {
            return Some(format!("`{}` defines it; this file must `use` that one", file.file_name));
        }
        let visible = scope.uses.iter().map(|&used| &self.scopes[used]).chain([scope]);
        suggest::similar(name, visible.flat_map(|scope| scope.own.keys().copied()).chain(others))
    }

    pub(super) fn const_value(&mut self, id: usize, used_at: Span) -> Outcome<Binding> {
        let item = &mut self.consts[id];
        let (syntax, context) = (item.syntax.clone(), item.context);
        if let Some(value) = item.state.open(syntax.name, used_at, self.open_consts) {
            return value.unwrap_or_else(|diagnostic| Err(self.error(diagnostic)));
        }
        self.open_consts += 1;
        let value = Body::new(self, context).const_item(&syntax);
        self.open_consts -= 1;
        self.consts[id].state = Lazy::Done(value.clone());
        value
    }

    /// The copy of a function for these types. Its body is checked later.
    pub(super) fn instance(
        &mut self,
        item: usize,
        types: Vec<Type>,
        caller: FpFlags,
    ) -> FunctionId {
        let Context { flags, has_pragma, .. } = self.functions[item].context;
        let permitted = if has_pragma { flags } else { flags & caller };
        *self.instance_ids.entry((item, types, permitted)).or_insert_with_key(|(_, types, _)| {
            let syntax = &self.functions[item].syntax;
            let parts = [syntax.name.text].into_iter().chain(types.iter().map(|ty| ty.name()));
            let names = syntax.generics.iter().map(|generic| generic.name.text.to_owned());
            let generic = Generic {
                name: syntax.name.text.into(),
                arguments: names.zip(types.clone()).collect(),
            };
            self.program.functions.push(typed::Function {
                generic: (!types.is_empty()).then_some(generic),
                name: parts.collect::<Vec<_>>().join("_"),
                span: syntax.name.span,
                ..typed::Function::default()
            });
            self.instances.push(Instance {
                item,
                types: types.clone(),
                permitted,
                measure: Measure::default(),
                checking: Visit::New,
                expansion: Visit::New,
            });
            self.instances.len() - 1
        })
    }

    /// Checks all of the user's items, and the part of the library that they call.
    pub(super) fn check_items(&mut self) {
        let (user_functions, root) = (self.functions.len(), self.scopes.len() - 1);
        // An error in one of these has been reported, and every use will see it.
        for id in 0..self.structs.len() {
            let ty = self.struct_type(id, self.structs[id].syntax.name.span);
            self.program.structs.extend(ty.ok().filter(|_| self.structs[id].context.scope == root));
        }
        for id in 0..self.consts.len() {
            let syntax = self.consts[id].syntax.clone();
            if let Ok(value) = self.const_value(id, syntax.name.span)
                && self.consts[id].context.scope == root
            {
                self.export(&syntax, value);
            }
        }
        let mut checked = 0;
        for item in 0..user_functions {
            for types in self.listed_types(item).unwrap_or_default() {
                let id = self.instance(item, types, FpFlags::all());
                if self.functions[item].syntax.is_kernel {
                    self.program.kernels.push(id);
                }
            }
            while checked < self.instances.len() {
                if self.check_instance(checked).is_err() {
                    return;
                }
                checked += 1;
            }
        }
        self.check_exported_names();
    }

    /// Checks a function's body, unless that has been done. Fails once there is no point in going on.
    pub(super) fn check_instance(&mut self, id: FunctionId) -> Outcome<()> {
        if self.diagnostics.is_full() || self.checked_size > MAX_PROGRAM_SIZE {
            return Err(Reported);
        }
        if self.instances[id].checking != Visit::New {
            return Ok(());
        }
        self.instances[id].checking = Visit::Open;
        let context = self.functions[self.instances[id].item].context;
        with_stack(|| Body::new(self, context).function(id));
        self.instances[id].checking = Visit::Done;
        self.checked_size = self.checked_size.saturating_add(self.instances[id].measure.size);
        if self.checked_size > MAX_PROGRAM_SIZE {
            self.program_too_large(id);
            return Err(Reported);
        }
        Ok(())
    }

    fn export(&mut self, syntax: &ast::Const, value: Binding) {
        let (ty, scalars) = match value {
            Binding::Constant(ty, value) => (DataType::Scalar(ty), vec![value]),
            Binding::Tables(ids, ty) => (
                ty,
                self.program.tables[ids].iter().flat_map(|table| table.values.clone()).collect(),
            ),
            Binding::Place(_) | Binding::BlockConst(_) => unreachable!("it is no constant's value"),
        };
        let (name, doc) = (syntax.name.text.to_owned(), syntax.docs.join("\n"));
        self.program.constants.push(NamedConstant { name, doc, ty, scalars });
    }

    /// Every combination of the types that a function lists, the last parameter changing fastest.
    fn listed_types(&mut self, item: usize) -> Outcome<Vec<Vec<Type>>> {
        let (signature, syntax) = (self.signature(item), &self.functions[item].syntax);
        let mut combinations = vec![Vec::new()];
        for (_, choices) in &signature.generics {
            if combinations.len() * choices.len() > MAX_INSTANCES {
                let message = format!("more than {MAX_INSTANCES} combinations of types are listed");
                self.diagnostics.push(Diagnostic::error(message).label(syntax.name.span, "here"));
                return Err(Reported);
            }
            combinations = (combinations.iter())
                .flat_map(|first| choices.iter().map(move |&last| [&first[..], &[last]].concat()))
                .collect();
        }
        Ok(combinations)
    }

    /// Each kernel `f` becomes the functions `f` and `try_f`.
    fn check_exported_names(&mut self) {
        let mut exported = HashMap::new();
        for &id in &self.program.kernels {
            let typed::Function { name, span, .. } = &self.program.functions[id];
            let written = self.functions[self.instances[id].item].syntax.name.text;
            for generated in [name.clone(), format!("try_{name}")] {
                // Two kernels that are written alike have been reported already.
                if let Some((other, first)) = exported.insert(generated.clone(), (written, *span))
                    && other != written
                {
                    self.diagnostics.push(
                        Diagnostic::error(format!("two kernels generate the name `{generated}`"))
                            .label(*span, "this one does")
                            .label(first, "and so does this one")
                            .help(
                                "a kernel `f` gives `f` and `try_f`, with a suffix for each type",
                            ),
                    );
                    break;
                }
            }
        }
    }
}

pub fn defined_twice(name: ast::Name, first: Span) -> Diagnostic {
    Diagnostic::error(format!("`{}` is defined twice", name.text))
        .label(name.span, "defined again here")
        .label(first, "first defined here")
}
