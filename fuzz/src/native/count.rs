//! Counts the instructions that AArch64 code executes, exactly, from the emulator's log.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use dslc::interpret::Argument;
use dslc::ir::Function;
use dslc::target::{SVE, Target};

use super::{Machine, Native, Platform, library, protocol};
use crate::finding::Finding;
use crate::passes::expose;
use crate::reference::Case;

impl Native {
    /// Builds one library for `machines`, each a target and a vscale, and makes all `calls`, of
    /// kernels in source form, on each. Gives each machine's count for each call, which takes in the
    /// C entry and dispatch.
    pub fn count_instructions(
        &mut self,
        calls: &[(&Function, Vec<Argument>)],
        machines: &[(&'static Target, u32)],
    ) -> io::Result<Vec<Vec<u64>>> {
        let failed = |finding: Finding| io::Error::other(finding.to_string());
        let runner = self.runner(Platform::Emulated)?;
        let sources: Vec<_> = calls.iter().map(|&(source, _)| source).collect();
        let targets: Vec<_> = machines.iter().map(|&(target, _)| target).collect();
        let library = library::build(&sources, &targets, Platform::Emulated, &self.folder)?
            .map_err(failed)?;
        let mut words = Vec::new();
        for (position, (source, arguments)) in calls.iter().enumerate() {
            let kernel = expose(source).map_err(failed)?;
            words.extend(protocol::call(
                position,
                &kernel,
                &Case::new(&kernel, arguments.clone()),
                1,
            ));
        }
        let (path, log) = (self.folder.join("calls"), self.folder.join("log"));
        fs::write(&path, words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())?;

        let count = |&(target, vscale): &(&'static Target, u32)| {
            // The scalar tier would otherwise run on this machine.
            let emulated = if Platform::of(target) == Platform::Emulated { target } else { &SVE };
            let run = |addresses: &str| {
                let mut command = Machine { target: emulated, vscale }.command(&runner);
                // The setting for one instruction a block has had two names.
                command.envs([("QEMU_SINGLESTEP", "1"), ("QEMU_ONE_INSN_PER_TB", "1")]);
                command.env("QEMU_LOG", "exec,nochain,strace").env("QEMU_LOG_FILENAME", &log);
                command.env("QEMU_DFILTER", addresses).env("DSLC_ISA", target.tier);
                let output = command.args([&library, &path]).output()?;
                let said = String::from_utf8_lossy(&output.stdout);
                let has_succeeded = output.status.success()
                    && said.starts_with(target.tier)
                    && said.lines().skip(1).all(|answer| answer.ends_with('|'));
                let failure = || io::Error::other(format!("a call failed on `{}`", target.tier));
                has_succeeded.then_some(()).ok_or_else(failure)
            };
            run("0+1")?;
            let addresses = mapping(&fs::read_to_string(&log)?, &library);
            run(&addresses.ok_or_else(|| io::Error::other("the log does not show the library"))?)?;
            counts(BufReader::new(File::open(&log)?))
        };
        machines.iter().map(count).collect()
    }
}

/// Where a log of system calls says that `library` was mapped, as `start+length`.
fn mapping(log: &str, library: &Path) -> Option<String> {
    let (_, call) = log.split_once(library.to_str()?)?.1.split_once(" mmap(")?;
    let (arguments, start) = call.lines().next()?.split_once(") = ")?;
    Some(format!("{start}+{}", arguments.split(',').nth(1)?))
}

/// The log has the system calls, and a line for each instruction of the library. The runner sets
/// its alarm just before each call, and writes the answer after it.
fn counts(log: impl BufRead) -> io::Result<Vec<u64>> {
    let (mut counts, mut current) = (Vec::new(), None);
    for line in log.lines() {
        let line = line?;
        if line.starts_with("Trace") {
            current = current.map(|count| count + 1);
        } else if line.contains(" setitimer(") {
            current = Some(0);
        } else if line.contains(" write(") {
            counts.extend(current.take());
        }
    }
    if counts.contains(&0) {
        return Err(io::Error::other("the library has moved from one run to the next"));
    }
    Ok(counts)
}
