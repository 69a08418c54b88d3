//! What Python calls. It finds the object for each parameter, and the copy of a generic kernel.

use dslc::ir::api::{Api, DataType};
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::Few;
use crate::array::describe_dtype;
use crate::library::Library;
use crate::variant::{Given, Variant};

#[pyclass(frozen, subclass, module = "dslc._native")]
pub struct Kernel {
    name: String,
    /// At least one. Their parameters differ only in their types.
    variants: Vec<Variant>,
    /// The positions of the parameters whose types do differ.
    deciding: Vec<usize>,
    /// For each parameter, whether it may be left out.
    is_optional: Vec<bool>,
    /// For each parameter, the name that Python passes it by.
    keywords: Vec<String>,
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(py: Python<'_>, library: &Library, name: String) -> PyResult<Self> {
        let kernels = library.0.description.kernels.iter().enumerate();
        let named = kernels.clone().filter(|(_, kernel)| kernel.name == name);
        let copies = kernels.filter(|(_, kernel)| {
            kernel.api.generic.as_ref().is_some_and(|generic| generic.name == name)
        });
        let found = Some(Vec::from_iter(named))
            .filter(|named| !named.is_empty())
            .unwrap_or_else(|| copies.collect());
        let variants =
            found.into_iter().map(|(position, _)| Variant::new(py, library.0.clone(), position));
        let variants = variants.collect::<PyResult<Vec<_>>>()?;

        let params =
            &variants.first().ok_or_else(|| PyKeyError::new_err(name.clone()))?.api().params;
        let differs = |&at: &usize| {
            variants.iter().any(|variant| variant.api().params[at].ty != params[at].ty)
        };
        let is_optional = |at| variants.iter().all(|variant| variant.shapes.tell(at));
        let is_keyword = py.import("keyword")?.getattr("iskeyword")?;
        let mut keywords = Vec::new();
        for param in params {
            let mut keyword = param.name.clone();
            while is_keyword.call1((&keyword,))?.is_truthy()?
                || keyword != param.name && params.iter().any(|other| other.name == keyword)
            {
                keyword.push('_');
            }
            keywords.push(keyword);
        }
        Ok(Self {
            name,
            deciding: (0..params.len()).filter(differs).collect(),
            is_optional: (0..params.len()).map(is_optional).collect(),
            keywords,
            variants,
        })
    }

    #[pyo3(signature = (*positional, **named))]
    fn __call__<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut given = Few::new();
        self.bind(positional, named, &mut given)?;
        self.choose(positional.py(), &given)?.call(positional.py(), &given)
    }

    /// Each parameter's name, and whether it may be left out.
    fn _parameters(&self) -> Vec<(&str, bool)> {
        self.keywords.iter().map(String::as_str).zip(self.is_optional.iter().copied()).collect()
    }

    /// As the kernel language writes them, one for each copy.
    fn _declarations(&self) -> Vec<String> {
        let declaration = |variant: &Variant| {
            let api = variant.api();
            let result = if api.result == DataType::default() {
                String::new()
            } else {
                format!(" -> {}", api.result)
            };
            format!("{}({}){result}", variant.described().name, api.declarations().join(", "))
        };
        self.variants.iter().map(declaration).collect()
    }

    fn _comment(&self) -> &str {
        &self.variants[0].described().doc
    }

    fn _accounts(&self) -> Vec<&str> {
        self.variants.iter().map(|variant| &*variant.described().account).collect()
    }
}

impl Kernel {
    fn api(&self) -> &Api {
        self.variants[0].api()
    }

    /// Positional arguments go to the parameters that are not named: to all of those if there are enough,
    /// and else to those that cannot be left out.
    #[inline]
    fn bind<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
        given: &mut Few<Given<'py>>,
    ) -> PyResult<()> {
        let params = &self.api().params;
        let by_name = named.map(|named| self.by_name(named)).transpose()?.unwrap_or_default();
        let free = (0..params.len()).filter(|&at| by_name.get(at).is_none_or(Option::is_none));
        let takes_all = positional.len() == free.clone().count();
        if !takes_all && positional.len() > free.filter(|&at| !self.is_optional[at]).count() {
            let hint = if self.is_optional.contains(&true) {
                ", or only some of its extents and strides by position"
            } else {
                ""
            };
            return Err(self.wrong_call(format!("has too many arguments{hint}")));
        }
        let mut positional = positional.iter();
        for (at, param) in params.iter().enumerate() {
            let object = match by_name.get(at) {
                Some(Some(object)) => Some(object.clone()),
                _ if takes_all || !self.is_optional[at] => positional.next(),
                _ => None,
            };
            given.push(match object.filter(|object| !(self.is_optional[at] && object.is_none())) {
                Some(object) => Given::new(object, param.passing, &param.name)?,
                None if self.is_optional[at] => Given::Nothing,
                None => {
                    return Err(self.wrong_call(format!("has no argument for `{}`", param.name)));
                }
            });
        }
        Ok(())
    }

    /// For each parameter, the argument that names it.
    fn by_name<'py>(&self, named: &Bound<'py, PyDict>) -> PyResult<Vec<Option<Bound<'py, PyAny>>>> {
        let mut objects = vec![None; self.keywords.len()];
        for (name, object) in named {
            let name = name.cast::<PyString>()?.to_str()?;
            let position = self.keywords.iter().position(|keyword| keyword == name);
            objects[position
                .ok_or_else(|| self.wrong_call(format!("has no parameter `{name}`")))?] =
                Some(object);
        }
        Ok(objects)
    }

    #[cold]
    fn wrong_call(&self, problem: String) -> PyErr {
        PyTypeError::new_err(format!(
            "`{}` {problem}; the kernel is `{}`",
            self.name,
            self._declarations().join("`, or `")
        ))
    }

    /// The arrays' dtypes decide. If they leave a choice, so do those that NumPy gives the values.
    #[inline]
    fn choose(&self, py: Python<'_>, given: &[Given<'_>]) -> PyResult<&Variant> {
        if let [only] = &self.variants[..] {
            return Ok(only);
        }
        let mut left: Few<&Variant> = self.variants.iter().collect();
        for &at in &self.deciding {
            if let Given::InPlace(array) = &given[at] {
                self.narrow(&mut left, at, &array.dtype())?;
            }
        }
        for &at in &self.deciding {
            if let Given::Value(object) = &given[at]
                && left
                    .iter()
                    .any(|variant| variant.api().params[at].ty != left[0].api().params[at].ty)
            {
                let dtype =
                    py.import("numpy")?.call_method1("asarray", (object,))?.getattr("dtype")?;
                self.narrow(&mut left, at, dtype.cast()?)?;
            }
        }
        match left[..] {
            [only] => Ok(only),
            _ => Err(self.wrong_call(
                "has several copies that take these arguments, so call one by its own name".into(),
            )),
        }
    }

    /// Keeps the variants whose parameter has this dtype: at least one.
    #[inline]
    fn narrow(
        &self,
        left: &mut Few<&Variant>,
        at: usize,
        dtype: &Bound<'_, PyArrayDescr>,
    ) -> PyResult<()> {
        let fits = |variant: &Variant| variant.elements[at].has_dtype(dtype);
        if !left.iter().any(|variant| fits(variant)) {
            let needed =
                left.iter().map(|variant| variant.elements[at].dtype(dtype.py()).to_string());
            let needed = Vec::from_iter(std::collections::BTreeSet::from_iter(needed)).join(" or ");
            let (name, found) = (&self.api().params[at].name, describe_dtype(dtype));
            return Err(PyTypeError::new_err(format!(
                "`{name}` has {found}, but `{}` needs {needed}",
                self.name
            )));
        }
        left.retain(|variant| fits(variant));
        Ok(())
    }
}
