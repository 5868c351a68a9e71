//! Shows a job's progress on a terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::Progress;
use crate::base::escape::printable;

/// How often the bar is drawn, and how long a job may take before a bar appears.
const TICK: Duration = Duration::from_millis(150);
const STEPS: u64 = 1000;

pub fn with_progress<T>(job: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    showing(&progress, || job(&progress))
}

pub fn showing<T>(progress: &Progress, job: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return job();
    }
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style =
                ProgressStyle::with_template("{bar:30} {wide_msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(STEPS).with_style(style);
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                // A job with no stage may be asking a question on the terminal.
                if progress.stage().is_empty() {
                    continue;
                }
                bar.set_message(printable(&progress.stage()).into_owned());
                if let Some(fraction) = progress.fraction() {
                    bar.set_position((fraction * STEPS as f32) as u64);
                }
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job()
    })
}
