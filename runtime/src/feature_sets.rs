//! CPU features as sets of the `target-features` crate.

use target_features::TargetFeatures;

use crate::Isa;

macro_rules! describe {
    ($arch:ident, $detect:ident: $($name:tt $constant:ident),*) => {
        /// Each feature with those that it implies.
        const SETS: &[(&str, TargetFeatures)] = &[$(($name, target_features::$arch::$constant)),*];
    };
}
with_feature_table!(describe);

fn set_of(name: &str) -> Option<TargetFeatures> {
    SETS.iter().find(|(known, _)| *known == name).map(|(_, set)| *set)
}

/// Whether the build assumes the feature of every CPU that it runs on.
#[cfg(not(feature = "std"))]
pub fn is_enabled(name: &str) -> bool {
    set_of(name).is_some_and(|set| TargetFeatures::enabled_for_target().contains(set))
}

impl Isa {
    /// All that the tier needs of a CPU, or `None` for a tier of another architecture.
    pub fn target_features(self) -> Option<TargetFeatures> {
        let mut names = self.features().iter();
        names.try_fold(TargetFeatures::empty(), |all, name| Some(all.with(set_of(name)?)))
    }
}
