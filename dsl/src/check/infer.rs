//! Type inference. An unknown type is the set of types that it could still be, and making two
//! types equal intersects their sets.

use std::fmt;

use crate::typed::Type;
use crate::{Half, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeSet(u16);

impl TypeSet {
    /// The type of something wrong. It agrees with every type, so one mistake gives one error.
    pub const ERROR: Self = Self(0);
    pub const INDEX: Self = Self::of(Type::Index);
    pub const BOOL: Self = Self::scalars(Scalar::Bool, Scalar::Bool);
    pub const FLOATS: Self = Self::scalars(Scalar::F32, Scalar::F64);
    pub const INTEGERS: Self = Self::scalars(Scalar::I8, Scalar::U64).or(Self::INDEX);
    pub const NUMBERS: Self = Self::INTEGERS.or(Self::FLOATS);
    pub const SIGNED: Self =
        Self::scalars(Scalar::I8, Scalar::I64).or(Self::INDEX).or(Self::FLOATS);
    pub const BITS: Self = Self::INTEGERS.or(Self::BOOL);
    pub const ORDERED: Self = Self::NUMBERS.or(Self::BOOL);
    pub const HALVES: Self = Self::of(Type::Half(Half::F16)).or(Self::of(Type::Half(Half::Bf16)));
    pub const REALS: Self = Self::FLOATS.or(Self::HALVES);
    pub const ANY: Self = Self::ORDERED.or(Self::HALVES);

    pub const fn of(ty: Type) -> Self {
        match ty {
            Type::Index => Self(1 << Scalar::ALL.len()),
            Type::Half(half) => Self(2 << Scalar::ALL.len() << half as u16),
            Type::Scalar(scalar) => Self::scalars(scalar, scalar),
        }
    }

    const fn scalars(first: Scalar, last: Scalar) -> Self {
        Self((2 << last as u16) - (1 << first as u16))
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_within(self, other: Self) -> bool {
        self != Self::ERROR && self.0 & !other.0 == 0
    }

    pub fn contains(self, ty: Type) -> bool {
        Self::of(ty).is_within(self)
    }

    pub fn iter(self) -> impl Iterator<Item = Type> {
        Type::all().filter(move |&ty| self.contains(ty))
    }

    pub fn only(self) -> Option<Type> {
        Type::all().nth(self.0.is_power_of_two().then(|| self.0.trailing_zeros() as usize)?)
    }

    /// The type to take when nothing else decides.
    fn fallback(self) -> Option<Type> {
        let preferred = [Type::Index, Type::Scalar(Scalar::F64)];
        preferred.into_iter().chain(Type::all()).find(|&ty| self.contains(ty))
    }
}

impl FromIterator<Type> for TypeSet {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        types.into_iter().map(Self::of).fold(Self::ERROR, Self::or)
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::ERROR | Self::ANY => "a scalar",
            Self::INTEGERS => "an integer",
            Self::FLOATS | Self::REALS => "a floating-point number",
            Self::ORDERED => "a number or `bool`",
            Self::NUMBERS => "a number",
            Self::SIGNED => "a signed number",
            Self::BITS => "an integer or `bool`",
            Self(bits) if bits == Self::SIGNED.0 & Self::INTEGERS.0 => "a signed integer",
            _ => {
                let names: Vec<_> = self.iter().map(|ty| format!("`{ty}`")).collect();
                return f.write_str(&names.join(" or "));
            }
        })
    }
}

/// A scalar type that may not be known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown(usize);

/// Classes of equal types, as a union-find forest.
#[derive(Clone, Default)]
pub struct Inference {
    parents: Vec<usize>,
    sets: Vec<TypeSet>,
}

impl Inference {
    pub fn fresh(&mut self, set: TypeSet) -> Unknown {
        self.parents.push(self.sets.len());
        self.sets.push(set);
        Unknown(self.sets.len() - 1)
    }

    pub fn known(&mut self, ty: Type) -> Unknown {
        self.fresh(TypeSet::of(ty))
    }

    fn root(&mut self, Unknown(mut at): Unknown) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    /// The candidates that `unknown` was made with, or has since narrowed on its own.
    pub fn own_candidates(&self, unknown: Unknown) -> TypeSet {
        self.sets[unknown.0]
    }

    pub fn candidates(&mut self, unknown: Unknown) -> TypeSet {
        let root = self.root(unknown);
        self.sets[root]
    }

    /// Keeps the candidates that are in `set`. If there are none, changes nothing and gives false.
    pub fn narrow(&mut self, unknown: Unknown, set: TypeSet) -> bool {
        let root = self.root(unknown);
        let common = TypeSet(self.sets[root].0 & set.0);
        if common == TypeSet::ERROR {
            return set == TypeSet::ERROR || self.sets[root] == TypeSet::ERROR;
        }
        self.sets[root] = common;
        true
    }

    pub fn unify(&mut self, a: Unknown, b: Unknown) -> bool {
        let (root_a, root_b) = (self.root(a), self.root(b));
        let (set_a, set_b) = (self.sets[root_a], self.sets[root_b]);
        if set_a == TypeSet::ERROR || set_b == TypeSet::ERROR {
            // A literal beside something wrong must not fall back to a type that it cannot fit.
            for root in [root_a, root_b] {
                if self.sets[root].only().is_none() {
                    self.sets[root] = TypeSet::ERROR;
                }
            }
            return true;
        }
        let agree = self.narrow(a, set_b);
        if agree {
            self.parents[root_b] = root_a;
        }
        agree
    }

    /// Makes the final choice. `None` follows an error.
    pub fn decide(&mut self, unknown: Unknown) -> Option<Type> {
        let ty = self.candidates(unknown).fallback()?;
        self.narrow(unknown, TypeSet::of(ty));
        Some(ty)
    }
}
