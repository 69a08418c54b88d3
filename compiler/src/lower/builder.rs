//! The builder that lowering uses.

use std::ops::{Deref, DerefMut};

use crate::ir::{Block, Builder, FpFlags, Function, Op, Scalar, Type, Value};

/// Gives each operation the flags of the source expression that is being lowered.
pub(super) struct SourceBuilder {
    builder: Builder,
    pub flags: FpFlags,
}

impl SourceBuilder {
    pub fn new(builder: Builder) -> Self {
        Self { builder, flags: FpFlags::empty() }
    }

    pub fn finish(self, body: Block) -> Function {
        self.builder.finish(body)
    }

    // These two are here so that their arguments may read the builder.
    pub fn int(&mut self, ty: impl Into<Type>, value: i128) -> Value {
        self.builder.int(ty, value)
    }

    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        self.builder.float(ty, value)
    }

    pub fn typed(&mut self, op: Op, args: &[Value], ty: impl Into<Type>) -> Value {
        self.builder.typed_with(op, args, ty, self.flags)
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.builder.op_with(op, args, self.flags)
    }

    pub fn cast(&mut self, op: Op, value: Value, elem: Scalar) -> Value {
        self.typed(op, &[value], self.ty(value).with_elem(elem))
    }

    pub fn convert(&mut self, value: Value, elem: Scalar) -> Value {
        self.cast(Op::Convert, value, elem)
    }
}

impl Deref for SourceBuilder {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for SourceBuilder {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
