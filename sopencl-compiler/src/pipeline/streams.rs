//! What a kernel with channels, or one that runs freely, asks of its signature and its settings.

use crate::config::Role;
use crate::ir::Kernel;
use crate::{Config, Error, ErrorKind, Result};

/// The settings for the tasks of `kernel`, unless it is an ordinary one.
pub(super) fn settings(kernel: &Kernel, config: &Config) -> Result<Option<Config>> {
    if !config.free_running && !kernel.has_channels() {
        return Ok(None);
    }
    let signature = &kernel.signature;
    let refuse = |kind, why: String| Err(Error::at(kind, signature.site, why));
    let (kind, what) = match kernel.has_channels() {
        true => (ErrorKind::Unsupported, "has streams or tasks"),
        false => (ErrorKind::Config, "runs freely"),
    };
    if signature.group != Some([1; 3]) {
        return refuse(
            kind,
            format!("`{}` {what}, so it is one work-item: write `#[kernel(group = [1])]`", signature.name),
        );
    }
    if config.on_card.card.is_some() {
        return refuse(
            ErrorKind::Config,
            format!("`{}` {what}, which a card cannot run: remove `card`", signature.name),
        );
    }
    if let Some(buffer) = signature.params.values().find(|param| config.free_running && param.kind.is_buffer()) {
        let why = "and free_running(true) leaves no memory master: pass it as a stream or a value";
        return refuse(ErrorKind::Config, format!("`{}` is a buffer, {why}", buffer.name));
    }
    // One work-item has work for one compute unit.
    let role = Role::Task { shares_a_buffer: false };
    Ok(Some(Config { role, compute_units: 1, ..config.clone() }))
}
