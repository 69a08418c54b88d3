//! Chooses identifiers: the source's own where they are safe, and none twice.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{ArrayId, Function, Storage, Value};
use crate::target::Target;

/// Rust's keywords in any edition, and the function that the printer calls besides its helpers.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield deoptimized";

pub(super) struct Names<'a> {
    target: &'a Target,
    taken: FxHashSet<String>,
    /// The last number that each stem was given.
    numbers: FxHashMap<String, u32>,
    values: Vec<String>,
    /// The pointer, and the length or the buffer.
    arrays: Vec<[String; 2]>,
}

impl<'a> Names<'a> {
    pub fn new(f: &Function, target: &'a Target) -> Self {
        let helpers = target.table.helpers.iter().map(|item| super::item_name(item));
        let mut names = Self {
            target,
            taken: RESERVED.split_whitespace().chain(helpers).map(str::to_owned).collect(),
            numbers: FxHashMap::default(),
            values: vec![String::new(); f.value_count()],
            arrays: Vec::new(),
        };
        let scalars = f.signature.params.iter().filter(|param| param.array.is_none());
        for (&value, param) in f.body.params.iter().zip(scalars) {
            names.values[value.index()] = names.fresh(&plain(&param.name));
        }
        for array in &f.arrays {
            let pointer = names.fresh(&plain(&array.name));
            let suffix = if array.storage == Storage::Dynamic { "buffer" } else { "len" };
            let length = names.fresh(&format!("{pointer}_{suffix}"));
            names.arrays.push([pointer, length]);
        }
        names
    }

    /// `stem` itself if it is free, or else with a number.
    pub fn fresh(&mut self, stem: &str) -> String {
        if self.claim(stem) { stem.to_owned() } else { self.numbered(stem) }
    }

    pub fn numbered(&mut self, stem: &str) -> String {
        let joint = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        loop {
            let number = self.numbers.entry(stem.to_owned()).or_default();
            *number += 1;
            let name = format!("{stem}{joint}{number}");
            if self.claim(&name) {
                return name;
            }
        }
    }

    fn claim(&mut self, name: &str) -> bool {
        !self.target.table.mentions(name) && self.taken.insert(name.to_owned())
    }

    pub fn set(&mut self, value: Value, name: String) {
        self.values[value.index()] = name;
    }

    pub fn of(&self, value: Value) -> &str {
        &self.values[value.index()]
    }

    pub fn array(&self, array: ArrayId) -> &str {
        &self.arrays[array.0 as usize][0]
    }

    pub fn buffer(&self, array: ArrayId) -> &str {
        self.length(array)
    }

    pub fn length(&self, array: ArrayId) -> &str {
        &self.arrays[array.0 as usize][1]
    }
}

/// `name` in lower-case ASCII with single underscores, which draws no lint and names no constant.
fn plain(name: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_ascii_lowercase().to_string(),
        _ if c.is_ascii() => "_".to_owned(),
        _ => format!("u{:x}", u32::from(c)),
    };
    let ascii: String = name.chars().map(spell).collect();
    let joined = ascii.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if joined.starts_with(|c: char| c.is_ascii_lowercase()) { joined } else { format!("p{joined}") }
}
