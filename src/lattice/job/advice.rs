//! The warning of a run that sought equilibrium and did not show it, with what would work instead.

use crate::lattice::averages::caveat::Caveat;
use crate::lattice::averages::{Averages, Temperature};
use crate::lattice::job::options::Job;
use crate::lattice::job::sampler::BURN_IN_SHARE;
use crate::lattice::model::Model;
use crate::lattice::sites::MAX_SITES;
use crate::lattice::state::start::Start;
use crate::stats::{Diagnosis, MIN_EFFECTIVE, MIN_EFFECTIVE_PER_CHAIN};
use crate::{Remedy, Rule, Warning};

/// An advised run has this many times the independent samples that errors need, because both the
/// advice and that run's own test rest on rough estimates of the autocorrelation time.
const MARGIN: f64 = 4.0;
/// An advised run is at least this many times as long as the one that fell short.
const MIN_GROWTH: f64 = 3.0;
/// A power of ten times one of these is a round number.
const ROUND_FACTORS: [f64; 4] = [1.0, 2.0, 5.0, 10.0];

/// A finished run, as far as its warning depends on it.
pub(super) struct Run<'a> {
    /// The job that repeats it.
    pub settings: &'a Job,
    pub model: &'a Model,
    pub averages: &'a Averages,
    pub temperature: Temperature,
    /// Whether a time limit ended it.
    pub ran_out_of_time: bool,
}

impl Run<'_> {
    /// The warning that goes with a caveat. A run that never meant to be in equilibrium has none.
    pub fn warning(&self, caveat: Caveat) -> Option<Warning> {
        if !self.seeks_equilibrium() {
            return None;
        }
        let mut warning = caveat.warning();
        match caveat {
            Caveat::Diagnosis(Diagnosis::TooShort | Diagnosis::Drifting) => {
                self.advise_length(&mut warning);
            }
            Caveat::Diagnosis(Diagnosis::ChainsDisagree) | Caveat::OneSign => {
                self.advise_method(&mut warning);
            }
            Caveat::FewSamples => warning.remedies.push(Remedy::Raise("disorder_samples")),
            _ => {}
        }
        if self.ran_out_of_time {
            for remedy in &mut warning.remedies {
                if *remedy == Remedy::Raise("sweeps") {
                    *remedy = Remedy::Raise("time_limit");
                }
            }
        }
        Some(warning)
    }

    /// Anneals and searches for a target do not, nor do quenches: runs at T = 0, and local updates
    /// from a state that was asked to be random into the ordered phase.
    fn seeks_equilibrium(&self) -> bool {
        let job = self.settings;
        let Temperature { last, is_constant } = self.temperature;
        let coarsens = job.start == Start::Random
            && last < self.model.ordering_temperature()
            && job.rule() != Rule::Cluster
            && job.hotter_rungs().is_empty();
        is_constant && last > 0.0 && !coarsens && job.target.is_none()
    }

    /// Says how many sweeps would do, and names the cluster rule if that would take less time.
    fn advise_length(&self, warning: &mut Warning) {
        let model = self.model;
        let sweeps = self.sweeps_needed();
        if !model.orders_simply() {
            // The slowest modes of a glass show only in a run that outlasts them.
            warning.text += &format!(" (it needs {sweeps} sweeps, or far more in a glassy phase)");
            self.advise_method(warning);
            return;
        }

        let inefficiency = model.expected_inefficiency(Rule::Cluster, self.temperature.last);
        let cluster_sweeps = round_up(self.sweeps_for(inefficiency));
        let seconds = sweeps * model.update_seconds(self.settings.rule());
        let cluster_seconds = cluster_sweeps * model.update_seconds(Rule::Cluster);
        if self.can_turn_to_clusters() && cluster_seconds < seconds {
            warning.text +=
                &format!(" (it needs about {sweeps} sweeps, or {cluster_sweeps} with clusters)");
            self.advise_method(warning);
        } else {
            warning.text += &format!(" (it needs about {sweeps} sweeps)");
        }
    }

    /// Names the method that crosses the model's barriers, unless the run has it already.
    fn advise_method(&self, warning: &mut Warning) {
        if self.can_turn_to_clusters() {
            warning.remedies.insert(0, Remedy::set("rule", "cluster"));
        } else if !self.model.orders_simply() && self.settings.hotter_rungs().is_empty() {
            warning.remedies.push(Remedy::Give("ladder"));
        }
    }

    fn can_turn_to_clusters(&self) -> bool {
        let model = self.model;
        self.settings.rule() != Rule::Cluster
            && model.orders_simply()
            && model.has_weak_field()
            && model.size.spins() <= MAX_SITES
    }

    /// A round length that should give errors under the run's own rule. A run that is far too short
    /// underestimates its autocorrelation time, so theory has a say too.
    fn sweeps_needed(&self) -> f64 {
        let job = self.settings;
        let mut inefficiency = self.averages.inefficiency() * self.measure_every();
        if self.model.orders_simply() {
            let expected = self
                .model
                .expected_inefficiency(job.rule(), self.temperature.last);
            inefficiency = inefficiency.max(expected);
        }
        let done = job.run.sweeps.unwrap_or(1) as f64;
        let burn_in = job.burn_in.unwrap_or(0) as f64;
        round_up((self.sweeps_for(inefficiency) + burn_in).max(MIN_GROWTH * done))
    }

    /// The length of a run, burn-in included, in which so many sweeps are worth one sample.
    fn sweeps_for(&self, inefficiency: f64) -> f64 {
        let chains = f64::from(self.settings.run.chains.unwrap_or(1));
        let per_chain = (MIN_EFFECTIVE / chains).max(MIN_EFFECTIVE_PER_CHAIN);
        MARGIN * per_chain * inefficiency.max(self.measure_every()) / (1.0 - BURN_IN_SHARE)
    }

    fn measure_every(&self) -> f64 {
        self.settings.measure_every.unwrap_or(1) as f64
    }
}

fn round_up(sweeps: f64) -> f64 {
    let decade = libm::exp10(libm::log10(sweeps).floor()).round();
    let mut candidates = ROUND_FACTORS.into_iter().map(|factor| factor * decade);
    candidates.find(|&round| round >= sweeps).unwrap_or(sweeps)
}
