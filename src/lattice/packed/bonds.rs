//! Lays out the signs of ±J bonds as the kernels read them: each bond at both of its ends.

use super::backend::{Array, Backend};
use super::layout::{COLOURS, Layout, Place, neighbour};
use crate::lattice::model::Model;
use crate::lattice::model::size::Row;
use crate::{Result, memory};
use std::ops::Range;

/// The model's numbers for the directions of bonds.
const ALONG_X: usize = 0;
const ALONG_Z: usize = 2;

/// Draws the bonds of every chain, and stores them in the backend.
pub(super) fn store_bonds(
    model: &Model,
    layout: &Layout,
    chains: &Range<u32>,
    backend: &mut dyn Backend,
) -> Result<()> {
    let plane = layout.plane();
    let region = layout.whole(layout.groups(chains));
    let array_count = COLOURS * layout.bond_arrays;
    // Beside the groups, the host holds one sample.
    let copies = array_count * (region.groups.len() + 1);
    let bytes = 4 * copies as u128 * layout.group_words() as u128;
    memory::ensure_fits(bytes, "the bonds")?;

    let mut arrays = vec![vec![0; region.words(plane)]; array_count];
    let mut drawn: Option<SampleBonds> = None;
    for chain in chains.clone() {
        // Consecutive chains may share a sample, which is then drawn only once.
        let sample = model.disorder.sample_of(chain);
        let bonds = match drawn.take() {
            Some(bonds) if bonds.sample == sample => bonds,
            _ => SampleBonds::draw(model, layout, sample),
        };

        let group = chain as usize / layout.members;
        let member = chain as usize % layout.members;
        for (array, signs) in arrays.iter_mut().zip(&bonds.arrays) {
            for (row, signs) in signs.chunks(plane).enumerate() {
                let start = region.index(row, group, plane);
                for (word, signs) in array[start..].iter_mut().zip(signs) {
                    *word |= signs << member;
                }
            }
        }
        drawn = Some(bonds);
    }

    for (index, words) in arrays.iter().enumerate() {
        let array = Array::Bonds {
            colour: index / layout.bond_arrays,
            neighbour: index % layout.bond_arrays,
        };
        backend.store(&region, array, words)?;
    }
    Ok(())
}

/// The bonds of one sample of the disorder, laid out as member 0 of a single group.
struct SampleBonds<'a> {
    layout: &'a Layout,
    sample: u32,
    /// One array for each colour and neighbour, in that order.
    arrays: Vec<Vec<u32>>,
}

impl<'a> SampleBonds<'a> {
    fn draw(model: &Model, layout: &'a Layout, sample: u32) -> Self {
        let mut bonds = Self {
            layout,
            sample,
            arrays: vec![vec![0; layout.group_words()]; COLOURS * layout.bond_arrays],
        };
        let mut signs = vec![0.0; layout.width];
        for Row { y, z } in model.size.rows() {
            for direction in 0..model.directions().len() {
                let Some([_, next_y, next_z]) = model.neighbour([0, y, z], direction) else {
                    continue;
                };
                model.fill_bond_factors(sample, direction, Row { y, z }, &mut signs);
                let here = layout.place(y, z);
                if direction == ALONG_X {
                    bonds.set_along_x(&here, &signs);
                } else {
                    let next = layout.place(next_y, next_z);
                    bonds.set_across(&here, &next, direction, &signs);
                }
            }
        }
        bonds
    }

    /// Sets the bonds from each x to x + 1.
    fn set_along_x(&mut self, place: &Place, signs: &[f64]) {
        let width = self.layout.width;
        let count = if self.layout.open { width - 1 } else { width };
        for (x, &sign) in signs[..count].iter().enumerate() {
            let next_x = if x + 1 == width { 0 } else { x + 1 };
            // An even x shares its column with x + 1.
            let partner = if x % 2 == 0 {
                neighbour::CENTRE
            } else {
                neighbour::SIDE
            };
            self.set(place, x, partner, sign);
            self.set(place, next_x, partner, sign);
        }
    }

    /// Sets the bonds, along y or z, from each site at `here` to the site at `next` with its x.
    fn set_across(&mut self, here: &Place, next: &Place, direction: usize, signs: &[f64]) {
        let is_along_cut = (direction == ALONG_Z) == self.layout.cuts_z;
        let forward;
        let backward;
        if is_along_cut {
            forward = neighbour::BELOW;
            backward = neighbour::ABOVE;
        } else {
            forward = neighbour::LINE_AFTER;
            backward = neighbour::LINE_BEFORE;
        }
        for (x, &sign) in signs.iter().enumerate() {
            self.set(here, x, forward, sign);
            self.set(next, x, backward, sign);
        }
    }

    /// Records at one site the sign of its bond to one neighbour.
    #[inline(always)]
    fn set(&mut self, place: &Place, x: usize, neighbour: usize, sign: f64) {
        let layout = self.layout;
        let colour = (place.colour + x) % 2;
        let array = &mut self.arrays[colour * layout.bond_arrays + neighbour];
        let word = place.row * layout.plane() + place.line * layout.columns + x / 2;
        array[word] |= u32::from(sign < 0.0) << place.bit;
    }
}
