fn main() -> Result<(), dslc::Error> {
    dslc::Build::new().folder("kernels").compile()
}
