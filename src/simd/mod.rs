//! Vector kernels, each written once and compiled for every instruction set.
//!
//! The best [`Level`] that the processor has is chosen at run time. The environment variable
//! `PARSIMOTIF_SIMD` or [`set_level`] chooses a lower one.

pub(crate) mod classes;
pub(crate) mod discover;
pub(crate) mod em;
pub(crate) mod letters;
pub(crate) mod pairs;
pub(crate) mod pseudocount;
pub(crate) mod purge;
pub(crate) mod scan;
pub(crate) mod search;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    name: &'static str,
    pub(crate) token: fearless_simd::Level,
}

impl Level {
    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

static LEVELS: LazyLock<Vec<Level>> = LazyLock::new(|| {
    use fearless_simd::Level as Token;
    let best = Token::new();
    let candidates = [
        #[cfg(target_arch = "x86_64")]
        ("avx512", best.as_avx512().map(Token::Avx512)),
        #[cfg(target_arch = "x86_64")]
        ("avx2", best.as_avx2().map(Token::Avx2)),
        #[cfg(target_arch = "aarch64")]
        ("neon", best.as_neon().map(Token::Neon)),
        ("scalar", Some(Token::fallback())),
    ];
    candidates.into_iter().filter_map(|(name, token)| Some(Level { name, token: token? })).collect()
});

/// The index in `LEVELS` of the level in use.
static CHOSEN: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let wanted = std::env::var("PARSIMOTIF_SIMD").ok();
    AtomicUsize::new(wanted.and_then(|name| position(&name)).unwrap_or(0))
});

fn position(name: &str) -> Option<usize> {
    LEVELS.iter().position(|level| level.name.eq_ignore_ascii_case(name))
}

/// The levels that this processor has, best first.
pub fn levels() -> &'static [Level] {
    &LEVELS
}

/// The level in use.
pub fn level() -> Level {
    LEVELS[CHOSEN.load(Ordering::Relaxed)]
}

/// Makes the whole process use the level of that name.
pub fn set_level(name: &str) -> Result<()> {
    let index = position(name).ok_or_else(|| {
        let names: Vec<_> = LEVELS.iter().map(|level| level.name).collect();
        Error::argument("level", format!("{name:?} is not one of this processor's {names:?}"))
    })?;
    CHOSEN.store(index, Ordering::Relaxed);
    Ok(())
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// `dispatch!(level, simd => kernel(simd, ...))` runs a kernel that is generic over
/// `fearless_simd::Simd`. The kernel and all that it calls must be `#[inline(always)]`, or they
/// are compiled without the level's instructions.
macro_rules! dispatch {
    ($level:expr, $simd:ident => $kernel:expr) => {
        match $level.token {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(token) => $crate::simd::dispatch!(@on token, $simd => $kernel),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(token) => $crate::simd::dispatch!(@on token, $simd => $kernel),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon(token) => $crate::simd::dispatch!(@on token, $simd => $kernel),
            _ => $crate::simd::dispatch!(@on fearless_simd::Fallback::new(), $simd => $kernel),
        }
    };
    (@on $token:expr, $simd:ident => $kernel:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $kernel)
    }};
}
pub(crate) use dispatch;
