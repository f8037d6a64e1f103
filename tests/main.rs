//! The integration tests, as one binary: each further one would compile and link the same again.

mod background;
mod discover;
mod enrich;
mod formats;
mod profile;
mod pseudocount;
mod scan;
mod score;
mod sequences;

#[test]
fn every_file_of_this_folder_is_a_module() -> std::io::Result<()> {
    for entry in std::fs::read_dir("tests")? {
        if let Some(name) = entry?.file_name().to_string_lossy().strip_suffix(".rs") {
            let line = format!("mod {name};");
            let is_listed = include_str!("main.rs").lines().any(|listed| listed == line);
            assert!(is_listed || name == "main", "tests/main.rs lacks `{line}`");
        }
    }
    Ok(())
}
