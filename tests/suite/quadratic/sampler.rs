//! Chains that are kept from call to call.

use super::models::{energies, glass, grouped, index_of, is_feasible};
use crate::support::{CPU, GPU, assert_histogram, cpu_in_batches, ticking};
use heatbath::quadratic::{Clamp, Course, Model, Sampler, SamplerOptions};
use heatbath::{Control, Engine, Rule, Scan, Schedule, Stop};

fn sampler(model: &Model, chains: u32, engine: &Engine) -> Sampler {
    let mut options = SamplerOptions::default();
    options.seed = Some(1);
    options.chains = Some(chains);
    Sampler::new(model, &options, engine).unwrap()
}

#[test]
fn chains_reach_the_boltzmann_distribution() {
    const TEMPERATURE: f64 = 4.0;
    let model = glass(5, 1);
    let mut sampler = sampler(&model, 20_000, &CPU);
    sampler.sweep(&[TEMPERATURE; 40]).unwrap();
    let mut counts = [0.0; 32];
    for (state, value) in sampler.states().chunks(5).zip(sampler.values()) {
        assert_eq!(model.value(state), value);
        counts[index_of(state)] += 1.0;
    }
    let weights: Vec<f64> = energies(&model)
        .iter()
        .map(|energy| (-energy / TEMPERATURE).exp())
        .collect();
    let total: f64 = weights.iter().sum();
    let probabilities = weights.iter().map(|weight| weight / total);
    assert_histogram(&counts, probabilities, "states");
}

#[test]
fn saved_chains_go_on_with_the_same_bits_on_any_engine() {
    let mut options = SamplerOptions::default();
    options.chains = Some(40);
    options.first_chain = 17;
    options.rule = Some(Rule::Metropolis);
    options.scan = Scan::Random;
    for model in [glass(30, 1), grouped(glass(30, 2))] {
        let mut kept = Sampler::new(&model, &options, &CPU).unwrap();
        // The first pass saves chains that have yet to start.
        for _ in 0..3 {
            let mut copy = Sampler::from_bytes(&kept.to_bytes().unwrap(), &model, &GPU).unwrap();
            assert_eq!(copy.options(), kept.options());
            kept.sweep(&[3.0, 2.0]).unwrap();
            copy.sweep(&[3.0, 2.0]).unwrap();
            assert_eq!(copy.states(), kept.states());
        }
        let bytes = kept.to_bytes().unwrap();
        assert!(Sampler::from_bytes(&bytes, &glass(31, 1), &CPU).is_err());
        assert!(Sampler::from_bytes(&bytes[..bytes.len() - 1], &model, &CPU).is_err());
    }
}

#[test]
fn a_new_model_may_change_its_clamps_but_not_its_variables_or_groups() {
    let mut model = glass(20, 1);
    let mut sampler = sampler(&model, 8, &CPU);
    sampler.set_states(&[-1; 20]).unwrap();
    model.restrictions.clamps.push(Clamp {
        variable: 3,
        is_on: true,
    });
    sampler.set_model(&model).unwrap();
    sampler.sweep(&[]).unwrap();
    for state in sampler.states().chunks(20) {
        assert_eq!(index_of(state), 1 << 3);
    }
    assert!(sampler.set_model(&glass(21, 1)).is_err());
    assert!(sampler.set_model(&grouped(glass(20, 1))).is_err());
}

#[test]
fn states_must_have_the_models_size_values_and_groups() {
    let model = grouped(glass(20, 1));
    let mut sampler = sampler(&model, 8, &CPU);
    for states in [&[1; 19][..], &[0; 20], &[-1; 20]] {
        assert!(sampler.set_states(states).is_err(), "{states:?}");
    }
    sampler.sweep(&[1.0]).unwrap();
    let first = sampler.states()[..20].to_vec();
    assert!(is_feasible(&model, &first));
    sampler.set_states(&first).unwrap();
    assert_eq!(sampler.states(), first.repeat(8));
}

#[test]
fn a_course_needs_a_length_and_keeps_to_its_time() {
    let engine = cpu_in_batches(4);
    let model = glass(20, 1);
    let mut sampler = sampler(&model, 8, &engine);
    let mut course = Course::default();
    course.schedule = Some(Sampler::default_schedule(&model).unwrap());
    assert!(sampler.run(&course, &Control::new()).is_err());

    course.time_limit = Some(0.2);
    let control = ticking(&engine, 1e-4).control;
    assert_eq!(sampler.run(&course, &control).unwrap(), Stop::Done);
    assert!((0.19..=0.201).contains(&control.seconds()));

    course.schedule = Some(Schedule::constant(1.0).unwrap());
    course.time_limit = Some(1e6);
    control.interrupt();
    assert_eq!(sampler.run(&course, &control).unwrap(), Stop::Interrupted);
}
