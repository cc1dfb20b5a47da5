//! The generators against their authors' published vectors.

use crate::gpu::{Binding, Gpu, Kernel, Submissions};
use crate::random::{self, Xoshiro, threefry};
use crate::{Result, SimdLevel};
use fearless_simd::{dispatch, prelude::*};

/// Going in: Threefry's counter and key, and a xoshiro state. Coming out: Threefry's block, and
/// xoshiro's first eight words.
type Case = [[u32; 4]; 3];

/// From Random123's `kat_vectors`: counter, key and block of threefry4x32 with 20 rounds.
const THREEFRY: [Case; 3] = [
    [
        [0; 4],
        [0; 4],
        [0x9c6c_a96a, 0xe17e_ae66, 0xfc10_ecd4, 0x5256_a7d8],
    ],
    [
        [!0; 4],
        [!0; 4],
        [0x2a88_1696, 0x5701_2287, 0xf6c7_446e, 0xa16a_6732],
    ],
    [
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0, 0x082e_fa98, 0xec4e_6c89],
        [0x59cd_1dbb, 0xb887_9579, 0x86b5_d00c, 0xac8b_6d84],
    ],
];
/// A state and the output of the reference xoshiro128plusplus.c, as the rand_xoshiro crate records it.
const XOSHIRO: Case = [
    [1, 2, 3, 4],
    [641, 1_573_767, 3_222_811_527, 3_517_856_514],
    [836_907_274, 4_247_214_768, 3_867_114_732, 1_355_841_295],
];

fn questions() -> [Case; 3] {
    THREEFRY.map(|[counter, key, _]| [counter, key, XOSHIRO[0]])
}

fn answers() -> [Case; 3] {
    THREEFRY.map(|[_, _, block]| [block, XOSHIRO[1], XOSHIRO[2]])
}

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

pub(super) fn agree_on_gpu(gpu: &Gpu) -> Result<bool> {
    let (pipeline, cases) = (gpu.pipeline(&kernel())?, gpu.storage_with(&questions())?);
    let bound = gpu.bind(&pipeline, &[&cases])?;
    Submissions::new(gpu, 1).dispatch(&pipeline, &bound, &[], [THREEFRY.len() as u32, 1], 1)?;
    Ok(gpu.receive::<Case>(gpu.download(&cases, Some(0..cases.size()))?)? == answers())
}

pub(super) fn agree_on_cpu(level: SimdLevel) -> bool {
    questions().map(|case| dispatch!(level.level, simd => on_cpu(simd, case))) == answers()
}

/// Reads the last lane, which a vector of the wrong width would miss.
fn on_cpu<S: Simd>(simd: S, [counter, key, state]: Case) -> Case {
    let spread = |words: [u32; 4]| words.map(|word| S::u32s::splat(simd, word));
    let last = |lanes: S::u32s| lanes[S::u32s::LEN - 1];
    let mut stream = Xoshiro(spread(state));
    let mut four = || std::array::from_fn(|_| last(stream.draw()));
    [
        threefry(simd, key, spread(counter)).map(last),
        four(),
        four(),
    ]
}
