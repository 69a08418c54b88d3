//! Places: what names stand for, and their elements, fields and parts.

use std::rc::Rc;

use super::aggregates::{once, stretches};
use super::body::{Binding, Body, Local};
use super::infer::TypeSet;
use super::types::Ty;
use super::{Outcome, Reported, counted};
use crate::limits::with_stack;
use crate::syntax::ast::{self, Borrow, ExprKind as Syntax};
use crate::typed::{self, Expr, ExprKind, Leaf, Step, View};
use crate::{Diagnostic, Span};

#[derive(Clone)]
pub struct Place {
    pub view: View,
    /// No array: `extents` holds all the axes.
    pub element: Ty,
    /// `None` for one that is not a constant.
    pub extents: Vec<Option<u64>>,
    /// How many of the last axes `len` leaves out, as the 4 of `&[[u8; 4]]`.
    pub item_rank: usize,
    /// A bit for each axis that gaps follow, the first axis lowest.
    pub strided: u64,
    pub mutable: bool,
    /// It is a parameter with `&`, or is written with one.
    pub is_reference: bool,
    /// For each leaf, the leaf of a value or a parameter that it is a part of.
    pub roots: Vec<Leaf>,
    /// It is all of them.
    pub is_whole: bool,
    pub declaration: Rc<Declaration>,
}

/// For messages: the name that a place starts from.
pub struct Declaration {
    pub name: String,
    pub span: Span,
    pub kind: Declared,
    pub mutable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Variable,
    LocalArray,
    Slice,
    Reference,
    Constant,
}

/// What an expression stands for.
pub enum Operand {
    Place(Place),
    Value(Expr, Ty),
}

impl Place {
    /// All of a value of this type, in these leaves.
    pub fn whole(leaves: Vec<Leaf>, ty: &Ty, declaration: Declaration) -> Self {
        let (element, shape) = ty.without_arrays();
        Self {
            roots: leaves.clone(),
            view: View { setup: None, leaves, steps: Vec::new(), span: declaration.span },
            element: element.clone(),
            extents: shape.iter().copied().map(Some).collect(),
            item_rank: 0,
            strided: 0,
            mutable: declaration.mutable,
            is_reference: matches!(declaration.kind, Declared::Slice | Declared::Reference),
            is_whole: true,
            declaration: Rc::new(declaration),
        }
    }

    /// What one subscript for the first axis names.
    pub fn row(mut self, subscript: Expr) -> Self {
        self.take_row(0, subscript);
        self.into_part()
    }

    fn take_row(&mut self, axis: usize, subscript: Expr) {
        let outer = self.strided & ((1 << axis) - 1);
        self.strided = self.strided >> (axis + 1) << axis | outer | axis_around(axis);
        let extent = self.extents.remove(axis);
        self.view.steps.push(Step::Row { axis, subscript, extent });
    }

    fn into_part(self) -> Self {
        let item_rank = self.item_rank.min(self.rank().saturating_sub(1));
        Self { item_rank, is_reference: false, is_whole: false, ..self }
    }

    pub fn rank(&self) -> usize {
        self.extents.len()
    }
}

/// A choice along an inner axis leaves gaps in the one around it. This is that one's bit.
fn axis_around(axis: usize) -> u64 {
    (1 << axis) >> 1
}

impl<'a> Body<'a, '_> {
    /// Gives a name to a value, and gives the leaves that hold it.
    pub(super) fn declare_value(&mut self, binding: ast::Binding<'a>, ty: &Ty) -> Vec<Leaf> {
        let place = match ty {
            Ty::Error => Err(Reported),
            Ty::Never => {
                let any = Ty::Scalar(self.infer.fresh(TypeSet::ANY));
                Ok(self.storage(binding, &any))
            }
            _ => Ok(self.storage(binding, ty)),
        };
        let leaves = place.as_ref().map_or(Vec::new(), |place| place.roots.clone());
        self.bind(binding.name.text, place.map(|place| Binding::Place(Rc::new(place))));
        leaves
    }

    pub(super) fn storage(
        &mut self,
        ast::Binding { name, mutable }: ast::Binding<'a>,
        ty: &Ty,
    ) -> Place {
        let leaves = self.infer.leaves(ty).into_iter().zip(ty.shapes()).map(|(ty, shape)| {
            if shape.is_empty() {
                self.variables.push(Local { name, ty, shape, copies: self.copies });
                return Leaf::Variable(self.variables.len() - 1);
            }
            self.arrays.push(Local { name, ty, shape, copies: self.copies });
            Leaf::Array(self.arrays.len() - 1)
        });
        let kind = if let Ty::Array(..) = ty { Declared::LocalArray } else { Declared::Variable };
        Place::whole(
            leaves.collect(),
            ty,
            Declaration { name: name.text.into(), span: name.span, kind, mutable },
        )
    }

    /// A new array for each leaf of `element`, and a reference to a value that they hold.
    pub(super) fn reference(
        &mut self,
        name: ast::Name<'a>,
        element: &Ty,
        rank: usize,
        mutable: bool,
    ) -> Place {
        let leaves = self.infer.leaves(element).into_iter().map(|ty| {
            self.arrays.push(Local { name, ty, shape: Vec::new(), copies: 1 });
            Leaf::Array(self.arrays.len() - 1)
        });
        let kind = if rank == 0 { Declared::Reference } else { Declared::Slice };
        Place::whole(
            leaves.collect(),
            element,
            Declaration { name: name.text.into(), span: name.span, kind, mutable },
        )
    }

    pub(super) fn operand(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Operand> {
        let span = syntax.span;
        let mut operand = with_stack(|| self.operand_kind(syntax))?;
        match &mut operand {
            Operand::Place(place) => place.view.span = span,
            Operand::Value(_, Ty::Error) => return Err(Reported),
            Operand::Value(..) => {}
        }
        Ok(operand)
    }

    fn operand_kind(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Operand> {
        let span = syntax.span;
        Ok(Operand::Place(match &syntax.kind {
            Syntax::Name(name) => match self.lookup(name, span)? {
                Binding::Place(place) => Place::clone(&place),
                Binding::Tables(ids, ty) => {
                    let declaration = Declaration {
                        name: (*name).into(),
                        span,
                        kind: Declared::Constant,
                        mutable: false,
                    };
                    Place::whole(
                        ids.map(Leaf::Table).collect(),
                        &self.infer.adopt(&ty),
                        declaration,
                    )
                }
                Binding::Constant(ty, value) => {
                    let (kind, ty) = self.constant(ty, value, span);
                    return Ok(Operand::Value(self.node(kind, span), ty));
                }
                Binding::BlockConst(_) => unreachable!("a lookup gives its value"),
            },
            Syntax::Parentheses(inner) => match self.operand(inner)? {
                Operand::Place(place) => place,
                Operand::Value(value, ty) => {
                    return Ok(Operand::Value(
                        self.node(ExprKind::Parentheses(Box::new(value)), span),
                        ty,
                    ));
                }
            },
            Syntax::Field(whole, name) => {
                let whole = self.operand(whole)?;
                return self.field(whole, *name, span);
            }
            Syntax::Index { array, subscripts } => {
                let array = self.array(array)?;
                self.subscripts(array, subscripts)?
            }
            Syntax::Borrow(borrow, inner) => {
                let place = self.place(inner)?;
                self.borrow(
                    Place { view: View { span, ..place.view }, ..place },
                    *borrow == Borrow::Mutable,
                )?
            }
            Syntax::Dereference(inner) => match self.operand(inner)? {
                Operand::Place(place) if place.is_reference => {
                    Place { is_reference: false, ..place }
                }
                _ => {
                    let diagnostic = Diagnostic::error("only a reference can follow `*`");
                    let help = "there is no `**`; see `powi` and `powf`";
                    return Err(
                        self.error(diagnostic.label(inner.span, "not a reference").help(help))
                    );
                }
            },
            _ => {
                let (value, ty) = self.expression(syntax);
                return Ok(Operand::Value(value, ty));
            }
        }))
    }

    /// A value that has no place gets a temporary one.
    pub(super) fn place(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Place> {
        let (value, ty) = match self.operand(syntax)? {
            Operand::Place(place) => return Ok(place),
            Operand::Value(value, ty) => (value, self.as_member(ty, syntax.span)?),
        };
        let mut setup = Vec::new();
        let mut place = self.hold(value, &ty, &mut setup);
        place.view.setup = setup.pop().map(Box::new);
        Ok(place)
    }

    /// A place with axes.
    pub(super) fn array(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Place> {
        let place = self.place(syntax)?;
        if place.rank() > 0 {
            return Ok(place);
        }
        let is_element = !place.view.steps.is_empty();
        let found =
            if is_element { "one element".into() } else { self.infer.describe(&place.element) };
        let help = is_element.then(|| "a part of an array is written `&x[start..end]`".into());
        let diagnostic = Diagnostic::error(format!("expected an array, found {found}"));
        Err(self.error(Diagnostic { help, ..diagnostic.label(syntax.span, "not an array") }))
    }

    pub(super) fn borrow(&mut self, place: Place, mutable: bool) -> Outcome<Place> {
        if mutable {
            self.will_change(&place)?;
        }
        self.borrowed.extend(&place.roots);
        Ok(Place { mutable, is_reference: true, ..place })
    }

    fn field(&mut self, whole: Operand, name: ast::Name, span: Span) -> Outcome<Operand> {
        let ty = match &whole {
            Operand::Value(_, Ty::Never) => return Ok(whole),
            Operand::Value(_, ty) => ty.clone(),
            Operand::Place(place) if place.rank() == 0 => place.element.clone(),
            Operand::Place(_) => {
                let help = match name.text {
                    "len" => "a call has parentheses: `len()`".into(),
                    name => format!("take one element first, as in `x[i].{name}`"),
                };
                let diagnostic =
                    Diagnostic::error(format!("an array has no field `{}`", name.text));
                return Err(self.error(diagnostic.label(name.span, "unknown field").help(help)));
            }
        };
        let fields = self.infer.fields(&ty);
        let position = self.find_field(&ty, &fields, name)?;
        let part = |size: fn(&Ty) -> usize| {
            stretches(fields.iter().map(|field| size(&field.1))).swap_remove(position)
        };
        let field = fields[position].1.clone();
        Ok(match whole {
            Operand::Value(value, _) => Operand::Value(
                self.node(ExprKind::Pick(Box::new(value), vec![once(part(Ty::count))]), span),
                field,
            ),
            Operand::Place(place) => {
                let (leaves, (element, shape)) =
                    (part(|ty| ty.shapes().len()), field.without_arrays());
                Operand::Place(Place {
                    roots: place.roots[leaves.clone()].to_vec(),
                    view: View { leaves: place.view.leaves[leaves].to_vec(), ..place.view },
                    element: element.clone(),
                    extents: shape.iter().copied().map(Some).collect(),
                    item_rank: shape.len().saturating_sub(1),
                    strided: 0,
                    is_reference: false,
                    ..place
                })
            }
        })
    }

    fn subscripts(&mut self, mut place: Place, subscripts: &[ast::Expr<'a>]) -> Outcome<Place> {
        if let Some(extra) = subscripts.get(place.rank()) {
            let label = format!("the array has {}", counted(place.rank(), "axis", "axes"));
            return Err(
                self.error(Diagnostic::error("too many subscripts").label(extra.span, label))
            );
        }
        // The axes before this one have been given ranges, and stay.
        let mut axis = 0;
        for subscript in subscripts {
            if let Syntax::Range { start, end, inclusive } = &subscript.kind {
                if *inclusive && end.is_none() {
                    return Err(self
                        .error(Diagnostic::error("`..=` needs an end").label(subscript.span, "")));
                }
                if start.is_some() || end.is_some() {
                    (place.extents[axis], place.strided) =
                        (None, place.strided | axis_around(axis));
                }
                let [start, end] = [start, end].map(|bound| {
                    bound.as_ref().map(|bound| self.scalar_in(bound, TypeSet::INTEGERS).0)
                });
                place.view.steps.push(Step::Range { axis, start, end, inclusive: *inclusive });
                axis += 1;
            } else {
                place.take_row(axis, self.scalar_in(subscript, TypeSet::INTEGERS).0);
            }
        }
        self.measure.size += (subscripts.len() * (place.view.leaves.len() - 1)) as u64;
        Ok(place.into_part())
    }

    /// The place, if its size is a constant, and the type of the value that it holds.
    pub(super) fn sized(&mut self, place: Place) -> Outcome<(typed::Place, Ty)> {
        let span = place.view.span;
        let Some(shape) = place.extents.iter().copied().collect::<Option<Vec<_>>>() else {
            let help = match place.view.steps.last() {
                None => format!("take one element, as in `{}[i]`", place.declaration.name),
                Some(Step::Range { .. }) => {
                    "put `&` before it to refer to it, or copy it with a loop".into()
                }
                Some(Step::Row { .. }) => {
                    format!(
                        "an element needs {}",
                        counted(place.rank(), "more subscript", "more subscripts")
                    )
                }
            };
            let diagnostic = Diagnostic::error("expected a value, found an array");
            return Err(self.error(diagnostic.label(span, "its size is not a constant").help(help)));
        };
        let ty = self.within_limits(place.element.in_arrays(&shape), span)?;
        Ok((typed::Place { view: place.view, shapes: ty.shapes(), roots: place.roots }, ty))
    }

    pub(super) fn read(&mut self, place: Place) -> Outcome<(ExprKind, Ty)> {
        if let ([Leaf::Variable(id)], None) = (&place.view.leaves[..], &place.view.setup) {
            return Ok((ExprKind::Variable(*id), place.element));
        }
        let is_scalar = place.rank() == 0 && matches!(place.element, Ty::Scalar(_));
        if place.mutable && is_scalar && self.receiver != Some(place.view.span) {
            self.refuse_reference(&place)?;
        }
        self.sized(place).map(|(place, ty)| (ExprKind::Read(place), ty))
    }

    pub(super) fn refuse_reference(&mut self, place: &Place) -> Outcome<()> {
        if !place.is_reference {
            return Ok(());
        }
        Err(self.error(
            Diagnostic::error("expected a value, found a reference")
                .label(place.view.span, "a reference")
                .help(format!("write `*{}` for what it refers to", place.declaration.name)),
        ))
    }

    /// Fails unless the place is mutable.
    pub(super) fn will_change(&mut self, place: &Place) -> Outcome<()> {
        if place.mutable {
            place.roots.iter().for_each(|&root| self.note_assignment(root));
            return Ok(());
        }
        let Declaration { name, span, kind, mutable } = &*place.declaration;
        let (what, help) = match kind {
            Declared::Variable => ("assign to", format!("declare it as `mut {name}`")),
            Declared::LocalArray => ("change the array", "declare it with `let mut`".into()),
            Declared::Slice => ("change the array", "declare it with `&mut`".into()),
            Declared::Reference => ("assign through", "declare it with `&mut`".into()),
            Declared::Constant => ("change the constant", "copy it with `let mut`".into()),
        };
        let mut diagnostic = Diagnostic::error(format!("cannot {what} `{name}`"))
            .label(place.view.span, "not mutable");
        if *kind != Declared::Constant {
            diagnostic = diagnostic.label(*span, "declared here");
        }
        Err(self.error(diagnostic.help(if *mutable {
            "borrow it with `&mut`".into()
        } else {
            help
        })))
    }
}
