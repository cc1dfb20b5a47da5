//! A lattice's bonds and colours, as masks over its sites in their logical order.
//!
//! The bonds of one direction fall into a few *links*, within each of which the neighbour's number is
//! the site's plus one offset. So neighbours are found by shifting the whole array, whatever the sides.

use crate::lattice::Model;
use crate::lattice::kernel::bits::Bits;

/// Arrays are whole numbers of this many words.
pub(super) const SPAN: usize = 16;
/// The triangular lattice's: a diagonal can wrap in four ways.
pub(super) const MAX_LINKS: usize = 16;

pub(super) struct Link {
    pub offset: isize,
    /// Twice the model's direction, plus 1 if against it.
    pub way: usize,
    /// The sites that have such a neighbour.
    pub mask: Vec<u32>,
}

pub(super) struct Stencil {
    /// Words that hold sites, and those rounded up to whole spans.
    pub words: usize,
    pub padded: usize,
    pub ways: usize,
    pub links: Vec<Link>,
    /// No two sites of a colour are neighbours.
    pub colours: Vec<Vec<u32>>,
    /// The sites with x + y + z even and odd.
    pub parities: [Vec<u32>; 2],
}

pub(super) fn has(mask: &[u32], site: usize) -> bool {
    mask[site / 32] >> (site % 32) & 1 == 1
}

fn set(mask: &mut [u32], site: usize) {
    mask[site / 32] |= 1 << (site % 32);
}

impl Stencil {
    pub fn new(model: &Model) -> Self {
        let (size, directions) = (model.size, model.directions().len());
        let words = (size.spins() as usize).div_ceil(32);
        let empty = vec![0; words.next_multiple_of(SPAN)];
        let (mut links, mut parities) = (Vec::<Link>::new(), [empty.clone(), empty.clone()]);
        for place in size
            .rows()
            .flat_map(|(y, z)| (0..size.width).map(move |x| [x, y, z]))
        {
            let site = size.index(place);
            set(&mut parities[place.iter().sum::<usize>() % 2], site);
            for direction in 0..directions {
                let Some(other) = model
                    .neighbour(place, direction)
                    .map(|other| size.index(other))
                else {
                    continue;
                };
                let (offset, way) = (other as isize - site as isize, 2 * direction);
                let known = links
                    .iter()
                    .step_by(2)
                    .position(|link| (link.offset, link.way) == (offset, way));
                let forward = known.map_or(links.len(), |pair| 2 * pair);
                if known.is_none() {
                    links.extend(
                        [(offset, way), (-offset, way + 1)].map(|(offset, way)| Link {
                            offset,
                            way,
                            mask: empty.clone(),
                        }),
                    );
                }
                set(&mut links[forward].mask, site);
                set(&mut links[forward + 1].mask, other);
            }
        }
        let mut stencil = Self {
            words,
            padded: empty.len(),
            ways: 2 * directions,
            links,
            colours: Vec::new(),
            parities,
        };
        if model.rule != crate::lattice::Update::Cluster {
            stencil.colour(size.spins() as usize);
        }
        stencil
    }

    /// Gives each site in turn the least colour that no neighbour has.
    fn colour(&mut self, sites: usize) {
        let mut bits = vec![0u8; sites];
        for site in 0..sites {
            let earlier = self
                .links
                .iter()
                .filter(|link| link.offset < 0 && has(&link.mask, site));
            let colour = earlier
                .fold(0, |taken, link| {
                    taken | bits[site.wrapping_add_signed(link.offset)]
                })
                .trailing_ones() as usize;
            bits[site] = 1 << colour;
            if colour == self.colours.len() {
                self.colours.push(vec![0; self.padded]);
            }
            set(&mut self.colours[colour], site);
        }
    }

    /// The bits of a word that are sites.
    pub fn sites(&self, word: usize) -> u32 {
        self.parities[0][word] | self.parities[1][word]
    }

    /// For each of these chains in turn, its words.
    pub fn gather(&self, bits: &Bits, chains: usize) -> Vec<u32> {
        (0..chains)
            .flat_map(|chain| {
                bits.chain(chain)
                    .iter()
                    .enumerate()
                    .map(|(word, bits)| bits & self.sites(word))
            })
            .collect()
    }
}
