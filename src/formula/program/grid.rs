//! A table of numbers with a row for each chain, laid out for vectors and workgroups.

/// The chains of a block, which are computed together: as a workgroup, or as a few vectors.
pub(crate) const LANES: usize = 64;

/// The chains' state, or what they have recorded. It is indexed by `(chain, column)`.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Grid {
    /// How many columns there are.
    pub(in crate::formula) width: usize,
    /// The numbers lie by block, then by column, then by chain within the block.
    #[serde(with = "crate::bytes")]
    pub(in crate::formula) numbers: Vec<f64>,
}

impl Grid {
    /// A grid of zeros, with the chains rounded up to whole blocks.
    pub fn new(chains: usize, width: usize) -> Self {
        Self {
            width,
            numbers: vec![0.0; chains.next_multiple_of(LANES) * width],
        }
    }

    pub fn chains(&self) -> usize {
        self.numbers.len().checked_div(self.width).unwrap_or(0)
    }

    /// Whether the grid holds whole blocks of this width, which one from a checkpoint might not.
    pub fn has_width(&self, width: usize) -> bool {
        self.width == width && self.numbers.len().is_multiple_of(width * LANES)
    }

    /// The numbers of a column, a block of chains at a time.
    pub fn blocks(&self, column: usize) -> impl Iterator<Item = &[f64]> + Clone {
        self.numbers.chunks(LANES).skip(column).step_by(self.width)
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.blocks(column).flatten().copied()
    }

    pub fn row(&self, chain: usize) -> Vec<f64> {
        (0..self.width)
            .map(|column| self[(chain, column)])
            .collect()
    }

    /// Sets the first columns of a chain.
    pub fn set_row(&mut self, chain: usize, values: &[f64]) {
        for (column, &value) in values.iter().enumerate() {
            self[(chain, column)] = value;
        }
    }

    /// A new grid in which each chain is a copy of the chain `parent(chain)` of this one.
    pub fn offspring(&self, chains: usize, parent: impl Fn(usize) -> usize) -> Self {
        let mut offspring = Self::new(chains, self.width);
        for chain in 0..offspring.chains() {
            let parent = parent(chain);
            for column in 0..self.width {
                offspring[(chain, column)] = self[(parent, column)];
            }
        }
        offspring
    }

    fn position(&self, chain: usize, column: usize) -> usize {
        let block = chain / LANES;
        let lane = chain % LANES;
        (block * self.width + column) * LANES + lane
    }
}

impl std::ops::Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, (chain, column): (usize, usize)) -> &f64 {
        &self.numbers[self.position(chain, column)]
    }
}

impl std::ops::IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (chain, column): (usize, usize)) -> &mut f64 {
        let position = self.position(chain, column);
        &mut self.numbers[position]
    }
}
