//! Colours the comments, keywords and numbers in a line of Rust.

use maud::{Markup, html};

const KEYWORDS: &str =
    "as break const continue else false fn for if in let loop match mut return self true where while";

pub fn line(text: &str) -> Markup {
    let quotes_before = |at: usize| text[..at].matches('"').count();
    let comment = text.match_indices("//").map(|(at, _)| at).find(|&at| quotes_before(at) % 2 == 0);
    let (code, comment) = text.split_at(comment.unwrap_or(text.len()));
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    html! {
        @for piece in code.split_inclusive(|letter| !is_word(letter)) {
            @let (word, rest) = piece.split_at(piece.trim_end_matches(|letter| !is_word(letter)).len());
            @if KEYWORDS.split(' ').any(|keyword| keyword == word) { span.keyword { (word) } }
            @else if word.starts_with(|first: char| first.is_ascii_digit()) { span.literal { (word) } }
            @else { (word) }
            (rest)
        }
        @if !comment.is_empty() { span.muted { (comment) } }
    }
}
