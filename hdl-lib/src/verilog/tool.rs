//! How outside tools fail, be they simulators or synthesis.

use std::fmt;

/// How much of a tool's log an error shows.
const SHOWN_LINES: usize = 20;

/// Why a tool could not do its job, and what to do about it.
#[derive(Clone, Debug)]
pub struct ToolError(pub(crate) String);

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ToolError {}

pub fn last_lines(log: &[u8]) -> String {
    let text = String::from_utf8_lossy(log);
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}
