//! The module `nd`: the kernels over `ndarray`'s views.
//!
//! A view may have gaps that belong to someone else. So each is compared with the formulas of its
//! parameter's shape, worked out just as the kernel will, and the kernel stays within that shape.

use super::call::{Call, Slice, rust_type};
use super::data::{self, Spelling};
use super::safe::{self, Pair};
use super::text::{block, items, list};
use crate::emit::rust::untyped;
use crate::ir::api::{Api, Formula, Parameter};
use crate::ir::{Op, Scalar};

/// `generic` holds further functions.
pub fn module(calls: &[Call<'_>], spelling: Spelling<'_>, generic: String) -> String {
    let imports = data::import() + "#[allow(unused_imports)]\nuse super::{dslc_sealed, tiers};\n";
    let functions = calls.iter().filter_map(|call| function(call, spelling));
    let head =
        "/// The kernels over array views, which give them their extents and strides.\npub mod nd";
    if_enabled(&block(head, &items([imports].into_iter().chain(functions).chain([generic]))))
}

/// Items that exist only with the runtime's feature.
pub fn if_enabled(items: &str) -> String {
    format!("::dslc_runtime::if_ndarray!({});\n", block("", items).trim())
}

/// Whether callers leave the parameter out, because it is an extent or a stride.
pub fn is_taken_from_views(api: &Api, position: usize) -> bool {
    let axes = api.params.iter().flat_map(|param| &param.shape);
    axes.flat_map(|axis| axis.stride.iter().chain([&axis.extent]))
        .any(|formula| formula.as_param() == Some(position))
}

pub fn passed_as(param: &Parameter, ty: String) -> String {
    if !param.passing.is_slice() {
        return safe::passed_as(param.passing, ty);
    }
    let kind = if param.passing.is_mutable() { "Mut" } else { "" };
    let rank =
        if param.shape.len() > 6 { "D".to_owned() } else { param.shape.len().max(1).to_string() };
    format!("::dslc_runtime::ndarray::ArrayView{kind}{rank}<'_, {ty}>")
}

fn has_strides(param: &Parameter) -> bool {
    param.shape.iter().any(|axis| axis.stride.is_some())
}

/// `None` if a shape with strides cannot be worked out beforehand.
pub fn function(call: &Call<'_>, spelling: Spelling<'_>) -> Option<String> {
    let (api, mut scope) = (call.kernel.api(), call.scope.clone());
    let layouts =
        call.public().map(|(_, raw)| scope.rust(&format!("{}_layout", raw.name))).collect();
    let mut shapes = Shapes { call, layouts, inferred: Vec::new() };
    let (mut params, mut body) = (Vec::new(), String::new());
    for (position, (param, raw)) in
        call.public().enumerate().filter(|&(at, _)| !is_taken_from_views(api, at))
    {
        let (name, layout) = (&raw.name, &shapes.layouts[position]);
        params.push((name.as_str(), passed_as(param, spelling.ty(&param.ty))));
        let Some(Slice { mutable, len, .. }) =
            raw.array.as_ref().filter(|_| param.passing.is_slice())
        else {
            body += &safe::pointer(param, raw, spelling);
            continue;
        };
        body.extend(mutable.then(|| format!("let mut {name} = {name};\n")));
        let method = if *mutable { "as_mut_ptr" } else { "as_ptr" };
        let parts = [
            format!("{name}.{method}()"),
            format!("::dslc_runtime::layout::Layout::new({name}.shape(), {name}.strides())"),
        ];
        body += &list(&format!("let ({name}, {layout}) = ("), &parts, ");\n");
        body += &format!("let {len} = {layout}.span();\n");
    }
    for (position, (_, raw)) in
        call.public().enumerate().filter(|&(at, _)| is_taken_from_views(api, at))
    {
        body +=
            &format!("let {} = {} as {};\n", raw.name, shapes.taken(position), rust_type(raw.ty));
    }
    for inferred in &api.inferred {
        let name = shapes.spell(&inferred.value).map(|value| {
            let name = scope.rust(&inferred.name);
            body += &format!("let {name} = {value};\n");
            name
        });
        shapes.inferred.push(name);
    }
    let file = spelling.program.file_name(call.kernel.signature.span.file);
    for (position, param) in
        api.params.iter().enumerate().filter(|(_, param)| param.passing.is_slice())
    {
        body += &shapes.check(position, param, file)?;
    }
    let attribute = "#[allow(unused_parens, unused_variables, clippy::all)]\n";
    let pair = Pair::of(call, spelling, params, body + &safe::invocation(call, spelling));
    Some(Pair { cfg: &(call.cfg().to_owned() + attribute), ..pair }.text())
}

struct Shapes<'a> {
    call: &'a Call<'a>,
    /// For each public parameter, the variable for its layout if it is a view.
    layouts: Vec<String>,
    /// The variable of each inferred extent that could be spelled.
    inferred: Vec<Option<String>>,
}

impl Shapes<'_> {
    /// The value of a parameter that the views tell.
    fn taken(&self, position: usize) -> String {
        let params = self.call.kernel.api().params.iter().zip(&self.layouts);
        let axes = params.flat_map(|(param, layout)| {
            param.shape.iter().enumerate().map(move |(k, axis)| (layout, k, axis))
        });
        let is_it = |formula: &Formula| formula.as_param() == Some(position);
        if let Some((layout, k, _)) = axes.clone().find(|(.., axis)| is_it(&axis.extent)) {
            return format!("{layout}.extent({k})");
        }
        // The first view in which the stride matters decides.
        let mut strided = axes.filter(|(.., axis)| axis.stride.as_ref().is_some_and(is_it));
        let (first, k, _) = strided.next().expect("the parameter is an extent or a stride");
        let others: String =
            strided.map(|(layout, k, _)| format!(".or({layout}.stride({k}))")).collect();
        format!("{first}.stride({k}){others}.unwrap_or({first}.usual_stride({k}))")
    }

    fn check(&self, position: usize, param: &Parameter, file: &str) -> Option<String> {
        let optional = |value: Option<String>| {
            value.map_or("None".into(), |value| format!("Some({value} as i64)"))
        };
        let mut axes = Vec::new();
        for axis in &param.shape {
            let extent = self.spell(&axis.extent);
            let stride = match &axis.stride {
                Some(stride) => Some(self.spell(stride)?),
                None => None,
            };
            if extent.is_none() && has_strides(param) {
                return None;
            }
            axes.push(format!("({}, {})", optional(extent), optional(stride)));
        }
        axes.extend(axes.is_empty().then(|| "(None, None)".into()));
        let name = &param.name;
        let each = (0..axes.len()).flat_map(|k| {
            ["length", "stride"].map(|what| {
                format!("`{name}` has {what} \0 along axis {k}, but its shape needs \0")
            })
        });
        let messages = [
            format!("`{name}` has \0 axes, but its shape has \0"),
            format!("`{name}` runs backwards along axis \0"),
        ];
        let sites = messages.into_iter().chain(each).map(|message| {
            let (line, pieces) =
                (self.call.kernel.signature.span.line, message.split('\0').collect::<Vec<_>>());
            format!("::dslc_runtime::support::Site::new({file:?}, {line}, &{pieces:?})")
        });
        let sites = list(
            "const DSLC_SITES: &[::dslc_runtime::support::Site] = &[",
            &sites.collect::<Vec<_>>(),
            "];\n",
        );
        let check =
            list(&format!("{}.check(&[", self.layouts[position]), &axes, "], DSLC_SITES)?;\n");
        Some(block("", &(sites + &check)).trim_start().to_owned())
    }

    /// An expression that binds as tightly as a name.
    fn spell(&self, formula: &Formula) -> Option<String> {
        let (op, ty, operands) = match formula {
            Formula::Constant(number) if number.ty() == Scalar::Bool => {
                return Some(number.to_string());
            }
            Formula::Constant(number) => {
                return Some(format!(
                    "::core::convert::identity::<{}>({})",
                    number.ty(),
                    untyped(*number)
                ));
            }
            Formula::Param(position) => {
                let (_, raw) = self.call.public().nth(*position)?;
                return Some(format!("({} as {})", raw.name, raw.ty.scalar()));
            }
            // Once the checks have passed, a view without strides has as many elements as it spans.
            Formula::Len(position) => {
                let param = &self.call.kernel.api().params[*position];
                let method = if has_strides(param) { "span" } else { "count" };
                return param
                    .passing
                    .is_slice()
                    .then(|| format!("({}.{method}() as i64)", self.layouts[*position]));
            }
            Formula::Inferred(position) => return self.inferred.get(*position)?.clone(),
            Formula::Unknown => return None,
            Formula::Apply(op, ty, operands) => (op, ty, operands),
        };
        let operands =
            operands.iter().map(|operand| self.spell(operand)).collect::<Option<Vec<_>>>()?;
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let method = |name: &str| format!("{a}.{name}({b})");
        let infix = |symbol: &str| format!("({a} {symbol} {b})");
        Some(match op {
            Op::Convert => format!("({a} as {ty})"),
            Op::Select => format!("(if {a} {{ {} }} else {{ {b} }})", operands[1]),
            Op::Sqrt => format!("{ty}::sqrt({a})"),
            Op::RoundTiesEven => format!("{ty}::round_ties_even({a})"),
            _ if ty.is_float() => return None,
            Op::Add => method("wrapping_add"),
            Op::Sub => method("wrapping_sub"),
            Op::Mul => method("wrapping_mul"),
            // The kernel divides by one in place of zero.
            Op::Div => format!("{a}.checked_div({b}).unwrap_or({a})"),
            Op::Rem => format!("{a}.checked_rem({b}).unwrap_or(0)"),
            Op::Shl => format!("{a}.wrapping_shl({b} as u32)"),
            Op::Shr => format!("{a}.wrapping_shr({b} as u32)"),
            Op::Min => method("min"),
            Op::Max => method("max"),
            Op::Neg => format!("{a}.wrapping_neg()"),
            Op::Abs if ty.is_signed() => format!("{a}.wrapping_abs()"),
            Op::Not => format!("(!{a})"),
            Op::And => infix("&"),
            Op::Or => infix("|"),
            Op::Xor => infix("^"),
            Op::Eq => infix("=="),
            Op::Ne => infix("!="),
            Op::Lt => infix("<"),
            Op::Le => infix("<="),
            _ => return None,
        })
    }
}
