//! The types of values while they are checked: what a written type means, and when two agree.

use std::rc::Rc;
use std::sync::Arc;

use super::body::Body;
use super::infer::{Inference, TypeSet, Unknown};
use super::items::Item;
use super::{Outcome, Reported, suggest};
use crate::data::{DataType, Struct, Type};
use crate::limits::{MAX_LEAVES, MAX_RANK, MAX_TABLE_ELEMENTS, with_stack};
use crate::syntax::ast::{self, TypeKind};
use crate::{Diagnostic, Span};

/// A [`DataType`] whose scalars may not be known yet.
#[derive(Clone, Debug)]
pub enum Ty {
    Scalar(Unknown),
    Complex(Unknown),
    Struct(Arc<Struct>),
    /// With no parts, `()`.
    Tuple(Vec<Ty>),
    /// The element is no array: `[[T; n]; m]` is held as `[T; m, n]`.
    Array(Rc<Ty>, Vec<u64>),
    /// Control never gets past the expression.
    Never,
    Error,
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    /// One part is that type itself.
    pub fn of(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Tuple(parts) }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Tuple(parts) if parts.is_empty())
    }

    /// An array of this type, with these extents before any of its own.
    pub fn in_arrays(&self, outer: &[u64]) -> Self {
        match self {
            Self::Array(element, inner) => Self::Array(element.clone(), [outer, inner].concat()),
            Self::Never | Self::Error => self.clone(),
            _ if outer.is_empty() => self.clone(),
            _ => Self::Array(Rc::new(self.clone()), outer.to_vec()),
        }
    }

    pub fn without_arrays(&self) -> (&Self, &[u64]) {
        if let Self::Array(element, shape) = self { (element, shape) } else { (self, &[]) }
    }

    /// The shape of each leaf.
    pub fn shapes(&self) -> Vec<Vec<u64>> {
        match self {
            Self::Scalar(_) => vec![Vec::new()],
            Self::Complex(_) => vec![Vec::new(); 2],
            Self::Struct(inner) => inner.leaves().iter().map(|leaf| leaf.shape()).collect(),
            Self::Tuple(parts) => parts.iter().flat_map(Self::shapes).collect(),
            Self::Array(element, outer) => {
                element.shapes().iter().map(|inner| [&outer[..], inner].concat()).collect()
            }
            Self::Never | Self::Error => Vec::new(),
        }
    }

    /// The number of scalars.
    pub fn count(&self) -> usize {
        if let Self::Scalar(_) = self {
            1
        } else {
            self.shapes().iter().map(|shape| count(shape)).sum()
        }
    }

    /// This type with other scalars.
    pub fn map(&self, scalar: &mut impl FnMut(Unknown) -> Unknown) -> Self {
        match self {
            Self::Scalar(unknown) => Self::Scalar(scalar(*unknown)),
            Self::Complex(unknown) => Self::Complex(scalar(*unknown)),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.map(scalar)).collect()),
            Self::Array(element, shape) => element.map(scalar).in_arrays(shape),
            Self::Struct(_) | Self::Never | Self::Error => self.clone(),
        }
    }
}

pub fn count(shape: &[u64]) -> usize {
    shape.iter().product::<u64>() as usize
}

/// Counts an empty axis as one, so that a bound on this bounds every extent.
pub fn room_for(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &extent| count.saturating_mul(extent.max(1)))
}

impl Inference {
    pub fn adopt(&mut self, ty: &DataType) -> Ty {
        match ty {
            DataType::Scalar(ty) => Ty::Scalar(self.known(*ty)),
            DataType::Complex(part) => Ty::Complex(self.known(Type::Scalar(*part))),
            DataType::Array(element, extent) => self.adopt(element).in_arrays(&[*extent]),
            DataType::Struct(inner) => Ty::Struct(inner.clone()),
            DataType::Tuple(parts) => {
                Ty::Tuple(parts.iter().map(|part| self.adopt(part)).collect())
            }
        }
    }

    /// Makes the final choices. `None` follows an error.
    pub fn decide_all(&mut self, ty: &Ty) -> Option<DataType> {
        Some(match ty {
            Ty::Scalar(unknown) => DataType::Scalar(self.decide(*unknown)?),
            Ty::Complex(part) => DataType::Complex(self.decide(*part)?.scalar()),
            Ty::Struct(inner) => DataType::Struct(inner.clone()),
            Ty::Tuple(parts) => DataType::Tuple(
                parts.iter().map(|part| self.decide_all(part)).collect::<Option<_>>()?,
            ),
            Ty::Array(element, shape) => self.decide_all(element)?.in_arrays(shape),
            Ty::Never | Ty::Error => return None,
        })
    }

    /// The type of each leaf.
    pub fn leaves(&mut self, ty: &Ty) -> Vec<Unknown> {
        match ty {
            Ty::Scalar(unknown) => vec![*unknown],
            Ty::Complex(part) => vec![*part; 2],
            Ty::Struct(inner) => inner.leaves().iter().map(|leaf| self.known(leaf.ty)).collect(),
            Ty::Tuple(parts) => parts.iter().flat_map(|part| self.leaves(part)).collect(),
            Ty::Array(element, _) => self.leaves(element),
            Ty::Never | Ty::Error => Vec::new(),
        }
    }

    /// The names and types of a value's fields.
    pub fn fields(&mut self, ty: &Ty) -> Vec<(String, Ty)> {
        match ty {
            Ty::Complex(part) => ["re", "im"].map(|name| (name.into(), Ty::Scalar(*part))).into(),
            Ty::Struct(inner) => inner
                .fields
                .iter()
                .map(|field| (field.name.clone(), self.adopt(&field.ty)))
                .collect(),
            Ty::Tuple(parts) => {
                (0..).map(|at: usize| at.to_string()).zip(parts.iter().cloned()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn describe(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Scalar(unknown) => self.candidates(*unknown).to_string(),
            Ty::Complex(part) => match self.candidates(*part).only() {
                Some(part) => format!("`Complex<{part}>`"),
                None => "a complex number".into(),
            },
            Ty::Struct(inner) => format!("`{}`", inner.name),
            Ty::Tuple(parts) if !parts.is_empty() => format!("a tuple of {}", parts.len()),
            Ty::Array(_, shape) => format!("an array with extents {shape:?}"),
            _ => "no value".into(),
        }
    }
}

impl<'a> Body<'a, '_> {
    /// Makes two scalar types equal, or reports that they differ.
    pub fn expect(&mut self, expected: Unknown, found: Unknown, span: Span) {
        self.expect_ty(&Ty::Scalar(expected), &Ty::Scalar(found), span);
    }

    pub fn expect_ty(&mut self, expected: &Ty, found: &Ty, span: Span) {
        if let Err(mismatch) = self.agree(expected, found, span) {
            self.error(mismatch);
        }
    }

    pub fn agree(&mut self, expected: &Ty, found: &Ty, span: Span) -> Result<(), Diagnostic> {
        let help = match (expected, found) {
            (Ty::Never | Ty::Error, _) | (_, Ty::Never | Ty::Error) => return Ok(()),
            (&Ty::Scalar(a), &Ty::Scalar(b)) | (&Ty::Complex(a), &Ty::Complex(b))
                if self.infer.unify(a, b) =>
            {
                return Ok(());
            }
            (&Ty::Scalar(a), &Ty::Scalar(b)) => {
                conversion_help(self.infer.candidates(a), self.infer.candidates(b))
            }
            (Ty::Struct(a), Ty::Struct(b)) if Arc::ptr_eq(a, b) => return Ok(()),
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                return a.iter().zip(b).try_for_each(|(a, b)| self.agree(a, b, span));
            }
            (Ty::Array(a, wanted), Ty::Array(b, shape)) if wanted == shape => {
                return self.agree(a, b, span);
            }
            (Ty::Array(_, wanted), Ty::Array(_, shape)) => {
                let label = format!("expected extents {wanted:?}, found {shape:?}");
                return Err(Diagnostic::error("mismatched shapes").label(span, label));
            }
            (Ty::Complex(_), Ty::Scalar(_)) => Some("write `Complex::new(x, 0.0)`".into()),
            (Ty::Scalar(_), Ty::Array(..)) => Some("take one element, as in `x[i]`".into()),
            _ => None,
        };
        let (expected, found) = (self.infer.describe(expected), self.infer.describe(found));
        let label = format!("expected {expected}, found {found}");
        Err(Diagnostic { help, ..Diagnostic::error("mismatched types").label(span, label) })
    }

    /// The type of a value as it is written.
    pub(super) fn written_type(&mut self, syntax: &ast::Type<'a>) -> Outcome<Ty> {
        let span = syntax.span;
        let ty = with_stack(|| {
            match &syntax.kind {
            TypeKind::Named(name) => self.type_named(*name),
            TypeKind::Applied(name, part) => self.complex_type(*name, part),
            TypeKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.member_type(part));
                Ok(Ty::of(parts.collect::<Outcome<_>>()?))
            }
            TypeKind::Array(element, extents) => {
                if extents.is_empty() || extents.iter().any(|extent| extent.stride.is_some()) {
                    let diagnostic = Diagnostic::error("this array needs constant extents and no stride");
                    let help = "for example `[f32; 4]`; an array with several axes is written `&[f32; m, n]`, and a slice `&[f32]`";
                    return Err(self.error(diagnostic.label(span, "").help(help)));
                }
                let shape = extents.iter().map(|extent| self.count(&extent.len));
                let shape = shape.collect::<Outcome<Vec<_>>>()?;
                Ok(self.member_type(element)?.in_arrays(&shape))
            }
            TypeKind::Reference(..) => Err(self.error(
                Diagnostic::error("a reference is not a value")
                    .label(span, "not allowed here")
                    .help("only a parameter or a `let` can be one; to give an array back, take a `&mut [T]`"),
            )),
        }
        })?;
        self.within_limits(ty, span)
    }

    fn member_type(&mut self, syntax: &ast::Type<'a>) -> Outcome<Ty> {
        let ty = self.written_type(syntax)?;
        self.as_member(ty, syntax.span)
    }

    /// The type of a part of an aggregate, which must have scalars.
    pub(super) fn as_member(&mut self, ty: Ty, span: Span) -> Outcome<Ty> {
        match ty {
            Ty::Error => Err(Reported),
            Ty::Never => Ok(Ty::Scalar(self.infer.fresh(TypeSet::ANY))),
            _ if ty.is_unit() => {
                Err(self.error(Diagnostic::error("expected a value").label(span, "no value")))
            }
            _ => Ok(ty),
        }
    }

    fn complex_type(&mut self, name: ast::Name, part: &ast::Type<'a>) -> Outcome<Ty> {
        if name.text == "Complex"
            && let Ty::Scalar(part) = self.written_type(part)?
            && self.infer.narrow(part, TypeSet::FLOATS)
        {
            return Ok(Ty::Complex(part));
        }
        let diagnostic = Diagnostic::error("only `Complex<f32>` and `Complex<f64>` take a type");
        let help = suggest::for_type(name.text).filter(|_| name.text != "Complex");
        Err(self.error(Diagnostic { help, ..diagnostic.label(name.span, "") }))
    }

    pub(super) fn type_named(&mut self, name: ast::Name) -> Outcome<Ty> {
        if let Some(&(_, ty)) = self.generics.iter().find(|generic| generic.0 == name.text) {
            return Ok(Ty::Scalar(ty));
        }
        if let Some(ty) = Type::named(name.text) {
            return Ok(Ty::Scalar(self.infer.known(ty)));
        }
        if let Some(Item::Struct(id)) = self.checker.find_item(self.scope, name)? {
            return self.checker.struct_type(id, name.span).map(Ty::Struct);
        }
        let help = suggest::for_type(name.text)
            .or_else(|| self.checker.missing_item_help(self.scope, name.text, [].into_iter()))
            .unwrap_or_else(|| {
                let names: Vec<_> = Type::all().map(Type::name).collect();
                format!("the scalar types are {}", names.join(", "))
            });
        let diagnostic = Diagnostic::error(format!("there is no type `{}`", name.text));
        Err(self.error(diagnostic.label(name.span, "unknown type").help(help)))
    }

    /// A scalar type by name, which may be a type parameter of the function.
    pub(super) fn named_type(&mut self, name: ast::Name) -> Outcome<Type> {
        if let Ty::Scalar(ty) = self.type_named(name)?
            && let Some(ty) = self.infer.candidates(ty).only()
        {
            return Ok(ty);
        }
        let diagnostic =
            Diagnostic::error(format!("expected a scalar type, found `{}`", name.text));
        Err(self.error(diagnostic.label(name.span, "not allowed here")))
    }

    pub(super) fn unknown_for(&mut self, ty: Outcome<Type>) -> Unknown {
        self.infer.fresh(ty.map_or(TypeSet::ERROR, TypeSet::of))
    }

    pub(super) fn count(&mut self, syntax: &ast::Expr<'a>) -> Outcome<u64> {
        if self.outer_names.is_none() && self.names_a_variable(syntax) {
            return Err(self.error(Diagnostic::error("this must be a constant").label(syntax.span, "not known while compiling")
        .help("an array of run-time size is declared by itself, as in `let mut t = [0.0; n];`, and passed by reference")));
        }
        let count = self.constant_integer(syntax)?;
        u64::try_from(count).map_err(|_| {
            let diagnostic = Diagnostic::error("an extent cannot be negative");
            self.error(diagnostic.label(syntax.span, format!("this is {count}")))
        })
    }

    pub(super) fn within_limits(&mut self, ty: Ty, span: Span) -> Outcome<Ty> {
        let shapes = ty.shapes();
        self.check_rank(shapes.iter().map(Vec::len).max().unwrap_or(0), span)?;
        if shapes.len() > MAX_LEAVES {
            let message = format!("a value has more than the limit of {MAX_LEAVES} fields");
            return Err(self.error(Diagnostic::error(message).label(span, "nested ones count")));
        }
        if shapes.iter().map(|shape| room_for(shape)).fold(0, u64::saturating_add)
            > MAX_TABLE_ELEMENTS
        {
            return Err(self.too_many_elements(span));
        }
        Ok(ty)
    }

    pub(super) fn check_rank(&mut self, rank: usize, span: Span) -> Outcome<()> {
        if rank > MAX_RANK {
            let message = format!("an array has at most {MAX_RANK} axes");
            return Err(self.error(Diagnostic::error(message).label(span, format!("{rank} axes"))));
        }
        Ok(())
    }

    pub(super) fn too_many_elements(&mut self, span: Span) -> Reported {
        self.error(
            Diagnostic::error(format!(
                "arrays are larger than the limit of {MAX_TABLE_ELEMENTS} elements"
            ))
            .label(span, "too large")
            .help("pass a large array as a parameter"),
        )
    }
}

fn conversion_help(expected: TypeSet, found: TypeSet) -> Option<String> {
    if found == TypeSet::INTEGERS && expected.is_within(TypeSet::REALS) {
        Some("a floating-point literal has a point, as in `2.0`; `as` converts other values".into())
    } else if expected == TypeSet::BOOL {
        found.is_within(TypeSet::NUMBERS).then(|| "compare the number, as in `x != 0`".into())
    } else if found == TypeSet::BOOL {
        None
    } else {
        let target =
            expected.only().map(Type::name).or(found.is_within(TypeSet::HALVES).then_some("f32"));
        target.map(|ty| format!("nothing converts by itself; write `as {ty}`"))
    }
}
