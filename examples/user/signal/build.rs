fn main() -> Result<(), dslc::Error> {
    dslc::Build::new().file("signal.dsl").compile()
}
