//! Loops, their pragmas, and the variables that they carry.

use super::{Generator, INDEX, Ty, Variable, name_of};

#[derive(Clone, Default)]
pub(super) struct OpenLoop {
    pub counter: String,
    /// The counter stays below this.
    pub extent: String,
    /// A `continue` would skip the step.
    pub is_while: bool,
    /// Iterations may depend on each other through memory.
    has_dependence: bool,
    before: Vec<String>,
    /// The variables that the loop carries, to be stored once it ends.
    carried: Vec<Variable>,
}

impl Generator {
    pub(super) fn counter(&self) -> String {
        self.loops.last().map_or("0".into(), |open| open.counter.clone())
    }

    pub(super) fn note_dependence(&mut self) {
        self.loops.iter_mut().for_each(|open| open.has_dependence = true);
    }

    /// A variable that the innermost loop carries, and whose last value callers get to see.
    pub(super) fn carry(&mut self, stem: &str, ty: Ty, initial: &str) -> String {
        let variable = Variable { name: self.fresh(stem), ty };
        let declaration = format!("let mut {}: {} = {initial};", variable.name, name_of(ty));
        if self.loops.len() < 2 || self.chance(12) {
            self.prelude.push(declaration);
            self.results.push(variable.clone());
        } else {
            let levels = if self.loops.len() > 2 && self.chance(30) { 2 } else { 1 };
            let open = self.loops.iter_mut().nth_back(levels - 1).expect("a loop is open");
            open.before.push(declaration);
            open.carried.push(variable.clone());
        }
        variable.name
    }

    /// `depth` loops, one inside the other.
    pub(super) fn nest(&mut self, depth: u32) -> String {
        self.looped(|this| {
            if depth == 1 && this.is_textbook {
                return this.textbook_body();
            }
            if depth == 1 {
                let count = this.pick(&[1, 1, 1, 2, 2, 3, 4]);
                return this.block(count);
            }
            let [before, after] = [(); 2].map(|()| u32::from(!this.is_textbook && this.chance(20)));
            let before: Vec<_> = (0..before).map(|_| this.motif()).collect();
            [before.concat(), this.nest(depth - 1), this.block(after)].join("\n")
        })
    }

    pub(super) fn block(&mut self, motifs: u32) -> String {
        let visible = self.scope.len();
        let lines: Vec<_> = (0..motifs.min(self.fuel.max(1))).map(|_| self.motif()).collect();
        self.scope.truncate(visible);
        lines.join("\n")
    }

    /// A loop with a header of any form around what `body` makes.
    pub(super) fn looped(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let depth = self.loops.len();
        let (i, n) = (self.fresh(["i", "j", "l"][depth.min(2)]), self.extent());
        let is_plain = self.is_textbook && self.chance(90);
        let (start, end) = match is_plain {
            true if depth > 0 && self.chance(15) => self.triangle(&n),
            true => ("0".into(), n.clone()),
            false => self.bounds(&n),
        };
        let form = if is_plain { u32::MAX } else { self.rng.u32(..36) };
        let also = if form == 0 { " && " } else { "" };
        let is_while = form < 3 || form == 11;
        let visible = self.scope.len();
        self.loops.push(OpenLoop {
            counter: i.clone(),
            extent: n,
            is_while,
            ..OpenLoop::default()
        });
        let until = if form == 0 { format!("!({})", self.rare_condition()) } else { String::new() };
        let body = body(self);
        self.scope.truncate(visible);
        let mut open = self.loops.pop().expect("it was pushed above");
        let mut first = String::new();
        let (header, step) = match form {
            0..3 => {
                open.before.push(format!("let mut {i}: index = {start};"));
                open.carried.push(Variable { name: i.clone(), ty: INDEX });
                (format!("while {i} < {end}{also}{until}"), format!("{i} += 1;"))
            }
            3..6 => (format!("for {i} in ({start}..{end}).rev()"), String::new()),
            6 => (format!("for {i} in {start}..={end} - 1"), String::new()),
            7 | 8 => {
                let step =
                    if self.chance(25) { self.distance() } else { self.rng.u32(2..5).to_string() };
                (format!("for {i} in ({start}..{end}).step_by({step})"), String::new())
            }
            9 => {
                let ty = self.pick(&["u8", "i8", "u16", "i32", "u32", "u64"]);
                (
                    format!(
                        "for {i} in ({start}) as {ty} as index..{}({end}) as {ty} as index",
                        self.pick(&["", "", "="])
                    ),
                    String::new(),
                )
            }
            10 => {
                let shift = if self.rng.bool() { self.distance() } else { "5".into() };
                first = format!("let {i} = {i} + {shift};");
                (format!("for {i} in {start} - {shift}..{end} - {shift}"), String::new())
            }
            11 => {
                open.before.push(format!("let mut {i}: index = {end};"));
                first = format!("{i} -= 1;");
                (format!("while {i} {} {start}", self.pick(&[">", ">", "!="])), String::new())
            }
            _ => (format!("for {i} in {start}..{end}"), String::new()),
        };
        let pragmas = if is_plain { String::new() } else { self.pragmas(open.has_dependence) };
        let mut lines = open.before;
        lines.push(format!("{pragmas}\n{header} {{\n{first}\n{body}\n{step}\n}}"));
        for variable in open.carried {
            lines.push(format!("{} = {};", self.place(variable.ty, true), variable.name));
        }
        lines.join("\n")
    }

    fn extent(&mut self) -> String {
        let depth = self.loops.len();
        match self.rng.u32(..20) {
            0 => self.pick(&[1, 2, 3, 4, 8, 16, 17, 32, 40, 64]).to_string(),
            1..5 if depth > 0 => self.pick(&[2, 3, 3, 4, 5, 8, 16]).to_string(),
            1..6 if depth == 0 => {
                let ty = self.any_type();
                format!("{}.len()", self.slice(ty, false))
            }
            6 => self.declare("n".into(), INDEX),
            _ => self.declare(["n", "m", "k"][depth.min(2)].into(), INDEX),
        }
    }

    /// The part of `0..extent` on one side of an outer counter.
    fn triangle(&mut self, extent: &str) -> (String, String) {
        let outer = self.pick(&self.loops.clone()).counter;
        let edge = self.pick(&[format!("{outer} + 1"), outer]);
        if self.rng.bool() { (edge, extent.into()) } else { ("0".into(), edge) }
    }

    /// A range within `0..extent`, as a rule.
    fn bounds(&mut self, extent: &str) -> (String, String) {
        let (whole, is_inner) = (("0".to_owned(), extent.to_owned()), !self.loops.is_empty());
        match self.rng.u32(..24) {
            0 | 1 => ("1".into(), whole.1),
            2 => (self.rng.u32(..4).to_string(), format!("{extent} - {}", self.rng.u32(1..4))),
            3 => (self.distance(), whole.1),
            4 if is_inner => (self.counter(), whole.1),
            5 if is_inner => (whole.0, format!("min({} + 1, {extent})", self.counter())),
            6 if is_inner => {
                (whole.0, format!("min({} as index, {extent})", self.element(super::U8)))
            }
            _ => whole,
        }
    }

    pub(super) fn pragmas(&mut self, has_dependence: bool) -> String {
        if self.chance(40) {
            return String::new();
        }
        if self.chance(12) {
            let alone = [
                "unroll 2",
                "unroll 3",
                "unroll",
                "nounroll",
                "unroll_and_jam 2",
                "unroll_and_jam 3",
                "nounroll_and_jam",
            ];
            return format!("#pragma {}", self.pick(&alone));
        }
        let (width, count) = (1 << self.rng.u32(1..7), self.pick(&[1, 2, 2, 3, 4, 5]));
        // LLVM takes minutes over hundreds of masked lanes that are handled one by one.
        let count = count.min(64 / width);
        let mut options = vec![match self.rng.u32(..12) {
            0 | 1 if !has_dependence => "vectorize(assume_safety)".to_owned(),
            2..5 => format!("vectorize_width({width})"),
            5 => format!("vectorize_width({}, scalable)", self.pick(&[1, 2, 4, 8, 16])),
            6 => self
                .pick(&["vectorize_width_1", "vectorize_width(1)", "vectorize_width(fixed)"])
                .to_owned(),
            _ => "vectorize(enable)".to_owned(),
        }];
        if self.chance(35) {
            options.push(format!("interleave_count({count})"));
        }
        if self.chance(25) && options[0] != "vectorize_width(1)" {
            options.push(format!(
                "vectorize_predicate({})",
                self.pick(&["enable", "enable", "disable"])
            ));
        }
        if self.chance(8) {
            options.push(
                self.pick(&["distribute(enable)", "distribute(disable)", "unroll_count(2)"])
                    .to_owned(),
            );
        }
        format!("#pragma clang loop {}", options.join(" "))
    }
}
