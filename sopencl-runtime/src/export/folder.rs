//! Replaces a set of files, all of them or none.

use sopencl_compiler::{Error, Result};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct File {
    pub name: String,
    pub text: String,
}

/// Puts `files` in `dir`. A reader sees the old text of a file or the new, never a part.
///
/// A file that has its text already is left alone, so that no build tool takes it for changed.
pub fn replace(dir: &Path, files: &[File]) -> Result<()> {
    let staging = fs::create_dir_all(dir).and_then(|()| tempfile::tempdir_in(dir));
    let staging = staging.map_err(|error| Error::cannot_write(dir, &error))?;
    let mut changes = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let path = dir.join(&file.name);
        let change = Change::prepare(&path, &file.text, &staging.path().join(index.to_string()));
        changes.extend(change.map_err(|error| Error::cannot_write(&path, &error))?);
    }
    commit(&changes)
}

fn commit(changes: &[Change]) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = fs::rename(&change.new, &change.path) {
            changes[..done].iter().for_each(Change::undo);
            return Err(Error::cannot_write(&change.path, &error));
        }
    }
    Ok(())
}

/// One file's new and old text, on disk already, so that a full disk can stop neither the change nor its undoing.
struct Change {
    path: PathBuf,
    new: PathBuf,
    old: Option<PathBuf>,
}

impl Change {
    fn prepare(path: &Path, text: &str, stem: &Path) -> io::Result<Option<Self>> {
        let (new, old) = (stem.with_extension("new"), stem.with_extension("old"));
        let old = match fs::read(path) {
            Ok(bytes) if bytes == text.as_bytes() => return Ok(None),
            Ok(_) => fs::hard_link(path, &old).or_else(|_| fs::copy(path, &old).map(drop)).map(|()| Some(old))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        fs::write(&new, text)?;
        Ok(Some(Self { path: path.into(), new, old }))
    }

    /// The caller reports the error that made this necessary, which says more than a second one would.
    fn undo(&self) {
        _ = self.old.as_ref().map_or_else(|| fs::remove_file(&self.path), |old| fs::rename(old, &self.path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_undoes_those_before_it() {
        let (dir, staging) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let path = |name| dir.path().join(name);
        fs::write(path("kept"), "old").unwrap();
        let prepare = |name| Change::prepare(&path(name), "new", &staging.path().join(name)).unwrap().unwrap();
        let changes = ["kept", "added", "blocked"].map(prepare);
        fs::create_dir(path("blocked")).unwrap();
        assert!(commit(&changes).unwrap_err().to_string().contains("blocked"));
        assert_eq!(fs::read_to_string(path("kept")).unwrap(), "old");
        assert!(!path("added").exists());
    }
}
