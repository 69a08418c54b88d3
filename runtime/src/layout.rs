//! Compares an array view with the shape that a kernel declares.

use crate::Error;
use crate::support::{Site, error};

/// A view's extents, and its strides in elements.
pub struct Layout<'a> {
    extents: &'a [usize],
    strides: &'a [isize],
}

/// What a kernel declares of one axis: its extent, if the length alone does not settle that, and its
/// stride.
pub type Axis = (Option<i64>, Option<i64>);

/// How a view differs from a declared shape.
pub enum Mismatch {
    Rank,
    Backwards { axis: usize },
    Extent { axis: usize, declared: i64 },
    Stride { axis: usize, found: i64, declared: i64 },
}

impl<'a> Layout<'a> {
    #[inline]
    pub fn new(extents: &'a [usize], strides: &'a [isize]) -> Self {
        Self { extents, strides }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.extents.iter().product()
    }

    /// The elements from the first to the last, gaps included, if no stride is negative.
    #[inline]
    pub fn span(&self) -> usize {
        let axes = (0..self.extents.len())
            .filter_map(|axis| Some(self.stride(axis)?.max(0) as usize * (self.extents[axis] - 1)));
        axes.sum::<usize>() + self.count().min(1)
    }

    #[inline]
    pub fn extent(&self, axis: usize) -> i64 {
        self.extents.get(axis).map_or(0, |&extent| extent as i64)
    }

    /// `None` if no step is ever taken along the axis, so that any stride will do.
    #[inline]
    pub fn stride(&self, axis: usize) -> Option<i64> {
        (self.extent(axis) > 1 && self.count() > 0).then(|| self.strides[axis] as i64)
    }

    /// The stride, or where any will do, that of axes that follow one another.
    pub fn usual_stride(&self, axis: usize) -> i64 {
        self.stride(axis).unwrap_or_else(|| match axis + 1 {
            inner if inner < self.extents.len() => {
                self.usual_stride(inner).saturating_mul(self.extent(inner).max(1))
            }
            _ => 1,
        })
    }

    /// [`Self::compare`], with a kernel's error. `sites` are those for the number of axes and for a
    /// negative stride, and then for each axis's extent and stride.
    #[inline]
    pub fn check(&self, declared: &[Axis], sites: &'static [Site]) -> Result<(), Error> {
        self.compare(declared).map_err(|mismatch| {
            let (site, details) = match mismatch {
                Mismatch::Rank => (0, [self.extents.len() as i64, declared.len() as i64]),
                Mismatch::Backwards { axis } => (1, [axis as i64, 0]),
                Mismatch::Extent { axis, declared } => {
                    (2 + 2 * axis, [self.extent(axis), declared])
                }
                Mismatch::Stride { axis, found, declared } => (3 + 2 * axis, [found, declared]),
            };
            error(sites, site as u32, details)
        })
    }

    /// Succeeds only if the declared shape has no element that the view lacks.
    #[inline]
    pub fn compare(&self, declared: &[Axis]) -> Result<(), Mismatch> {
        if declared.len() != self.extents.len() {
            return Err(Mismatch::Rank);
        }
        let mut packed = 1_i64;
        for (axis, &(extent, stride)) in declared.iter().enumerate().rev() {
            // The length of an empty array does not tell its other extents, which are then zero.
            if let Some(extent) = extent
                .filter(|&extent| extent != self.extent(axis) && (extent != 0 || self.count() > 0))
            {
                return Err(Mismatch::Extent { axis, declared: extent });
            }
            let step = stride.unwrap_or(packed);
            match self.stride(axis) {
                Some(..0) => return Err(Mismatch::Backwards { axis }),
                Some(found) if found != step => {
                    return Err(Mismatch::Stride { axis, found, declared: step });
                }
                _ => packed = step.saturating_mul(self.extent(axis)),
            }
        }
        Ok(())
    }
}
