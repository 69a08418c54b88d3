//! The core that a tier is tuned for: what the cost model knows beyond single instructions.

/// Times are in cycles.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// The first-level data cache.
    pub l1_bytes: u32,
    pub l1_ways: u32,
    /// The second-level cache that one core can count on.
    pub l2_bytes: u32,
    pub line_bytes: u32,
    /// The rows of a matrix that the prefetchers follow at once.
    pub prefetch_streams: u32,
    /// What a load adds to the load units' time if no prefetcher has fetched its line.
    pub unprefetched_load: f32,
    /// The units share a front end, so a loop takes at least this share of their times' sum.
    pub front_end_share: f32,
    /// The work that the core can hold while it waits for operands.
    pub window: f32,
    /// A dependence chain within an iteration is as good as hidden up to this length.
    pub hidden_latency: f32,
    /// A branch that is predicted, or a loop's counting and branching.
    pub branch: f32,
    pub misprediction: f32,
    /// The mispredictions of a branch on data, for each time that it runs.
    pub branch_on_data: f32,
    /// Setting up a loop, and its exit, which is often mispredicted.
    pub loop_entry: f32,
    /// What each iteration of any loop takes beyond its work.
    pub iteration_overhead: f32,
    /// Entering the scalar loop that runs what vectors leave.
    pub scalar_epilogue: f32,
    /// How much longer masked steps take in a loop, each waiting for the last, than one alone does.
    pub masked_step_latency: f32,
    /// A load of parts of several recent stores waits this long, until they are in the cache.
    pub forwarding_stall: f32,
    /// A store is still recent for this many elements that are stored after it by vectors, ..
    pub recent_vector_elements: u32,
    /// .. or by scalar code with a reduction between one store and the next.
    pub recent_scalar_stores: u32,
    /// The least work that pays for being handed to another thread.
    pub chunk_cycles: u32,
}

/// The times were fitted on this core. The others keep them, with caches from their makers' guides.
pub const ZEN_3: Cpu = Cpu {
    l1_bytes: 32 << 10,
    l1_ways: 8,
    l2_bytes: 512 << 10,
    line_bytes: 64,
    prefetch_streams: 8,
    unprefetched_load: 0.8,
    front_end_share: 0.55,
    window: 40.0,
    hidden_latency: 32.0,
    branch: 0.5,
    misprediction: 12.0,
    branch_on_data: 2.0,
    loop_entry: 6.0,
    iteration_overhead: 0.1,
    scalar_epilogue: 4.0,
    masked_step_latency: 6.0,
    forwarding_stall: 24.0,
    recent_vector_elements: 128,
    recent_scalar_stores: 4,
    chunk_cycles: 16 << 10,
};

/// No server core with AVX-512 has smaller caches.
pub const ZEN_4: Cpu = Cpu { l2_bytes: 1 << 20, ..ZEN_3 };

pub const NEOVERSE_N1: Cpu = Cpu { l1_bytes: 64 << 10, l2_bytes: 1 << 20, ..ZEN_3 };

/// The most that a nest's panels may take of the stack, whatever the cache.
const MOST_PANEL_BYTES: u32 = 32 << 10;

impl Cpu {
    /// The room for copies of operands that a nest reads again and again.
    pub fn panel_bytes(&self) -> u32 {
        self.l1_bytes.min(MOST_PANEL_BYTES)
    }

    /// The room for a table that is to stay in the first cache while data streams through.
    pub fn resident_bytes(&self) -> u32 {
        self.panel_bytes() / 2
    }
}
