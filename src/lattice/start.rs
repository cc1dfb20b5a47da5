//! First states.

use super::backend::Region;
use super::raster::window;
use super::{Lattice, Model};
use crate::input::Array;
use crate::random::{self, Purpose};
use crate::{Error, Result, memory};
use rand::RngExt;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

/// The state in which the chains begin.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Start {
    /// Whatever gives right averages. Below the critical temperature a random state freezes into
    /// stripes, so this is ordered there (Néel order for J < 0), the sign drawn with its Boltzmann
    /// odds. Elsewhere it is random.
    #[default]
    Auto,
    /// Each spin by a fair coin.
    Random,
    /// All spins +1.
    Up,
    /// A .npy file of +1 and -1 (or 1 and 0): one lattice for all chains, or one for each.
    File(PathBuf),
}

impl Start {
    pub(super) fn apply(&self, lattice: &mut Lattice, temperature: f64) -> Result<()> {
        let (model, seed) = (lattice.model, lattice.seed);
        match self {
            Self::Auto if model.spontaneous_order(temperature) > 0.0 => {
                let up = probability_up(&model, temperature);
                let draw =
                    |chain| random::host_rng(random::key(seed, 0), [0, 0, chain], Purpose::LatticeSign).random_bool(up);
                fill(lattice, draw, model.coupling < 0.0)
            }
            Self::Auto | Self::Random => lattice.randomize(),
            Self::Up => fill(lattice, |_| true, false),
            Self::File(path) => load(lattice, path),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// The energy by which the ordered state in which colour 0 is up lies below its mirror image.
pub(super) fn sign_gap(model: &Model, temperature: f64) -> f64 {
    // An antiferromagnet feels the field only through a colour's one spare site.
    let spins = if model.coupling < 0.0 { model.size.spins() % 2 } else { model.size.spins() };
    2.0 * model.field * spins as f64 * model.spontaneous_order(temperature)
}

/// That state's weight against its mirror image.
pub(super) fn probability_up(model: &Model, temperature: f64) -> f64 {
    let gap = sign_gap(model, temperature);
    if gap == 0.0 { 0.5 } else { 1.0 / (1.0 + libm::exp(-gap / temperature.abs())) }
}

/// Gives colour 0 each chain's sign, and colour 1 the same or, if `staggered`, the other.
fn fill(lattice: &mut Lattice, is_up: impl Fn(u32) -> bool, staggered: bool) -> Result<()> {
    let (layout, plane) = (lattice.layout, lattice.layout.plane());
    let word = |group: usize| {
        let up = (0..layout.members).filter(|member| is_up((group * layout.members + member) as u32));
        up.fold(0, |word, member| word | (layout.member_mask() << member))
    };
    let (mut groups, mut row) = (layout.groups(&lattice.chains), 0);
    while !groups.is_empty() {
        let region = window(&layout, groups.clone(), row);
        let one_row: Vec<u32> =
            region.groups.clone().flat_map(|group| std::iter::repeat_n(word(group), plane)).collect();
        let mut words = one_row.repeat(region.rows.len());
        lattice.backend.store(&region, 0, &words)?;
        if staggered {
            words.iter_mut().for_each(|word| *word = !*word);
        }
        lattice.backend.store(&region, 1, &words)?;
        row = region.rows.end % layout.rows;
        if row == 0 {
            groups.start = region.groups.end;
        }
    }
    Ok(())
}

fn load(lattice: &mut Lattice, path: &Path) -> Result<()> {
    let (layout, chains) = (lattice.layout, lattice.chains.clone());
    let array = Array::open(path)?;
    let (shape, sides): (_, Vec<_>) = (array.shape(), lattice.model.size.sides().rev().collect());
    let for_all = match shape.strip_suffix(sides.as_slice()) {
        Some([] | [1]) => true,
        Some(&[count]) if count == chains.len() => false,
        _ => {
            let cause =
                format!("has shape {shape:?}; --size and --chains call for {sides:?}, or {} of those", chains.len());
            return Err(Error::in_file(path, cause));
        }
    };
    let region = Region { groups: layout.groups(&chains), rows: 0..layout.rows };
    memory::reserve(layout.group_bytes() * region.groups.len() as u128, "the starting state")?;
    let mut colours = [0, 1].map(|_| vec![0u32; region.words(layout.plane())]);
    let mut down = None;
    array.for_each(|index, value| {
        if value != 1.0 {
            let is_down = (value == 0.0 || value == -1.0) && *down.get_or_insert(value) == value;
            let cause = || format!("holds {value} at {index:?}; spins are +1 and -1, or 1 and 0");
            return if is_down { Ok(()) } else { Err(Error::in_file(path, cause())) };
        }
        let from_end = |axis: usize| index[index.len() - 1 - axis];
        let (x, place) = (from_end(0), layout.place(from_end(1), if layout.cubic { from_end(2) } else { 0 }));
        let own = chains.start as usize + index[0];
        for chain in if for_all { chains.start as usize..chains.end as usize } else { own..own + 1 } {
            let word =
                region.index(place.row, chain / layout.members, layout.plane()) + place.line * layout.columns + x / 2;
            colours[(place.colour + x) % 2][word] |= 1 << (place.bit + chain % layout.members);
        }
        Ok(())
    })?;
    colours.iter().enumerate().try_for_each(|(colour, words)| lattice.backend.store(&region, colour, words))
}

impl std::str::FromStr for Start {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "random" => Self::Random,
            "up" => Self::Up,
            _ => Self::File(text.into()),
        })
    }
}

impl serde::Serialize for Start {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Random => serializer.serialize_str("random"),
            Self::Up => serializer.serialize_str("up"),
            Self::File(path) => serializer.collect_str(&path.display()),
        }
    }
}
