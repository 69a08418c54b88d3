//! Calling a kernel on data that is known only at run time: what `run` and `bench` share.

pub mod data;
pub mod native;
pub mod npy;
pub mod shape;
pub mod text;
pub mod values;

use dslc::driver::Program;

use dslc::options::Tiers;
use dslc_runtime::Isa;

use crate::arguments::Shared;
use crate::build::native_tiers;
use crate::failure::Failure;

/// Drops every kernel but the one with this name.
pub fn keep_kernel(program: &mut Program, name: &str) -> Result<(), Failure> {
    let kernels = &mut program.module.kernels;
    let names: Vec<_> = kernels.iter().map(|kernel| kernel.signature.name.clone()).collect();
    kernels.retain(|kernel| kernel.signature.name == name);
    if kernels.is_empty() {
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(Failure::usage(format!("no kernel `{name}`"), format!("the file has {known}")));
    }
    Ok(())
}

/// The chosen tiers that can run here, the best first: at least one.
pub fn runnable_tiers(shared: &Shared) -> Result<Vec<Isa>, Failure> {
    if shared.target.is_some() {
        return Err(Failure::usage("kernels can only run on this machine", "leave out `--target`"));
    }
    let on_this_cpu = |tiers: Tiers| tiers.isas().into_iter().filter(|isa| isa.is_available());
    let chosen: Vec<_> = on_this_cpu(shared.tiers()).collect();
    if chosen.is_empty() {
        let present: Vec<_> = on_this_cpu(Tiers::default().native()).map(Isa::name).collect();
        let help = format!("it has {}", present.join(", "));
        return Err(Failure::usage("this CPU has none of the chosen tiers", help));
    }
    Ok(native_tiers(Tiers::of(&chosen), std::env::consts::ARCH)?.isas())
}
