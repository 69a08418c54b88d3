//! Holds each kernel of a file to its expectations.

use std::collections::HashMap;

use dslc::analysis::in_place;
use dslc::interpret::{self, Argument, Outcome, Settings};
use dslc::ir::{FpFlags, Function, Module};
use dslc::parallel;
use dslc::{lower, passes, target};

use crate::arguments;
use crate::expectation::{self, Expectation, Kind, Lines};
use crate::views::Views;

/// Checks files, given by name and text.
pub fn assert_all(files: &[(String, String)]) {
    let failures = parallel::map(files, |(name, text)| check(name, text)).concat();
    assert!(failures.is_empty(), "{}\n\n{} failed", failures.join("\n\n"), failures.len());
}

/// A message for each expectation that is not met.
pub fn check(name: &str, text: &str) -> Vec<String> {
    let mut file = File { name, text, modules: HashMap::new() };
    let expectations = expectation::parse(text);
    let lines: Vec<u32> =
        file.module("default").kernels.iter().map(|it| it.signature.span.line).collect();
    assert!(
        expectations.iter().all(|it| Some(&it.line) < lines.last()),
        "{name} ends with an expectation"
    );

    let mut failures = Vec::new();
    for (position, &line) in lines.iter().enumerate() {
        // The copies of a generic kernel share a line, and so its expectations.
        let previous = lines.iter().copied().filter(|&other| other < line).max().unwrap_or(0);
        let own: Vec<&Expectation> =
            expectations.iter().filter(|it| (previous..line).contains(&it.line)).collect();
        failures.extend(file.check_kernel(position, &own));
    }
    failures
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
    /// By the words that make the starting flags.
    modules: HashMap<String, Module>,
}

impl File<'_> {
    fn module(&mut self, words: &str) -> &Module {
        self.modules.entry(words.to_owned()).or_insert_with(|| {
            let flags =
                FpFlags::empty().apply_words(words).unwrap_or_else(|error| panic!("{error}"));
            let no_files = &mut |_: &str, _: &str| Err("a test has only one file".to_owned());
            let (module, sources, diagnostics) =
                lower::from_source(self.name, self.text, flags, no_files);
            module.unwrap_or_else(|| panic!("{}", sources.render(&diagnostics, false)))
        })
    }

    fn kernel(&mut self, position: usize, words: &str) -> Function {
        let mut kernel = passes::expose_checks(&self.module(words).kernels[position]);
        kernel.is_exclusive = self.text.contains("// arrays: exclusive");
        kernel
    }

    fn check_kernel(&mut self, position: usize, expectations: &[&Expectation]) -> Vec<String> {
        let needed = expectations
            .iter()
            .find_map(|it| if let Kind::Needs(words) = it.kind { Some(words) } else { None });
        let kernel = self.kernel(position, needed.unwrap_or("default"));
        let tiers = compile(&kernel);
        let unmet = tiers
            .iter()
            .flat_map(|views| &views.compiled.report.loops)
            .filter_map(|entry| entry.unmet.as_ref());
        let unmet: Vec<String> =
            unmet.map(|(_, reason)| format!("{:?}", reason.obstacle)).collect();

        let (name, mut failures) = (&kernel.signature.name, Vec::new());
        for expectation in expectations {
            let verdict = match &expectation.kind {
                Kind::Lines(lines) => check_lines(lines, &tiers),
                Kind::Run { arguments, outcome } => {
                    check_run(&kernel, arguments, *outcome, &tiers).map(drop)
                }
                Kind::Fast(arguments) => {
                    check_run(&kernel, arguments, None, &tiers).and_then(are_fast)
                }
                Kind::Needs(words) => self.check_needs(position, words, expectations),
                Kind::Error(text) if unmet.iter().any(|reason| reason.contains(text)) => Ok(()),
                Kind::Error(_) => Err(format!("the errors are {unmet:?}")),
            };
            let Expectation { line, text, .. } = expectation;
            failures.extend(
                verdict.err().map(|why| format!("{}:{line}: {name}: {text}\n{why}", self.name)),
            );
        }
        if !unmet.is_empty() && !expectations.iter().any(|it| matches!(it.kind, Kind::Error(_))) {
            failures.push(format!("{}: {name}: a pragma is not honoured: {unmet:?}", self.name));
        }
        failures
    }

    fn check_needs(
        &mut self,
        position: usize,
        words: &str,
        expectations: &[&Expectation],
    ) -> Result<(), String> {
        for word in words.split_whitespace() {
            let kernel = self.kernel(position, &format!("fast no_{word}"));
            for tier in compile(&kernel).chunks(1) {
                let all = expectations.iter().filter_map(|it| {
                    if let Kind::Lines(lines) = &it.kind { Some(lines) } else { None }
                });
                let relevant: Vec<&Lines> =
                    all.filter(|lines| lines.applies_to(tier[0].target)).collect();
                if !relevant.is_empty()
                    && relevant.iter().all(|lines| check_lines(lines, tier).is_ok())
                {
                    return Err(format!(
                        "on {}, everything holds without `{word}` too",
                        tier[0].target.tier
                    ));
                }
            }
        }
        Ok(())
    }
}

fn compile(kernel: &Function) -> Vec<Views<'_>> {
    target::ALL.iter().map(|target| Views::new(kernel, target)).collect()
}

fn check_lines(lines: &Lines<'_>, tiers: &[Views<'_>]) -> Result<(), String> {
    tiers.iter().filter(|views| lines.applies_to(views.target)).try_for_each(|views| {
        let text = views.text(lines.view)?;
        if lines.hold_in(&text) {
            Ok(())
        } else {
            Err(format!("on {}:\n{text}", views.target.tier))
        }
    })
}

fn are_fast(outcomes: Vec<(&str, Outcome)>) -> Result<(), String> {
    let slow = outcomes.iter().find(|(_, it)| it.result.is_err() || it.deoptimizations > 0);
    slow.map_or(Ok(()), |(tier, it)| {
        Err(format!("on {tier}: {:?}, after {} deoptimizations", it.result, it.deoptimizations))
    })
}

/// Gives each tier's outcomes.
fn check_run(
    kernel: &Function,
    arguments: &str,
    wanted: Option<&str>,
    tiers: &[Views<'_>],
) -> Result<Vec<(&'static str, Outcome)>, String> {
    let arguments = arguments::parse(kernel, arguments);
    for pair in in_place::pairs(kernel).into_iter().filter(|_| wanted.is_none()) {
        let settings = Settings { shared: Some(pair), ..Settings::default() };
        compare(kernel, &interpret::in_place(kernel, &arguments, pair), settings, None, tiers)
            .map_err(|why| format!("with {pair:?} as one array, {why}"))?;
    }
    compare(kernel, &arguments, Settings::default(), wanted, tiers)
}

fn compare(
    kernel: &Function,
    arguments: &[Argument],
    settings: Settings,
    wanted: Option<&str>,
    tiers: &[Views<'_>],
) -> Result<Vec<(&'static str, Outcome)>, String> {
    let reference = interpret::run(kernel, arguments, &settings);
    let expected = arguments::describe(kernel, &reference);
    let mut outcomes = Vec::new();
    let allows = |views: &&Views<'_>| {
        settings.shared.is_none_or(|pair| views.compiled.function.aliasing.pairs().contains(&pair))
    };
    for views in tiers.iter().filter(allows) {
        for &vscale in if views.target.scalable { [1, 4].as_slice() } else { &[1] } {
            let outcome = interpret::run(
                &views.compiled.function,
                arguments,
                &Settings { vscale, ..settings },
            );
            let found = arguments::describe(kernel, &outcome);
            let agrees = wanted.map_or(
                found == expected && (kernel.is_exclusive || outcome.written == reference.written),
                |text| found.contains(text),
            );
            if !agrees || found.starts_with("fault") {
                let tier = views.target.tier;
                return Err(format!(
                    "on {tier}, at vscale {vscale}: {found}\nunoptimized: {expected}"
                ));
            }
            outcomes.push((views.target.tier, outcome));
        }
    }
    Ok(outcomes)
}
