//! Laying out generated text, and keeping users' words from becoming code.

/// Lists are broken at this width, which leaves room for the modules around them.
const WIDTH: usize = 84;

/// `head { body }`, with the body indented.
pub fn block(head: &str, body: &str) -> String {
    let mut text = format!("{head} {{\n");
    for line in body.trim_end().lines() {
        text.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
    }
    text + "}\n"
}

/// The text with a tab for each level of indentation. In spaces, that is half of a file's size.
pub fn with_tabs(text: &str) -> String {
    let mut indented = String::with_capacity(text.len());
    for line in text.lines() {
        let rest = line.trim_start_matches("    ");
        indented.extend(std::iter::repeat_n('\t', (line.len() - rest.len()) / 4));
        indented.extend([rest, "\n"]);
    }
    indented
}

/// The items that are not empty, with an empty line between them.
pub fn items(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().filter(|item| !item.is_empty()).collect::<Vec<_>>().join("\n")
}

/// `open a, b close` on one line if it fits, and else with one line for each member.
pub fn list(open: &str, members: &[String], close: &str) -> String {
    let line = format!("{open}{}{close}", members.join(", "));
    if line.len() <= WIDTH || members.is_empty() {
        return line;
    }
    let lines: String = members.iter().map(|member| format!("    {member},\n")).collect();
    format!("{open}\n{lines}{close}")
}

/// One line in which nothing ends a line or changes the direction of the text.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\t' => line.push_str("    "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' => {
                line.extend(character.escape_unicode());
            }
            _ if character.is_control() => line.extend(character.escape_unicode()),
            _ => line.push(character),
        }
    }
    line.trim_end().to_owned()
}

/// A Rust documentation comment. rustdoc would test a block that is indented, or fenced without a
/// language, as Rust. So it sees no line that could open one while it looks for tests.
pub fn rust_doc(text: &str) -> String {
    let mut comment = String::new();
    let mut open_fence: Option<&str> = None;
    for line in text.lines() {
        let info = line.trim_start_matches(['`', '~']);
        let fence = &line[..line.len() - info.len()];
        let is_in_named_block = match open_fence {
            Some(open) => {
                open_fence.take_if(|_| line.trim_start().starts_with(open));
                true
            }
            None => {
                open_fence = (fence.len() >= 3 && !info.trim().is_empty()).then_some(fence);
                open_fence.is_some()
            }
        };
        let line = printable(line);
        if !is_in_named_block && ["    ", "```", "~~~"].iter().any(|mark| line.contains(mark)) {
            comment += &format!("#[cfg_attr(not(doctest), doc = {line:?})]\n");
        } else {
            comment += format!("/// {line}").trim_end();
            comment.push('\n');
        }
    }
    comment
}

/// A C comment. Spaces part whatever would close it, open another, or be a trigraph.
pub fn c_comment(text: &str) -> String {
    let defuse = |line: &str| {
        printable(line).replace("*/", "* /").replace("/*", "/ *").replace("??", "? ? ")
    };
    match text.lines().collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("/** {} */\n", defuse(line)),
        ref lines => {
            let line = |line: &&str| format!(" * {}", defuse(line)).trim_end().to_owned() + "\n";
            format!("/**\n{} */\n", lines.iter().map(line).collect::<String>())
        }
    }
}
