//! The flags of `heatbath lattice`.

use super::models::irregular_spins;
use crate::support::*;
use npyz::Order;

#[test]
fn settings_given_back_as_flags_repeat_the_run() {
    let folder = Folder::new();
    folder.write_npy("spins.npy", &[4, 6], Order::C, &irregular_spins(24));
    folder.write("cooling.csv", "3\n2\n1\n");
    for arguments in [
        "--size 4 --geometry cubic --coupling -2 --field -0.5 --sweeps 90",
        "--size 4 --bonds pm --disorder-samples 8 --temperature 1 --ladder 2,3 --sweeps 90",
        "--bonds spins.npy --fields gaussian --start spins.npy --schedule file:cooling.csv",
        "--size 6 --geometry honeycomb --rule cluster --target -1.4 --time-limit 0.1",
        "--size 16 --schedule linear:from=3,to=1 --time-limit 0.1",
    ] {
        let first = run_json(&folder, &format!("lattice {arguments}"));
        let flags = flags_of(&first["settings"]).join(" ");
        let mut second = run_json(&folder, &format!("lattice {flags}"));
        // The settings give a first chain, which makes the second run keep its sums.
        second.as_object_mut().unwrap().remove("part");
        assert_eq!(repeatable(&second), repeatable(&first), "{arguments}");
    }
}

#[test]
fn bad_options_are_refused_by_their_flags_and_leave_no_file() {
    let folder = Folder::new();
    for (arguments, cause) in [
        (
            "--size 7 --geometry honeycomb --trace a.csv",
            "give --boundary open",
        ),
        ("--size 4x4x4 --geometry triangular", "two sides"),
        ("--size 4x4 --geometry cubic", "one side or three"),
        ("--size 0", "--size must be"),
        ("--field inf", "--field must be"),
        (
            "--temperature warm",
            "--temperature must be a number or 'critical'",
        ),
        ("--bonds pm", "give --temperature"),
        (
            "--bonds pm:p=2 --temperature 1",
            "--bonds: p must be between 0 and 1",
        ),
        (
            "--bonds pm --chains 4 --disorder-samples 2",
            "--chains and --disorder-samples",
        ),
        (
            "--bonds pm --temperature 1 --disorder-samples 9 --replicas 3",
            "even number",
        ),
        ("--replicas 2", "give --bonds or --fields"),
        ("--sweeps 5 --burn-in 5", "--burn-in"),
        ("--measure-every 0", "--measure-every must be"),
        ("--ladder always", "--ladder must be"),
        ("--temperature 2 --ladder 3,2.5", "rising"),
        ("--start absent.npy --movie a.gif", "absent.npy"),
        (
            "--snapshot a.png --snapshot-every 0",
            "--snapshot-every must be",
        ),
        ("--movie a.gif --movie-every 0", "--movie-every must be"),
        (
            "--snapshot a.png --snapshot-slice 0",
            "--snapshot-slice must be",
        ),
    ] {
        assert_refused(&folder, &format!("lattice {arguments}"), cause);
    }
    assert!(folder.names().is_empty());
}

#[test]
fn an_output_does_not_overwrite_an_input() {
    let folder = Folder::new();
    folder.write_npy("a.npy", &[4, 4], Order::C, &irregular_spins(16));
    for option in ["start", "bonds", "fields"] {
        let arguments = format!("lattice --temperature 2 --{option} a.npy --output a.npy");
        assert_refused(&folder, &arguments, "is an input");
    }
}

#[test]
fn the_summary_describes_the_model_and_warns_by_flags() {
    let arguments = "lattice --size 4 --bonds pm --temperature 1 --chains 1 --sweeps 50 --seed 3";
    let output = command(&Folder::new(), arguments).output().unwrap();
    let summary = String::from_utf8(output.stdout).unwrap();
    let heading = "4x4 lattice, J = 1 x pm:p=0.5, h = 0, disorder seed 3, T = 1, seed 3\n";
    assert!(summary.starts_with(heading), "{summary}");
    assert!(summary.contains("not at equilibrium") && !summary.contains("specific heat"));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("raise --chains")
    );
}
