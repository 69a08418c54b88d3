//! The manual's Rust examples run as this crate's documentation tests.

#[cfg(test)]
mod pages;

#[cfg(doctest)]
mod rust_examples {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/getting-started.md")]
    struct GettingStarted;
    #[doc = include_str!("../../../docs/build-api.md")]
    struct BuildApi;
    #[doc = include_str!("../../../docs/recipes.md")]
    struct Recipes;
}

#[test]
fn every_kernel_of_every_page_compiles_on_every_tier() -> std::io::Result<()> {
    use dslc::driver::{Callers, Program};
    use dslc::parallel::on_large_stack;

    let mut checked = 0;
    for entry in pages::root().read_dir()?.chain(pages::root().join("docs").read_dir()?) {
        let page = entry?.path();
        if page.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let examples = pages::examples(&page)?;
        let mut from_this_page = |_: &str, name: &str| {
            let found = examples.iter().find(|example| example.file_name() == Some(name));
            Ok((name.to_owned(), found.ok_or("the page has no such file")?.text.clone()))
        };
        for example in &examples {
            let outcome = on_large_stack(|| {
                let fp = dslc::ir::FpFlags::DEFAULT_MODE;
                let program =
                    Program::parse("example.dsl", &example.text, fp, &mut from_this_page)?;
                program.compile(&Default::default(), Callers::Rust).map(drop)
            });
            assert_eq!(
                outcome.is_err(),
                example.is_error,
                "{page:?}:\n{}\n{outcome:?}",
                example.text
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
    Ok(())
}
