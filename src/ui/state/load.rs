//! Opens a run for the window, on another thread.

use std::sync::Arc;
use std::time::Instant;

use super::OpenRun;
use crate::analysis::run::Run;
use crate::base::jobs::{Job, Threading};
use crate::import;
use crate::session::origin::{Failure, Origin};
use crate::session::watch::Stamp;
use crate::ui::kit::services::Services;

impl OpenRun {
    /// Starts to read the run.
    pub fn load(origin: &Origin, options: &import::Options, services: &Services) -> Job<Result<Arc<Self>, Failure>> {
        let origin = origin.clone();
        let options = options.clone();
        let is_timed = services.jobs.threading == Threading::Background;
        let remote = services.remote.clone();
        services.jobs.spawn(move |progress| {
            let began = Instant::now();
            let stamp = Stamp::of(origin.paths());
            let read = || {
                let (trace, fetched) = origin.read(&remote, &options, progress)?;
                progress.begin("Laying out the timeline", 0);
                let analysis = Run::new(trace);
                // The checksum of a large file waits for the disk, and the layout for the processor.
                let (run, fingerprints) = rayon::join(
                    || Self::new(Arc::clone(&analysis), progress),
                    || origin.fingerprints(&analysis.trace, &fetched, progress),
                );
                let mut run = run.map_err(|cancelled| cancelled.to_string())?;
                run.fingerprints = fingerprints;
                Ok::<_, Failure>(run)
            };
            // A load has its own threads, so that a long one does not hold up the jobs of other tabs.
            let mut run = rayon::ThreadPoolBuilder::new().build().map_or_else(|_| read(), |pool| pool.install(read))?;
            run.opened_in = is_timed.then(|| began.elapsed());
            run.stamp = stamp;
            Ok(Arc::new(run))
        })
    }
}
