//! Slow work off the calling thread: jobs that can be cancelled, and results that follow their inputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use super::{Cancelled, Progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threading {
    Background,
    /// A job is done before `spawn` returns. For `render` and tests.
    Inline,
}

static RUNNING_JOBS: AtomicUsize = AtomicUsize::new(0);

/// The number of jobs that run in the whole program. A benchmark waits for them.
#[cfg(feature = "internals")]
pub fn running_jobs() -> usize {
    RUNNING_JOBS.load(Ordering::SeqCst)
}

#[derive(Clone)]
pub struct JobRunner {
    pub threading: Threading,
    /// Called, on the job's thread, when a result is ready.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

impl JobRunner {
    /// Runs `work` on a thread of its own.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> T + Send + 'static) -> Job<T> {
        let (job, finish) = self.job();
        let progress = job.progress.clone();
        RUNNING_JOBS.fetch_add(1, Ordering::SeqCst);
        let run = move || {
            finish(catch_unwind(AssertUnwindSafe(|| work(&progress))).map_err(|panic| Panicked::from(&*panic)));
            RUNNING_JOBS.fetch_sub(1, Ordering::SeqCst);
        };
        match self.threading {
            Threading::Inline => run(),
            // If no thread can be had, the job's channel closes, which `take` reports.
            Threading::Background => drop(std::thread::Builder::new().name("job".to_owned()).spawn(run)),
        }
        job
    }

    /// Like [`spawn`](Self::spawn), for a thread that only waits and is no work to be done.
    pub fn wait(&self, wait: impl FnOnce(&Progress) + Send + 'static) -> Job<()> {
        let (job, finish) = self.job();
        let progress = job.progress.clone();
        drop(std::thread::Builder::new().name("wait".to_owned()).spawn(move || {
            wait(&progress);
            finish(Ok(()));
        }));
        job
    }

    /// A job, and the function that gives it its result.
    pub fn job<T: Send>(&self) -> (Job<T>, impl FnOnce(Result<T, Panicked>) + Send + use<T>) {
        let (sender, receiver) = mpsc::channel();
        let wake = Arc::clone(&self.wake);
        let finish = move |result| {
            if sender.send(result).is_ok() {
                wake();
            }
        };
        (Job { progress: Progress::default(), receiver }, finish)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("Warpglass met an internal error: {0}")]
pub struct Panicked(String);

impl From<&(dyn std::any::Any + Send)> for Panicked {
    fn from(panic: &(dyn std::any::Any + Send)) -> Self {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Self(message.unwrap_or("no message").to_owned())
    }
}

/// Dropping it cancels the work.
pub struct Job<T> {
    pub progress: Progress,
    receiver: mpsc::Receiver<Result<T, Panicked>>,
}

impl<T> Job<T> {
    /// The result once it is there. Drop the job afterwards.
    pub fn take(&mut self) -> Option<Result<T, Panicked>> {
        match self.receiver.try_recv() {
            Ok(result) => Some(result),
            Err(mpsc::TryRecvError::Empty) => None,
            Err(mpsc::TryRecvError::Disconnected) => {
                Some(Err(Panicked("the work stopped without a result".to_owned())))
            }
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// The result of a job that is run again whenever its inputs, the key, change.
///
/// At most one job runs at a time. One for an outdated key is cancelled and its result dropped; until the new result
/// is there, the last one stays on show.
pub struct Cached<K, T> {
    done: Option<(K, Result<Arc<T>, Panicked>)>,
    running: Option<(K, Job<Result<T, Cancelled>>)>,
    generation: u64,
}

impl<K, T> Default for Cached<K, T> {
    fn default() -> Self {
        Self { done: None, running: None, generation: 0 }
    }
}

impl<K: PartialEq + Clone, T: Send + 'static> Cached<K, T> {
    /// The latest result, which may be for an earlier key. `work` is only called if `key` is new.
    pub fn get(
        &mut self,
        jobs: &JobRunner,
        key: &K,
        work: impl FnOnce(&Progress) -> Result<T, Cancelled> + Send + 'static,
    ) -> Option<Arc<T>> {
        self.collect(key);
        if self.running.is_none() && !self.is_for(key) {
            self.running = Some((key.clone(), jobs.spawn(work)));
            self.collect(key);
        }
        self.latest().cloned()
    }

    /// Like [`get`](Self::get), but nothing rather than a result for an earlier key.
    pub fn get_fresh(
        &mut self,
        jobs: &JobRunner,
        key: &K,
        work: impl FnOnce(&Progress) -> Result<T, Cancelled> + Send + 'static,
    ) -> Option<Arc<T>> {
        let latest = self.get(jobs, key, work);
        if self.is_for(key) { latest } else { None }
    }

    pub fn latest(&self) -> Option<&Arc<T>> {
        self.done.as_ref()?.1.as_ref().ok()
    }

    pub fn is_for(&self, key: &K) -> bool {
        self.done.as_ref().is_some_and(|done| done.0 == *key)
    }

    /// Rises with each new result, so that it can be part of the key of a job that builds on this one.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// What to show in place of a result that is not there.
    pub fn status(&self) -> String {
        match &self.done {
            Some((_, Err(panicked))) => panicked.to_string(),
            _ => "Working…".to_owned(),
        }
    }

    fn collect(&mut self, key: &K) {
        let Some((running_key, job)) = &mut self.running else { return };
        let is_wanted = running_key == key;
        if !is_wanted {
            job.progress.cancel();
        }
        let Some(result) = job.take() else { return };
        self.running = None;
        if is_wanted && let Some(result) = result.map(Result::ok).transpose() {
            self.done = Some((key.clone(), result.map(Arc::new)));
            self.generation += 1;
        }
    }
}
