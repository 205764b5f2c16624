//! The boxes and wires that both kinds of diagram are drawn with. Lengths are in pixels.

use maud::{Markup, html};

pub const BOX_HEIGHT: i32 = 42;
/// A generous average, for the diagrams' font.
const LETTER_WIDTH: i32 = 7;
const ARROW: i32 = 6;

pub type Point = (i32, i32);

pub struct Block {
    pub class: &'static str,
    pub title: String,
    pub detail: String,
    /// The id of what it leads to.
    pub link: Option<String>,
}

impl Block {
    pub fn new(class: &'static str, title: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { class, title: title.into(), detail: detail.into(), link: None }
    }

    pub fn draw(&self, (x, y): Point, width: i32) -> Markup {
        let shape = html! {
            g class={ "block " (self.class) } {
                title { (self.title) "\n" (self.detail) }
                rect x=(x) y=(y) width=(width) height=(BOX_HEIGHT) rx="5" {}
                text.title x=(x + 8) y=(y + 17) { (clipped(&self.title, width - 18)) }
                text.muted x=(x + 8) y=(y + 33) { (clipped(&self.detail, (width - 12) * 7 / 6)) }
            }
        };
        html! { @if let Some(link) = &self.link { a href={ "#" (link) } { (shape) } } @else { (shape) } }
    }
}

/// A drawing that scrolls sideways where it is too wide to shrink.
pub fn canvas(label: &str, (width, height): Point, content: Markup) -> Markup {
    html! {
        .scroll {
            svg role="img" aria-label=(label) viewBox={ "-1 -1 " (width + 2) " " (height + 2) }
                style={ "max-width:" (width + 2) "px;min-width:" (width * 3 / 4) "px" } { (content) }
        }
    }
}

/// A smooth line through `points`, level at each, with an arrow at the last.
pub fn wire(class: &str, points: &[Point], tip: &str) -> Markup {
    let (&[(x, y), ..], &[.., (before, _), (end_x, end_y)]) = (points, points) else { return Markup::default() };
    let curve = |&[(from_x, from_y), (x, y)]: &[Point; 2]| format!("C{0} {from_y} {0} {y} {x} {y}", (from_x + x) / 2);
    let curves = String::from_iter(points.array_windows().map(curve));
    let back = ARROW * (before - end_x).signum();
    html! {
        g class={ "wire " (class) } {
            title { (tip) }
            path d={ "M" (x) " " (y) (curves) } {}
            path.arrow d={ "M" (end_x) " " (end_y) "l" (back) " -3v6z" } {}
        }
    }
}

/// As much of `text` as fits in `width`.
pub fn clipped(text: &str, width: i32) -> String {
    let most = (width / LETTER_WIDTH) as usize;
    if text.chars().count() <= most { text.into() } else { text.chars().take(most - 1).chain(['…']).collect() }
}
