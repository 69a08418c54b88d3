//! Takes the inputs from Rust, and hands back the outputs.

use regalloc2::VReg;

use super::Selector;
use crate::emit::sve::boundary::{DETAILS, Input, REGISTER_WORDS};
use crate::emit::sve::code::{GENERAL, Inst, Named};
use crate::emit::sve::writer::Names;
use crate::ir::{FailureId, Number, Scalar, Value};
use crate::target::sve::{scalar_constant, template::sized};

impl Selector<'_> {
    pub(super) fn receive_inputs(&mut self) {
        let inputs = &self.boundary.inputs;
        let mut words: Vec<VReg> = Vec::new();
        words.resize_with(inputs.len().min(REGISTER_WORDS), || self.w.register(GENERAL));
        self.overflow = self.boundary.overflow().map(|_| self.w.register(GENERAL));
        let overflow = self.overflow.map(|array| (REGISTER_WORDS, array));
        let places = words.iter().copied().enumerate().chain(overflow);
        let defs = places.map(|(number, word)| Named::fixed(b'D', word, number)).collect();
        self.w.push(Inst { defs, has_effect: true, ..Inst::default() });
        for position in REGISTER_WORDS..inputs.len() {
            let names = self.overflow_element(position);
            words.push(self.w.here("ldr xD, [xA, xB, lsl #3]", names));
        }
        self.inputs = inputs.iter().copied().zip(words).collect();

        let scalars = inputs.iter().filter(|input| matches!(input, Input::Scalar(_)));
        for (input, &param) in scalars.zip(&self.f.body.params) {
            let register = self.move_if_float("fmov fD, rA", param, self.inputs[input]);
            self.set_all(&[param], &[register]);
        }
    }

    fn overflow_element(&mut self, position: usize) -> Names {
        let array = self.overflow.expect("there are more words than registers");
        Names::of(&[array, self.index(position as i64)])
    }

    fn move_if_float(&mut self, template: &str, value: Value, register: VReg) -> VReg {
        let ty = self.f.elem(value);
        if ty.is_float() { self.w.pure(&sized(template, ty.bits()), &[register]) } else { register }
    }

    pub(super) fn succeed(&mut self, results: &[Value]) {
        let mut words = vec![self.status(0)];
        for &result in results {
            let register = self.get(result);
            words.push(self.move_if_float("fmov rD, fA", result, register));
        }
        self.leave(&words);
    }

    pub(super) fn fail(&mut self, site: FailureId, details: &[Value]) {
        let mut words = vec![self.status(i64::from(site.0) + 1)];
        for &detail in details {
            let extension = match self.f.elem(detail) {
                Scalar::I64 | Scalar::U64 => "",
                ty if ty.is_signed() => "sxtw xD, wA",
                _ => "mov wD, wA",
            };
            let register = self.get(detail);
            words.push(self.w.pure(extension, &[register]));
        }
        while words.len() <= DETAILS {
            words.push(self.status(0));
        }
        self.leave(&words);
    }

    /// A constant that is made on the spot, so that no register holds it all the way here.
    fn status(&mut self, value: i64) -> VReg {
        let number = Number::int(Scalar::I64, value.into());
        self.w.here(&scalar_constant(number), Names::default())
    }

    fn leave(&mut self, words: &[VReg]) {
        for (position, &word) in words.iter().enumerate().skip(REGISTER_WORDS) {
            let names = self.overflow_element(position).with(b'V', word);
            self.w.effect("str xV, [xA, xB, lsl #3]", names);
        }
        let in_registers = words.iter().enumerate().take(REGISTER_WORDS);
        self.w
            .leave(in_registers.map(|(number, &word)| Named::fixed(b'A', word, number)).collect());
    }
}
