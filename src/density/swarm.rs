//! Chains with the shapes of their proposals, and the backend that moves them.

use super::model::Model;
use super::moves::{AUDIT, Aim, LOOK, Moves, REFRESH};
use super::shape::Shape;
use crate::error::require;
use crate::formula::{Grid, Interpreter, LANES, Pass, Shader, Turn};
use crate::gpu::Gpu;
use crate::random::{self, HostRng, Purpose};
use crate::run::expect_fit;
use crate::stats::quantile;
use crate::{Engine, Error, Result, Scan};
use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub(super) const MAX_CHAINS: usize = 1 << 20;
/// Times that a start outside the density is drawn again.
const START_TRIES: u32 = 24;
/// Starts lie within 10 to a power between these of 0 or of a bound.
const START_DECADES: std::ops::Range<f64> = -0.5..3.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rung {
    pub temperature: f64,
    /// For each block, its shape, and by how much the logarithm of a step scatters.
    pub proposals: Vec<(Shape, f64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Swarm {
    /// The chains of each rung in turn.
    pub state: Grid,
    pub rungs: Vec<Rung>,
    /// If tempered, each variable's mean and inverse width in the wide density.
    pub wide: Vec<[f64; 2]>,
    /// How fast each chain's steps follow its acceptances.
    pub adaptation: f64,
}

impl Swarm {
    /// On each rung.
    pub fn chains(&self) -> usize {
        self.state.chains() / self.rungs.len()
    }

    pub fn column(&self, rung: usize, slot: usize) -> impl Iterator<Item = f64> + Clone {
        self.state
            .column(slot)
            .skip(rung * self.chains())
            .take(self.chains())
    }

    /// Keeps the first chains of each rung, or repeats them.
    pub fn resize(&mut self, chains: usize) {
        let (old, new) = (self.chains(), chains.next_multiple_of(LANES));
        self.state = self.state.offspring(new * self.rungs.len(), |chain| {
            chain / new * old + chain % new % old
        });
    }

    /// Fits a rung's shapes to this share of its chains in these states, those of least energy.
    pub fn fit(&mut self, moves: &Moves, rung: usize, states: &[&Grid], share: f64) {
        let chains = rung * self.chains()..(rung + 1) * self.chains();
        let mut points = Vec::from_iter(
            states
                .iter()
                .flat_map(|&state| chains.clone().map(move |chain| (state, chain))),
        );
        let energy = |&(state, chain): &(&Grid, usize)| state[(chain, moves.variables())];
        points.sort_by(|a, b| energy(a).total_cmp(&energy(b)));
        points.truncate((share * points.len() as f64) as usize);
        for (block, (shape, _)) in moves.blocks.iter().zip(&mut self.rungs[rung].proposals) {
            let at = |member: usize, point: usize| {
                points[point].0[(points[point].1, block.members[member])]
            };
            if let Some(fitted) =
                Shape::fit(DMatrix::from_fn(block.members.len(), points.len(), at))
            {
                *shape = fitted;
            }
        }
    }

    /// Gives all chains of a rung the median step, scattered about as widely as theirs were.
    pub fn pool_steps(&mut self, moves: &Moves) {
        for (rung, block) in (0..self.rungs.len())
            .flat_map(|rung| (0..moves.blocks.len()).map(move |block| (rung, block)))
        {
            let (slot, chains) = (moves.variables() + 1 + block, self.chains());
            let steps = sorted(self.column(rung, slot));
            self.rungs[rung].proposals[block].1 =
                ((quantile(&steps, 0.98) - quantile(&steps, 0.02)) / 2.0).clamp(0.3, 4.0);
            (0..chains).for_each(|chain| {
                self.state[(rung * chains + chain, slot)] = quantile(&steps, 0.5)
            });
        }
    }

    fn parameters(&self) -> Vec<Vec<f64>> {
        let of_rung = |rung: &Rung| {
            let mut all = [
                &[rung.temperature, self.adaptation],
                self.wide.as_flattened(),
            ]
            .concat();
            for (
                Shape {
                    mean,
                    factor,
                    inverse,
                },
                scatter,
            ) in &rung.proposals
            {
                all.extend(
                    [scatter]
                        .into_iter()
                        .chain(mean)
                        .chain(factor)
                        .chain(inverse),
                );
            }
            all
        };
        self.rungs.iter().map(of_rung).collect()
    }

    /// For one that comes from a checkpoint.
    pub fn expect_fit(&self, moves: &Moves) -> Result<()> {
        let fits = |rung: &Rung| {
            rung.proposals.len() == moves.blocks.len()
                && rung
                    .proposals
                    .iter()
                    .zip(&moves.blocks)
                    .all(|(proposal, block)| proposal.0.has_size(block.members.len()))
        };
        let wide = if moves.recipe.aim == Aim::SampleTempered {
            moves.variables()
        } else {
            0
        };
        let is_whole =
            self.state.chains() > 0 && self.state.chains().is_multiple_of(LANES * self.rungs.len());
        expect_fit(
            is_whole
                && self.state.has_width(moves.slots())
                && self.wide.len() == wide
                && self.rungs.iter().all(fits),
        )
    }
}

pub(super) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// A model's moves, ready to run.
pub(super) struct Mover<'a> {
    pub moves: Moves,
    pub engine: &'a Engine,
    interpreter: Interpreter,
    /// Present while the chains are on a GPU.
    pub shader: Option<Arc<Shader>>,
    seed: u64,
    first_chain: u32,
}

impl<'a> Mover<'a> {
    pub fn new(moves: Moves, engine: &'a Engine, seed: u64, first_chain: u32) -> Self {
        let interpreter = Interpreter::new(&moves.program, moves.slots(), moves.parameters);
        Self {
            moves,
            engine,
            interpreter,
            shader: None,
            seed,
            first_chain,
        }
    }

    /// The host's random numbers at a sweep, for one of its `uses`.
    pub fn rng(&self, sweep: u64, uses: u32) -> HostRng {
        random::host_rng(
            random::key(self.seed, sweep),
            [self.first_chain, uses, 0],
            Purpose::FormulaRun,
        )
    }

    /// These moves in turn, as a sweep of this number.
    pub fn turns(
        &self,
        actions: &[usize],
        sweep: u64,
        temperature: f64,
    ) -> impl Iterator<Item = Turn> {
        let (key, mut rng) = (
            random::key(self.seed, sweep),
            (self.moves.recipe.scan == Scan::Random).then(|| self.rng(sweep, 0)),
        );
        (0..actions.len()).map(move |place| {
            let action = actions[rng.as_mut().map_or(place, |rng| {
                rng.random_range(0..actions.len() as u32) as usize
            })];
            Turn {
                action,
                key,
                place: place as u32,
                temperature,
            }
        })
    }

    pub fn run(&self, swarm: &mut Swarm, turns: &[Turn]) -> Result<Grid> {
        let pass = Pass {
            turns,
            parameters: &swarm.parameters(),
            first_chain: self.first_chain,
        };
        match &self.shader {
            Some(shader) => shader.run(&self.moves.program, &pass, &mut swarm.state),
            None => Ok(self.interpreter.run(
                &self.moves.program,
                &pass,
                &mut swarm.state,
                self.engine.simd,
            )),
        }
    }

    /// One of the moves that draw no random numbers.
    pub fn apply(&self, swarm: &mut Swarm, action: usize) -> Result<Grid> {
        self.run(swarm, &[Turn::fixed(action)])
    }

    /// The variables' values in one chain.
    pub fn values(&self, swarm: &mut Swarm, chain: usize) -> Result<Vec<f64>> {
        Ok(self.apply(swarm, LOOK)?.row(chain)[..self.moves.variables()].into())
    }

    /// Chains far apart, each where its energy is finite.
    pub fn scatter(&self, model: &Model, chains: usize, sweep: u64) -> Result<Swarm> {
        let (moves, mut rng) = (&self.moves, self.rng(sweep, 1));
        crate::memory::reserve(32 * (chains * moves.slots()) as u128, "the chains")?;
        let proposals = moves
            .blocks
            .iter()
            .map(|block| (Shape::round(block.members.len()), 0.5))
            .collect();
        let rungs = vec![Rung {
            temperature: 1.0,
            proposals,
        }];
        let mut swarm = Swarm {
            state: Grid::new(chains, moves.slots()),
            rungs,
            wide: Vec::new(),
            adaptation: 0.0,
        };
        let (mut sound, mut open): (Vec<usize>, Vec<usize>) =
            (Vec::new(), (0..swarm.chains()).collect());
        for _ in 0..START_TRIES {
            for &chain in &open {
                let reach = libm::exp10(rng.random_range(START_DECADES));
                for (slot, (coordinate, variable)) in
                    moves.coordinates.iter().zip(&model.variables).enumerate()
                {
                    swarm.state[(chain, slot)] =
                        coordinate.scatter(variable.start, reach, &mut rng);
                }
            }
            self.apply(&mut swarm, REFRESH)?;
            sound.extend(open.extract_if(.., |chain| {
                swarm.state[(*chain, moves.variables())].is_finite()
            }));
            if open.len() <= sound.len() {
                break;
            }
        }
        require!(
            !sound.is_empty(),
            "the formula is not finite at any of {} points that were tried; check it and its data, or give the variables bounds or a `start`",
            START_TRIES as usize * open.len()
        );
        open.iter()
            .zip(sound.iter().cycle())
            .for_each(|(&chain, &parent)| swarm.state.set_row(chain, &swarm.state.row(parent)));
        let state = swarm.state.clone();
        swarm.fit(moves, 0, &[&state], 0.5);
        Ok(swarm)
    }

    /// A shader whose energies of these chains scatter about the CPU's by at most `tolerance`.
    /// [`Error::Invalid`] says why there is none.
    pub fn audited_shader(
        &mut self,
        gpu: &Arc<Gpu>,
        swarm: &Swarm,
        tolerance: f64,
    ) -> Result<Arc<Shader>> {
        let (shader, mut swarm) = (
            Arc::new(Shader::new(&self.moves.program, gpu.clone())?),
            swarm.clone(),
        );
        self.shader = None;
        let exact = self.apply(&mut swarm, AUDIT)?;
        self.shader = Some(shader.clone());
        let rounded = self.apply(&mut swarm, AUDIT);
        self.shader = None;
        let rounded = rounded?;
        for part in 0..2 {
            let pairs = exact
                .column(part)
                .zip(rounded.column(part))
                .take(swarm.chains());
            let errors = sorted(
                pairs
                    .filter(|pair| pair.0.is_finite())
                    .map(|(exact, rounded)| rounded - exact),
            );
            let scatter = if errors.is_empty() {
                0.0
            } else {
                (quantile(&errors, 0.995) - quantile(&errors, 0.005)) / 5.0
            };
            if scatter > tolerance {
                return Err(Error::Invalid(match scatter {
                    ..1e20 => format!(
                        "its 32-bit numbers put the formula off by {scatter:.1e}, where {tolerance:.1e} is allowed"
                    ),
                    _ => "the formula leaves the range of its 32-bit numbers".into(),
                }));
            }
        }
        Ok(shader)
    }
}
