//! Turns a panic of a twin into an error with a kind, a line and a buffer's name.

use super::state::State;
use super::watch::{Spot, Watch};
use sopencl_compiler::{Error, ErrorKind};
use std::any::Any;
use std::fmt::Display;
use std::panic;
use std::sync::Once;

const OVERFLOW_ADVICE: &str = "; hardware wraps, so write `wrapping_add` and the like where that is meant";

/// Keeps a native run's panics off stderr and notes their line. Any other panic goes to the hook that was there.
pub(super) fn install_hook() {
    static INSTALL: Once = Once::new();
    // The hook cannot change while this thread unwinds.
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match Watch::current() {
            watch if watch.is_running() => watch.state().note_panic(info.location()),
            _ => previous(info),
        }));
    });
}

pub(super) fn is_in_std(file: &str) -> bool {
    let file = file.replace('\\', "/");
    ["library/core/", "library/std/"].iter().any(|part| file.contains(part))
}

impl State {
    fn note_panic(&mut self, location: Option<&panic::Location>) {
        self.panicked_at = Some(match location {
            Some(at) if !is_in_std(at.file()) => format!("{}:{}", at.file(), at.line()),
            _ => self.call_site().to_string(),
        });
    }

    /// The buffer at `address`, with the name that it has at `spot` if that differs.
    pub(super) fn buffer_name(&self, spot: &Spot, address: usize) -> String {
        match self.region_at(address) {
            Some(region) if spot.name.is_empty() || spot.name == region.name => format!("`{}`", region.name),
            Some(region) => format!("`{}`, which refers to `{}`", spot.name, region.name),
            None if spot.name.is_empty() => "an array".to_owned(),
            None => format!("`{}`", spot.name),
        }
    }
}

/// The error for what unwound out of a work-item.
pub(super) fn explain(state: &mut State, payload: Box<dyn Any + Send>) -> Error {
    let payload = match payload.downcast::<Error>() {
        Ok(error) => return *error,
        Err(payload) => payload,
    };
    let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied());
    let text = text.unwrap_or("explicit panic");
    let mut site = state.panicked_at.take().unwrap_or_else(|| state.header.site.to_string());
    let (kind, message) = if is_about_bounds(text) {
        let (spot, base) = state.indexing;
        if spot.site.line != 0 {
            site = spot.site.to_string();
        }
        (ErrorKind::OutOfBounds, describe_bounds(text, &state.buffer_name(spot, base)))
    } else if text == "mid > len" {
        (ErrorKind::OutOfBounds, "subslice out of range: `split_at` is past the end".to_owned())
    } else if is_about_arithmetic(text) {
        let wraps = text.ends_with("overflow") && !text.contains("divide") && !text.contains("remainder");
        (ErrorKind::Arithmetic, format!("{text}{}", if wraps { OVERFLOW_ADVICE } else { "" }))
    } else {
        (ErrorKind::Panic, format!("the kernel panicked: {text}"))
    };
    Error::new(kind, format_args!("{site}: {message} (in {})", state.describe(state.item.number)))
}

fn is_about_bounds(text: &str) -> bool {
    let starts = ["index out of bounds: the len", "range start index", "range end index", "slice index starts at"];
    starts.iter().any(|start| text.starts_with(start)) || text.starts_with("attempted to index slice")
}

fn is_about_arithmetic(text: &str) -> bool {
    let ends = ["with overflow", "divide by zero", "a divisor of zero"];
    text.starts_with("attempt to ") && ends.iter().any(|end| text.ends_with(end))
}

fn describe_bounds(text: &str, buffer: &str) -> String {
    let figures = text.strip_prefix("index out of bounds: the len is ");
    match figures.and_then(|figures| figures.split_once(" but the index is ")) {
        Some((length, index)) => out_of_range(index, length, buffer),
        None => format!("subslice out of range for {buffer}: {text}"),
    }
}

pub(super) fn out_of_range(index: impl Display, length: impl Display, buffer: &str) -> String {
    format!("index out of range for {buffer}: the index is {index} and the length {length}")
}
