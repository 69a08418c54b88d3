//! Takes the inputs from Rust, and hands back the outputs.

use regalloc2::VReg;

use super::Selector;
use crate::emit::sve::boundary::{DETAILS, Input, REGISTER_WORDS, output_register};
use crate::emit::sve::code::{GENERAL, Inst, Kind, Named};
use crate::emit::sve::writer::Names;
use crate::ir::{FailureId, Scalar, Value};
use crate::target::sve::template::sized;

impl Selector<'_> {
    pub(super) fn receive_inputs(&mut self) {
        let inputs = &self.boundary.inputs;
        let mut words: Vec<VReg> = Vec::new();
        words.resize_with(inputs.len().min(REGISTER_WORDS), || self.w.register(GENERAL));
        self.overflow = self.boundary.overflow().map(|_| self.w.register(GENERAL));
        let overflow = self.overflow.map(|array| (REGISTER_WORDS, array));
        let places = words.iter().copied().enumerate().chain(overflow);
        let defs = places.map(|(number, word)| Named::fixed(b'D', word, number)).collect();
        self.w.push(Inst { defs, kind: Kind::Effect, ..Inst::default() });
        for position in REGISTER_WORDS..inputs.len() {
            let names = self.overflow_element(position);
            words.push(self.w.load("ldr xD, [xA, xB, lsl #3]", names));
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
        let mut words = vec![self.index(0)];
        for &result in results {
            let register = self.get(result);
            words.push(self.move_if_float("fmov rD, fA", result, register));
        }
        self.leave(&words);
    }

    pub(super) fn fail(&mut self, site: FailureId, details: &[Value]) {
        let mut words = vec![self.index(i64::from(site.0) + 1)];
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
            words.push(self.index(0));
        }
        self.leave(&words);
    }

    fn leave(&mut self, words: &[VReg]) {
        for (position, &word) in words.iter().enumerate().skip(REGISTER_WORDS) {
            let names = self.overflow_element(position).with(b'V', word);
            self.w.effect("str xV, [xA, xB, lsl #3]", names);
        }
        // Tying a value itself to its output would claim that register for all of its life.
        let output = |(position, &word): (usize, &VReg)| {
            let copy = self.w.here("mov xD, xA", Names::of(&[word]));
            Named::fixed(b'A', copy, output_register(position))
        };
        let outputs = words.iter().enumerate().take(REGISTER_WORDS).map(output).collect();
        self.w.leave(outputs);
    }
}
