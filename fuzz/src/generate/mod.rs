//! Makes well-typed kernels from a seed, leaning toward loops that vectorize.
//!
//! A kernel is a few loops or nests, whose bodies mix [`motifs`]. Parameters are declared as the
//! code comes to need them. Each statement has a line of its own, which the shrinker relies on.

mod blocks;
mod classics;
mod data;
mod expressions;
mod ir;
mod loops;
mod motifs;
mod pairs;
mod places;
mod rust;
mod schedules;
mod stages;
mod threads;
mod tiled;

use dslc::ir::{PublicType, Scalar};
use fastrand::Rng;

type Ty = PublicType;

const INDEX: Ty = Ty::Index;
const BOOL: Ty = Ty::Scalar(Scalar::Bool);
const U8: Ty = Ty::Scalar(Scalar::U8);

/// Stands for the kernel's results until all of them are known.
const RESULTS: &str = "$results";

/// A way to make a file from a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Loops and nests that mix every kind of work.
    Mixed,
    /// Each ordered pair of recurrences in turn, joined in one loop.
    Pairs,
    /// Mixed work on structs, complex numbers, halves and strided views.
    Data,
    /// Small transforms of fixed size, with lanes within an iteration.
    Blocks,
    /// IR files with operations and operands that lowering never makes.
    Ir,
    /// Kernels that are Rust too, with few parentheses and few stated types.
    Rust,
    /// Nests with dependences in every direction, under legal and illegal schedules.
    Schedules,
    /// Nests that hand their results on through local arrays of run-time size.
    Stages,
    /// Parallel loops, of which some are not independent and must be refused.
    Threads,
}

impl Family {
    pub fn file(self, seed: u64) -> String {
        match self {
            Self::Mixed => kernel(seed),
            Self::Pairs => Generator::new(seed).pair(seed),
            Self::Data => {
                Generator { has_data: true, ..Generator::new(seed) }.file(&format!("k{seed}"))
            }
            Self::Blocks => Generator::new(seed).blocks(seed),
            Self::Ir => ir::file(seed),
            Self::Rust => rust::file(seed),
            Self::Schedules => schedules::file(seed),
            Self::Stages => stages::file(seed),
            Self::Threads => threads::file(seed),
        }
    }
}

/// The source of a file with one kernel, named `k` and the seed.
pub fn kernel(seed: u64) -> String {
    Generator::new(seed).file(&format!("k{seed}"))
}

struct Generator {
    rng: Rng,
    /// The few types that this kernel computes with.
    palette: Vec<Ty>,
    /// Float operations carry flags. Their constants then stay small and round, and nothing shows
    /// the sign of a zero, so that there are inputs on which every permitted order is exact.
    relaxed: bool,
    /// How often, in percent, a choice may be one that is likely to keep a loop scalar or to fail.
    mischief: u32,
    /// How often, in percent, an access goes to an array that the kernel writes elsewhere.
    crowding: u32,
    /// Nests are perfect, and have plain ranges and no pragmas.
    is_textbook: bool,
    /// How many more motifs to make before only the simplest are left.
    fuel: u32,
    items: Vec<String>,
    scalars: Vec<Variable>,
    arrays: Vec<places::Array>,
    /// Most elements lie in the parameters of `data`.
    has_data: bool,
    data: Vec<data::DataParam>,
    /// Declarations at the start of the kernel.
    prelude: Vec<String>,
    results: Vec<Variable>,
    /// The variables that expressions may read.
    scope: Vec<Variable>,
    /// The loops that are open, outermost first.
    loops: Vec<loops::OpenLoop>,
    in_helper: bool,
    names: u32,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Ty,
}

fn name_of(ty: Ty) -> &'static str {
    if ty == INDEX { "index" } else { ty.scalar().name() }
}

fn is_float(ty: Ty) -> bool {
    ty.scalar().is_float()
}

impl Generator {
    fn new(seed: u64) -> Self {
        use Scalar::*;
        let mut rng = Rng::with_seed(seed);
        let common = [F32, F32, F32, F32, F64, F64, I32, I32, U32, U8, U8, I8, I16, U16, I64, U64];
        let palette = (0..[1, 1, 1, 2, 2, 3][rng.usize(..6)])
            .map(|_| common.get(rng.usize(..=common.len())).map_or(INDEX, |&ty| Ty::Scalar(ty)))
            .collect();
        Self {
            palette,
            relaxed: rng.u32(..100) < 45,
            mischief: [0, 0, 0, 3, 10, 25][rng.usize(..6)],
            crowding: [3, 3, 10, 10, 30, 70][rng.usize(..6)],
            is_textbook: rng.u32(..100) < 12,
            fuel: [1, 2, 2, 3, 3, 4, 6, 12][rng.usize(..8)],
            rng,
            items: Vec::new(),
            scalars: Vec::new(),
            arrays: Vec::new(),
            has_data: false,
            data: Vec::new(),
            prelude: Vec::new(),
            results: Vec::new(),
            scope: Vec::new(),
            loops: Vec::new(),
            in_helper: false,
            names: 0,
        }
    }

    fn file(mut self, name: &str) -> String {
        let mode = self.fp_words();
        let mut body = Vec::new();
        for position in 0..self.pick(&[1, 1, 2]) {
            if self.mischievous() {
                body.push(self.store());
            }
            self.is_textbook &= position == 0;
            let depths: &[u32] = if self.is_textbook {
                &[2, 3, 3]
            } else {
                &[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3]
            };
            let depth = self.pick(depths);
            let is_classic = self.is_textbook && self.chance(30);
            body.push(if is_classic { self.classic() } else { self.nest(depth) });
        }
        self.assemble(name, &mode, body)
    }

    /// The file: `body` with all that it has declared.
    fn assemble(mut self, name: &str, mode: &str, body: Vec<String>) -> String {
        if self.chance(40) {
            self.items.push(crate::passes::EXCLUSIVE.into());
        }
        let scalars = self.scalars.iter().map(|p| format!("{}: {}", p.name, name_of(p.ty)));
        let params: Vec<_> = scalars
            .chain(self.arrays.iter().map(places::Array::param))
            .chain(self.data.iter().map(|param| param.declaration.clone()))
            .collect();
        let tuple = |parts: Vec<&str>| match parts.len() {
            0 | 1 => parts.concat(),
            _ => format!("({})", parts.join(", ")),
        };
        let types = tuple(self.results.iter().map(|result| name_of(result.ty)).collect());
        let values = tuple(self.results.iter().map(|result| result.name.as_str()).collect());
        let arrow = if types.is_empty() { "" } else { " -> " };
        let head = format!("kernel {name}({}){arrow}{types} {{", params.join(", "));
        let lines =
            [vec![format!("#pragma fp {mode}")], self.items, vec![head], self.prelude, body];
        indented(&format!("{}\n{RESULTS}\n}}", lines.concat().join("\n")).replace(RESULTS, &values))
    }

    fn fp_words(&mut self) -> String {
        if !self.relaxed {
            return "strict".into();
        }
        if self.chance(70) {
            return self.pick(&["default", "fast"]).into();
        }
        let flags = ["reassoc", "contract", "nnan", "ninf", "nsz", "arcp", "afn"];
        let chosen = flags.into_iter().filter(|_| self.rng.bool());
        ["strict"].into_iter().chain(chosen).collect::<Vec<_>>().join(" ")
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn mischievous(&mut self) -> bool {
        self.chance(self.mischief)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn any_type(&mut self) -> Ty {
        self.pick(&self.palette.clone())
    }

    /// An integer type, from the palette if possible.
    fn int_type(&mut self) -> Ty {
        let ty = self.any_type();
        if is_float(ty) { Ty::Scalar(self.pick(&[ty.scalar().signed(), Scalar::U8])) } else { ty }
    }

    /// A scalar parameter, new or old.
    fn scalar(&mut self, stem: &str, ty: Ty) -> String {
        let name = format!("{stem}_{}", name_of(ty));
        self.declare(name, ty)
    }

    fn declare(&mut self, name: String, ty: Ty) -> String {
        if !self.scalars.iter().any(|param| param.name == name) {
            self.scalars.push(Variable { name: name.clone(), ty });
        }
        name
    }
}

/// Indents each line by the braces that are open, and drops empty lines.
pub fn indented(text: &str) -> String {
    let mut depth = 0usize;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        depth = depth.saturating_sub(line.starts_with('}').into());
        let shown = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        shown
    });
    lines.collect()
}
