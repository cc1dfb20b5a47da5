//! Chains that are kept and stepped, and observers that look at a job's chains.

use super::models::*;
use crate::support::*;
use heatbath::files::lattice::View;
use heatbath::lattice::{Event, Job, Lattice, Start};
use heatbath::{Context, Control, Job as _, Observer, Result, Rule, Schedule, Stop, Wants};

#[test]
fn a_schedule_gives_the_bits_of_its_temperatures_and_of_a_job() {
    let model = plain("20x34");
    let schedule = Schedule::linear(4.0, 1.0).unwrap();
    let temperatures: Vec<f64> = schedule.temperatures(300).collect();
    let expected = swept(started(&model, Rule::Metropolis, 0..3, &CPU), &temperatures).spins;

    let mut lattice = started(&model, Rule::Metropolis, 0..3, &CPU);
    assert_eq!(
        lattice.run(&schedule, 0, &Control::new()).unwrap(),
        Stop::Done
    );
    assert_eq!(
        lattice.run(&schedule, 300, &Control::new()).unwrap(),
        Stop::Done
    );
    assert!(lattice.spins().unwrap() == expected);

    let mut job = job_along("linear:from=4,to=1", run_options(SEED, 3, 300));
    job.rule = Some(Rule::Metropolis);
    let report = run(&job, &model);
    assert!(report.states == Some(lattice.states().unwrap()));
    assert_eq!(report.state_hash, Some(lattice.state_hash().unwrap()));
}

#[test]
fn an_interruption_ends_a_run_of_kept_chains() {
    let mut lattice = started(&plain("16"), Rule::Gibbs, 0..1, &cpu_in_batches(7));
    let control = Control::new();
    control.interrupt();
    let stop = lattice.run(&Schedule::constant(2.0).unwrap(), 1 << 40, &control);
    assert_eq!(stop.unwrap(), Stop::Interrupted);
    assert_eq!(lattice.sweeps(), 7);
}

#[test]
fn a_copy_with_the_spins_and_the_sweep_count_goes_on_with_the_same_bits() {
    for (model, rule) in [
        (plain("66x34"), Rule::Gibbs),
        (glass("9x5", "gaussian"), Rule::Cluster),
    ] {
        let mut original = started(&model, rule, 3..6, &CPU);
        original.sweep([2.0; 5]).unwrap();
        let mut copy = Lattice::new(
            original.model(),
            original.rule(),
            original.chains(),
            original.seed(),
            &GPU,
        )
        .unwrap();
        copy.set_spins(&original.spins().unwrap()).unwrap();
        copy.set_sweeps(original.sweeps()).unwrap();
        assert!(
            swept(copy, &[2.0; 5]) == swept(original, &[2.0; 5]),
            "{rule:?}"
        );
    }
}

#[test]
fn kept_chains_refuse_bad_input_and_show_a_picture() {
    let mut lattice = started(&plain("6x4"), Rule::Gibbs, 0..2, &CPU);
    assert!(lattice.set_spins(&[1; 25]).is_err());
    assert!(lattice.set_spins(&[0; 24]).is_err());
    assert!(lattice.set_sweeps(u64::MAX).is_err());
    assert!(lattice.sweep([-1.0]).is_err());

    lattice.restart(&Start::Up, 0.0).unwrap();
    let picture = image::load_from_memory(&lattice.picture(&View::default()).unwrap()).unwrap();
    assert_eq!(picture.into_luma8().into_raw(), [255; 24]);
}

/// Notes each event, and looks at the chains after every tenth sweep.
#[derive(Default)]
struct Log(Vec<String>);

impl Observer<Job> for Log {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn next_look(&self, done: u64) -> Option<u64> {
        Some((done + 1).next_multiple_of(10))
    }

    fn observe(&mut self, event: Event) -> Result<()> {
        self.0.push(match event {
            Event::Planned { sweeps, .. } => format!("planned {sweeps:?}"),
            Event::Started(lattice) => format!("started {}", lattice.sweeps()),
            Event::Swept(lattice) => format!("swept {}", lattice.sweeps()),
            Event::Finished(lattice) => format!("finished {}", lattice.sweeps()),
            _ => return Ok(()),
        });
        Ok(())
    }
}

#[test]
fn an_observer_sees_the_chains_when_it_asks() {
    let mut job = job_at(2.0, run_options(1, 1, 25));
    // This adds pauses of the job's own, which the observer must not see.
    job.target = Some(-9.0);
    let mut log = Log::default();
    job.run_observed(&plain("8"), &Context::new(&CPU), &mut log)
        .unwrap();
    let expected = [
        "planned Some(25)",
        "started 0",
        "swept 10",
        "swept 20",
        "finished 25",
    ];
    assert_eq!(log.0, expected);
}
