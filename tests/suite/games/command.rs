//! `heatbath learn` as a process.

use super::examples::*;
use crate::support::*;

fn folder_with_game() -> Folder {
    let folder = Folder::new();
    folder.write("a.nfg", DILEMMA);
    folder
}

#[test]
fn settings_given_back_as_flags_repeat_the_run() {
    let folder = folder_with_game();
    for options in [
        "--sweeps 1000 --chains 9",
        "--epsilon 0.3,0.1,0.2 --chains 9 --time-limit 0.1",
        "--epsilon 0.3,0.1 --chains 9 --burn-in 300 --time-limit 0.1",
        "--schedule geometric:from=0.3,to=0.01 --chains 9 --time-limit 0.1",
    ] {
        let first = run_json(&folder, &format!("learn a.nfg {options}"));
        let mut again = command(&folder, "learn a.nfg --json");
        let second = json(&again.args(flags_of(&first["settings"])).output().unwrap());
        assert_eq!(repeatable(&second), repeatable(&first), "{options}");
    }
}

#[test]
fn errors_name_the_flags_of_this_command() {
    let folder = folder_with_game();
    assert_refused(&folder, "learn a.nfg --sweeps 0", "--steps must be");
    let paced = "learn a.nfg --steps 5 --schedule linear:from=0.5,to=0.1@pace=4:50,9:100";
    assert_refused(&folder, paced, "--schedule and --steps");
    assert_refused(&folder, "learn a.nfg --output a.txt", "--output must be");

    folder.write("game.csv", DILEMMA);
    assert_refused(&folder, "learn game.csv --trace game.csv", "is an input");
}
