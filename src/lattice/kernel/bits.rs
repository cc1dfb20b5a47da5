//! Spins in their logical order, a bit each: what files, checkpoints and the kernels exchange.

use crate::{Result, memory};

/// Bit i of a chain's words is set if site i, in the order z, y, x, is up. Bits past the last site are 0.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Bits {
    sites: usize,
    #[serde(with = "crate::bytes")]
    pub words: Vec<u32>,
}

impl Bits {
    /// All spins down.
    pub fn new(sites: usize, chains: usize) -> Result<Self> {
        memory::reserve(
            4 * sites.div_ceil(32) as u128 * chains as u128,
            "a copy of the spins",
        )?;
        Ok(Self {
            sites,
            words: vec![0; sites.div_ceil(32) * chains],
        })
    }

    pub fn holds(&self, sites: usize, chains: usize) -> bool {
        self.sites == sites && self.words.len() == sites.div_ceil(32) * chains
    }

    /// Past its last chain the chains repeat, so one lattice can stand for all.
    pub fn chain(&self, chain: usize) -> &[u32] {
        let words = self.sites.div_ceil(32);
        &self.words[chain * words % self.words.len()..][..words]
    }

    /// Turns up those sites, from `first` on, whose spin is +1.
    pub fn raise(&mut self, chain: usize, first: usize, spins: &[i8]) {
        let words = &mut self.words[chain * self.sites.div_ceil(32) + first / 32..];
        for (index, spins) in spins.chunks(32).enumerate() {
            let bits = u64::from(pack(spins)) << (first % 32);
            words[index] |= bits as u32;
            if bits >> 32 != 0 {
                words[index + 1] |= (bits >> 32) as u32;
            }
        }
    }
}

/// A bit for each of up to 32 spins, the first in the lowest.
#[inline]
pub(crate) fn pack(spins: &[i8]) -> u32 {
    // The product gathers the sign bits of eight bytes in its top byte.
    let byte = |eight: [i8; 8]| {
        let ups = (!u64::from_le_bytes(bytemuck::cast(eight)) >> 7) & 0x0101_0101_0101_0101;
        (ups.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    };
    let (whole, rest) = spins.as_chunks();
    let last = rest
        .iter()
        .rev()
        .fold(0, |bits, &spin| bits << 1 | u32::from(spin > 0));
    whole
        .iter()
        .rev()
        .fold(last, |bits, &eight| bits << 8 | byte(eight))
}

/// The spins of the sites from `first` on.
pub(crate) fn unpack(words: &[u32], first: usize, spins: &mut [i8]) {
    for (index, spins) in spins.chunks_mut(32).enumerate() {
        let at = first / 32 + index;
        let pair =
            u64::from(words[at]) | words.get(at + 1).map_or(0, |&next| u64::from(next) << 32);
        let bits = (pair >> (first % 32)) as u32;
        spins
            .iter_mut()
            .enumerate()
            .for_each(|(site, spin)| *spin = 2 * i8::from(bits & (1 << site) != 0) - 1);
    }
}
