//! Lays out the signs of the bonds as the kernels read them: each bond at both its ends.

use super::Packed;
use super::backend::{COLOURS, Region};
use crate::lattice::Model;
use crate::{Result, memory};

/// Places in the order of a walk's neighbours. Along x, a site's own column holds one and the `SIDE` column the other.
const CENTRE: usize = 0;
const ABOVE: usize = 1;
const SIDE: usize = 3;
const LINE_BEFORE: usize = 4;

impl Packed {
    pub(super) fn store_bonds(&mut self) -> Result<()> {
        let (layout, model) = (self.layout, &self.model);
        let region = Region {
            groups: layout.groups(&self.chains),
            rows: 0..layout.rows,
        };
        let (group_words, arrays) = (layout.rows * layout.plane(), COLOURS * layout.bond_arrays);
        memory::reserve(
            4 * (arrays * (region.groups.len() + 1)) as u128 * group_words as u128,
            "the bonds",
        )?;
        let mut all = vec![vec![0; region.words(layout.plane())]; arrays];
        let (mut one, mut held) = (Vec::new(), None);
        for chain in self.chains.clone() {
            let (sample, group) = (
                model.disorder.sample_of(chain),
                chain as usize / layout.members,
            );
            if held.replace(sample) != Some(sample) {
                one = self.bonds_of(model, sample);
            }
            for (array, one) in all.iter_mut().zip(&one) {
                for (row, words) in one.chunks(layout.plane()).enumerate() {
                    let own = &mut array[region.index(row, group, layout.plane())..];
                    own.iter_mut()
                        .zip(words)
                        .for_each(|(own, word)| *own |= word << (chain as usize % layout.members));
                }
            }
        }
        all.iter()
            .enumerate()
            .try_for_each(|(array, words)| self.backend.store(&region, COLOURS + array, words))
    }

    /// One sample's arrays, for a group that has it as member 0.
    fn bonds_of(&self, model: &Model, sample: u32) -> Vec<Vec<u32>> {
        let (layout, width) = (&self.layout, model.size.width);
        let mut arrays = vec![vec![0; layout.rows * layout.plane()]; COLOURS * layout.bond_arrays];
        let mut signs = vec![0.0; width];
        for ((y, z), direction) in model
            .size
            .rows()
            .flat_map(|row| (0..model.directions().len()).map(move |d| (row, d)))
        {
            let Some([_, next_y, next_z]) = model.neighbour([0, y, z], direction) else {
                continue;
            };
            model.bond_row(sample, direction, (y, z), &mut signs);
            let ends = [layout.place(y, z), layout.place(next_y, next_z)];
            let back = if (direction == 2) == layout.cuts_z {
                ABOVE
            } else {
                LINE_BEFORE
            };
            for (x, &sign) in signs
                .iter()
                .enumerate()
                .take(width - usize::from(direction == 0 && layout.open))
            {
                let along_x = if x % 2 == 0 { CENTRE } else { SIDE };
                let next_x = if x + 1 == width { 0 } else { x + 1 };
                let places = if direction == 0 {
                    [(x, along_x), (next_x, along_x)]
                } else {
                    [(x, back + 1), (x, back)]
                };
                for (end, (x, neighbour)) in ends.iter().zip(places) {
                    let word = end.row * layout.plane() + end.line * layout.columns + x / 2;
                    arrays[(end.colour + x) % 2 * layout.bond_arrays + neighbour][word] |=
                        u32::from(sign < 0.0) << end.bit;
                }
            }
        }
        arrays
    }
}
