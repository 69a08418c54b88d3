fn main() -> Result<(), dslc::Error> {
    dslc::Build::new().file("kernels/signal.dsl").compile()
}
