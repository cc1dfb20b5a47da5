//! The `heatbath` command.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread has started yet.
    unsafe { heatbath::gpu::quieten_drivers() };
    heatbath::cli::main(std::env::args_os().skip(1).collect()).into()
}
