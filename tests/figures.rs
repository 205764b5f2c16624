//! The README repeats a few of the measured figures, and must not fall behind the page that has them all.

use std::collections::HashSet;

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    words.map(|word| word.trim_matches([',', '.'])).filter(|word| !word.is_empty())
}

#[test]
fn each_number_in_the_readmes_tables_is_on_the_page_of_figures() {
    let measured: HashSet<&str> = numbers(include_str!("../docs/figures.md")).collect();
    // Rows with links belong to the table of pages.
    let rows = include_str!("../README.md").lines().filter(|line| line.starts_with('|') && !line.contains("]("));
    let repeated: Vec<&str> = rows.flat_map(numbers).collect();
    assert!(!repeated.is_empty(), "the README has no table of figures");
    let missing = Vec::from_iter(repeated.into_iter().filter(|number| !measured.contains(number)));
    assert!(missing.is_empty(), "docs/figures.md lacks {missing:?}");
}
