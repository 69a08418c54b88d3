//! The settings that the program and `Build` share.

use dslc_runtime::Isa;

use crate::target::{self, Target};

/// Clang's floating-point flags, each with the words that it stands for.
pub const CLANG_FLAGS: &[(&str, &str)] = &[
    ("-ffast-math", "fast"),
    ("-ffinite-math-only", "nnan ninf"),
    ("-fno-signed-zeros", "nsz"),
    ("-freciprocal-math", "arcp"),
    ("-ffp-contract=off", "no_contract"),
    ("-ffp-contract=on", "contract"),
    ("-ffp-contract=fast", "contract"),
];

/// The floating-point words of one of Clang's flags.
pub fn words_of_flag(flag: &str) -> Result<&'static str, String> {
    let found = CLANG_FLAGS.iter().find(|(known, _)| *known == flag);
    found.map(|(_, words)| *words).ok_or_else(|| {
        let known: Vec<_> = CLANG_FLAGS.iter().map(|(known, _)| *known).collect();
        format!("unknown flag `{flag}`: the flags are {}", known.join(", "))
    })
}

/// Some tiers with their variants, in the order in which dispatch tries them.
#[derive(Clone, Debug)]
pub struct Tiers(Vec<&'static Target>);

impl Default for Tiers {
    fn default() -> Self {
        Self::of(Isa::ALL)
    }
}

/// Reads names that commas separate.
impl std::str::FromStr for Tiers {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let tier = |name: &str| name.parse().map_err(|all| format!("unknown tier `{name}`: {all}"));
        Ok(Self::of(&list.split(',').map(str::trim).map(tier).collect::<Result<Vec<_>, _>>()?))
    }
}

impl Tiers {
    pub fn of(isas: &[Isa]) -> Self {
        let mut targets = target::ALL.to_vec();
        targets.retain(|target| isas.contains(&isa_of(target)));
        targets.sort_by_key(|target| std::cmp::Reverse(isa_of(target)));
        Self(targets)
    }

    pub fn targets(&self) -> &[&'static Target] {
        &self.0
    }

    pub fn isas(&self) -> Vec<Isa> {
        let mut isas: Vec<_> = self.0.iter().map(|target| isa_of(target)).collect();
        isas.dedup();
        isas
    }

    /// Adds the tier that dispatch falls back on.
    #[must_use]
    pub fn with_scalar(mut self) -> Self {
        if !self.isas().contains(&Isa::Scalar) {
            self.0.push(&target::SCALAR);
        }
        self
    }

    /// Keeps the tiers that exist on this `target_arch`.
    #[must_use]
    pub fn on(mut self, arch: &str) -> Self {
        let condition = format!("target_arch = {arch:?}");
        self.0.retain(|target| target.cfg.is_none_or(|cfg| cfg.contains(&condition)));
        self
    }

    /// Whether this `target_arch` has tiers of its own.
    pub fn exist_for(arch: &str) -> bool {
        Self::default().on(arch).0.iter().any(|target| target.cfg.is_some())
    }

    /// Keeps the tiers that a bare `rustc` can compile.
    #[must_use]
    pub fn native(mut self) -> Self {
        self.0.retain(|target| !target.needs_crate);
        self
    }
}

pub fn isa_of(target: &Target) -> Isa {
    target.tier.parse().expect("the runtime knows every tier")
}

/// Dispatch would never choose a variant that needs a feature which it cannot detect.
#[test]
fn the_runtime_knows_every_feature_of_every_target() {
    let (_, table) =
        dslc_runtime::standalone::MODULES.iter().find(|(name, _)| *name == "cpu").unwrap();
    for feature in target::ALL.iter().flat_map(|target| target.all_features()) {
        assert!(table.contains(&format!("{feature:?} ")), "{feature}");
    }
}
