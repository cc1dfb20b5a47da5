//! Tempering between the density and a wide normal one that covers every mode found.

use crate::Result;
use crate::density::moves::REFRESH;
use crate::density::swarm::{Mover, Rung, Swarm, sorted};
use crate::random::normal;
use crate::run::{Pair, Tempering};
use crate::stats::quantile;
use serde::{Deserialize, Serialize};

/// Stages after which the rungs are spaced anew.
const TRIALS: u32 = 3;
const RUNGS: (usize, usize) = (4, 48);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ladder {
    pub tempering: Tempering,
    seed: u64,
    trials: u32,
}

impl Ladder {
    pub const EXCHANGE_EVERY: u64 = 4;

    /// Gives plain chains a ladder, with so many on each rung. The mover's moves are tempered ones.
    pub fn raise(mover: &Mover, swarm: &mut Swarm, chains: usize, done: u64) -> Result<Self> {
        let (variables, mut rng) = (mover.moves.variables(), mover.rng(done, 2));
        let cover = |slot: usize| {
            let values = sorted(swarm.column(0, slot));
            let (low, high) = (values[0], values[values.len() - 1]);
            [low.midpoint(high), 2.0 / (high - low).max(1e-30)]
        };
        swarm.wide = (0..variables).map(cover).collect();
        swarm.resize(chains);

        // At the hottest rung, the energies of the wide density's own draws hardly matter.
        let mut trial = swarm.clone();
        for (chain, (slot, [mean, tightness])) in (0..trial.chains())
            .flat_map(|chain| swarm.wide.iter().enumerate().map(move |of| (chain, of)))
        {
            trial.state[(chain, slot)] = mean + normal(&mut rng) / tightness;
        }
        mover.apply(&mut trial, REFRESH)?;
        let best = swarm.column(0, variables).fold(f64::INFINITY, f64::min);
        let energies = sorted(
            trial
                .column(0, variables)
                .filter(|energy| energy.is_finite())
                .chain([best]),
        );
        let hottest = (quantile(&energies, 0.5) - best).clamp(10.0, 1e12);
        let rungs = (4.0 + 1.5 * libm::log(hottest)).min(32.0) as usize;
        let temperatures = (0..rungs)
            .map(|rung| libm::pow(hottest, rung as f64 / (rungs - 1) as f64))
            .collect();
        let seed = rand::Rng::next_u64(&mut rng);
        Ok(Self {
            tempering: install(swarm, temperatures, seed),
            seed,
            trials: 0,
        })
    }

    /// Spaces the rungs anew after a trial stage, and says whether it did.
    pub fn improve(&mut self, swarm: &mut Swarm) -> bool {
        if self.trials == TRIALS {
            return false;
        }
        self.trials += 1;
        let rungs = ((2.0 * self.tempering.barrier()) as usize + 3).clamp(RUNGS.0, RUNGS.1);
        let rungs = if self.trials == 1 {
            swarm.rungs.len()
        } else {
            rungs
        };
        self.tempering = install(
            swarm,
            self.tempering.respaced(rungs),
            self.seed.wrapping_add(self.trials.into()),
        );
        true
    }

    /// For another number of chains.
    pub fn restart(&mut self, swarm: &Swarm) {
        self.tempering = Tempering::new(
            self.tempering.ladder.clone(),
            0..swarm.chains() as u32,
            !self.seed,
        );
    }

    pub fn fits(&self, swarm: &Swarm) -> bool {
        self.tempering.is_like(&Tempering::new(
            vec![1.0; swarm.rungs.len()],
            0..swarm.chains() as u32,
            0,
        ))
    }

    /// The energies must be up to date.
    pub fn exchange(&mut self, swarm: &mut Swarm) {
        let (chains, variables) = (swarm.chains(), swarm.wide.len());
        let mut energies: Vec<f64> = swarm.state.column(variables).collect();
        for (slot, [mean, tightness]) in swarm.wide.iter().enumerate() {
            let wide = swarm
                .state
                .column(slot)
                .map(|held| 0.5 * ((held - mean) * tightness).powi(2));
            energies
                .iter_mut()
                .zip(wide)
                .for_each(|(energy, wide)| *energy -= wide);
        }
        let ends = |Pair { set, cold, .. }: Pair| [cold * chains + set, (cold + 1) * chains + set];
        for [cold, hot] in self
            .tempering
            .exchange(|pair| energies[ends(pair)[0]] - energies[ends(pair)[1]])
            .into_iter()
            .map(ends)
        {
            for slot in 0..=variables {
                (swarm.state[(cold, slot)], swarm.state[(hot, slot)]) =
                    (swarm.state[(hot, slot)], swarm.state[(cold, slot)]);
            }
        }
    }
}

/// Each new rung takes its chains and shapes from the nearest old one.
fn install(swarm: &mut Swarm, temperatures: Vec<f64>, seed: u64) -> Tempering {
    let nearest = |&temperature: &f64| {
        let distance = |rung: usize| libm::log(swarm.rungs[rung].temperature / temperature).abs();
        (0..swarm.rungs.len())
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0)
    };
    let (parents, chains): (Vec<usize>, _) =
        (temperatures.iter().map(nearest).collect(), swarm.chains());
    swarm.state = swarm.state.offspring(chains * parents.len(), |chain| {
        parents[chain / chains] * chains + chain % chains
    });
    let rung = |(&parent, &temperature): (&usize, &f64)| Rung {
        temperature,
        ..swarm.rungs[parent].clone()
    };
    swarm.rungs = parents.iter().zip(&temperatures).map(rung).collect();
    Tempering::new(temperatures, 0..chains as u32, seed)
}
