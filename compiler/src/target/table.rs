//! The rows of a target: from an operation and its types to a spelling and a cost.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Class, Cost, Form, Key};
use crate::ir::{ArrayId, Function, Inst, Op, Scalar};

#[derive(Clone, Debug)]
pub struct Row {
    /// For the tier's emitter. In Rust it is an expression, with these holes:
    ///
    /// | hole | stands for |
    /// |---|---|
    /// | `$0`, `$1`, .. | an operand |
    /// | `$*` | all operands, with commas between |
    /// | `$k` | the last operand, a constant, as a bare number; of a shift, modulo the width |
    /// | `$p` | a pointer to the element at the position |
    /// | `$s` | the pattern of a shuffle |
    pub spelling: String,
    pub cost: Cost,
}

/// Gives the text of `{name}` in a spelling, for one class.
pub type Affix = fn(name: &str, class: Class) -> String;

#[derive(Clone)]
pub struct Table {
    rows: FxHashMap<Key, Row>,
    affix: Affix,
    words: OnceLock<FxHashSet<String>>,
    pub register_bits: u32,
    /// The `use` items that the spellings rely on.
    pub imports: &'static str,
    /// Functions and macros that the spellings may call: items, with an empty line between two.
    pub helpers: Vec<String>,
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Table({} rows)", self.rows.len())
    }
}

impl Table {
    /// Stands for every array in the operation of a row.
    pub const ARRAY: ArrayId = ArrayId(0);

    /// A tier that is printed as Rust has the affix `reg`: the type of a vector or mask.
    pub fn new(register_bits: u32, affix: Affix) -> Self {
        let (rows, words) = Default::default();
        Self { rows, words, affix, register_bits, imports: "", helpers: Vec::new() }
    }

    /// Adds plain rows for vectors and masks. A later row replaces an earlier one.
    ///
    /// `types` is a list of words: a type such as `u8`, a mask such as `m32`, `x8` to `x64` for
    /// both integers of a width, or one of `signed`, `unsigned`, `int`, `float`, `number` and
    /// `mask`. Where a [`Key`] has several classes, `>` joins them: `u8>x16 f32>f64`.
    ///
    /// In `spelling`, `{name}` is an affix of the first class and `{>name}` one of the last. Beside
    /// the table's own there are `type`, `bits`, `lanes`, `signed` and `unsigned`.
    pub fn vector(&mut self, op: impl Into<Op>, types: &str, cost: Cost, spelling: &str) {
        self.form(Form::Plain, op, types, cost, spelling);
    }

    /// Likewise for another form.
    pub fn form(&mut self, form: Form, op: impl Into<Op>, types: &str, cost: Cost, spelling: &str) {
        self.insert(Class::Vector, form, &op.into(), types, cost, spelling);
    }

    /// Likewise for scalars, among which `bool` is a type.
    pub fn scalar(&mut self, op: Op, types: &str, cost: Cost, spelling: &str) {
        self.insert(Class::Scalar, Form::Plain, &op, types, cost, spelling);
    }

    /// Scalar rows for a constant last operand.
    pub fn scalar_immediate(&mut self, op: Op, types: &str, cost: Cost, spelling: &str) {
        self.insert(Class::Scalar, Form::Immediate, &op, types, cost, spelling);
    }

    fn insert(&mut self, shape: Shape, form: Form, op: &Op, types: &str, cost: Cost, text: &str) {
        for word in types.split_whitespace() {
            let mut signatures = vec![Vec::new()];
            for group in word.split('>') {
                let members = classes(group, shape);
                let longer = |first: &Vec<Class>| -> Vec<_> {
                    members.iter().map(|&last| [first.as_slice(), &[last]].concat()).collect()
                };
                signatures = signatures.iter().flat_map(longer).collect();
            }
            for signature in signatures {
                let row = Row { spelling: self.fill(text, &signature), cost };
                self.rows.insert(Key::new(op, form, &signature), row);
            }
        }
    }

    fn fill(&self, spelling: &str, signature: &[Class]) -> String {
        let mut pieces = spelling.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_name = |name: &str| name.bytes().all(|c| c.is_ascii_lowercase() || c == b'>');
            let Some((name, rest)) = piece.split_once('}').filter(|(name, _)| is_name(name)) else {
                text.extend(["{", piece]);
                continue;
            };
            text += &match name.strip_prefix('>') {
                Some(name) => self.affix(name, signature[signature.len() - 1]),
                None => self.affix(name, signature[0]),
            };
            text += rest;
        }
        text
    }

    pub fn affix(&self, name: &str, class: Class) -> String {
        let elem = class.elem();
        match (name, class) {
            ("type", _) | ("reg", Class::Scalar(_)) => elem.to_string(),
            ("signed", _) => elem.signed().to_string(),
            ("unsigned", _) => elem.unsigned().to_string(),
            ("bits", _) => elem.bits().to_string(),
            ("lanes", _) => (self.register_bits / elem.bits()).to_string(),
            _ => (self.affix)(name, class),
        }
    }

    /// Drops the rows whose keys fail the test.
    pub fn retain(&mut self, keep: impl Fn(&Key) -> bool) {
        self.rows.retain(|key, _| keep(key));
    }

    /// Adds items to `helpers`. They come from a file, whose lines may end as they do on Windows.
    pub fn define(&mut self, items: &str) {
        self.helpers.extend(items.trim().replace("\r\n", "\n").split("\n\n").map(str::to_owned));
    }

    pub fn get(&self, key: &Key) -> Option<&Row> {
        self.rows.get(key)
    }

    /// The row for a plain `key`, or if the last operand is a constant, the one for that.
    pub fn best(&self, key: &Key, last_is_constant: bool) -> Option<&Row> {
        let immediate = (last_is_constant && key.form == Form::Plain).then(|| {
            let mut key = key.clone();
            key.form = Form::Immediate;
            self.get(&key)
        });
        immediate.flatten().or_else(|| self.get(key))
    }

    /// The row of a legalized instruction.
    pub fn row(&self, f: &Function, inst: &Inst) -> Option<&Row> {
        let is_constant = inst.args.last().is_some_and(|&last| f.constant(last).is_some());
        self.best(&Key::of_inst(f, self.register_bits, inst), is_constant)
    }

    /// Whether some spelling uses this identifier, which a variable then must not hide.
    pub fn mentions(&self, word: &str) -> bool {
        let all = || self.rows.values().flat_map(|row| super::words(&row.spelling));
        self.words.get_or_init(|| all().map(str::to_owned).collect()).contains(word)
    }

    /// In no particular order.
    pub fn rows(&self) -> impl Iterator<Item = (&Key, &Row)> {
        self.rows.iter()
    }
}

type Shape = fn(Scalar) -> Class;

fn classes(word: &str, shape: Shape) -> Vec<Class> {
    let width = |prefix: char| word.strip_prefix(prefix).and_then(|bits| bits.parse::<u32>().ok());
    let is_member = |elem: &Scalar| match word {
        "signed" => elem.is_signed(),
        "unsigned" => elem.is_unsigned(),
        "int" => elem.is_int(),
        "float" => elem.is_float(),
        "number" => *elem != Scalar::Bool,
        _ => word == elem.name() || (elem.is_int() && width('x') == Some(elem.bits())),
    };
    let masks =
        [8, 16, 32, 64].into_iter().filter(|&bits| word == "mask" || width('m') == Some(bits));
    let members =
        Scalar::ALL.into_iter().filter(is_member).map(shape).chain(masks.map(Class::Mask));
    let members: Vec<Class> = members.collect();
    assert!(!members.is_empty(), "`{word}` names no type");
    members
}
