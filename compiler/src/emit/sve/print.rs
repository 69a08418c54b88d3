//! Lays out allocated code, cold blocks last, and spells it as lines of assembly.

use regalloc2::{Allocation, Edit, InstOrEdit, Output, PReg};

use super::allocate::Numbered;
use super::code::{BlockId, Code, Exit, Inst, VECTOR};
use super::frame::{self, Spills};
use crate::target::sve::Condition;

/// The most instructions that a conditional branch can span.
const BRANCH_REACH: usize = 1 << 18;

/// A block in assembly, but for its exit.
#[derive(Debug, Default)]
struct Text {
    lines: Vec<String>,
    /// The register that the exit compares with zero.
    tested: Option<PReg>,
}

pub fn print(
    code: &Code,
    numbered: &Numbered<'_>,
    output: &Output,
    spills: &Spills,
) -> Vec<String> {
    let mut texts: Vec<Text> = code.blocks.iter().map(|_| Text::default()).collect();
    for &id in &code.order {
        texts[id] = text(numbered, id, output, spills);
    }
    Layout::new(code, texts).lines()
}

fn text(numbered: &Numbered<'_>, block: BlockId, output: &Output, spills: &Spills) -> Text {
    let mut text = Text::default();
    // The move that is the last line, if it is between vectors.
    let mut copy = None;
    for item in output.block_insts_and_edits(numbered, numbered.number(block)) {
        match item {
            InstOrEdit::Edit(&Edit::Move { from, to }) => {
                text.lines.extend(spills.transfer(from, to));
                copy = from.as_reg().zip(to.as_reg()).filter(|(from, _)| from.class() == VECTOR);
            }
            InstOrEdit::Inst(id) => {
                let (inst, places) = (numbered.inst(id), output.inst_allocs(id));
                let registers: Vec<PReg> =
                    places.iter().copied().filter_map(Allocation::as_reg).collect();
                if let Some((from, to)) = copy.take()
                    && takes_prefix(inst, &registers, to)
                {
                    text.lines.pop();
                    text.lines.push(format!("movprfx {}, {}", frame::name(to), frame::name(from)));
                }
                text.lines.extend(spell(inst, &registers));
                text.tested = registers.first().copied();
            }
        }
    }
    text
}

/// Whether a copy into `target` may be fused with `inst`: that must be an SVE instruction which
/// destroys `target`, and does not name it as another operand.
fn takes_prefix(inst: &Inst, registers: &[PReg], target: PReg) -> bool {
    let [def] = inst.defs.as_slice() else { return false };
    let mentions = crate::target::sve::template::registers(&inst.text);
    let mentions = mentions.filter(|&mention| mention == (b'z', def.name)).count();
    // A binary operation names its destination twice; an operand follows that.
    let is_only_destination = mentions == 1 || (mentions == 2 && !is_unary(inst, def.name));
    inst.destroyed_by(def).is_some_and(|position| registers[position] == target)
        && is_only_destination
        && registers.iter().filter(|&&register| register == target).count() == 2
}

fn is_unary(inst: &Inst, destination: u8) -> bool {
    let last = inst.text.rsplit(' ').next().unwrap_or_default();
    last.as_bytes().contains(&destination)
}

fn spell(inst: &Inst, registers: &[PReg]) -> Vec<String> {
    let names: Vec<u8> = inst.uses.iter().chain(&inst.defs).map(|named| named.name).collect();
    let mut text = String::new();
    for letter in inst.text.bytes() {
        match names.iter().position(|&name| name == letter) {
            Some(position) => {
                if text.ends_with('g') {
                    text.replace_range(text.len() - 1.., "p");
                }
                text += &registers[position].hw_enc().to_string();
            }
            None => text.push(letter.into()),
        }
    }
    let is_idle = inst.text == "mov xD, xA" && registers[0] == registers[1];
    text.split('&')
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_idle)
        .map(str::to_owned)
        .collect()
}

/// A line, or a jump to a place. The places are the positions of the blocks, and then the end.
#[derive(Debug)]
enum Line {
    Text(String),
    Place(usize),
    Jump { instruction: String, to: usize },
}

#[derive(Debug)]
struct Layout<'a> {
    code: &'a Code,
    texts: Vec<Text>,
    /// The blocks that do more than pass control on.
    sequence: Vec<BlockId>,
    places: Vec<Option<usize>>,
    is_huge: bool,
}

impl<'a> Layout<'a> {
    fn new(code: &'a Code, texts: Vec<Text>) -> Self {
        let is_needed = |&id: &BlockId| {
            let is_branch = matches!(code.blocks[id].exit, Exit::Branch { .. });
            id == code.order[0] || is_branch || !texts[id].lines.is_empty()
        };
        let mut sequence: Vec<BlockId> = code.order.iter().copied().filter(is_needed).collect();
        sequence.sort_by_key(|&id| code.blocks[id].cold);
        let mut places = vec![None; code.blocks.len()];
        for (place, &id) in sequence.iter().enumerate() {
            places[id] = Some(place);
        }
        let most_lines: usize = sequence.iter().map(|&id| texts[id].lines.len() + 3).sum();
        Self { code, texts, sequence, places, is_huge: most_lines >= BRANCH_REACH }
    }

    /// Where a jump to `block` comes to something. Every loop holds a branch, so this ends.
    fn place(&self, mut block: BlockId) -> usize {
        loop {
            match (self.places[block], &self.code.blocks[block].exit) {
                (Some(place), _) => return place,
                (None, &Exit::Jump(target, _)) => block = target,
                (None, _) => return self.sequence.len(),
            }
        }
    }

    fn exit(&self, place: usize, lines: &mut Vec<Line>) {
        let id = self.sequence[place];
        let onward = match self.code.blocks[id].exit {
            Exit::Jump(target, _) => self.place(target),
            Exit::Return => self.sequence.len(),
            Exit::Branch { condition, yes, no } => {
                let (yes, no) = (self.place(yes), self.place(no));
                // Unless one side falls through, the conditional branch takes the earlier one.
                let (condition, taken, onward) =
                    if yes == place + 1 || (no != place + 1 && no < yes) {
                        (condition.opposite(), no, yes)
                    } else {
                        (condition, yes, no)
                    };
                let branch = |condition| branch(condition, self.texts[id].tested);
                if self.is_huge {
                    lines.push(Line::Text(format!("{} .+8", branch(condition.opposite()))));
                }
                let instruction = if self.is_huge { "b".into() } else { branch(condition) };
                lines.push(Line::Jump { instruction, to: taken });
                onward
            }
        };
        if onward != place + 1 {
            lines.push(Line::Jump { instruction: "b".into(), to: onward });
        }
    }

    fn lines(mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for (place, &id) in self.sequence.iter().enumerate() {
            lines.push(Line::Place(place));
            lines.extend(self.texts[id].lines.drain(..).map(Line::Text));
            self.exit(place, &mut lines);
        }
        lines.push(Line::Place(self.sequence.len()));
        label(lines, self.sequence.len() + 1)
    }
}

fn branch(condition: Condition, tested: Option<PReg>) -> String {
    match tested {
        Some(word) if condition == Condition::Eq => format!("cbz w{},", word.hw_enc()),
        Some(word) => format!("cbnz w{},", word.hw_enc()),
        None => format!("b.{condition}"),
    }
}

/// Gives a numeric label, which is local to each copy of the assembly, to the places jumped to.
fn label(lines: Vec<Line>, places: usize) -> Vec<String> {
    let mut labels = vec![None; places];
    for line in &lines {
        if let Line::Jump { to, .. } = *line {
            labels[to] = Some(0);
        }
    }
    labels.iter_mut().flatten().zip(2..).for_each(|(label, number)| *label = number);
    let mut here = 0;
    let spelled = lines.into_iter().filter_map(|line| match line {
        Line::Text(text) => Some(text),
        Line::Place(place) => {
            here = place;
            Some(format!("{}:", labels[place]?))
        }
        Line::Jump { instruction, to } => {
            Some(format!("{instruction} {}{}", labels[to]?, if to > here { 'f' } else { 'b' }))
        }
    });
    spelled.collect()
}
