//! Running the crate's work on a thread pool, while the calling thread minds Python.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use parsimotif::{Monitor, Result, limits, simd};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::Object;
use crate::errors::OrRaise;

/// How often Ctrl-C is looked for and progress is shown.
const TICK: Duration = Duration::from_millis(50);
/// How long the exit waits for a `report` that is under way.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const MOST_IDLE_POOLS: usize = 8;

/// A `parsimotif._job.Job`. All use of rayon goes through `run`: rayon's global pool would hang
/// in a forked process.
#[derive(FromPyObject)]
pub struct Job<'py> {
    /// 0 is every core.
    threads: usize,
    /// A function, or `None`.
    report: Object<'py>,
}

impl<'py> Job<'py> {
    pub fn py(&self) -> Python<'py> {
        self.report.py()
    }

    /// Runs `work` without the GIL. Ctrl-C, or an exception from `report`, cancels it.
    pub fn run<T: Send>(&self, work: impl FnOnce(&dyn Monitor) -> Result<T> + Send) -> PyResult<T> {
        let (mut work, mut result) = (Some(work), None);
        self.run_erased(&mut |monitor| result = work.take().map(|work| work(monitor)))?;
        result.unwrap_or(Err(parsimotif::Error::Cancelled)).or_raise()
    }

    /// The part of `run` that is compiled only once.
    fn run_erased(&self, work: &mut (dyn FnMut(&dyn Monitor) + Send)) -> PyResult<()> {
        let (py, report) = (self.py(), &self.report);
        let pool = Pool::borrow(limits::THREADS.check(self.threads).or_raise()?)?;
        let watch = &Watch::default();
        let outcome = pool.workers.in_place_scope(|scope| {
            let (running, mut finished) = mpsc::channel::<()>();
            scope.spawn(move |_| {
                work(watch);
                drop(running);
            });
            // Each wait ends by taking the GIL back, where Python stops a thread safely if it is
            // exiting. `Python::attach` would use an interpreter that may be gone.
            let mut is_running = || {
                let finished = &mut finished;
                py.detach(move || finished.recv_timeout(TICK)) == Err(RecvTimeoutError::Timeout)
            };
            let mut outcome = Ok(());
            while is_running() {
                outcome = outcome.and_then(|()| tick(report, watch));
                watch.cancelled.store(outcome.is_err(), Ordering::Relaxed);
            }
            outcome
        });
        pool.give_back();
        outcome.and_then(|()| tick(report, watch))
    }
}

fn tick(report: &Object, watch: &Watch) -> PyResult<()> {
    report.py().check_signals()?;
    let Some(progress) = lock(&watch.latest).filter(|_| !report.is_none()) else { return Ok(()) };
    REPORTING.fetch_add(1, Ordering::SeqCst);
    let outcome =
        if IS_EXITING.load(Ordering::SeqCst) { Ok(()) } else { report.call1(progress).map(drop) };
    REPORTING.fetch_sub(1, Ordering::SeqCst);
    outcome
}

/// The threads that are in a `report`.
static REPORTING: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// For `atexit`. Before 3.14, Python ends a daemon thread that is running Python code by unwinding
/// its stack, which aborts the process if ours lies beneath.
#[pyfunction]
pub fn end_reports(py: Python<'_>) {
    IS_EXITING.store(true, Ordering::SeqCst);
    let started = Instant::now();
    while REPORTING.load(Ordering::SeqCst) > 0 && started.elapsed() < EXIT_PATIENCE {
        py.detach(|| std::thread::sleep(Duration::from_millis(1)));
    }
}

#[derive(Default)]
struct Watch {
    cancelled: AtomicBool,
    latest: Mutex<Option<(&'static str, u64, u64)>>,
}

impl Monitor for Watch {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        *lock(&self.latest) = Some((stage, done, total));
    }
}

/// A call has a pool to itself, so that calls from several Python threads run side by side.
struct Pool {
    workers: ThreadPool,
    threads: usize,
    process: u32,
}

/// Locked only with the GIL held, so never at the moment of a fork.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

impl Pool {
    fn borrow(threads: usize) -> PyResult<Self> {
        let (mut idle, process) = (lock(&IDLE), std::process::id());
        // A fork copies the pools without their threads: they can be neither used nor shut down.
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        if let Some(index) = idle.iter().position(|pool| pool.threads == threads) {
            return Ok(idle.remove(index));
        }
        let workers = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
            PyOSError::new_err(format!("threads: cannot start so many: {error}"))
        })?;
        Ok(Self { workers, threads, process })
    }

    fn give_back(self) {
        let mut idle = lock(&IDLE);
        if idle.len() == MOST_IDLE_POOLS {
            idle.remove(0);
        }
        idle.push(self);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    simd::levels().iter().map(|level| level.name()).collect()
}

#[pyfunction]
pub fn simd_level() -> &'static str {
    simd::level().name()
}

#[pyfunction]
pub fn set_simd_level(name: &str) -> PyResult<()> {
    simd::set_level(name).or_raise()
}
