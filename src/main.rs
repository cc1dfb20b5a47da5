//! The `heatbath` command.

fn main() -> std::process::ExitCode {
    heatbath::cli::main(std::env::args_os().skip(1).collect()).into()
}
