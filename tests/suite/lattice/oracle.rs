//! A naive twin of the packed lattice kernels. It updates one spin at a time, by coordinates, from
//! the rules in docs/kernels.md, and shares no code with the kernels.

use heatbath::Rule;
use heatbath::lattice::{Boundary, Model};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;
use std::collections::HashMap;

/// Only lattices of 2^29 spins or more have taller tiles.
const TILE_ROWS: usize = 16;
/// The coin tosses that every spin makes.
const TOSSES: usize = 8;
/// The binary digits to which a probability is rounded.
const DIGITS: u32 = 40;

/// One sweep of one chain.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub rule: Rule,
    pub temperature: f64,
    pub seed: u64,
    pub chain: usize,
    /// The number of sweeps before this one.
    pub number: u64,
}

/// The sites next to one, by their index in the order z, y, x. A periodic side of two has the same
/// neighbour twice.
fn neighbours(model: &Model, site: usize) -> Vec<usize> {
    let is_periodic = model.boundary == Boundary::Periodic;
    let mut found = Vec::new();
    let mut stride = 1;
    for side in model.size.sides() {
        let coordinate = site / stride % side;
        let axis_start = site - coordinate * stride;
        if is_periodic || coordinate + 1 < side {
            found.push(axis_start + (coordinate + 1) % side * stride);
        }
        if is_periodic || coordinate > 0 {
            found.push(axis_start + (coordinate + side - 1) % side * stride);
        }
        stride *= side;
    }
    found
}

fn neighbour_sum(model: &Model, spins: &[i8], site: usize) -> f64 {
    neighbours(model, site)
        .iter()
        .map(|&other| f64::from(spins[other]))
        .sum()
}

/// The total energy of one chain.
pub fn energy(model: &Model, spins: &[i8]) -> f64 {
    let site_energy = |site: usize| {
        // A site has half of each of its bonds.
        let from_bonds = model.coupling * neighbour_sum(model, spins, site) / 2.0;
        -f64::from(spins[site]) * (from_bonds + model.field)
    };
    (0..spins.len()).map(site_energy).sum()
}

/// Threefry4x32-20.
fn threefry(key: [u32; 4], counter: [u32; 4]) -> [u32; 4] {
    const ROUNDS: usize = 20;
    const KEY_PARITY: u32 = 0x1BD1_1BDA;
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

    let parity = key.iter().fold(KEY_PARITY, |parity, word| parity ^ word);
    let keys = [key[0], key[1], key[2], key[3], parity];
    let mut state = counter;
    inject_key(&mut state, &keys, 0);
    for round in 0..ROUNDS {
        let [first_bits, second_bits] = ROTATIONS[round % 8];
        if round % 2 == 0 {
            mix(&mut state, 0, 1, first_bits);
            mix(&mut state, 2, 3, second_bits);
        } else {
            mix(&mut state, 0, 3, first_bits);
            mix(&mut state, 2, 1, second_bits);
        }
        if round % 4 == 3 {
            inject_key(&mut state, &keys, round / 4 + 1);
        }
    }
    state
}

fn inject_key(state: &mut [u32; 4], keys: &[u32; 5], injection: usize) {
    for (index, word) in state.iter_mut().enumerate() {
        *word = word.wrapping_add(keys[(injection + index) % 5]);
    }
    state[3] = state[3].wrapping_add(injection as u32);
}

fn mix(state: &mut [u32; 4], summed: usize, rotated: usize, bits: u32) {
    state[summed] = state[summed].wrapping_add(state[rotated]);
    state[rotated] = state[rotated].rotate_left(bits) ^ state[summed];
}

/// The randomness that decides one spin.
#[derive(Clone, Copy)]
enum Draw {
    /// The index of the first toss that showed 1.
    Toss(u32),
    /// The whole word of a spin whose tosses all showed 0.
    Word(u32),
}

/// The draws of the 32 spins of one word, for each row of a tile.
fn draw_tile(key: [u32; 4], counter: [u32; 4]) -> Vec<[Draw; 32]> {
    let seed = threefry(key, counter).map(u32::to_le_bytes);
    let mut stream = Xoshiro128PlusPlus::from_seed(bytemuck::cast(seed));
    (0..TILE_ROWS).map(|_| draw_row(&mut stream)).collect()
}

fn draw_row(stream: &mut Xoshiro128PlusPlus) -> [Draw; 32] {
    // The last word drawn is the first toss.
    let mut tosses: [u32; TOSSES] = std::array::from_fn(|_| stream.next_u32());
    tosses.reverse();
    // One more word is drawn even if no spin needs it.
    let mut spare_word = Some(stream.next_u32());
    std::array::from_fn(|bit| {
        let first_one = tosses.iter().position(|word| (word >> bit) & 1 == 1);
        match first_one {
            Some(toss) => Draw::Toss(toss as u32),
            None => Draw::Word(spare_word.take().unwrap_or_else(|| stream.next_u32())),
        }
    })
}

/// How the lattice is cut into strips, which decides the random stream that serves each spin.
struct Strips {
    cuts_z: bool,
    columns: usize,
    /// The number of chains in a word.
    members: usize,
    /// The rows that the first tile lacks.
    missing_rows: usize,
    /// Where each coordinate along the cut axis lies.
    places: Vec<StripRow>,
}

#[derive(Clone, Copy)]
struct StripRow {
    strip: usize,
    row: usize,
}

/// Where one spin finds its draw.
struct Address {
    /// The Threefry counter that seeds the stream.
    counter: [u32; 4],
    row_in_tile: usize,
    bit: usize,
}

impl Strips {
    fn new(model: &Model) -> Self {
        let height = model.size.height;
        let depth = model.size.depth.unwrap_or(1);
        let cuts_z = model.size.depth.is_some() && depth >= height.min(64);
        let cut_length = if cuts_z { depth } else { height };
        let row_pairs = cut_length.div_ceil(2);
        let strips = [32, 16, 8, 4, 2, 1]
            .into_iter()
            .find(|&strips| strips <= row_pairs)
            .unwrap();

        let rows_in = |strip: usize| {
            let extra_pair = usize::from(strip < row_pairs % strips);
            2 * (row_pairs / strips + extra_pair)
        };
        let mut places = Vec::new();
        for strip in 0..strips {
            for row in 0..rows_in(strip) {
                places.push(StripRow { strip, row });
            }
        }
        Self {
            cuts_z,
            columns: model.size.width.div_ceil(2),
            members: 32 / strips,
            missing_rows: rows_in(0).next_multiple_of(TILE_ROWS) - rows_in(0),
            places,
        }
    }

    fn address(&self, [x, y, z]: [usize; 3], chain: usize) -> Address {
        let along_cut = if self.cuts_z { z } else { y };
        let line = if self.cuts_z { y } else { z };
        let StripRow { strip, row } = self.places[along_cut];
        let tile = (row + self.missing_rows) / TILE_ROWS;
        let row_in_tile = if tile == 0 {
            row
        } else {
            (row + self.missing_rows) % TILE_ROWS
        };
        let word = line * self.columns + x / 2;
        let group = chain / self.members;
        let colour = (x + y + z) % 2;
        Address {
            counter: [word, tile, group, colour].map(|part| part as u32),
            row_in_tile,
            bit: strip * self.members + chain % self.members,
        }
    }
}

/// The new value of a spin whose local field is `field`.
fn decide(model: &Model, sweep: Sweep, spin: i8, field: f64, draw: Draw) -> i8 {
    let odds = if field == 0.0 {
        1.0
    } else {
        libm::exp(-2.0 * field.abs() / sweep.temperature)
    };
    let is_gibbs = sweep.rule == Rule::Gibbs || 2.0 * field.abs() <= model.coupling.abs();
    let probability = if is_gibbs { odds / (1.0 + odds) } else { odds };
    let digits = (probability * 2f64.powi(DIGITS as i32)).round() as u64;
    let is_exception = match draw {
        Draw::Toss(toss) => (digits >> (DIGITS - 1 - toss)) & 1 == 1,
        Draw::Word(word) => word < digits as u32,
    };

    let preferred = if field > 0.0 { 1 } else { -1 };
    if is_exception && (is_gibbs || spin == preferred) {
        -preferred
    } else {
        preferred
    }
}

/// Makes one sweep of one chain. It holds for lattices whose tiles have 16 rows.
pub fn sweep(model: &Model, spins: &mut [i8], sweep: Sweep) {
    let width = model.size.width;
    let height = model.size.height;
    let strips = Strips::new(model);
    let key = [
        sweep.seed as u32,
        (sweep.seed >> 32) as u32,
        sweep.number as u32,
        (sweep.number >> 32) as u32,
    ];

    for colour in 0..2 {
        let mut tiles = HashMap::new();
        for site in 0..spins.len() {
            let x = site % width;
            let y = site / width % height;
            let z = site / (width * height);
            if (x + y + z) % 2 != colour {
                continue;
            }
            let address = strips.address([x, y, z], sweep.chain);
            let tile = tiles
                .entry(address.counter)
                .or_insert_with(|| draw_tile(key, address.counter));
            let draw = tile[address.row_in_tile][address.bit];
            let field = model.coupling * neighbour_sum(model, spins, site) + model.field;
            spins[site] = decide(model, sweep, spins[site], field, draw);
        }
    }
}
