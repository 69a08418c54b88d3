fn main() -> Result<(), dslc::Error> {
    let mut build = dslc::Build::new();
    build.file("kernels/shaped.dsl").extern_type("Vec3", "glam::Vec3");
    if cfg!(feature = "flat") {
        build.file("kernels/flat.dsl");
    }
    build.compile()
}
