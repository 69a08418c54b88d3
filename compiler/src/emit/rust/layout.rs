//! Indents lines, and breaks long ones at their brackets.

/// Not counting the indentation: deep code would be all narrow columns.
const WIDTH: usize = 100;
const INDENT: &str = "    ";
/// Deeper code is not indented further, so that its size stays linear.
const DEEPEST: usize = 16;

#[derive(Default)]
pub(in crate::emit) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub fn finish(self) -> String {
        self.text
    }

    pub fn verbatim(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n(INDENT, self.depth.min(DEEPEST)));
        self.text.extend([line, "\n"]);
    }

    pub fn open(&mut self, line: &str) {
        self.line(line);
        self.depth += 1;
    }

    pub fn close(&mut self, line: &str) {
        self.depth -= 1;
        self.verbatim(line);
    }

    /// Closes one block and opens the next.
    pub fn reopen(&mut self, line: &str) {
        self.close(line);
        self.depth += 1;
    }

    pub fn line(&mut self, line: &str) {
        let list = (line.len() > WIDTH).then(|| longest_list(line)).flatten();
        let Some((start, end)) = list else { return self.verbatim(line) };
        self.verbatim(&line[..start]);
        self.depth += 1;
        let items = items(&line[start..end]);
        let is_number = |item: &&str| item.trim_start_matches('-').starts_with(char::is_numeric);
        if items.iter().all(is_number) {
            self.fill(items);
        } else {
            items.into_iter().for_each(|item| self.line(&format!("{item},")));
        }
        self.close(&line[end..]);
    }

    /// Short items, as many to a line as fit.
    pub fn fill<'a>(&mut self, items: impl IntoIterator<Item = &'a str>) {
        let mut pending = String::new();
        for item in items {
            if pending.len() + item.len() >= WIDTH {
                self.verbatim(std::mem::take(&mut pending).trim_end());
            }
            pending.extend([item, ", "]);
        }
        self.verbatim(pending.trim_end());
    }
}

/// The inside of the longest pair of brackets that holds a list, and so may end with a comma.
fn longest_list(line: &str) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    let mut longest: Option<(usize, usize)> = None;
    for (at, c) in line.char_indices() {
        match c {
            '(' | '[' => open.push(at + 1),
            ')' | ']' => {
                let start = open.pop()?;
                let is_named =
                    line[..start - 1].ends_with(|c: char| c.is_alphanumeric() || c == '>');
                let is_list = (is_named && c == ')') || items(&line[start..at]).len() > 1;
                if is_list && at - start > longest.map_or(16, |(start, end)| end - start) {
                    longest = Some((start, at));
                }
            }
            _ => {}
        }
    }
    longest
}

/// Splits at the commas that are outside brackets and generic arguments.
fn items(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut generics) = (Vec::new(), 0, 0, 0);
    for (at, c) in list.char_indices() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            '<' if generics > 0 || list[..at].ends_with("::") => generics += 1,
            '>' if generics > 0 => generics -= 1,
            ',' if depth + generics == 0 => {
                items.push(list[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(list[start..].trim());
    items
}
