//! Values as users write them and as they are shown. What is shown reads back as the same value.

use dslc::ir::api::{DataType, ScalarType, Struct};
use dslc::ir::{Number, Scalar};

use super::data::{self, Data, MAX_MADE_BYTES};

/// Values in row-major order, and the extents of the lists around them.
pub type Elements = (Vec<u8>, Vec<usize>);

/// A value of the type `element`, which is no array, or lists of them: `[1, 2, 3]`, `[0; 100]`, or
/// rows such as `[[1, 2], [3, 4]]`.
pub fn read(text: &str, element: &DataType) -> Result<Elements, String> {
    let mut reader = Reader { rest: text, depth: 0 };
    let elements = reader.item(element)?;
    if reader.rest.trim().is_empty() {
        Ok(elements)
    } else {
        Err(format!("`{}` is left over", reader.rest.trim()))
    }
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn item(&mut self, ty: &DataType) -> Result<Elements, String> {
        if !self.take('[') {
            return Ok((self.value(ty)?, Vec::new()));
        }
        self.depth += 1;
        if self.depth > dslc_dsl::limits::MAX_RANK {
            return Err("the lists nest too deeply".to_owned());
        }
        let (mut bytes, mut count, mut inner) = (Vec::new(), 0, Vec::new());
        while !self.take(']') {
            let (row, shape) = self.item(ty)?;
            if count > 0 && shape != inner {
                return Err("the rows of the list differ in their shapes".to_owned());
            }
            let repeats = count == 0 && self.take(';');
            let copies = if repeats { copies(self.word(), row.len())? } else { 1 };
            bytes.extend(row.repeat(copies));
            if bytes.len() > MAX_MADE_BYTES {
                return Err(format!("the list has over {MAX_MADE_BYTES} bytes"));
            }
            (count, inner) = (count + copies, shape);
            if !self.rest.trim_start().starts_with(']') && (repeats || !self.take(',')) {
                return Err("the list lacks a `]`".to_owned());
            }
        }
        self.depth -= 1;
        inner.insert(0, count);
        Ok((bytes, inner))
    }

    fn value(&mut self, ty: &DataType) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; ty.size() as usize];
        if let DataType::Struct(item) = ty {
            return self.fields(item, &mut bytes).map(|()| bytes);
        }
        let word = self.word();
        let parts =
            if let DataType::Complex(_) = ty { complex_parts(word).into() } else { vec![word] };
        for ((scalar, at), part) in ty.scalars().into_iter().zip(parts) {
            let number =
                number(part, scalar).ok_or_else(|| format!("`{word}` is no value of type {ty}"))?;
            data::encode(scalar, number, &mut bytes[at as usize..]);
        }
        Ok(bytes)
    }

    /// `{x: 1, y: 2}` in any order, or `(1, 2)`. The struct's name may come first.
    fn fields(&mut self, item: &Struct, bytes: &mut [u8]) -> Result<(), String> {
        let (name, mut missing) = (&item.name, item.layout().collect::<Vec<_>>());
        self.rest = self.rest.trim_start().strip_prefix(name).unwrap_or(self.rest);
        let has_names = self.take('{');
        if !has_names && !self.take('(') {
            return Err(format!(
                "`{}` is no `{name}`, which is written `{{{}: .., ..}}`",
                self.word(),
                missing[0].0.name
            ));
        }
        let close = if has_names { '}' } else { ')' };
        while !self.take(close) {
            let wanted = has_names.then(|| self.word());
            let position = missing
                .iter()
                .position(|(field, _)| wanted.is_none_or(|wanted| wanted == field.name));
            let position = position.filter(|_| !has_names || self.take(':'));
            let (field, at) = missing.remove(position.ok_or_else(|| {
                format!("`{name}` has no further field `{}`", wanted.unwrap_or_else(|| self.word()))
            })?);
            let (element, shape) = field.ty.without_arrays();
            let (value, found) = self.item(element)?;
            if !found.iter().map(|&extent| extent as u64).eq(shape) {
                return Err(format!("the field `{}` is a {}", field.name, field.ty));
            }
            bytes[at as usize..][..value.len()].copy_from_slice(&value);
            if !self.take(',') && !self.rest.trim_start().starts_with(close) {
                return Err(format!("a `{name}` lacks its `{close}`"));
            }
        }
        missing.first().map_or(Ok(()), |(field, _)| {
            Err(format!("a `{name}` lacks the field `{}`", field.name))
        })
    }

    fn take(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|after| self.rest = after).is_some()
    }

    fn word(&mut self) -> &'a str {
        let word;
        (word, self.rest) = self
            .rest
            .split_at(self.rest.find(|c| ",;:[]{}()".contains(c)).unwrap_or(self.rest.len()));
        word.trim()
    }
}

fn copies(text: &str, row_bytes: usize) -> Result<usize, String> {
    let most = MAX_MADE_BYTES / row_bytes.max(1);
    text.parse()
        .ok()
        .filter(|&copies| copies <= most)
        .ok_or_else(|| format!("`{text}` is no length up to {most}"))
}

/// Those of `1.5`, `2i` or `1.5-2i`. NumPy's `j` does for `i`.
fn complex_parts(text: &str) -> [&str; 2] {
    let Some(both) = text.strip_suffix(['i', 'j']) else { return [text, "0"] };
    let sign = both
        .rmatch_indices(['+', '-'])
        .find(|&(at, _)| at > 0 && !both[..at].ends_with(['e', 'E']));
    sign.map_or(["0", both], |(at, _)| both.split_at(at).into())
}

fn number(text: &str, ty: ScalarType) -> Option<Number> {
    let (text, outer) = (text.replace(' ', ""), data::outer_type(ty));
    match (ty, outer) {
        (_, Scalar::Bool) => text.parse::<bool>().ok().map(Number::from),
        (ScalarType::Half(_), _) | (_, Scalar::F64) => text.parse::<f64>().ok().map(Number::from),
        (_, Scalar::F32) => text.parse::<f32>().ok().map(Number::from),
        _ => {
            let value = match text.strip_prefix("0x") {
                Some(digits) => i128::from_str_radix(digits, 16).ok(),
                None => text.parse().ok(),
            };
            value
                .filter(|value| (outer.lowest()..=outer.highest()).contains(value))
                .map(|value| Number::int(outer, value))
        }
    }
}

pub fn show(data: &Data) -> String {
    if data.is_slice { show_list(&data.ty, &data.bytes) } else { show_value(&data.ty, &data.bytes) }
}

fn show_list(element: &DataType, bytes: &[u8]) -> String {
    let elements = bytes.chunks(element.size() as usize).map(|bytes| show_value(element, bytes));
    format!("[{}]", elements.collect::<Vec<_>>().join(", "))
}

fn show_value(ty: &DataType, bytes: &[u8]) -> String {
    match ty {
        DataType::Scalar(ty) => data::decode(*ty, bytes).to_string(),
        DataType::Complex(part) => {
            let [re, im] =
                [0, ty.size() as usize / 2].map(|at| data::load(*part, &bytes[at..]).to_string());
            format!("{re}{}{im}i", if im.starts_with('-') { "" } else { "+" })
        }
        DataType::Array(element, _) => show_list(element, &bytes[..ty.size() as usize]),
        DataType::Struct(item) => {
            let fields = item.layout().map(|(field, at)| {
                format!("{}: {}", field.name, show_value(&field.ty, &bytes[at as usize..]))
            });
            format!("{} {{ {} }}", item.name, fields.collect::<Vec<_>>().join(", "))
        }
        DataType::Tuple(_) => unreachable!("a tuple is shown by its parts"),
    }
}
