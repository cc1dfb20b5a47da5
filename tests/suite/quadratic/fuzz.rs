//! Damaged files give a result or an error that blames them.

use crate::support::{CPU, fuzz, random_model, run_options};
use heatbath::files::quadratic::ReadOptions;
use heatbath::quadratic::solve::Job;
use heatbath::quadratic::{Domain, Model};
use heatbath::{Context, Job as _, Result};

/// A damaged header may announce more variables than are worth searching here.
const MOST_VARIABLES: usize = 1000;

fn search_briefly(model: &Model) -> Result<()> {
    if model.ids().len() < MOST_VARIABLES {
        let mut job = Job::default();
        job.run = run_options(1, 1, 1);
        job.run(model, &Context::new(&CPU))?;
    }
    Ok(())
}

fn search_and_enumerate(model: &Model) -> Result<()> {
    search_briefly(model)?;
    heatbath::exact::enumerate(model, 1.0, &CPU)?;
    Ok(())
}

#[test]
fn models() {
    let samples: [(_, &[u8]); 7] = [
        ("a", b"4 3\n1 2 1\n2 3 -1\n3 4 2\n"),
        ("a.sparse", b"3 3\n1 1 2\n1 2 -1\n2 3 4\n"),
        ("a.txt", b"1\n3 2\n1 1 5\n2 3 -4\n"),
        ("a.qubo", b"c a\np qubo 0 4 2 1\n0 0 1.5\n3 3 -1\n0 3 2\n"),
        ("a.coo", b"# vartype=SPIN\n0 0 1\n0 5 -1e-3\n"),
        (
            "a.mtx",
            b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 2\n3 2 -1\n",
        ),
        (
            "a.json",
            br#"{"variable_ids":[1,2],"variable_domain":"spin","scale":1,"offset":0,
                "linear_terms":[{"id":1,"coeff":1}],
                "quadratic_terms":[{"id_tail":1,"id_head":2,"coeff":-1}]}"#,
        ),
    ];
    fuzz(&samples, |path| {
        search_briefly(&Model::read(path, &ReadOptions::default())?)
    });
}

#[test]
fn clamps_and_constraints() {
    let model = random_model(Domain::Binary, 9, 20, 1, |weight| weight);
    fuzz(&[("a.txt", b"variable,value\n0,1\n4,0\n")], |path| {
        let mut model = model.clone();
        model.read_clamps(path)?;
        search_and_enumerate(&model)
    });
    fuzz(&[("a.txt", b"one-hot 0 1 2\npermutation 3..6\n")], |path| {
        let mut model = model.clone();
        model.read_constraints(path)?;
        search_and_enumerate(&model)
    });
}
