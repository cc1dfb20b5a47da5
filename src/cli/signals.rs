//! Ends a job with its results so far when the process is asked to stop.

use crate::Control;

/// A signal that follows the first within so many seconds is the same request. GNU `timeout` sends each twice, once to
/// the command and once to its process group.
const SAME_REQUEST_SECONDS: f64 = 0.5;

/// What a signal means.
pub enum Request {
    /// The job is to deliver its results so far.
    Stop,
    /// The user has asked again, and the process is to end at once.
    Quit,
}

/// Interrupts the job on Ctrl-C, SIGTERM or a hang-up, and then calls `react`, on another thread.
pub fn catch(control: Control, react: impl Fn(Request) + Send + 'static) -> anyhow::Result<()> {
    let mut first_signal = None;
    listen(move || match first_signal {
        None => {
            first_signal = Some(control.seconds());
            control.interrupt();
            react(Request::Stop);
        }
        Some(first) if control.seconds() - first > SAME_REQUEST_SECONDS => react(Request::Quit),
        Some(_) => {}
    })
}

#[cfg(unix)]
fn listen(mut handle: impl FnMut() + Send + 'static) -> anyhow::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    // `nohup` starts a command with hang-ups ignored, and they must stay so.
    if !is_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().spawn(move || {
        for _ in &mut signals {
            handle();
        }
    })?;
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the present one.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn listen(handle: impl FnMut() + Send + 'static) -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(handle)?)
}
