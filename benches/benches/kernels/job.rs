//! One job, done by the kernel and then by each peer, in the same memory.

use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};
use dslc_benches::{KERNEL, PLAIN, WIDE};

use crate::agree::Agree;
use crate::peers::c;

pub struct Bench {
    pub criterion: Criterion,
    pub c: Vec<c::Library>,
    pub is_timed: bool,
}

pub struct Job<'a, Input, Output> {
    name: &'static str,
    group: BenchmarkGroup<'a, WallTime>,
    c: &'a [c::Library],
    cases: Vec<Case<Input, Output>>,
    tidy: fn(&mut Input, &Output),
}

struct Case<Input, Output> {
    size: usize,
    original: Input,
    /// Alignment and placement affect speed, so every contender works here.
    arrays: Input,
    /// What the kernel left in the arrays, and what it returned.
    expected: Option<(Input, Output)>,
}

impl Bench {
    /// `prepare` makes the arrays for a size.
    pub fn job<Input: Clone, Output>(
        &mut self,
        name: &'static str,
        sizes: &[usize],
        prepare: impl Fn(usize) -> Input,
    ) -> Job<'_, Input, Output> {
        // Tests are not optimized, and the largest size would take them minutes.
        let sizes = if self.is_timed { sizes } else { &sizes[..sizes.len().min(2)] };
        let case =
            |&size| Case { size, original: prepare(size), arrays: prepare(size), expected: None };
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        Job { name, group, c: &self.c, cases: sizes.iter().map(case).collect(), tidy: |_, _| () }
    }
}

impl<Input: Clone + Agree, Output: Agree> Job<'_, Input, Output> {
    /// Clears what contenders may leave in the arrays as they like, before these are compared.
    pub fn ignoring(&mut self, tidy: fn(&mut Input, &Output)) -> &mut Self {
        self.tidy = tidy;
        self
    }

    /// Comes first.
    pub fn kernel(&mut self, call: impl Fn(&mut Input) -> Output) -> &mut Self {
        self.peer(KERNEL, call)
    }

    pub fn plain(&mut self, call: impl Fn(&mut Input) -> Output) -> &mut Self {
        self.peer(PLAIN, call)
    }

    pub fn wide(&mut self, call: impl Fn(&mut Input) -> Output) -> &mut Self {
        self.peer(WIDE, call)
    }

    pub fn c(&mut self, call: impl Fn(&c::Library, &mut Input) -> Output) -> &mut Self {
        self.c.iter().fold(self, |job, c| job.peer(c.compiler, |input| call(c, input)))
    }

    pub fn peer(&mut self, name: &str, call: impl Fn(&mut Input) -> Output) -> &mut Self {
        for Case { size, original, arrays, expected } in &mut self.cases {
            let mut after = original.clone();
            let output = call(&mut after);
            (self.tidy)(&mut after, &output);
            let found = (after, output);
            match expected {
                None => *expected = Some(found),
                Some(expected) => {
                    assert!(expected.agrees(&found), "{name} differs on {} of {size}", self.name);
                }
            }
            self.group.bench_function(BenchmarkId::new(name, size), |bencher| {
                bencher.iter(|| call(black_box(arrays)));
            });
        }
        self
    }
}
