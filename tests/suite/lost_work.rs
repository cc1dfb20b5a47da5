//! Signals and full disks lose no work that could have been delivered.

use crate::support::*;
use std::process::{Child, Output};
use std::time::Duration;

/// The run goes on until it is stopped, and its trace has a draft all the while.
const ENDLESS: &str =
    "lattice --size 16 --sweeps 1000000000000 --measure-every 1000 --trace a.csv --json";

/// Past this size a write fails as on a full disk.
fn with_full_disk(folder: &Folder, kibibytes: u32, arguments: &str) -> Output {
    let limits = format!("trap '' XFSZ; ulimit -f {kibibytes}");
    after_shell(folder, &limits, arguments).output().unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

fn drafts(folder: &Folder) -> usize {
    folder
        .names()
        .iter()
        .filter(|name| name.ends_with(".part"))
        .count()
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Starts an endless run, and waits until it has saved its spins, by when it is listening for signals.
fn start_endless(folder: &Folder, shell: &str) -> Child {
    let arguments = format!("{ENDLESS} --checkpoint saved --checkpoint-every 0");
    let child = after_shell(folder, shell, &arguments).spawn().unwrap();
    wait_until(|| folder.path("saved").exists());
    child
}

#[track_caller]
fn assert_delivers_when_interrupted(child: Child, folder: &Folder) {
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    assert_eq!(json(&output)["stop"], "interrupted");
    assert_eq!(folder.names(), ["a.csv", "saved"]);
}

#[test]
fn a_run_outlasts_a_hang_up_under_nohup() {
    let folder = Folder::new();
    let mut child = start_endless(&folder, "trap '' HUP");
    send_signal(&child, "HUP");
    // A run that has been interrupted saves at most twice more.
    for _ in 0..5 {
        let saved = folder.read("saved");
        wait_until(|| folder.read("saved") != saved || child.try_wait().unwrap().is_some());
    }
    assert_eq!(child.try_wait().unwrap(), None);
    send_signal(&child, "TERM");
    assert_delivers_when_interrupted(child, &folder);
}

#[test]
fn a_signal_that_is_sent_twice_is_one_request() {
    let folder = Folder::new();
    // The snapshot takes long enough for the second signal to come while the results are written.
    let arguments = "lattice --size 4096 --sweeps 1000000000 --backend cpu --snapshot a.png --checkpoint saved --json";
    let child = command(&folder, arguments).spawn().unwrap();
    wait_until(|| folder.path("saved").exists());
    let twice = format!("kill -TERM {0}; sleep 0.01; kill -TERM {0}", child.id());
    std::process::Command::new("sh")
        .args(["-c", &twice])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(json(&output)["stop"], "interrupted");
    assert_eq!(folder.names(), ["a.png", "saved"]);
}

#[test]
fn an_output_that_fails_leaves_the_old_file_and_all_else_is_delivered() {
    let folder = Folder::new();
    for (arguments, lost, kept) in [
        (
            "lattice --size 512 --sweeps 5 --output a.npy --trace a.csv",
            "a.npy",
            "a.csv",
        ),
        (
            "lattice --size 8 --sweeps 9000 --trace b.csv --snapshot b.png",
            "b.csv",
            "b.png",
        ),
        (
            "lattice --size 256 --sweeps 30 --movie c.gif --trace c.csv",
            "c.gif",
            "c.csv",
        ),
        (
            "scan --sizes 16 --temperatures 3 --dataset d.npz --output d.csv",
            "d.npz",
            "d.csv",
        ),
    ] {
        let arguments = format!("{arguments} --seed 1 --json");
        folder.write(lost, "old");
        let output = with_full_disk(&folder, 64, &arguments);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(
            stderr(&output).contains(&format!("error: cannot write {lost}")),
            "{output:?}"
        );
        assert!(json(&output)["warnings"].to_string().contains(lost));
        assert_eq!(folder.read(lost), b"old");
        assert_eq!(drafts(&folder), 0);

        let kept_bytes = folder.read(kept);
        let whole = json(&command(&folder, &arguments).output().unwrap());
        assert_eq!(repeatable(&json(&output)), repeatable(&whole));
        assert_eq!(kept_bytes, folder.read(kept));
    }
}

#[test]
fn a_write_that_kills_the_process_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("a.npy", "old");
    let mut run = after_shell(
        &folder,
        "ulimit -f 64 -c 0",
        "lattice --size 512 --sweeps 5 --output a.npy",
    );
    assert_eq!(run.output().unwrap().status.code(), None);
    assert_eq!(folder.read("a.npy"), b"old");
}

#[test]
fn a_run_goes_on_when_a_save_fails_and_its_last_checkpoint_stays_whole() {
    let folder = Folder::new();
    let arguments =
        "lattice --size 16 --sweeps 100000 --batch-sweeps 2000 --seed 1 --trace a.csv --json";
    let output = with_full_disk(
        &folder,
        1024,
        &format!("{arguments} --checkpoint saved --checkpoint-every 0"),
    );
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(
        stderr(&output).matches("cannot write saved").count(),
        1,
        "{output:?}"
    );

    let resumed = json(
        &command(&folder, "resume saved --checkpoint-every 99")
            .output()
            .unwrap(),
    );
    let resumed_trace = folder.read("a.csv");
    let whole = json(&command(&folder, arguments).output().unwrap());
    assert_eq!(repeatable(&json(&output)), repeatable(&whole));
    assert_eq!(timeless(&resumed), timeless(&whole));
    assert_eq!(resumed_trace, folder.read("a.csv"));
}

#[test]
fn resume_clears_the_drafts_of_its_killed_run_and_no_others() {
    let folder = Folder::new();
    let mut child = start_endless(&folder, ":");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(drafts(&folder) > 0);
    let foreign = ".heatbath-0000000000000000-abcdef.part";
    folder.write(foreign, "of another run");

    let arguments = "resume saved --trace b.csv --checkpoint later --checkpoint-every 0";
    let child = command(&folder, arguments).spawn().unwrap();
    wait_until(|| folder.path("later").exists());
    send_signal(&child, "TERM");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(folder.names(), [foreign, "b.csv", "later", "saved"]);
}

#[test]
fn looking_for_a_gpu_prints_no_errors_of_a_driver() {
    let folder = Folder::new();
    for arguments in [
        "devices",
        "lattice --size 4096 --time-limit 1.1 --target 0 --json",
    ] {
        let output = command(&folder, arguments)
            .env_remove("XDG_RUNTIME_DIR")
            .output()
            .unwrap();
        assert_eq!(stderr(&output), "", "{arguments}");
    }
}

#[test]
fn names_that_a_run_makes_up_overwrite_no_input_or_output() {
    let folder = Folder::new();
    run_json(&folder, "lattice --size 8 --sweeps 5 --snapshot f-1.png");
    let picture = folder.read("f-1.png");
    let series = "lattice --temperature 2 --sweeps 3 --snapshot f.png --snapshot-every 1";
    assert_refused(
        &folder,
        &format!("{series} --fields f-1.png"),
        "would be overwritten",
    );
    assert_refused(
        &folder,
        &format!("{series} --plot f-2.png"),
        "would be overwritten",
    );
    assert_eq!(folder.read("f-1.png"), picture);

    let ring = "3 3\n1 2 1\n2 3 1\n3 1 1\n";
    folder.write("m.old", ring);
    folder.write("m", "another file");
    assert_refused(&folder, "solve m.old --checkpoint m", "is an input");
    assert_eq!(folder.read("m.old"), ring.as_bytes());
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_beyond_a_nested_control_groups_limit_is_refused() {
    let folder = Folder::new();
    let run_in_group = |arguments: &[&str]| {
        let mut shell = std::process::Command::new("sh");
        shell.arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/suite/in_control_group.sh"
        ));
        shell
            .args(arguments)
            .current_dir(folder.path(""))
            .output()
            .unwrap()
    };
    // Some systems let no one make the namespace that holds the mock.
    if !run_in_group(&["true"]).status.success() {
        assert!(std::env::var_os("CI").is_none(), "CI must allow `unshare`");
        return;
    }
    let heatbath = env!("CARGO_BIN_EXE_heatbath");
    let output = run_in_group(&[
        heatbath,
        "lattice",
        "--size=50000",
        "--sweeps=1",
        "--backend=cpu",
    ]);
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert!(
        stderr(&output).contains("0.25 GiB is available"),
        "{output:?}"
    );
}
