//! Ranges against Rust's iterators, and random control flow against a direct evaluation.

use fastrand::Rng;

use super::*;

#[test]
fn ranges_count_as_in_rust() {
    type Steps = Box<dyn Iterator<Item = i128>>;
    fn last(a: i128, b: i128, k: i128) -> i128 {
        a + (b - 1 - a).div_euclid(k) * k
    }
    fn up(from: i128, end: i128, k: i128) -> Steps {
        Box::new((0..).map(move |t| from + t * k).take_while(move |&i| i < end))
    }
    fn down(from: i128, low: i128, k: i128) -> Steps {
        Box::new((0..).map(move |t| from - t * k).take_while(move |&i| i >= low))
    }
    type Reference = fn(i128, i128, i128) -> Steps;
    let adapters: [(&str, Reference); 6] = [
        ("", |a, b, _| up(a, b, 1)),
        (".rev()", |a, b, _| down(b - 1, a, 1)),
        (".step_by(k)", up),
        (".rev().step_by(k)", |a, b, k| down(b - 1, a, k)),
        (".step_by(k).rev()", |a, b, k| down(last(a, b, k), a, k)),
        (".step_by(k).step_by(2)", |a, b, k| up(a, b, 2 * k)),
    ];
    for ty in [Scalar::I64, Scalar::I8] {
        let edges = [ty.lowest(), ty.lowest() + 1, -3, 0, 1, 7, ty.highest() - 2, ty.highest()];
        for ((adapter, reference), (dots, extra)) in
            adapters.iter().flat_map(|adapter| [(adapter, ("..", 0)), (adapter, ("..=", 1))])
        {
            let kernel = Kernel::new(&format!(
                "kernel f(a: {ty}, b: {ty}, step: {ty}, seen: &mut [i64]) -> index {{
                    let (k, mut n) = (step as index, 0);
                    for i in (a as index{dots}b as index){adapter} {{
                        if n == seen.len() {{ break; }}
                        seen[n] = i as i64;
                        n += 1;
                    }}
                    n
                }}"
            ));
            for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                for k in [1, 2, 3, ty.highest()] {
                    let outcome = kernel.run(&[&[a], &[b], &[k], &[0; 6]]);
                    let count = results(&outcome).unwrap()[0].as_int() as usize;
                    let expected: Vec<_> = reference(a, b + extra, k).take(6).collect();
                    assert_eq!(
                        array(&outcome, 3)[..count],
                        expected,
                        "({a}{dots}{b}){adapter}, k = {k}"
                    );
                }
            }
        }
    }
    check("kernel f(k: index) { for i in (0..0).step_by(k) {} }", &[&[0]], "the step 0 is below 1");
}

#[test]
fn a_range_is_evaluated_once() {
    let text = "kernel f() -> index { let mut n = 3; for mut i in 0..n { i += 5; n += i; } n }";
    check(text, &[], "21");
}

#[test]
fn an_endless_loop_needs_no_result_after_it() {
    let text = "kernel f(mut n: u32) -> u32 { while true { if n % 7 == 0 { return n; } n += 1; } }";
    check(text, &[&[15]], "21");
}

/// The variables, which only grow in number, and the values stored so far.
#[derive(Default)]
struct State {
    variables: Vec<i32>,
    log: Vec<i128>,
}

enum Exit {
    Break,
    Continue,
    Return(i32),
}

type Meaning = Box<dyn Fn(&mut State) -> Result<i32, Exit>>;

/// A piece of source text, and what it does.
struct Piece(String, Meaning);

struct Generator {
    rng: Rng,
    visible: Vec<usize>,
    declared: usize,
    in_loop: bool,
    helpers: String,
}

const LOG: usize = 64;

impl Generator {
    fn variable(&mut self) -> usize {
        self.visible[self.rng.usize(..self.visible.len())]
    }

    fn declare(&mut self) -> usize {
        self.visible.push(self.declared);
        self.declared += 1;
        self.declared - 1
    }

    fn value(&mut self, depth: u32) -> Piece {
        match self.rng.u32(..if depth == 0 { 2 } else { 7 }) {
            0 => {
                let number = self.rng.i32(0..100);
                Piece(format!("{number}i32"), Box::new(move |_| Ok(number)))
            }
            1 | 2 => {
                let v = self.variable();
                Piece(format!("v{v}"), Box::new(move |state| Ok(state.variables[v])))
            }
            3 | 4 => {
                let [Piece(a, left), Piece(b, right)] = [(); 2].map(|()| self.value(depth - 1));
                let meaning = move |s: &mut _| Ok(left(s)?.wrapping_mul(3).wrapping_add(right(s)?));
                Piece(format!("({a} * 3 + {b})"), Box::new(meaning))
            }
            5 => {
                let Piece(text, meaning) = self.branches(depth - 1, true);
                Piece(format!("({text})"), meaning)
            }
            _ => self.call(depth - 1),
        }
    }

    fn call(&mut self, depth: u32) -> Piece {
        let Piece(text, argument) = self.value(0);
        let outer = (std::mem::take(&mut self.visible), std::mem::take(&mut self.in_loop));
        let param = self.declare();
        let Piece(body_text, body) = self.block(depth, true);
        (self.visible, self.in_loop) = outer;
        self.helpers +=
            &format!("fn h{param}(mut v{param}: i32, log: &mut [i32]) -> i32 {body_text}\n");
        let meaning = move |state: &mut State| {
            state.variables[param] = argument(state)?;
            let (Ok(result) | Err(Exit::Return(result))) = body(state) else { unreachable!() };
            Ok(result)
        };
        Piece(format!("h{param}({text}, log)"), Box::new(meaning))
    }

    /// A condition that holds about once in `odds` times.
    fn condition(&mut self, depth: u32, odds: i32) -> Piece {
        if depth > 0 && self.rng.u32(..4) == 0 {
            let [Piece(a, left), Piece(b, right)] =
                [(); 2].map(|()| self.condition(depth - 1, odds));
            let is_or = self.rng.bool();
            let meaning =
                move |s: &mut _| if left(s)? == is_or as i32 { Ok(is_or as i32) } else { right(s) };
            return Piece(
                format!("({a} {} {b})", if is_or { "||" } else { "&&" }),
                Box::new(meaning),
            );
        }
        let (Piece(text, value), rest) = (self.value(depth), self.rng.i32(0..odds));
        let meaning = move |state: &mut _| Ok(((value(state)? & 255) % odds == rest).into());
        Piece(format!("({text} & 255) % {odds} == {rest}"), Box::new(meaning))
    }

    fn branches(&mut self, depth: u32, gives_value: bool) -> Piece {
        let is_long = self.rng.u32(..8) == 0;
        let (count, odds, depth) =
            if is_long { (16, 12, depth.min(1)) } else { (self.rng.usize(1..3), 2, depth) };
        let arms: Vec<_> = (0..count)
            .map(|_| (self.condition(depth, odds), self.block(depth, gives_value)))
            .collect();
        let Piece(last_text, last) = self.block(depth, gives_value);
        let text: String =
            arms.iter().map(|(c, body)| format!("if {} {} else ", c.0, body.0)).collect();
        let meaning = move |state: &mut _| {
            for (condition, body) in &arms {
                if condition.1(state)? == 1 {
                    return body.1(state);
                }
            }
            last(state)
        };
        Piece(text + &last_text, Box::new(meaning))
    }

    fn exit(&mut self) -> Piece {
        match self.rng.u32(..if self.in_loop { 3 } else { 1 }) {
            0 => {
                let Piece(text, value) = self.value(0);
                Piece(format!("return {text};"), Box::new(move |s| Err(Exit::Return(value(s)?))))
            }
            1 => Piece("break;".into(), Box::new(|_| Err(Exit::Break))),
            _ => Piece("continue;".into(), Box::new(|_| Err(Exit::Continue))),
        }
    }

    fn a_loop(&mut self, depth: u32) -> Piece {
        let (outer, was_in_loop) = (self.visible.len(), std::mem::replace(&mut self.in_loop, true));
        let v = self.declare();
        let Piece(text, body) = self.block(depth, false);
        self.visible.truncate(outer);
        self.in_loop = was_in_loop;
        let text = match self.rng.bool() {
            true => format!("for i in 0..3 {{ let mut v{v} = i as i32; {text} }}"),
            false => format!("let mut i = 0; while i < 3 {{ let mut v{v} = i; i += 1; {text} }}"),
        };
        let meaning = move |state: &mut State| {
            for counter in 0..3 {
                state.variables[v] = counter;
                match body(state) {
                    Ok(_) | Err(Exit::Continue) => {}
                    Err(Exit::Break) => break,
                    returned => return returned,
                }
            }
            Ok(0)
        };
        Piece(text, Box::new(meaning))
    }

    fn statement(&mut self, depth: u32) -> Piece {
        match self.rng.u32(..if depth == 0 { 6 } else { 8 }) {
            choice @ (0 | 1) => {
                let Piece(text, value) = self.value(depth);
                let (start, v) =
                    if choice == 0 { ("let mut ", self.declare()) } else { ("", self.variable()) };
                let meaning = move |s: &mut State| value(s).inspect(|&new| s.variables[v] = new);
                Piece(format!("{start}v{v} = {text};"), Box::new(meaning))
            }
            2 => {
                let Piece(text, value) = self.value(depth);
                let meaning = move |s: &mut State| value(s).inspect(|&new| s.log.push(new.into()));
                Piece(format!("record({text}, log);"), Box::new(meaning))
            }
            3..6 => {
                let (Piece(test, condition), Piece(text, exit)) =
                    (self.condition(0, 16), self.exit());
                let meaning = move |s: &mut _| if condition(s)? == 1 { exit(s) } else { Ok(0) };
                Piece(format!("if {test} {{ {text} }}"), Box::new(meaning))
            }
            6 => self.branches(depth - 1, false),
            _ => self.a_loop(depth - 1),
        }
    }

    fn block(&mut self, depth: u32, gives_value: bool) -> Piece {
        let outer = self.visible.len();
        let is_long = self.rng.u32(..12) == 0;
        let (count, inner) = if is_long { (36, 0) } else { (self.rng.usize(..4), depth) };
        let mut pieces: Vec<_> = (0..count).map(|_| self.statement(inner)).collect();
        if self.rng.u32(..6) == 0 {
            pieces.push(self.exit());
        } else if gives_value {
            pieces.push(self.value(depth));
        }
        self.visible.truncate(outer);
        let text: Vec<_> = pieces.iter().map(|piece| piece.0.as_str()).collect();
        let text = format!("{{\n{}\n}}", text.join("\n"));
        Piece(text, Box::new(move |state| pieces.iter().try_fold(0, |_, piece| piece.1(state))))
    }
}

#[test]
fn random_control_flow_does_what_it_says() {
    let record = format!(
        "fn record(value: i32, log: &mut [i32]) {{ if log[0] < {LOG} {{ log[0] += 1; log[log[0]] = value; }} }}"
    );
    for seed in 0..150 {
        let (visible, helpers) = (vec![0, 1], record.clone());
        let mut generator =
            Generator { rng: Rng::with_seed(seed), visible, declared: 2, in_loop: false, helpers };
        let Piece(body, meaning) = generator.block(3, true);
        let text = format!(
            "{}kernel k(mut v0: i32, mut v1: i32, log: &mut [i32]) -> i32 {body}",
            generator.helpers
        );
        let kernel = Kernel::new(&text);
        for _ in 0..12 {
            let variables = (0..generator.declared).map(|_| generator.rng.i32(0..256)).collect();
            let mut state = State { variables, ..State::default() };
            let [a, b] = [0, 1].map(|v| [state.variables[v].into()]);
            let outcome = kernel.run(&[&a, &b, &[0; LOG + 1]]);
            let (Ok(result) | Err(Exit::Return(result))) = meaning(&mut state) else {
                unreachable!()
            };
            state.log.truncate(LOG);
            let log = array(&outcome, 2);
            let found = (results(&outcome).unwrap()[0].as_int(), &log[1..=log[0] as usize]);
            assert!(found == (result.into(), &state.log[..]), "on {a:?} and {b:?}:\n{text}");
        }
    }
}
