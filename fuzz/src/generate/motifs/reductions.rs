//! Values that a loop folds into a result: sums, extremes and their positions.

use dslc::ir::Scalar;

use crate::generate::expressions::cast;
use crate::generate::{BOOL, Generator, INDEX, Ty, is_float, name_of};

impl Generator {
    /// A statement that folds a new term into `s`.
    pub(super) fn fold_into(&mut self, s: &str, ty: Ty) -> String {
        let e = self.value(ty);
        match self.rng.u32(..16) {
            0 => format!("{s} = ({s} + {e});"),
            1 => format!("{s} = {e} + {s};"),
            2 => format!("{s} -= {e};"),
            3 if is_float(ty) && self.relaxed => {
                format!("{s} *= if {} {{ 1.0 }} else {{ -1.0 }};", self.condition(0))
            }
            3 => format!("{s} *= {e};"),
            4 | 5 => format!("{s} = {}({s}, {e});", self.pick(&["min", "max"])),
            6 | 7 => {
                format!("if ({e}) {} {s} {{\n{s} = {e};\n}}", self.pick(&["<", ">", "<=", ">="]))
            }
            8 | 9 if !is_float(ty) => format!("{s} {}= {e};", self.pick(&["^", "|", "&"])),
            10 if self.mischievous() => format!("{s} = {e} - {s};"),
            11 => format!("{s} += {e};\n{s} += {};", self.value(ty)),
            12 => format!("{s} += {} * {};", self.place(ty, false), self.place(ty, false)),
            13 => format!("{s} = {s} * {} + {e};", self.invariant(ty)),
            14 if self.chance(50) => format!("{s} = ({s}) + {e};"),
            _ => format!("{s} += {e};"),
        }
    }

    pub(in crate::generate) fn accumulator(&mut self, ty: Ty) -> String {
        let initial = self.invariant(ty);
        self.carry("s", ty, &initial)
    }

    pub(super) fn reduction(&mut self) -> String {
        let ty = self.any_type();
        let s = if self.chance(8) {
            self.note_dependence();
            format!("{}[{}]", self.slice(ty, true), self.rng.u32(..3))
        } else {
            self.accumulator(ty)
        };
        let statement = self.fold_into(&s, ty);
        let statement = self.maybe_conditional(statement);
        self.leak(&s, ty);
        statement
    }

    pub(super) fn widening_reduction(&mut self) -> String {
        use Scalar::*;
        let wide = self.pick(&[I32, I32, U32, I64, U64, U16, I16]);
        let bits = self.pick(&[8, 8, 16, 32]);
        let [first, second] = [(); 2].map(|()| Ty::Scalar(Scalar::int(bits, self.rng.bool())));
        let (s, a) = (self.accumulator(Ty::Scalar(wide)), self.element(first));
        let statement = match self.rng.u32(..6) {
            0 => format!("{s} += {a} as {wide};"),
            1 => format!("{s} += abs_diff({a}, {}) as {wide};", self.element(first)),
            2 => format!("{s} += abs({a} as i32 - {} as i32) as {wide};", self.element(second)),
            3 => format!("if {a} > {} {{\n{s} += 1;\n}}", self.invariant(first)),
            _ => format!("{s} += {a} as {wide} * {} as {wide};", self.element(second)),
        };
        self.maybe_conditional(statement)
    }

    pub(super) fn any_or_all(&mut self) -> String {
        let (flag, test) = (self.accumulator(BOOL), self.rare_condition());
        match self.rng.u32(..6) {
            0 => format!("{flag} |= {test};"),
            1 => format!("{flag} = {flag} && !({test});"),
            2 => format!("{flag} ^= {test};"),
            3 => format!("{flag} = {flag} || ({test});"),
            4 => format!("if !{flag} {{\nbreak;\n}}\n{flag} = !({test});"),
            _ => format!("if {test} {{\n{flag} = {};\n}}", self.rng.bool()),
        }
    }

    pub(super) fn extremum_position(&mut self) -> String {
        let ((ty, value), t) = (self.typed_value(), self.fresh("t"));
        let (best, at_type) =
            (self.accumulator(ty), self.pick(&[INDEX, INDEX, Ty::Scalar(Scalar::U32), ty]));
        let (at, position) = (self.accumulator(at_type), self.position(at_type));
        let compare = self.pick(&["<", ">", "<=", ">="]);
        let test = self.pick(&[
            format!("{t} {compare} {best}"),
            format!("{t} {compare} {best}"),
            format!("{best} {compare} {t}"),
            format!("!({t} {compare} {best})"),
        ]);
        let statement = if self.chance(20) {
            format!(
                "if {test} {{\n{at} = {position};\n}}\n{best} = {}({best}, {t});",
                self.pick(&["min", "max"])
            )
        } else {
            format!("if {test} {{\n{best} = {t};\n{at} = {position};\n}}")
        };
        self.leak(&best, ty);
        self.maybe_conditional(format!("let {t}: {} = {value};\n{statement}", name_of(ty)))
    }

    /// The position alone, with the best key read again through it.
    pub(super) fn extremum_by_subscript(&mut self) -> String {
        let (ty, i, first) = (self.any_type(), self.counter(), self.pick(&["0", "0", "1"]));
        let (x, at) = (self.slice(ty, false), self.carry("at", INDEX, first));
        let mut sides = [format!("{x}[{i}]"), format!("{x}[{at}]")];
        self.rng.shuffle(&mut sides);
        let test = sides.join(self.pick(&[" < ", " <= "]));
        self.maybe_conditional(format!("if {test} {{\n{at} = {i};\n}}"))
    }

    /// What a search records about the place that it found.
    pub(super) fn position(&mut self, ty: Ty) -> String {
        let i = self.counter();
        match self.rng.u32(..6) {
            0 => cast(&format!("(4 * {i} + 1)"), INDEX, ty),
            1 => self.value(ty),
            _ => cast(&i, INDEX, ty),
        }
    }

    pub(super) fn last_match(&mut self) -> String {
        let ty = if self.rng.bool() { INDEX } else { self.any_type() };
        let (last, position) = (self.accumulator(ty), self.position(ty));
        let statement = format!("if {} {{\n{last} = {position};\n}}", self.rare_condition());
        self.leak(&last, ty);
        if self.chance(15) { format!("{last} = {position};") } else { statement }
    }
}
