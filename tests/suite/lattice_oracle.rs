//! One spin at a time, by coordinates, from the rules in docs/kernels.md. It shares no code with
//! the kernels.

use heatbath::lattice::{Boundary, Model, Update};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;
use std::collections::HashMap;

/// The sites next to one, by index z, y, x. A side of two has the same neighbour twice.
pub fn neighbours(model: &Model, site: usize) -> Vec<usize> {
    let (mut found, mut stride) = (Vec::new(), 1);
    for side in model.size.sides() {
        let at = site / stride % side;
        for (to, is_inside) in [
            ((at + 1) % side, at + 1 < side),
            ((at + side - 1) % side, at > 0),
        ] {
            if is_inside || model.boundary == Boundary::Periodic {
                found.push(site - at * stride + to * stride);
            }
        }
        stride *= side;
    }
    found
}

pub fn energy(model: &Model, spins: &[i8]) -> f64 {
    let around = |site| {
        neighbours(model, site)
            .iter()
            .map(|&other| f64::from(spins[other]))
            .sum::<f64>()
    };
    (0..spins.len())
        .map(|site| -f64::from(spins[site]) * (model.coupling * around(site) / 2.0 + model.field))
        .sum()
}

fn threefry(key: [u32; 4], mut x: [u32; 4]) -> [u32; 4] {
    const ROTATIONS: [[u32; 2]; 8] = [
        [10, 26],
        [11, 21],
        [13, 27],
        [23, 5],
        [6, 20],
        [17, 11],
        [25, 10],
        [18, 20],
    ];
    let keys = [
        key[0],
        key[1],
        key[2],
        key[3],
        key.iter().fold(0x1BD1_1BDA, |parity, word| parity ^ word),
    ];
    for round in 0..=20 {
        if round % 4 == 0 {
            (0..4).for_each(|word| x[word] = x[word].wrapping_add(keys[(round / 4 + word) % 5]));
            x[3] = x[3].wrapping_add(round as u32 / 4);
        }
        let pairs = if round % 2 == 0 {
            [(0, 1), (2, 3)]
        } else {
            [(0, 3), (2, 1)]
        };
        for ((sum, turned), by) in pairs
            .into_iter()
            .zip(ROTATIONS[round % 8])
            .filter(|_| round < 20)
        {
            x[sum] = x[sum].wrapping_add(x[turned]);
            x[turned] = x[turned].rotate_left(by) ^ x[sum];
        }
    }
    x
}

/// What a spin's own bits say: the toss that first showed 1, or else a word.
#[derive(Clone, Copy)]
enum Luck {
    Toss(u32),
    Word(u32),
}

/// The luck of the 32 spins of each row of a tile.
fn tile_luck(key: [u32; 4], counter: [u32; 4], rows: usize) -> Vec<[Luck; 32]> {
    let mut stream =
        Xoshiro128PlusPlus::from_seed(bytemuck::cast(threefry(key, counter).map(u32::to_le_bytes)));
    let row = |_| {
        let mut tosses: [u32; 8] = std::array::from_fn(|_| stream.next_u32());
        tosses.reverse();
        let mut first_word = Some(stream.next_u32());
        std::array::from_fn(
            |bit| match tosses.iter().position(|word| word >> bit & 1 == 1) {
                Some(toss) => Luck::Toss(toss as u32),
                None => Luck::Word(first_word.take().unwrap_or_else(|| stream.next_u32())),
            },
        )
    };
    (0..rows).map(row).collect()
}

/// One sweep of one chain. Holds for lattices whose tiles have 16 rows.
pub fn sweep(
    model: &Model,
    spins: &mut [i8],
    (seed, chain, sweep): (u64, usize, u64),
    temperature: f64,
) {
    let (width, height, depth) = (
        model.size.width,
        model.size.height,
        model.size.depth.unwrap_or(1),
    );
    let cuts_z = model.size.depth.is_some() && depth >= height.min(64);
    let pairs = (if cuts_z { depth } else { height }).div_ceil(2);
    let strips = [32, 16, 8, 4, 2, 1]
        .into_iter()
        .find(|&strips| strips <= pairs)
        .unwrap();
    let strip_rows = |strip: usize| 2 * (pairs / strips + usize::from(strip < pairs % strips));
    let folded: Vec<_> = (0..strips)
        .flat_map(|strip| (0..strip_rows(strip)).map(move |row| (strip, row)))
        .collect();
    let (members, missing) = (
        32 / strips,
        strip_rows(0).next_multiple_of(16) - strip_rows(0),
    );
    let key = [
        seed as u32,
        (seed >> 32) as u32,
        sweep as u32,
        (sweep >> 32) as u32,
    ];

    for colour in 0..2 {
        let mut tiles = HashMap::new();
        for site in 0..spins.len() {
            let (x, y, z) = (site % width, site / width % height, site / (width * height));
            if (x + y + z) % 2 != colour {
                continue;
            }
            let ((strip, row), line) = if cuts_z {
                (folded[z], y)
            } else {
                (folded[y], z)
            };
            let tile = (row + missing) / 16;
            let counter = [
                line * width.div_ceil(2) + x / 2,
                tile,
                chain / members,
                colour,
            ]
            .map(|word| word as u32);
            let rows = tiles
                .entry(counter)
                .or_insert_with(|| tile_luck(key, counter, 16));
            let luck = rows[if tile == 0 { row } else { (row + missing) % 16 }]
                [strip * members + chain % members];

            let field = model.coupling
                * neighbours(model, site)
                    .iter()
                    .map(|&other| f64::from(spins[other]))
                    .sum::<f64>()
                + model.field;
            let odds = if field == 0.0 {
                1.0
            } else {
                libm::exp(-2.0 * field.abs() / temperature)
            };
            let is_gibbs = model.rule == Update::Gibbs || 2.0 * field.abs() <= model.coupling.abs();
            let digits = ((if is_gibbs { odds / (1.0 + odds) } else { odds }) * 2f64.powi(40))
                .round() as u64;
            let is_exception = match luck {
                Luck::Toss(toss) => digits >> (39 - toss) & 1 == 1,
                Luck::Word(word) => word < digits as u32,
            };
            let preferred = if field > 0.0 { 1 } else { -1 };
            spins[site] = if is_exception && (is_gibbs || spins[site] == preferred) {
                -preferred
            } else {
                preferred
            };
        }
    }
}
