//! The command as a child process.

use super::files::Folder;
use serde_json::Value;
use std::process::{Command, Output, Stdio};

/// The command with these arguments, which are split at white space, in a folder.
pub fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heatbath"));
    command.current_dir(folder.path(""));
    command.args(arguments.split_whitespace());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// What a command printed with `--json`.
#[track_caller]
pub fn json(output: &Output) -> Value {
    match serde_json::from_slice(&output.stdout) {
        Ok(document) => document,
        Err(_) => panic!("no JSON in {output:?}"),
    }
}

/// Runs a command with `--json`, and returns that.
#[track_caller]
pub fn run_json(folder: &Folder, arguments: &str) -> Value {
    json(&command(folder, arguments).arg("--json").output().unwrap())
}

/// Runs a command that must end with status 2, print no results, and name this cause.
#[track_caller]
pub fn assert_refused(folder: &Folder, arguments: &str, cause: &str) {
    let output = command(folder, arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{arguments}: {output:?}");
    assert!(output.stdout.is_empty(), "{arguments}: {output:?}");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains(cause),
        "{arguments}: {output:?}"
    );
}

/// Reported settings as flags, the way that a script would give them back.
pub fn flags_of(settings: &Value) -> Vec<String> {
    /// These flags take `true` or `false`. Any other setting that is true or false is a switch.
    const WITH_BOOLEAN_VALUE: [&str; 2] = ["tempering", "refine"];
    let mut flags = Vec::new();
    for (name, value) in settings.as_object().unwrap() {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            Value::Null => {}
            Value::Bool(false) if name == "maximize" => flags.push("--minimize".into()),
            Value::Bool(is_on) if !WITH_BOOLEAN_VALUE.contains(&name.as_str()) => {
                if *is_on {
                    flags.push(flag);
                }
            }
            Value::String(text) => flags.push(format!("{flag}={text}")),
            other => flags.push(format!("{flag}={other}")),
        }
    }
    flags
}

/// Sends a signal, named as `kill` names it.
#[cfg(unix)]
pub fn send_signal(child: &std::process::Child, signal: &str) {
    let line = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &line])
            .status()
            .unwrap()
            .success()
    );
}

/// The command as it runs after some lines of shell, which may set limits or traps.
pub fn after_shell(folder: &Folder, lines: &str, arguments: &str) -> Command {
    let script = format!("{lines}; exec \"$0\" {arguments}");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_heatbath")]);
    shell.current_dir(folder.path(""));
    shell.stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}
