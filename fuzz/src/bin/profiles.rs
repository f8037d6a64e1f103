//! ASCII PSSMs, checkpoints and profiles' tables.
#![no_main]

use parsimotif::io::pssm::read_profiles;
use parsimotif_fuzz::{assert_sound_profile, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(bytes, read_profiles).iter().flatten().for_each(assert_sound_profile);
});
