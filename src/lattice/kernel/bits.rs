//! Spins in their logical order, one bit each: the form that files, checkpoints and the kernels
//! exchange.

use crate::{Result, memory};

/// The spins of some chains, each of which starts on a new word.
///
/// Bit i of a chain's words is set if site i, in the order z, y, x, is up. Bits past the last site
/// are 0.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Bits {
    sites: usize,
    #[serde(with = "crate::bytes")]
    pub words: Vec<u32>,
}

impl Bits {
    /// Makes chains with all spins down.
    pub fn new(sites: usize, chains: usize) -> Result<Self> {
        let chain_words = sites.div_ceil(32);
        let bytes = 4 * chain_words as u128 * chains as u128;
        memory::ensure_fits(bytes, "a copy of the spins")?;
        Ok(Self {
            sites,
            words: vec![0; chain_words * chains],
        })
    }

    /// Whether these are the spins of exactly so many sites and chains.
    pub fn has_shape(&self, sites: usize, chains: usize) -> bool {
        self.sites == sites && self.words.len() == self.chain_words() * chains
    }

    /// Whether the bits past each chain's last site are 0, as the kernels assume.
    pub fn has_clear_padding(&self) -> bool {
        let used_bits = self.sites % 32;
        used_bits == 0
            || self
                .words
                .chunks(self.chain_words())
                .all(|chain| chain[chain.len() - 1] >> used_bits == 0)
    }

    /// Returns one chain's words. Past the last chain the chains repeat, so one lattice can stand
    /// for all.
    pub fn chain(&self, chain: usize) -> &[u32] {
        let length = self.chain_words();
        let start = (chain * length) % self.words.len();
        &self.words[start..start + length]
    }

    /// Turns up those sites, from site `first` on, whose entry in `spins` is +1.
    pub fn set_up_spins(&mut self, chain: usize, first: usize, spins: &[i8]) {
        let start = chain * self.chain_words() + first / 32;
        let words = &mut self.words[start..];
        for (index, spins) in spins.chunks(32).enumerate() {
            let bits = u64::from(pack(spins)) << (first % 32);
            words[index] |= bits as u32;
            let spill = (bits >> 32) as u32;
            if spill != 0 {
                words[index + 1] |= spill;
            }
        }
    }

    fn chain_words(&self) -> usize {
        self.sites.div_ceil(32)
    }
}

/// Packs up to 32 spins into a word, with a set bit for +1 and the first spin lowest.
#[inline]
pub(crate) fn pack(spins: &[i8]) -> u32 {
    let (octets, rest) = spins.as_chunks();
    let mut bits = 0;
    for &spin in rest.iter().rev() {
        bits = (bits << 1) | u32::from(spin > 0);
    }
    for &octet in octets.iter().rev() {
        bits = (bits << 8) | pack_eight(octet);
    }
    bits
}

#[inline(always)]
fn pack_eight(spins: [i8; 8]) -> u32 {
    const LOW_BIT_OF_EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    /// A product with this gathers the low bits of all eight bytes in its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let bytes = u64::from_le_bytes(bytemuck::cast(spins));
    // A spin is up if the sign bit of its byte is clear.
    let ups = (!bytes >> 7) & LOW_BIT_OF_EACH_BYTE;
    (ups.wrapping_mul(GATHER) >> 56) as u32
}

/// Fills `spins` with +1 and -1 for the sites from site `first` on.
pub(crate) fn unpack(words: &[u32], first: usize, spins: &mut [i8]) {
    for (index, spins) in spins.chunks_mut(32).enumerate() {
        let at = first / 32 + index;
        let low = u64::from(words[at]);
        let high = words.get(at + 1).map_or(0, |&next| u64::from(next) << 32);
        let bits = ((low | high) >> (first % 32)) as u32;
        for (site, spin) in spins.iter_mut().enumerate() {
            *spin = 2 * i8::from(bits & (1 << site) != 0) - 1;
        }
    }
}
