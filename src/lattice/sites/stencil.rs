//! A lattice's bonds and colours, as masks over its sites in their logical order.
//!
//! The bonds of one direction fall into a few *links*, within each of which the neighbour's number
//! is the site's plus one offset. So neighbours are found by shifting the whole array, whatever the
//! sides.
//!
//! A site has a *slot* for each bond that it could have. Slot 2d is the bond along the model's
//! direction d, and slot 2d + 1 the bond against it. One more slot after those is for its field.

use crate::Rule;
use crate::lattice::model::Model;
use crate::lattice::model::size::Row;
use std::ops::Range;

/// The words in a *span*, which the CPU loads as one vector. Masks are whole numbers of spans.
pub(super) const SPAN: usize = 16;
/// The words in a *tile*, which 32 random streams serve, one for each bit.
pub(super) const TILE: usize = 32;
/// The triangular lattice has the most links, since a diagonal can wrap in four ways.
pub(super) const MAX_LINKS: usize = 16;
/// The cubic and triangular lattices have the most bonds at a site.
pub(super) const MAX_BOND_SLOTS: usize = 6;

/// The bonds in one slot that have one offset.
pub(super) struct Link {
    /// The neighbour's number less the site's.
    pub offset: isize,
    pub slot: usize,
    /// The sites that have such a neighbour.
    pub mask: Vec<u32>,
}

pub(super) struct Stencil {
    /// The words that hold the sites of one chain.
    pub words: usize,
    /// The length of a mask, which is `words` rounded up to whole spans.
    pub padded_words: usize,
    /// The slots for bonds that each site has.
    pub bond_slots: usize,
    /// Each link along a direction is followed by its reverse.
    pub links: Vec<Link>,
    /// The sites of each colour, no two of which are neighbours. Cluster updates have no colours.
    pub colours: Vec<Vec<u32>>,
    /// The sites, by the parity of x + y + z.
    pub parities: [Vec<u32>; 2],
}

pub(super) fn contains(mask: &[u32], site: usize) -> bool {
    (mask[site / 32] >> (site % 32)) & 1 == 1
}

fn insert(mask: &mut [u32], site: usize) {
    mask[site / 32] |= 1 << (site % 32);
}

impl Stencil {
    pub fn new(model: &Model, rule: Rule) -> Self {
        let size = model.size;
        let sites = size.spins() as usize;
        let directions = model.directions().len();
        let words = sites.div_ceil(32);
        let padded_words = words.next_multiple_of(SPAN);
        let mut stencil = Self {
            words,
            padded_words,
            bond_slots: 2 * directions,
            links: Vec::new(),
            colours: Vec::new(),
            parities: [vec![0; padded_words], vec![0; padded_words]],
        };

        for Row { y, z } in size.rows() {
            for x in 0..size.width {
                let site = size.index([x, y, z]);
                insert(&mut stencil.parities[(x + y + z) % 2], site);
                for direction in 0..directions {
                    if let Some(other) = model.neighbour([x, y, z], direction) {
                        stencil.add_bond(site, size.index(other), direction);
                    }
                }
            }
        }
        if rule != Rule::Cluster {
            stencil.colour_greedily(sites);
        }
        stencil
    }

    /// The slot that holds a site's field.
    #[inline(always)]
    pub fn field_slot(&self) -> usize {
        self.bond_slots
    }

    #[inline(always)]
    pub fn tiles(&self) -> usize {
        self.words.div_ceil(TILE)
    }

    /// The words of a tile. The last tile may be short.
    #[inline(always)]
    pub fn tile_words(&self, tile: usize) -> Range<usize> {
        tile * TILE..self.words.min((tile + 1) * TILE)
    }

    /// The bits of a word that are sites.
    #[inline(always)]
    pub fn sites(&self, word: usize) -> u32 {
        self.parities[0][word] | self.parities[1][word]
    }

    /// Records, at both of its ends, the bond that leads from `site` to `other`.
    #[inline]
    fn add_bond(&mut self, site: usize, other: usize, direction: usize) {
        let offset = other as isize - site as isize;
        let slot = 2 * direction;
        let mut forward_links = self.links.iter().step_by(2);
        let known = forward_links.position(|link| link.offset == offset && link.slot == slot);
        let forward = match known {
            Some(pair) => 2 * pair,
            None => self.add_link_pair(offset, slot),
        };
        insert(&mut self.links[forward].mask, site);
        insert(&mut self.links[forward + 1].mask, other);
    }

    /// Adds an empty link and its reverse, and returns the index of the first.
    fn add_link_pair(&mut self, offset: isize, slot: usize) -> usize {
        let forward = self.links.len();
        self.links.push(Link {
            offset,
            slot,
            mask: vec![0; self.padded_words],
        });
        self.links.push(Link {
            offset: -offset,
            slot: slot + 1,
            mask: vec![0; self.padded_words],
        });
        forward
    }

    /// Gives each site in turn the least colour that no earlier neighbour has.
    fn colour_greedily(&mut self, sites: usize) {
        // A site of colour c has bit c set.
        let mut colour_bits = vec![0u8; sites];
        for site in 0..sites {
            let mut taken = 0;
            for link in &self.links {
                if link.offset < 0 && contains(&link.mask, site) {
                    taken |= colour_bits[site.wrapping_add_signed(link.offset)];
                }
            }
            let colour = taken.trailing_ones() as usize;
            colour_bits[site] = 1 << colour;
            if colour == self.colours.len() {
                self.colours.push(vec![0; self.padded_words]);
            }
            insert(&mut self.colours[colour], site);
        }
    }
}
