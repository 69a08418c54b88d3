//! Types as callers see them, and how they lie in memory.
//!
//! A *leaf* is one path through a type's fields to a scalar. The arrays on that path are the leaf's
//! axes, so `[Block; 3]` with `struct Block { scale: f16, quants: [u8; 16] }` has two leaves, of the
//! shapes `[3]` and `[3, 16]`. Wherever a value is a list of scalars, they come leaf by leaf.

use std::fmt;
use std::sync::Arc;

use crate::limits::{MAX_LEAVES, MAX_RANK, MAX_STRUCT_NESTING, MAX_TABLE_ELEMENTS};
use crate::{Half, Scalar, Span};

/// The type of one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Index,
    Scalar(Scalar),
    Half(Half),
}

impl Type {
    /// What holds it in a kernel.
    pub const fn scalar(self) -> Scalar {
        match self {
            Self::Index => Scalar::I64,
            Self::Scalar(scalar) => scalar,
            Self::Half(_) => Scalar::U16,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Scalar(scalar) => scalar.name(),
            Self::Half(half) => half.name(),
        }
    }

    pub fn bytes(self) -> u64 {
        (self.scalar().bits() / 8).into()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let others = [Self::Index, Self::Half(Half::F16), Self::Half(Half::Bf16)];
        Scalar::ALL.into_iter().map(Self::Scalar).chain(others)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|ty| ty.name() == name)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    Scalar(Type),
    Complex(Scalar),
    Array(Box<Self>, u64),
    Struct(Arc<Struct>),
    /// With no parts, `()`. It is laid out like a struct, but never lies in a caller's memory.
    Tuple(Vec<Self>),
}

/// It has C's layout on a 64-bit machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub fields: Vec<Field>,
    leaves: Vec<Leaf>,
    size: u64,
    nesting: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub doc: String,
    pub ty: DataType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub ty: Type,
    /// In bytes, of its first scalar.
    pub offset: u64,
    /// The extent of each axis, and the bytes from one of its elements to the next.
    pub axes: Vec<(u64, u64)>,
}

impl Leaf {
    pub fn shape(&self) -> Vec<u64> {
        self.axes.iter().map(|axis| axis.0).collect()
    }

    pub fn count(&self) -> u64 {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.0))
    }

    /// Of each of its scalars, in row-major order.
    pub fn offsets(&self) -> Vec<u64> {
        self.axes.iter().fold(vec![self.offset], |starts, &(extent, step)| {
            starts.iter().flat_map(|start| (0..extent).map(move |k| start + k * step)).collect()
        })
    }
}

impl Struct {
    /// The error says why there can be no such struct.
    pub fn new(name: String, doc: String, span: Span, fields: Vec<Field>) -> Result<Self, String> {
        if name == "Complex" || Type::named(&name).is_some() {
            return Err(format!("`{name}` is a built-in type"));
        }
        if fields.is_empty() || fields.len() > MAX_LEAVES {
            return Err(format!("a struct has from 1 to {MAX_LEAVES} fields"));
        }
        fields.iter().try_for_each(|field| field.ty.check_layout())?;
        let inner =
            fields.iter().filter_map(|field| field.ty.as_struct()).map(|inner| inner.nesting);
        let nesting = 1 + inner.max().unwrap_or(0);
        if nesting > MAX_STRUCT_NESTING {
            return Err(format!(
                "structs nest deeper than the limit of {MAX_STRUCT_NESTING} levels"
            ));
        }
        let whole = DataType::Tuple(fields.iter().map(|field| field.ty.clone()).collect());
        let leaves = whole.leaves();
        check_leaves(&leaves)?;
        Ok(Self { name, doc, span, fields, leaves, size: whole.size(), nesting })
    }

    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// Each field with its offset in bytes.
    pub fn layout(&self) -> impl Iterator<Item = (&Field, u64)> {
        self.fields.iter().zip(offsets(self.fields.iter().map(|field| &field.ty)))
    }
}

fn check_leaves(leaves: &[Leaf]) -> Result<(), String> {
    let scalars = leaves.iter().map(Leaf::count).fold(0, u64::saturating_add);
    if leaves.len() > MAX_LEAVES {
        Err(format!("with nested ones, a type has more than the limit of {MAX_LEAVES} fields"))
    } else if scalars > MAX_TABLE_ELEMENTS {
        Err(format!("a type has more than the limit of {MAX_TABLE_ELEMENTS} elements"))
    } else if leaves.iter().any(|leaf| leaf.axes.len() >= MAX_RANK) {
        Err(format!("with those of its fields, an array has at most {MAX_RANK} axes"))
    } else if leaves.iter().any(|leaf| leaf.count() == 0) {
        Err("an array of no elements has no layout in C".into())
    } else {
        Ok(())
    }
}

/// Where members of these types start, when each follows the one before.
fn offsets<'t>(members: impl Iterator<Item = &'t DataType>) -> impl Iterator<Item = u64> {
    members.scan(0_u64, |end, ty| {
        let offset = end.next_multiple_of(ty.align());
        *end = offset + ty.size();
        Some(offset)
    })
}

impl Default for DataType {
    fn default() -> Self {
        Self::Tuple(Vec::new())
    }
}

impl DataType {
    /// Arrays of these extents, the first outermost, around this type.
    #[must_use]
    pub fn in_arrays(self, shape: &[u64]) -> Self {
        shape.iter().rev().fold(self, |inner, &extent| Self::Array(Box::new(inner), extent))
    }

    /// The inverse of [`Self::in_arrays`].
    pub fn without_arrays(&self) -> (&Self, Vec<u64>) {
        let (mut element, mut shape) = (self, Vec::new());
        while let Self::Array(inner, extent) = element {
            shape.push(*extent);
            element = inner;
        }
        (element, shape)
    }

    /// The struct that this is, or is an array of.
    pub fn as_struct(&self) -> Option<&Arc<Struct>> {
        if let Self::Struct(inner) = self.without_arrays().0 { Some(inner) } else { None }
    }

    /// The parts of a tuple, or else this type alone.
    pub fn parts(&self) -> &[Self] {
        if let Self::Tuple(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// The inverse of [`Self::parts`].
    pub fn of_parts(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Tuple(parts) }
    }

    /// Fails, with the reason, unless a caller can hold values of this type.
    pub fn check_layout(&self) -> Result<(), String> {
        if let Self::Tuple(_) = self.without_arrays().0 {
            return Err("a tuple has no layout in C; declare a struct".into());
        }
        check_leaves(&self.leaves())
    }

    /// In bytes. It saturates, for a type that [`Self::check_layout`] refuses.
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(ty) => ty.bytes(),
            Self::Complex(part) => 2 * Type::Scalar(*part).bytes(),
            Self::Array(element, extent) => element.size().saturating_mul(*extent),
            Self::Struct(inner) => inner.size,
            Self::Tuple(parts) => {
                let ends = offsets(parts.iter()).zip(parts).map(|(at, part)| at + part.size());
                ends.last().unwrap_or(0).next_multiple_of(self.align())
            }
        }
    }

    pub fn align(&self) -> u64 {
        let leaves = self.leaves();
        leaves.iter().map(|leaf| leaf.ty.bytes()).max().unwrap_or(1)
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let scalar = |ty, offset| Leaf { ty, offset, axes: Vec::new() };
        match self {
            Self::Scalar(ty) => vec![scalar(*ty, 0)],
            Self::Complex(part) => {
                [0, self.size() / 2].map(|at| scalar(Type::Scalar(*part), at)).into()
            }
            Self::Struct(inner) => inner.leaves.clone(),
            Self::Array(element, extent) => {
                let (mut leaves, step) = (element.leaves(), element.size());
                leaves.iter_mut().for_each(|leaf| leaf.axes.insert(0, (*extent, step)));
                leaves
            }
            Self::Tuple(parts) => {
                let placed = parts.iter().zip(offsets(parts.iter())).flat_map(|(part, at)| {
                    part.leaves()
                        .into_iter()
                        .map(move |leaf| Leaf { offset: at + leaf.offset, ..leaf })
                });
                placed.collect()
            }
        }
    }

    /// The type and offset of each scalar of a value.
    pub fn scalars(&self) -> Vec<(Type, u64)> {
        let each = |leaf: Leaf| leaf.offsets().into_iter().map(move |offset| (leaf.ty, offset));
        self.leaves().into_iter().flat_map(each).collect()
    }

    pub fn holds(&self, test: impl Fn(Type) -> bool) -> bool {
        self.leaves().iter().any(|leaf| test(leaf.ty))
    }
}

/// As the kernel language writes it.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(ty) => ty.fmt(f),
            Self::Complex(part) => write!(f, "Complex<{part}>"),
            Self::Array(element, extent) => write!(f, "[{element}; {extent}]"),
            Self::Struct(inner) => f.write_str(&inner.name),
            Self::Tuple(parts) => {
                write!(f, "({})", parts.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// How an argument reaches a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// `&T`
    Reference {
        mutable: bool,
    },
    /// `&[T]`, with or without a shape.
    Slice {
        mutable: bool,
    },
}

impl Passing {
    pub fn is_mutable(self) -> bool {
        matches!(self, Self::Reference { mutable: true } | Self::Slice { mutable: true })
    }

    pub fn is_slice(self) -> bool {
        matches!(self, Self::Slice { .. })
    }
}

/// What an exported copy of a generic kernel is a copy of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generic {
    pub name: String,
    /// Each type parameter, and the type that it stands for here.
    pub arguments: Vec<(String, Type)>,
}

/// A `const` item of a kernel file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedConstant {
    pub name: String,
    pub doc: String,
    pub ty: DataType,
    pub scalars: Vec<crate::typed::Constant>,
}
