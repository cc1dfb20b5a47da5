//! Schedules, as text and as files.

use crate::support::*;
use heatbath::files::Paths;
use heatbath::{Result, Schedule};

/// Parses a schedule, and reads the file that it may name.
fn load(text: &str) -> Result<Schedule> {
    let mut schedule = text.parse()?;
    Paths::default().load_schedule(Some(&mut schedule))?;
    Ok(schedule)
}

#[test]
fn each_schedule_follows_its_formula_and_prints_as_it_parses() {
    let folder = Folder::new();
    let headed = folder.write("t.csv", "My run\n\nSweep;Temperature\n1;2,5\n2;1\n");
    let bare = folder.write("t.txt", "2,5\n1,25\n");
    let stages = [2.0, 2.0, 3.0, 3.0, 3.0, 4.0f64];
    for (text, expected) in [
        ("geometric:from=4,to=0.5", vec![4.0, 2.0, 1.0, 0.5]),
        ("geometric:from=9,alpha=3", vec![9.0, 3.0, 1.0]),
        ("inverse:from=3,alpha=2", vec![6.0, 3.0, 2.0]),
        ("log:from=3,alpha=2", vec![6.0 / 2f64.ln(), 6.0 / 3f64.ln()]),
        (
            "staged:delta=2,a=1",
            stages.map(|stage| 2.0 / stage.ln()).into(),
        ),
        ("linear:from=3,to=0", vec![3.0, 2.0, 1.0, 0.0]),
        ("linear:from=9,to=0@pace=2:2,4:10", vec![9.0, 8.0, 4.0, 0.0]),
        (&format!("file:{}", headed.display()), vec![2.5, 1.0]),
        (&format!("file:{}", bare.display()), vec![2.5, 1.25]),
    ] {
        let schedule = load(text).unwrap();
        assert_eq!(schedule.to_string(), text);
        let found: Vec<f64> = schedule.temperatures(expected.len() as u64).collect();
        let is_close = found
            .iter()
            .zip(&expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-12);
        assert!(is_close, "{text}: {found:?}");
    }
    assert_eq!(Schedule::read(&bare).unwrap().own_sweeps(), Some(2));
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
            load(text).is_err_and(|error| error.is_bad_input()),
            "{text}"
        );
    }
}

#[test]
fn damaged_schedules_are_refused_or_give_temperatures() {
    let follow = |text: &str| {
        let schedule = load(text)?;
        assert!(
            schedule
                .temperatures(9)
                .all(|temperature| temperature >= 0.0)
        );
        Ok(())
    };
    let texts: [(&str, &[u8]); 3] = [
        ("a", b"staged:delta=2,a=1.5"),
        ("a", b"linear:from=3,to=1@pace=4:50,9:100"),
        ("a", b"list:3,2"),
    ];
    fuzz(&texts, |path| {
        follow(&String::from_utf8_lossy(&std::fs::read(path).unwrap()))
    });
    fuzz(&[("a.csv", b"sweep,temperature\n1,3\n2,2.5\n")], |path| {
        follow(&format!("file:{}", path.display()))
    });
}
