//! Models, clamps and constraints from values and from files, in any mixture.

use super::models::energies;
use crate::support::Folder;
use heatbath::files::Paths;
use heatbath::files::quadratic::{Clamps, Constraints, Objective, Source};
use heatbath::quadratic::{Meaning, Model, Terms};

fn read(source: &Source) -> heatbath::Result<Model> {
    source.read(&mut Paths::default())
}

/// The same model as [`COO`].
fn terms() -> Terms {
    let mut terms = Terms::new(Meaning::Ising, 4);
    terms.rows = vec![0, 0, 1, 2];
    terms.columns = vec![0, 1, 2, 3];
    terms.weights = vec![0.5, -1.0, 2.0, 4.0];
    terms
}

const COO: &str = "# vartype=SPIN\n0 0 0.5\n0 1 -1\n1 2 2\n2 3 4\n";

#[test]
fn values_and_files_give_the_same_model() {
    let folder = Folder::new();
    let sources = [
        Source::file(folder.write("model.coo", COO)),
        Source::new(Objective::Terms(terms())),
        Source::from(terms().model().unwrap()),
    ];
    let clamps = [
        Clamps::File(folder.write("clamp.csv", "3,-1\n")),
        Clamps::Values {
            ids: vec![3],
            values: vec![-1.0],
        },
    ];
    let constraints = [
        Constraints::File(folder.write("groups.txt", "one-hot 0..2\n")),
        Constraints::Groups {
            one_hot: vec![vec![0, 1, 2]],
            permutations: Vec::new(),
        },
    ];
    let mut expected = [f64::INFINITY; 16];
    expected[0b001] = -7.5;
    expected[0b010] = -2.5;
    expected[0b100] = 7.5;

    for mut source in sources {
        source.maximize = Some(true);
        for clamp in &clamps {
            for constraint in &constraints {
                source.clamp = Some(clamp.clone());
                source.constraints = Some(constraint.clone());
                assert_eq!(energies(&read(&source).unwrap()), expected, "{source:?}");
            }
        }
    }
}

#[test]
fn a_source_keeps_the_objectives_sense_unless_it_gives_one() {
    let mut edges = terms();
    edges.meaning = Meaning::MaxCut;
    let mut source = Source::new(Objective::Terms(edges));
    assert!(read(&source).unwrap().maximize);
    source.maximize = Some(false);
    assert!(!read(&source).unwrap().maximize);
}

#[test]
fn a_model_that_is_made_once_is_not_copied() {
    let model = terms().model().unwrap();
    let again = read(&Source::from(model.clone())).unwrap();
    assert!(std::ptr::eq(again.ids(), model.ids()));
}

#[test]
fn bad_values_are_refused() {
    let assert_refused = |source: Source, cause: &str| {
        let error = read(&source).unwrap_err();
        assert!(error.is_bad_input(), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    };
    let changed = |change: fn(&mut Terms)| {
        let mut terms = terms();
        change(&mut terms);
        Source::new(Objective::Terms(terms))
    };
    assert_refused(changed(|terms| terms.rows.push(0)), "one row");
    assert_refused(changed(|terms| terms.variables = 3), "variable 3 of 3");
    assert_refused(changed(|terms| terms.variables = 1 << 60), "at most");
    assert_refused(changed(|terms| terms.weights[1] = f64::NAN), "finite");
    let cut_with_offset = changed(|terms| {
        terms.meaning = Meaning::MaxCut;
        terms.offset = 1.0;
    });
    assert_refused(cut_with_offset, "`offset`");

    let clamped = |ids, values| {
        let mut source = Source::new(Objective::Terms(terms()));
        source.clamp = Some(Clamps::Values { ids, values });
        source
    };
    assert_refused(clamped(vec![4], vec![1.0]), "no variable 4");
    assert_refused(clamped(vec![3], vec![0.0]), "a spin is -1 or 1");
    assert_refused(clamped(vec![3], Vec::new()), "one value for each");
}
