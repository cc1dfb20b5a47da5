use crate::support::Folder;
use heatbath::Schedule;

#[test]
fn each_schedule_follows_its_formula_and_prints_as_it_parses() {
    let ln = f64::ln;
    let folder = Folder::new();
    let file = format!(
        "file:{}",
        folder
            .write("t.csv", "My run\n\nSweep;Temperature\n1;2,5\n2;1\n")
            .display()
    );
    let commas = format!("file:{}", folder.write("t.txt", "2,5\n1,25\n").display());
    for (text, expected) in [
        ("geometric:from=4,to=0.5", vec![4.0, 2.0, 1.0, 0.5]),
        ("geometric:from=9,alpha=3", vec![9.0, 3.0, 1.0]),
        ("inverse:from=3,alpha=2", vec![6.0, 3.0, 2.0]),
        ("log:from=3,alpha=2", vec![6.0 / ln(2.0), 6.0 / ln(3.0)]),
        (
            "staged:delta=2,a=1",
            [2.0, 2.0, 3.0, 3.0, 3.0, 4.0]
                .map(|stage| 2.0 / ln(stage))
                .into(),
        ),
        ("linear:from=3,to=0", vec![3.0, 2.0, 1.0, 0.0]),
        ("linear:from=9,to=0@pace=2:2,4:10", vec![9.0, 8.0, 4.0, 0.0]),
        (&file, vec![2.5, 1.0]),
        (&commas, vec![2.5, 1.25]),
    ] {
        let schedule: Schedule = text.parse().unwrap();
        assert_eq!(schedule.to_string(), text);
        let found: Vec<f64> = schedule.temperatures(expected.len() as u64).collect();
        assert!(
            found
                .iter()
                .zip(&expected)
                .all(|(a, b)| (a - b).abs() < 1e-12),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn bad_schedules_are_refused() {
    let folder = Folder::new();
    let negative = format!("file:{}", folder.write("t.txt", "2\n-1\n").display());
    for text in [
        "",
        "cosine:from=1,to=2",
        "linear:from=3",
        "linear:from=3,to=nan",
        "linear:from=3,to=1,to=2",
        "geometric:from=3,to=0",
        "geometric:from=3,alpha=0.99",
        "linear:from=3,to=1@pace=2:2,1:5",
        "file:absent.txt",
        &negative,
    ] {
        assert!(
            text.parse::<Schedule>()
                .is_err_and(|error| error.is_bad_input()),
            "{text}"
        );
    }
}
