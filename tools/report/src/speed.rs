//! The comparisons as Markdown.

use dslc_benches::{C_COMPILERS, version};

use crate::results::{Job, Kind, Results};

pub fn section(results: &Results) -> String {
    let tools = ["rustc"].into_iter().chain(C_COMPILERS);
    let tools: Vec<_> =
        tools.filter_map(|tool| Some(format!("{tool} {}", number(tool)?))).collect();
    let mut text = format!("Measured on {}, with {}.\n\n", crate::machine(), tools.join(", "));
    text += "| kernel | its time, ns | Rust | `wide` | crate | C | fastest peer |\n";
    text += "|---|---|---|---|---|---|--:|\n";
    text.extend(results.jobs.iter().map(|(name, job)| row(name, job)));
    let mean = |kinds: &[Kind]| results.mean(kinds).map_or(String::new(), |(_, mean)| ratio(mean));
    let means = Kind::ALL.map(|kind| mean(&[kind])).join(" | ");
    text + &format!("| geometric mean | | {means} | {} |\n", mean(&Kind::ALL))
}

fn row(name: &str, job: &Job) -> String {
    let times: Vec<_> = job.kernel_times().iter().map(|time| format!("{time:.0}")).collect();
    let cells = Kind::ALL.map(|kind| {
        let ratios = job.ratios(&[kind]).into_iter().map(ratio).collect::<Vec<_>>().join(" / ");
        match job.crate_name() {
            Some(name) if kind == Kind::Crate => format!("{ratios} `{name}`"),
            _ => ratios,
        }
    });
    let (times, cells) = (times.join(" / "), cells.join(" | "));
    format!("| `{name}` | {times} | {cells} | {} |\n", ratio(job.overall()))
}

pub fn headline(results: &Results) -> String {
    let (worst, job) = results.jobs.last().expect("there are jobs");
    let against = [
        (&[Kind::Plain][..], "Idiomatic Rust"),
        (&[Kind::C], "C at `-O3 -march=native -ffast-math`"),
        (&[Kind::Crate], "Crates such as `memchr`, `simsimd` and `matrixmultiply`"),
        (&[Kind::Wide], "Hand-written `wide` code"),
        (&Kind::ALL, "The fastest of those, for each kernel and size"),
    ];
    let rows = against.iter().filter_map(|(kinds, title)| {
        let (count, mean) = results.mean(kinds)?;
        Some(format!("| {title} | {count} | {mean:.2}× |\n"))
    });
    format!(
        "| against | kernels | speed-up |\n|---|--:|--:|\n{}\n\
         These are geometric means on {}.\n\
         Of the kernels, {} are slower than their fastest peer; the worst is `{worst}`, at {:.2}×.\n",
        rows.collect::<String>(),
        crate::machine(),
        results.jobs.iter().filter(|(_, job)| is_loss(job.overall())).count(),
        job.overall(),
    )
}

/// Whether the ratio is below 1 as it is printed.
fn is_loss(ratio: f64) -> bool {
    ratio < 0.995
}

fn ratio(ratio: f64) -> String {
    match ratio {
        _ if is_loss(ratio) => format!("**{ratio:.2}**"),
        ..2.0 => format!("{ratio:.2}"),
        _ => format!("{ratio:.1}"),
    }
}

/// A compiler's version, such as `1.94.0`.
fn number(compiler: &str) -> Option<String> {
    let is_number = |word: &&str| word.split('.').all(|part| part.parse::<u32>().is_ok());
    version(compiler)?.split(' ').find(is_number).map(str::to_owned)
}
