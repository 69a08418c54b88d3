//! What criterion has measured.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dslc_benches::{C_COMPILERS, KERNEL, PLAIN, WIDE};
use serde_json::Value;

/// The job that times a call and nothing else.
const CALL: &str = "call";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Wide,
    Crate,
    C,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Wide, Self::Crate, Self::C];

    fn of(peer: &str) -> Self {
        match peer {
            PLAIN => Self::Plain,
            WIDE => Self::Wide,
            _ if C_COMPILERS.contains(&peer) => Self::C,
            _ => Self::Crate,
        }
    }

    pub fn title(self) -> &'static str {
        ["Rust", "wide", "crate", "C"][self as usize]
    }
}

/// For each size, each contender's nanoseconds for a call: the median of its best pass.
#[derive(Default)]
pub struct Job(BTreeMap<u64, BTreeMap<String, f64>>);

impl Job {
    pub fn kernel_times(&self) -> Vec<f64> {
        self.0.values().map(|times| times[KERNEL]).collect()
    }

    fn peers(&self) -> impl Iterator<Item = &str> {
        let names = self.0.values().take(1).flat_map(BTreeMap::keys).map(String::as_str);
        names.filter(|&name| name != KERNEL)
    }

    pub fn crate_name(&self) -> Option<&str> {
        self.peers().find(|peer| Kind::of(peer) == Kind::Crate)
    }

    /// At each size, the time of the fastest peer of these kinds over the kernel's. Empty if there
    /// is no such peer.
    pub fn ratios(&self, kinds: &[Kind]) -> Vec<f64> {
        let at_size = |times: &BTreeMap<String, f64>| {
            let peers = self.peers().filter(|peer| kinds.contains(&Kind::of(peer)));
            peers.map(|peer| times[peer] / times[KERNEL]).reduce(f64::min)
        };
        self.0.values().filter_map(at_size).collect()
    }

    /// Against the fastest peer at each size.
    pub fn overall(&self) -> f64 {
        geometric_mean(&self.ratios(&Kind::ALL))
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub struct Results {
    /// From the best to the worst, against its fastest peers.
    pub jobs: Vec<(String, Job)>,
    /// Nanoseconds for a call through dispatch, and for a direct one.
    pub call: [f64; 2],
}

impl Results {
    /// Reads every pass under this folder.
    pub fn read(passes: &Path) -> Result<Self> {
        let mut jobs = BTreeMap::<String, Job>::new();
        for entry in walkdir::WalkDir::new(passes) {
            let folder = entry?.into_path();
            if folder.ends_with("new") {
                let (id, estimates) = (json(&folder, "benchmark")?, json(&folder, "estimates")?);
                let text = |key| id[key].as_str().context("a benchmark has a name of three parts");
                let median = estimates["median"]["point_estimate"].as_f64().context("no median")?;
                let job = jobs.entry(text("group_id")?.to_owned()).or_default();
                let times = job.0.entry(text("value_str")?.parse()?).or_default();
                let best = times.entry(text("function_id")?.to_owned()).or_insert(median);
                *best = best.min(median);
            }
        }
        let call = jobs.remove(CALL).and_then(|job| job.0.into_values().next());
        let call = call.context("calls were not timed")?;
        ensure!(jobs.values().all(|job| job.0.len() == 3), "a job lacks one of its three sizes");
        let mut jobs = Vec::from_iter(jobs);
        jobs.sort_by(|(_, a), (_, b)| b.overall().total_cmp(&a.overall()));
        Ok(Self { jobs, call: [call[KERNEL], call[PLAIN]] })
    }

    /// How many jobs have a peer of these kinds, and the mean over those and their sizes.
    pub fn mean(&self, kinds: &[Kind]) -> Option<(usize, f64)> {
        let ratios = self.jobs.iter().map(|(_, job)| job.ratios(kinds));
        let ratios: Vec<_> = ratios.filter(|ratios| !ratios.is_empty()).collect();
        (!ratios.is_empty()).then(|| (ratios.len(), geometric_mean(&ratios.concat())))
    }
}

fn json(folder: &Path, stem: &str) -> Result<Value> {
    let path = folder.join(stem).with_extension("json");
    let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_json::from_slice(&text)?)
}
