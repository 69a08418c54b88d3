//! Number literals and the constants of types.

use super::Outcome;
use super::body::{Body, Pending};
use super::infer::{TypeSet, Unknown};
use super::types::Ty;
use crate::syntax::ast;
use crate::typed::{Constant, ExprKind, Type};
use crate::{Diagnostic, FpFlags, Scalar, Span};

/// A literal whose type may not be known yet.
pub struct Literal<'a> {
    slot: usize,
    digits: &'a str,
    radix: u32,
    negative: bool,
    ty: Unknown,
    span: Span,
}

impl<'a> Body<'a, '_> {
    /// The minus sign is part of the literal, so that `-128` fits `i8`.
    pub(super) fn number(
        &mut self,
        text: &'a str,
        negative: bool,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let (radix, rest) = match text.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0o", rest)) => (8, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (10, text),
        };
        let in_digits = |c: char| {
            c.is_digit(radix) || c == '_' || radix == 10 && matches!(c, '.' | 'e' | 'E' | '+' | '-')
        };
        let (digits, suffix) = rest.split_at(rest.find(|c| !in_digits(c)).unwrap_or(rest.len()));
        let is_float = radix == 10 && digits.contains(['.', 'e', 'E']);
        let allowed = match (is_float, radix == 10 && !suffix.is_empty()) {
            (true, _) => TypeSet::REALS,
            (false, true) => TypeSet::NUMBERS,
            (false, false) => TypeSet::INTEGERS,
        };
        let candidates = match suffix {
            "" => Some(allowed),
            _ => allowed.iter().find(|ty| ty.name() == suffix).map(TypeSet::of),
        };
        let is_valid = match is_float {
            true => digits.replace('_', "").parse::<f64>().is_ok(),
            false => digits.contains(|c: char| c.is_digit(radix)),
        };
        let Some(candidates) = candidates.filter(|_| is_valid) else {
            let help = match suffix {
                "usize" | "isize" => "the type of positions is `index`, and it needs no suffix",
                _ => "numbers look like `12`, `0xff`, `1.5e-3` or, with a type, `1.0f32`",
            };
            let message = format!("`{text}` is not a number");
            return Err(self.error(Diagnostic::error(message).label(span, "").help(help)));
        };
        let (slot, ty) = (self.constants.len(), self.infer.fresh(candidates));
        self.constants.push(Constant::from_bool(false));
        self.pending.push(Pending::Literal(Literal { slot, digits, radix, negative, ty, span }));
        Ok((ExprKind::Constant(slot), Ty::Scalar(ty)))
    }

    pub(super) fn settle_literal(&mut self, literal: Literal) {
        let Some(ty) = self.infer.decide(literal.ty) else { return };
        let scalar = ty.scalar();
        let sign = if literal.negative { "-" } else { "" };
        let text = format!("{sign}{}", literal.digits.replace('_', ""));
        let value = if let Type::Half(half) = ty {
            let bits = text.parse().ok().map(|value| half.encode_f64(value));
            bits.filter(|&bits| half.decode(bits).is_finite())
                .map(|bits| Constant::from_int(scalar, bits.into()))
        } else if scalar.is_float() {
            // Parsed in its own type, because rounding twice can be off by one unit.
            let value = if scalar == Scalar::F32 {
                text.parse::<f32>().map(f64::from)
            } else {
                text.parse()
            };
            value
                .ok()
                .filter(|value| value.is_finite())
                .map(|value| Constant::from_float(scalar, value))
        } else {
            let value = i128::from_str_radix(&text, literal.radix).ok();
            let value = value.filter(|value| (scalar.lowest()..=scalar.highest()).contains(value));
            value.map(|value| Constant::from_int(scalar, value))
        };
        match value {
            Some(value) => self.constants[literal.slot] = value,
            None => {
                let label = if TypeSet::REALS.contains(ty) {
                    format!("beyond `{ty}::MAX`")
                } else {
                    format!("the range is {}..={}", scalar.lowest(), scalar.highest())
                };
                let message = format!("this number does not fit `{ty}`");
                self.error(Diagnostic::error(message).label(literal.span, label));
            }
        }
    }

    /// A constant whose type is known.
    pub(super) fn constant(&mut self, ty: Type, value: Constant, span: Span) -> (ExprKind, Ty) {
        if value.ty.is_float() && value.float().is_infinite() && self.flags.contains(FpFlags::NINF)
        {
            self.warn(
                Diagnostic::warning("an infinity is used under `ninf`")
                    .label(span, "operations here assume that no value is infinite")
                    .help(format!("use `{ty}::MAX` or `{ty}::MIN`, or add `no_ninf`")),
            );
        }
        self.constants.push(value);
        (ExprKind::Constant(self.constants.len() - 1), Ty::Scalar(self.infer.known(ty)))
    }

    /// `T::MAX` and the like.
    pub(super) fn associated(
        &mut self,
        ty: ast::Name,
        name: ast::Name,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let ty = self.named_type(ty)?;
        let known = if let Type::Half(_) = ty { Vec::new() } else { constants_of(ty.scalar()) };
        if let Some(&(_, value)) = known.iter().find(|(each, _)| *each == name.text) {
            return Ok(self.constant(ty, value, span));
        }
        let names: Vec<_> = known.iter().map(|(name, _)| format!("`{name}`")).collect();
        let help = (!names.is_empty()).then(|| format!("it has {}", names.join(", ")));
        let diagnostic = Diagnostic::error(format!("`{ty}` has no constant `{}`", name.text));
        Err(self.error(Diagnostic { help, ..diagnostic.label(name.span, "unknown constant") }))
    }
}

fn constants_of(ty: Scalar) -> Vec<(&'static str, Constant)> {
    let (max, epsilon) = match ty {
        Scalar::Bool => return Vec::new(),
        Scalar::F32 => (f32::MAX.into(), f32::EPSILON.into()),
        Scalar::F64 => (f64::MAX, f64::EPSILON),
        _ => {
            let limits = [("MIN", ty.lowest()), ("MAX", ty.highest())];
            return limits.map(|(name, value)| (name, Constant::from_int(ty, value))).into();
        }
    };
    let values = [
        ("MIN", -max),
        ("MAX", max),
        ("INFINITY", f64::INFINITY),
        ("NEG_INFINITY", f64::NEG_INFINITY),
        ("NAN", f64::NAN),
        ("EPSILON", epsilon),
        ("PI", std::f64::consts::PI),
    ];
    values.map(|(name, value)| (name, Constant::from_float(ty, value))).into()
}
