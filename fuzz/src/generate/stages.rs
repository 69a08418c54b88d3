//! Pipelines of nests that hand their results on through local arrays of run-time size and through
//! parameters. Most can be fused or inlined; the rest differ from those by one thing.

use fastrand::Rng;

use super::indented;

pub fn file(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    // Some are large enough for several tiles and strips, whatever their arguments.
    let least: &[u32] = match rng.u8(..12) {
        0..3 => &[6],
        3 => &[300],
        4..9 => &[6, 6],
        9 | 10 => &[40, 9],
        _ => &[14, 140],
    };
    let axes = AXES
        .iter()
        .zip(least)
        .map(|(&(counter, size), least)| Axis { counter, extent: format!("{size} + {least}") });
    let channels = if least.len() == 2 && rng.u8(..6) == 0 { rng.u8(2..4) } else { 1 };
    let mut pipeline = Pipeline {
        axes: axes.collect(),
        channels,
        is_flat: channels == 1 && rng.u8(..6) == 0,
        is_float: rng.u8(..4) == 0,
        is_regular: rng.bool(),
        sources: vec!["input".into()],
        totals: Vec::new(),
        rng,
    };
    let (body, ty) = (pipeline.body(), pipeline.ty());
    let shape = if pipeline.is_flat { String::new() } else { format!("; {}", pipeline.shape()) };
    let result =
        pipeline.totals.iter().fold(pipeline.number(0), |sum, total| format!("{sum} + {total}"));
    let params = format!(
        "h: index, w: index, taps: u8, input: &[{ty}{shape}], output: &mut [{ty}{shape}], spare: &mut [{ty}{shape}]"
    );
    indented(&format!(
        "kernel k{seed}({params}) -> {ty} {{\n#pragma fp strict\nlet m = taps as index % 4;\n{body}{result}\n}}"
    ))
}

const AXES: [(&str, &str); 2] = [("y", "h"), ("x", "w")];

struct Axis {
    counter: &'static str,
    extent: String,
}

/// How a stage keeps within its arrays along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Border {
    Pointwise,
    /// It leaves out so many elements at each end, and looks that far.
    Margins(u32, u32),
    Clamped,
    Mirrored,
    /// It has half as many iterations, and takes two elements in each.
    Halved,
    /// It sums over a number of taps that is known only at run time.
    Taps,
}

struct Pipeline {
    rng: Rng,
    axes: Vec<Axis>,
    channels: u8,
    is_flat: bool,
    is_float: bool,
    /// It has no near misses, and each stage reads only what has been stored.
    is_regular: bool,
    sources: Vec<String>,
    totals: Vec<String>,
}

impl Pipeline {
    fn ty(&self) -> &'static str {
        if self.is_float { "f32" } else { "u32" }
    }

    fn number(&self, value: u8) -> String {
        format!("{value}{}", self.ty())
    }

    fn misses(&mut self, one_in: u8) -> bool {
        !self.is_regular && self.rng.u8(..one_in) == 0
    }

    fn shape(&self) -> String {
        let extents = self.axes.iter().map(|axis| format!("({})", axis.extent));
        let extents: Vec<_> =
            extents.chain((self.channels > 1).then(|| self.channels.to_string())).collect();
        extents.join(if self.is_flat { " * " } else { ", " })
    }

    fn body(&mut self) -> String {
        let (count, declares_first) = (self.rng.usize(2..6), self.rng.u8(..3) == 0);
        let (mut first, mut stages) = (String::new(), String::new());
        for number in 0..count {
            let target = match self.rng.u8(..12) {
                _ if number + 1 == count => "output".to_owned(),
                0 => "spare".to_owned(),
                1 if self.sources.len() > 1 && !self.is_regular => {
                    self.sources[self.rng.usize(1..self.sources.len())].clone()
                }
                _ => {
                    let fill = self.rng.u8(..3);
                    let declaration =
                        format!("let mut t{number} = [{}; {}];\n", self.number(fill), self.shape());
                    *(if declares_first { &mut first } else { &mut stages }) += &declaration;
                    format!("t{number}")
                }
            };
            if self.misses(15) {
                stages += &format!(
                    "{} = {};\n",
                    self.element(&target, &vec!["1".into(); self.axes.len()], "0"),
                    self.number(7)
                );
            }
            let total = (self.rng.u8(..7) == 0).then(|| format!("total{number}"));
            first.extend(
                total.iter().map(|total| format!("let mut {total} = {};\n", self.number(0))),
            );
            stages += &self.stage(&target, total.as_deref());
            self.totals.extend(total);
            self.sources.push(target);
        }
        if self.rng.u8(..8) == 0 {
            format!("{first}for step in 0..taps as index % 3 {{\n{stages}}}\n")
        } else {
            first + &stages
        }
    }

    fn border(&mut self) -> Border {
        match self.rng.u8(..if self.is_regular { 9 } else { 15 }) {
            0..4 => Border::Pointwise,
            4..8 => Border::Clamped,
            8 => Border::Mirrored,
            9..13 => Border::Margins(self.rng.u32(..3), self.rng.u32(..3)),
            13 => Border::Halved,
            _ => Border::Taps,
        }
    }

    fn stage(&mut self, target: &str, total: Option<&str>) -> String {
        let mut borders: Vec<_> = (0..self.axes.len()).map(|_| self.border()).collect();
        if self.is_regular && target == "output" && self.rng.bool() {
            borders.fill_with(|| {
                [Border::Margins(1, 2), Border::Halved, Border::Taps][self.rng.usize(..3)]
            });
        }
        let own: Vec<_> = self.axes.iter().map(|axis| axis.counter.to_owned()).collect();
        let terms: Vec<_> = (0..self.rng.u8(1..4)).map(|_| self.term(target, &borders)).collect();
        let mut body = match borders.contains(&Border::Taps) {
            true => format!(
                "let mut value = {};\nfor k in 0..m {{\nvalue += {};\n}}\n",
                self.number(1),
                terms.join(" + ")
            ),
            false => format!("let value = {};\n", terms.join(" + ")),
        };
        let store = format!(
            "{} {} value;\n",
            self.element(target, &own, "c"),
            if self.misses(10) { "+=" } else { "=" }
        );
        body += &if self.misses(15) {
            format!("if value > {} {{\n{store}}}\n", self.number(9))
        } else {
            store
        };
        body.extend(total.map(|total| format!("{total} += value;\n")));
        if self.channels > 1 {
            body = format!("for c in 0..{} {{\n{body}}}\n", self.channels);
        }
        let mut loops: Vec<_> =
            borders.iter().enumerate().map(|(axis, &border)| self.header(axis, border)).collect();
        if !self.misses(15) {
            loops.reverse();
        }
        loops.iter().fold(body, |body, header| format!("{header} {{\n{body}}}\n"))
    }

    fn header(&mut self, axis: usize, border: Border) -> String {
        let is_reversed = self.misses(25);
        let Axis { counter, extent } = &self.axes[axis];
        let range = match border {
            Border::Margins(before, after) => format!("{before}..{extent} - {after}"),
            Border::Halved => format!("0..({extent} - 1) / 2"),
            Border::Taps => format!("0..{extent} - m"),
            _ => format!("0..{extent}"),
        };
        if is_reversed {
            format!("for {counter} in ({range}).rev()")
        } else {
            format!("for {counter} in {range}")
        }
    }

    fn term(&mut self, target: &str, borders: &[Border]) -> String {
        let latest = self.sources.len() - 1;
        let source = match self.rng.u8(..4) {
            _ if self.misses(12) => target.to_owned(),
            0 => self.sources[self.rng.usize(..=latest)].clone(),
            _ => self.sources[latest].clone(),
        };
        let subscripts: Vec<_> = borders
            .iter()
            .enumerate()
            .map(|(axis, &border)| self.subscript(axis, border))
            .collect();
        let channel = ["c", "c", "0", "1"][self.rng.usize(..4)];
        let factor = match self.totals.last().cloned().filter(|_| self.misses(4)) {
            Some(total) => format!("{total} * "),
            None if self.rng.bool() => String::new(),
            None => format!("{} * ", {
                let value = self.rng.u8(2..6);
                self.number(value)
            }),
        };
        factor + &self.element(&source, &subscripts, channel)
    }

    fn subscript(&mut self, axis: usize, border: Border) -> String {
        let (is_odd, step) = (self.misses(30), self.rng.u32(..3));
        let Axis { counter, extent } = &self.axes[axis];
        match (border, self.rng.u8(..3)) {
            (_, 0) if is_odd => format!("{extent} - 1 - {counter}"),
            (_, 1) if is_odd => format!("{counter} / 2"),
            _ if is_odd => step.to_string(),
            (Border::Pointwise, _) => (*counter).to_owned(),
            (Border::Margins(before, after), _) => {
                format!("{counter} + {} - {before}", self.rng.u32(..=before + after))
            }
            (Border::Clamped, 0) => format!("max({counter} - {step}, 0)"),
            (Border::Clamped, 1) => format!("min({counter} + {step}, {extent} - 1)"),
            (Border::Clamped, _) => format!("min(max({counter} + {step} - m, 0), {extent} - 1)"),
            (Border::Mirrored, 0) => format!("abs({counter} - {step})"),
            (Border::Mirrored, _) => format!(
                "(if {counter} >= {step} {{ {counter} - {step} }} else {{ {step} - {counter} }})"
            ),
            (Border::Halved, _) => format!("2 * {counter} + {step}"),
            (Border::Taps, _) => format!("{counter} + k"),
        }
    }

    fn element(&self, array: &str, subscripts: &[String], channel: &str) -> String {
        match subscripts {
            [row, column] if self.is_flat => {
                format!("{array}[({row}) * ({}) + {column}]", self.axes[1].extent)
            }
            _ if self.channels > 1 => format!("{array}[{}, {channel}]", subscripts.join(", ")),
            _ => format!("{array}[{}]", subscripts.join(", ")),
        }
    }
}
