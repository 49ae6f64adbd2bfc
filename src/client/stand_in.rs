//! Runs a command as a child, so as to learn how it ends, while standing in for it: whoever signals
//! this process or waits for it deals with the command.

pub(crate) use self::system::{end_like, run, signal_of};

#[cfg(unix)]
mod system {
    use std::io::{self, Write};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
    use std::thread;

    use shared_child::SharedChild;
    use shared_child::unix::SharedChildExt;
    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
        let mut signals = SignalsInfo::<WithOrigin>::new([SIGINT, SIGTERM])?;
        let child = SharedChild::spawn(command)?;
        // These come second, so that the child ignores any that we were started ignoring (`nohup`).
        for signal in [SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM] {
            let _ = signals.add_signal(signal);
        }
        let _watchdog = Watchdog::over(&child);
        let listening = signals.handle();
        thread::scope(|scope| {
            scope.spawn(|| {
                for origin in &mut signals {
                    // The terminal sends its keys to the child too, and many programs take a
                    // second Ctrl-C as an order to skip their clean-up.
                    let is_a_key = matches!(origin.signal, SIGINT | SIGQUIT);
                    if !(is_a_key && origin.process.is_none()) {
                        let _ = child.send_signal(origin.signal);
                    }
                }
            });
            let status = child.wait();
            listening.close();
            status
        })
    }

    pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    /// Dies of the signal that the command died of, or else gives its exit status.
    pub(crate) fn end_like(status: ExitStatus) -> ExitCode {
        if let Some(signal) = status.signal() {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        let code = status.code().or(status.signal().map(|it| 128 + it));
        let code = code.and_then(|code| u8::try_from(code).ok());
        code.map_or(ExitCode::FAILURE, ExitCode::from)
    }

    /// Kills the child if this process gets SIGKILL, which cannot be passed on.
    struct Watchdog(Child);

    impl Watchdog {
        fn over(child: &SharedChild) -> io::Result<Self> {
            let script = format!("read -r done || kill -KILL {}", child.id());
            Command::new("/bin/sh")
                .args(["-c", &script])
                .env_clear()
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()
                .map(Self)
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            if let Some(mut stdin) = self.0.stdin.take() {
                let _ = writeln!(stdin);
            }
            let _ = self.0.wait();
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;
    use std::process::{Command, ExitCode, ExitStatus};

    pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
        command.status()
    }

    pub(crate) fn signal_of(_: ExitStatus) -> Option<i32> {
        None
    }

    pub(crate) fn end_like(status: ExitStatus) -> ExitCode {
        std::process::exit(status.code().unwrap_or(1))
    }
}
