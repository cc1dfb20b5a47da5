//! The command line as scripts see it.

use crate::support::*;

fn with_square() -> Folder {
    let folder = Folder::new();
    folder.write("square.csv", "x,y\n0,0\n1,1\n1,0\n0,1\n");
    folder
}

#[test]
fn every_json_object_has_the_common_keys_and_its_own() {
    let folder = with_square();
    folder.write("ring", "3 3\n1 2 1\n2 3 1\n3 1 1\n");
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    for (arguments, own) in [
        (
            "lattice --size 16 --plot a.png",
            "energy abs_magnetization specific_heat susceptibility binder updates_per_ns state_hash",
        ),
        (
            "scan --sizes 4,8 --precision 0.2 --plot a.png",
            "points critical_temperature",
        ),
        (
            "lattice --size 4 --bonds pm --ground-state",
            "ground_energies",
        ),
        (
            "tsp square.csv --plot b.png",
            "length tour proposals_per_second",
        ),
        ("solve ring --plot a.png", "value variables assignment hits"),
        ("sample ring --plot b.png", "marginals log_z energy"),
        (
            &format!("mcmc {examples}/models/gibbs.toml --plot a.png"),
            "variables",
        ),
        (
            &format!("minimize {examples}/models/rosenbrock.toml --sweeps 9 --plot a.png"),
            "value point",
        ),
        (
            &format!("learn {examples}/games/dilemma.nfg --steps 99 --plot a.png"),
            "profiles",
        ),
        (
            "exact ring --mixing",
            "log_z energy ground_energy marginals spectral_gap mixing_time conductance mixing_bound",
        ),
        (
            &format!("exact {examples}/games/dilemma.nfg"),
            "stable_profiles",
        ),
        ("devices", "adapters"),
        ("bench --backend cpu --seconds 0.01", "kernels"),
    ] {
        let output = command(&folder, arguments).arg("--json").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        for key in "version backend device seed seconds warnings settings"
            .split(' ')
            .chain(own.split(' '))
        {
            assert!(json(&output).get(key).is_some(), "{arguments} lacks {key}");
        }
    }
    assert_eq!(folder.names(), ["a.png", "b.png", "ring", "square.csv"]);
}

#[test]
fn bad_usage_is_refused_with_its_cause_and_leaves_no_file() {
    let folder = with_square();
    folder.write("ring", "3 3\n1 2 1\n2 3 1\n3 1 1\n");
    folder.write("heat.csv", "2\n2\n");
    for (arguments, cause) in [
        (
            "lattice --size 7 --geometry honeycomb --trace a.csv",
            "even sides",
        ),
        ("lattice --size 0", "each side"),
        ("lattice --size 4x4x4x4", "4096x2048"),
        ("lattice --size 10000000 --trace a.csv", "not enough memory"),
        ("lattice --size 10000000 --backend gpu", "not enough memory"),
        ("lattice --temperature -1", "at least 0"),
        ("lattice --temperature warm", "critical"),
        ("lattice --field inf", "finite"),
        ("lattice --chains 0", "--chains"),
        ("lattice --sweeps 5 --burn-in 5", "--burn-in"),
        ("lattice --time-limit 0", "--time-limit"),
        ("lattice --threads 0", "--threads"),
        ("lattice --adapter nonesuch", "no adapter matches"),
        (
            "lattice --sweeps 1000000000 --snapshot absent/a.png",
            "cannot be written",
        ),
        ("lattice --snapshot a.jpg", ".png"),
        ("lattice --snapshot a.png --plot a.png", "two outputs"),
        (
            "lattice --snapshot a.png --snapshot-crop 0,0,999,1",
            "--snapshot-crop",
        ),
        (
            "sample ring --schedule file:heat.csv --trace heat.csv",
            "is an input",
        ),
        ("lattice --bonds pm", "give --temperature"),
        ("lattice --bonds pm:p=2 --temperature 1", "between 0 and 1"),
        ("lattice --bonds absent.npy", "absent.npy"),
        (
            "lattice --size 8 --bonds gaussian --field 1e9 --temperature 1",
            "lose its digits",
        ),
        (
            "lattice --bonds pm --temperature 1 --disorder-samples 9 --replicas 3",
            "even number",
        ),
        ("lattice --temperature 2 --ladder 3,2.5", "rising"),
        ("scan --sizes 8,8x8x8", "mixes"),
        ("scan --temperatures 0:2:3", "above 0"),
        ("scan --sizes 8,16 --dataset a.npz", "one size"),
        ("solve ring --checkpoint ring", "is an input"),
        ("resume ring", "not a heatbath checkpoint"),
        ("tsp absent.tsp", "absent.tsp"),
        ("tsp square.csv --output square.csv", "is an input"),
        ("tsp square.csv --output a.geojson", "latitudes"),
        ("tsp square.csv --from 9", "no city '9'"),
    ] {
        assert_refused(&folder, arguments, cause);
    }
    assert_eq!(folder.names(), ["heat.csv", "ring", "square.csv"]);
}

#[test]
fn gpu_never_falls_back_and_auto_needs_none() {
    let folder = Folder::new();
    let without_adapter = |arguments| {
        command(&folder, arguments)
            .env("WGPU_BACKEND", "noop")
            .output()
            .unwrap()
    };
    assert_eq!(
        without_adapter("lattice --backend gpu").status.code(),
        Some(1)
    );
    assert_eq!(
        json(&without_adapter(
            "lattice --size 4096 --time-limit 1.1 --target 0 --json"
        ))["backend"],
        "cpu"
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_writes_the_results_so_far() {
    let folder = Folder::new();
    let cities: String = (0..300)
        .map(|city| format!("{} {}\n", city * 37 % 101, city * 53 % 103))
        .collect();
    folder.write("cities.txt", cities);
    folder.write("cost.toml", "cost = 'x^2'\nvariables.x = {}");
    let has_draft = || folder.names().iter().any(|name| name.ends_with(".part"));
    for (arguments, result, signal) in [
        ("lattice --snapshot a.png", "a.png", "INT"),
        ("tsp cities.txt --output a.tour", "a.tour", "TERM"),
        ("minimize cost.toml --output a.npy", "a.npy", "TERM"),
    ] {
        let child = command(
            &folder,
            &format!("{arguments} --sweeps 1000000000000 --trace a.csv --json"),
        )
        .spawn()
        .unwrap();
        // The trace's draft appears once the handler is in place.
        while !has_draft() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        send_signal(&child, signal);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert_eq!(json(&output)["stop"], "interrupted");
        assert!(folder.path(result).exists() && folder.path("a.csv").exists());
        assert!(!has_draft());
    }
}

#[test]
fn batches_of_any_size_give_the_same_result() {
    let folder = Folder::new();
    let arguments = "lattice --size 20 --sweeps 500 --seed 1";
    let adaptive = timeless(&run_json(&folder, arguments));
    assert_eq!(
        timeless(&run_json(&folder, &format!("{arguments} --batch-sweeps 3"))),
        adaptive
    );
    assert_refused(&folder, "lattice --batch-sweeps 0", "--batch-sweeps");
}
