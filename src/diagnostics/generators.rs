//! Known-answer tests: the generators must give their authors' published words on every backend.

use crate::gpu::{Binding, Gpu, Kernel, Submissions};
use crate::random::{self, Key, Xoshiro, threefry};
use crate::{Result, SimdLevel};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{dispatch, prelude::*};

/// The inputs and outputs of both generators. `Case` in known_answers.wgsl has the same layout.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Case {
    counter: [u32; 4],
    key: Key,
    xoshiro_state: [u32; 4],
    /// What Threefry gives for the counter and key.
    threefry_words: [u32; 4],
    /// The first words that xoshiro draws from the state.
    xoshiro_words: [u32; 8],
}

impl Case {
    fn without_answers(self) -> Self {
        Self {
            threefry_words: [0; 4],
            xoshiro_words: [0; 8],
            ..self
        }
    }
}

const XOSHIRO_STATE: [u32; 4] = [1, 2, 3, 4];
/// The output of the reference xoshiro128plusplus.c, as the rand_xoshiro crate records it.
const XOSHIRO_WORDS: [u32; 8] = [
    641,
    1_573_767,
    3_222_811_527,
    3_517_856_514,
    836_907_274,
    4_247_214_768,
    3_867_114_732,
    1_355_841_295,
];

/// The Threefry vectors are those of threefry4x32 with 20 rounds in Random123's `kat_vectors`.
const CASES: [Case; 3] = [
    Case {
        counter: [0; 4],
        key: [0; 4],
        xoshiro_state: XOSHIRO_STATE,
        threefry_words: [0x9c6c_a96a, 0xe17e_ae66, 0xfc10_ecd4, 0x5256_a7d8],
        xoshiro_words: XOSHIRO_WORDS,
    },
    Case {
        counter: [u32::MAX; 4],
        key: [u32::MAX; 4],
        xoshiro_state: XOSHIRO_STATE,
        threefry_words: [0x2a88_1696, 0x5701_2287, 0xf6c7_446e, 0xa16a_6732],
        xoshiro_words: XOSHIRO_WORDS,
    },
    Case {
        counter: [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        key: [0xa409_3822, 0x299f_31d0, 0x082e_fa98, 0xec4e_6c89],
        xoshiro_state: XOSHIRO_STATE,
        threefry_words: [0x59cd_1dbb, 0xb887_9579, 0x86b5_d00c, 0xac8b_6d84],
        xoshiro_words: XOSHIRO_WORDS,
    },
];

pub(super) fn kernel() -> Kernel {
    const SOURCES: &[&str] = &[
        random::WGSL,
        include_str!("../../shaders/random/known_answers.wgsl"),
    ];
    Kernel {
        name: "known_answers",
        constants: Vec::new(),
        sources: SOURCES,
        generated: String::new(),
        bindings: &[Binding::Write],
    }
}

/// Whether the device gives the published words.
pub(super) fn agree_on_gpu(gpu: &Gpu) -> Result<bool> {
    let pipeline = gpu.pipeline(&kernel())?;
    let buffer = gpu.storage_with(&CASES.map(Case::without_answers))?;
    let bind_group = gpu.bind(&pipeline, &[&buffer])?;

    // With a limit of one unit of work, the dispatch is submitted at once.
    let mut submissions = Submissions::new(gpu, 1);
    let workgroups = [CASES.len() as u32, 1];
    submissions.dispatch(&pipeline, &bind_group, &[], workgroups, 1)?;

    let whole_buffer = 0..buffer.size();
    let download = gpu.download(&buffer, [whole_buffer])?;
    let answered: Vec<Case> = gpu.receive(download)?;
    Ok(answered == CASES)
}

/// Whether this instruction set gives the published words.
pub(super) fn agree_on_cpu(level: SimdLevel) -> bool {
    CASES.into_iter().all(|case| {
        let question = case.without_answers();
        let answered = dispatch!(level.level, simd => known_answers(simd, question));
        answered == case
    })
}

/// Fills in a case's answers. It reads the last lane, which a vector of the wrong width would miss.
#[inline(always)]
fn known_answers<S: Simd>(simd: S, mut case: Case) -> Case {
    let splat = |word: u32| S::u32s::splat(simd, word);
    let last_lane = |lanes: S::u32s| lanes[S::u32s::LEN - 1];

    case.threefry_words = threefry(simd, case.key, case.counter.map(splat)).map(last_lane);

    let mut stream = Xoshiro(case.xoshiro_state.map(splat));
    for word in &mut case.xoshiro_words {
        *word = last_lane(stream.draw());
    }
    case
}
