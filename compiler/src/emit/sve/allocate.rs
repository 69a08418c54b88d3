//! Gives each virtual register a physical one, by regalloc2, and has its checker prove the result.

use regalloc2::checker::Checker;
use regalloc2::{
    Algorithm, Block, Function, InstRange, Operand, OperandConstraint, OperandKind, OperandPos,
    Output, PRegSet, RegClass, RegallocOptions, VReg,
};

use super::code::{self, BlockId, Code, Exit};
use super::frame;

/// The checker's work is the product of the instructions and the spill slots, and would take
/// minutes for a body of thousands of statements. Code past this product goes unchecked.
const CHECKER_BUDGET: usize = 1 << 21;
/// It also goes over the code again for each level of loops.
const DEEPEST_CHECKED: usize = 16;

/// Code with its instructions and blocks numbered in order, as the allocator wants them.
#[derive(Debug)]
pub struct Numbered<'a> {
    code: &'a Code,
    order: Vec<BlockId>,
    numbers: Vec<Block>,
    ranges: Vec<InstRange>,
    successors: Vec<Vec<Block>>,
    predecessors: Vec<Vec<Block>>,
    insts: Vec<Entry<'a>>,
}

#[derive(Debug)]
struct Entry<'a> {
    inst: &'a code::Inst,
    /// The uses, then the definitions.
    operands: Vec<Operand>,
    exit: Option<&'a Exit>,
}

impl<'a> Numbered<'a> {
    pub fn new(code: &'a Code) -> Self {
        let order = order(code);
        let mut numbers = vec![Block::invalid(); code.blocks.len()];
        for (number, &id) in order.iter().enumerate() {
            numbers[id] = Block::new(number);
        }
        let (mut ranges, mut successors, mut insts) = (Vec::new(), Vec::new(), Vec::new());
        let mut predecessors = vec![Vec::new(); code.order.len()];
        for &id in &order {
            let (block, first) = (&code.blocks[id], regalloc2::Inst::new(insts.len()));
            insts.extend(block.insts.iter().enumerate().map(|(position, inst)| {
                let exit = (position + 1 == block.insts.len()).then_some(&block.exit);
                Entry { inst, operands: operands(inst), exit }
            }));
            ranges.push(InstRange::new(first, regalloc2::Inst::new(insts.len())));
            let next: Vec<Block> = block.exit.successors().iter().map(|&id| numbers[id]).collect();
            next.iter().for_each(|next| predecessors[next.index()].push(numbers[id]));
            successors.push(next);
        }
        Self { code, order, numbers, ranges, successors, predecessors, insts }
    }

    pub fn number(&self, block: BlockId) -> Block {
        self.numbers[block]
    }

    pub fn inst(&self, inst: regalloc2::Inst) -> &'a code::Inst {
        self.insts[inst.index()].inst
    }

    fn block(&self, block: Block) -> &'a code::Block {
        &self.code.blocks[self.order[block.index()]]
    }

    /// The most backward jumps that pass over any one block.
    fn loop_depth(&self) -> usize {
        let mut depths = vec![0; self.order.len()];
        for (from, successors) in self.successors.iter().enumerate() {
            for to in successors {
                (to.index()..=from).for_each(|block| depths[block] += 1);
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// # Panics
    /// If the allocator or its checker finds a fault, which no input can cause.
    pub fn allocate(&self) -> Output {
        let machine = frame::allocatable();
        let options =
            RegallocOptions { verbose_log: false, validate_ssa: true, algorithm: Algorithm::Ion };
        let output = regalloc2::run(self, &machine, &options).expect("the code can be allocated");
        if self.insts.len() * output.num_spillslots <= CHECKER_BUDGET
            && self.loop_depth() <= DEEPEST_CHECKED
        {
            let mut checker = Checker::new(self, &machine);
            checker.prepare(&output);
            checker.run().expect("the allocation keeps every value");
        }
        output
    }
}

/// Source order, but with the ways out of failed checks and guards moved up to where they lead. In
/// place, each would cut a hole into the live range of every value that it does not need.
fn order(code: &Code) -> Vec<BlockId> {
    let mut waiting: Vec<Option<Vec<BlockId>>> = vec![Some(Vec::new()); code.blocks.len()];
    let (mut order, mut last) = (Vec::new(), Vec::new());
    for &id in &code.order {
        let block = &code.blocks[id];
        let mut group = waiting[id].take().unwrap_or_default();
        group.push(id);
        let place = match block.exit {
            Exit::Return if block.cold => Some(&mut last),
            Exit::Jump(target, _) if block.cold && code.blocks[target].cold => {
                waiting[target].as_mut()
            }
            _ => None,
        };
        place.unwrap_or(&mut order).append(&mut group);
    }
    order.append(&mut last);
    order
}

/// Every physical register that the allocation touches.
pub fn used_registers(output: &Output) -> PRegSet {
    let moved = output.edits.iter().flat_map(|(_, regalloc2::Edit::Move { from, to })| [from, to]);
    output.allocs.iter().chain(moved).filter_map(|place| place.as_reg()).collect::<PRegSet>()
}

fn operands(inst: &code::Inst) -> Vec<Operand> {
    let uses = inst.uses.iter().map(|used| {
        Operand::new(used.register, used.constraint, OperandKind::Use, OperandPos::Early)
    });
    let defs = inst.defs.iter().map(|def| {
        let constraint = inst.destroyed_by(def).map_or(def.constraint, OperandConstraint::Reuse);
        Operand::new(def.register, constraint, OperandKind::Def, OperandPos::Late)
    });
    uses.chain(defs).collect()
}

impl Function for Numbered<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.ranges.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.ranges[block.index()]
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[block.index()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.block(block).params
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.block(block).cold
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].exit, Some(Exit::Return))
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].exit, Some(Exit::Jump(..) | Exit::Branch { .. }))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        match &self.block(block).exit {
            Exit::Jump(_, args) => args,
            _ => &[],
        }
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, _: regalloc2::Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.code.depths.len()
    }

    /// Slots serve only as names: [`frame::Spills`] lays them out.
    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
