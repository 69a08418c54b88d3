//! The roles of the registers, and the memory for spilled values.
//!
//! The Rust function around the assembly owns all of its memory. So the assembly moves the
//! stack pointer only around a call, and rustc probes a large frame as it would any other.

use regalloc2::{Allocation, Edit, MachineEnv, PReg, PRegSet, RegClass, SpillSlot};
use rustc_hash::FxHashMap;

use super::code::{GENERAL, PREDICATE, VECTOR};

/// The predicate register that is true in every bit.
pub const ALL_TRUE: usize = 7;
/// The general register for the address of a distant spill slot.
pub const SCRATCH: usize = 16;
/// The general register that points into the spill area.
pub const SPILL_BASE: usize = 17;
/// The general register that counts the entries into conservative blocks.
pub const DEOPTIMIZATIONS: usize = 30;

/// The sizes of the registers at 2048 bits.
const VECTOR_BYTES: usize = 256;
const PREDICATE_BYTES: usize = 32;

/// Registers that the caller expects to be saved come second, and so do the predicates that can
/// govern. x18, x19 and x29 belong to the platform or to rustc.
pub fn allocatable() -> MachineEnv {
    fn set(class: RegClass, numbers: impl Iterator<Item = usize>) -> PRegSet {
        numbers.map(|number| PReg::new(number, class)).collect()
    }
    MachineEnv {
        preferred_regs_by_class: [
            set(GENERAL, 0..SCRATCH),
            set(VECTOR, (0..8).chain(16..32)),
            set(PREDICATE, 8..16),
        ],
        non_preferred_regs_by_class: [
            set(GENERAL, 20..29),
            set(VECTOR, 8..16),
            set(PREDICATE, 0..ALL_TRUE),
        ],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// The spill area, sized for the longest vectors. Below its base lie the vectors; above it the
/// predicates, then the general registers.
///
/// The slots that an instruction can reach in multiples of the vector length are packed at that
/// length. The others lie where they would at the longest, which is clear of those.
#[derive(Debug, Default)]
pub struct Spills {
    /// For each class, the position of each slot among those of the class.
    positions: [FxHashMap<SpillSlot, usize>; 3],
}

impl Spills {
    pub fn new<'a>(edits: impl Iterator<Item = &'a Edit>) -> Self {
        let mut spills = Self::default();
        for &Edit::Move { from, to } in edits {
            if let (Some(register), Some(slot)) = (from.as_reg(), to.as_stack()) {
                let positions = &mut spills.positions[register.class() as usize];
                let next = positions.len();
                positions.entry(slot).or_insert(next);
            }
        }
        spills
    }

    fn count(&self, class: RegClass) -> usize {
        self.positions[class as usize].len()
    }

    pub fn bytes_below_base(&self) -> usize {
        self.count(VECTOR) * VECTOR_BYTES
    }

    pub fn bytes(&self) -> usize {
        self.bytes_below_base() + self.count(PREDICATE) * PREDICATE_BYTES + self.count(GENERAL) * 8
    }

    /// The instructions of one of the allocator's moves. They leave the flags alone.
    pub fn transfer(&self, from: Allocation, to: Allocation) -> Vec<String> {
        match (from.as_reg(), from.as_stack(), to.as_reg(), to.as_stack()) {
            (Some(from), _, Some(to), _) => {
                let suffix = ["", ".d", ".b"][from.class() as usize];
                vec![format!("mov {}{suffix}, {}{suffix}", name(to), name(from))]
            }
            (Some(register), _, _, Some(slot)) => self.access("str", register, slot),
            (_, Some(slot), Some(register), _) => self.access("ldr", register, slot),
            _ => unreachable!("the allocator moves through registers"),
        }
    }

    fn access(&self, mnemonic: &str, register: PReg, slot: SpillSlot) -> Vec<String> {
        let position = self.positions[register.class() as usize][&slot];
        let (near, direction, bytes) = match register.class() {
            GENERAL => {
                let bytes = self.count(PREDICATE) * PREDICATE_BYTES + position * 8;
                ((bytes < 32768).then(|| format!("#{bytes}")), "add", bytes)
            }
            VECTOR => {
                let near = (position < 256).then(|| format!("#-{}, mul vl", position + 1));
                (near, "sub", (position + 1) * VECTOR_BYTES)
            }
            PREDICATE => {
                let near = (position < 256).then(|| format!("#{position}, mul vl"));
                (near, "add", position * PREDICATE_BYTES)
            }
        };
        let register = name(register);
        match near {
            Some(offset) => vec![format!("{mnemonic} {register}, [x{SPILL_BASE}, {offset}]")],
            None => vec![
                format!("mov x{SCRATCH}, #{}", bytes & 0xffff),
                format!("movk x{SCRATCH}, #{}, lsl #16", bytes >> 16),
                format!("{direction} x{SCRATCH}, x{SPILL_BASE}, x{SCRATCH}"),
                format!("{mnemonic} {register}, [x{SCRATCH}]"),
            ],
        }
    }
}

/// The name of the whole register.
pub fn name(register: PReg) -> String {
    format!("{}{}", ['x', 'z', 'p'][register.class() as usize], register.hw_enc())
}
