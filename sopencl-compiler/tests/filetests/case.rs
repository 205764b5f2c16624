//! Reads a case: its kernel, and the lines of its comment that say how to run it.

use crate::Outcome;
use sopencl_compiler::ir::{self, Kernel};
use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

pub struct Case {
    pub kernel: Kernel,
    pub pass: String,
    pub settings: Settings,
    pub launches: Vec<Settings>,
    pub is_unchanged: bool,
}

impl Case {
    pub fn read(path: &Path) -> Outcome<Self> {
        let text = std::fs::read_to_string(path)?;
        let after = |prefix: &'static str| text.lines().filter_map(move |line| line.strip_prefix(prefix));
        let pass = after("// pass: ").next().ok_or("there is no `// pass:` line")?;
        let (pass, settings) = pass.split_once(' ').unwrap_or((pass, ""));
        let file = path.file_name().unwrap().to_string_lossy().into_owned().leak();
        Ok(Self {
            kernel: ir::parse(file, &text)?,
            pass: pass.into(),
            settings: Settings::parse(settings)?,
            launches: after("// launch: ").map(Settings::parse).collect::<Outcome<_>>()?,
            is_unchanged: text.lines().any(|line| line == "// unchanged"),
        })
    }
}

/// The `name=value` pairs of a line that nothing has asked for yet.
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    fn parse(text: &str) -> Outcome<Self> {
        let pair = |word: &str| {
            let (name, value) = word.split_once('=').ok_or_else(|| format!("`{word}` is not `name=value`"))?;
            Ok((name.into(), value.into()))
        };
        text.split_whitespace().map(pair).collect::<Outcome<_>>().map(Self)
    }

    pub fn take<T: FromStr>(&mut self, name: &str) -> Outcome<Option<T>> {
        let parse = |value: String| value.parse().map_err(|_| format!("`{name}` cannot be `{value}`").into());
        self.0.remove(name).map(parse).transpose()
    }

    pub fn need<T: FromStr>(&mut self, name: &str) -> Outcome<T> {
        self.take(name)?.ok_or_else(|| format!("`{name}=` is missing").into())
    }

    /// Fails if a setting is left, as after a slip in its name.
    pub fn finish(self) -> Outcome<()> {
        self.0.keys().next().map_or(Ok(()), |name| Err(format!("there is no setting `{name}`").into()))
    }
}
