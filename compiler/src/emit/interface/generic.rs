//! One generic function for the copies of a generic kernel, through a sealed trait.

use rustc_hash::FxHashSet;

use super::call::{Call, arguments, declarations, tuple};
use super::data::{self, Spelling};
use super::names::RUST_VARIANTS;
use super::nd;
use super::safe::{self, Pair, angled};
use super::text::{block, items, list};
use crate::ir::api::{DataType, Generic, ScalarType};

/// The items for all of a file's generic kernels.
#[derive(Default)]
pub struct Generics {
    /// For the module of the public functions.
    pub public: String,
    /// For the module `nd`.
    pub nd: String,
}

pub fn items_for(calls: &[Call<'_>], spelling: Spelling<'_>) -> Generics {
    let pair = |name: &str| [name.to_owned(), format!("try_{name}")];
    let mut functions: FxHashSet<_> =
        calls.iter().flat_map(|call| pair(&call.kernel.signature.name)).collect();
    let mut types: FxHashSet<_> =
        spelling.program.module.structs.iter().map(|item| item.name.clone()).collect();
    let (mut public, mut sealed, mut over_views) = (Vec::new(), vec![data::import()], Vec::new());
    for copies in
        calls.chunk_by(|a, b| generic(a).map(|it| &it.name) == generic(b).map(|it| &it.name))
    {
        let Some(Generic { name, arguments }) = generic(&copies[0]) else { continue };
        let fits = |call: &Call<'_>| {
            call.kernel.api().types().count() == copies[0].kernel.api().types().count()
                && generic(call).is_some_and(|it| it.arguments.len() == arguments.len())
        };
        // A name that some other kernel has given stays that one's.
        if RUST_VARIANTS.contains(&name.as_str())
            || !copies.iter().all(fits)
            || !pair(name).into_iter().all(|name| functions.insert(name))
        {
            continue;
        }
        let mut bound = name.split('_').map(capitalized).collect::<String>() + "Type";
        while bound.starts_with(|c: char| c.is_numeric()) || !types.insert(bound.clone()) {
            bound.insert(0, '_');
        }
        let has_views = !spelling.is_standalone
            && copies.iter().all(|call| nd::function(call, spelling).is_some());
        let family = Family { name, bound, copies, spelling, count: arguments.len(), has_views };
        public.extend([family.public_trait(), family.functions(false)]);
        sealed.push(family.sealed_trait());
        over_views.extend(has_views.then(|| family.functions(true)));
    }
    public.push(block("mod dslc_sealed", &items(sealed)));
    Generics { public: items(public), nd: items(over_views) }
}

fn generic<'a>(call: &Call<'a>) -> Option<&'a Generic> {
    call.kernel.api().generic.as_ref()
}

fn capitalized(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// The copies of one kernel. The trait is for its first type parameter, and takes the others.
struct Family<'a> {
    name: &'a str,
    /// The name of the public trait, and of the sealed one.
    bound: String,
    copies: &'a [Call<'a>],
    spelling: Spelling<'a>,
    /// Of type parameters.
    count: usize,
    has_views: bool,
}

impl<'a> Family<'a> {
    /// The names of the type parameters, with `first` for the first.
    fn parameters(&self, first: &str) -> Vec<String> {
        (0..self.count).map(|k| if k == 0 { first.to_owned() } else { format!("T{k}") }).collect()
    }

    /// The type parameter that is the scalar type in this one of the API's types, in every copy.
    fn parameter_in(&self, position: usize) -> Option<usize> {
        (0..self.count).find(|&k| {
            self.copies.iter().all(|call| {
                let scalar = call.kernel.api().types().nth(position).and_then(|ty| {
                    match *ty.without_arrays().0 {
                        DataType::Scalar(ty) => Some(ty),
                        DataType::Complex(part) => Some(ScalarType::Scalar(part)),
                        _ => None,
                    }
                });
                scalar == generic(call).map(|it| it.arguments[k].1)
            })
        })
    }

    /// The parameters and the result, with these for the type parameters.
    fn signature(&self, types: &[String], over_views: bool) -> (Vec<(&'a str, String)>, String) {
        let (call, api) = (&self.copies[0], self.copies[0].kernel.api());
        let spelled = api.types().enumerate().map(|(at, ty)| {
            self.spelling.generic_ty(ty, self.parameter_in(at).map(|k| &*types[k]))
        });
        let mut spelled: Vec<_> = spelled.collect();
        let result = tuple(&spelled.split_off(api.params.len()));
        let params =
            call.public().zip(spelled).enumerate().filter_map(|(at, ((param, raw), ty))| {
                match over_views {
                    true => (!nd::is_taken_from_views(api, at))
                        .then(|| (raw.name.as_str(), nd::passed_as(param, ty))),
                    false => Some((raw.name.as_str(), safe::passed_as(param.passing, ty))),
                }
            });
        (params.collect(), result)
    }

    fn applied(&self, types: &[String]) -> String {
        self.bound.clone() + &angled("", types[1..].iter().cloned())
    }

    fn arguments_of(&self, call: &Call<'_>) -> Vec<String> {
        let arguments = generic(call).into_iter().flat_map(|it| &it.arguments);
        arguments.map(|&(_, ty)| self.spelling.ty(&DataType::Scalar(ty))).collect()
    }

    fn public_trait(&self) -> String {
        let (name, bound) = (self.name, self.applied(&self.parameters("Self")));
        let implementations = self.copies.iter().map(|call| {
            let types = self.arguments_of(call);
            format!("{}impl {} for {} {{}}\n", call.cfg(), self.applied(&types), types[0])
        });
        format!(
            "/// The types that [`{name}()`] is compiled for.\n#[allow(non_camel_case_types)]\npub trait {bound}: dslc_sealed::{bound} {{}}\n"
        ) + &implementations.collect::<String>()
    }

    /// The trait's methods, each with what `ending` makes of the path of its function and its arguments.
    fn methods(&self, types: &[String], ending: impl Fn(&str, &[String]) -> String) -> String {
        let method = |over_views, path| {
            let (params, result) = self.signature(types, over_views);
            list(
                &format!("fn {}(", method_name(over_views)),
                &declarations(&params),
                &safe::fallible(&result),
            ) + &ending(path, &arguments(&params))
        };
        let over_views = self.has_views.then(|| nd::if_enabled(&method(true, "super::nd")));
        method(false, "super") + &over_views.unwrap_or_default()
    }

    fn sealed_trait(&self) -> String {
        let own = self.parameters("Self");
        let head =
            format!("#[allow(non_camel_case_types)]\npub trait {}: Copy", self.applied(&own));
        let implementations = self.copies.iter().map(|call| {
            let (types, name) = (self.arguments_of(call), &call.kernel.signature.name);
            let methods = self.methods(&types, |path, passed| {
                block("", &list(&format!("{path}::try_{name}("), passed, ")"))
            });
            block(
                &format!("{}impl {} for {}", call.cfg(), self.applied(&types), types[0]),
                &methods.replace("fn dslc_", "#[inline]\nfn dslc_"),
            )
        });
        items(
            [block(&head, &self.methods(&own, |_, _| ";\n".into()))]
                .into_iter()
                .chain(implementations),
        )
    }

    fn functions(&self, over_views: bool) -> String {
        let types = self.parameters("T");
        let ((params, result), bound) = (self.signature(&types, over_views), self.applied(&types));
        let body = list(
            &format!("<T as dslc_sealed::{bound}>::{}(", method_name(over_views)),
            &arguments(&params),
            ")",
        );
        let bounds = [format!(": {}{bound}", if over_views { "super::" } else { "" })]
            .into_iter()
            .chain(std::iter::repeat(String::new()));
        let doc = &self.copies[0].kernel.signature.doc;
        Pair {
            name: self.name,
            doc,
            cfg: "",
            generics: types.into_iter().zip(bounds).collect(),
            params,
            result,
            body,
        }
        .text()
    }
}

/// Generic code that names the public trait sees these too, so they have names that nothing else does.
fn method_name(over_views: bool) -> &'static str {
    if over_views { "dslc_call_on_views" } else { "dslc_call" }
}
