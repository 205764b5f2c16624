//! The set of files: its names, its manifest, and how it replaces an earlier one.

use crate::kernels::{add, lud::lud_perimeter, mix, saxpy, three_masters};
use crate::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

fn contents(dir: impl AsRef<Path>) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap());
    entries.map(|entry| (entry.file_name().into(), fs::read(entry.path()).ok())).collect()
}

pub fn manifest(exported: &Exported) -> Value {
    serde_json::from_slice(&fs::read(exported.verilog().with_extension("json")).unwrap()).unwrap()
}

#[test]
fn an_export_is_repeatable_and_leaves_only_its_files() -> Result<()> {
    let root = folder();
    let dirs = ["made/on demand", "again"].map(|name| root.path().join(name));
    for dir in &dirs {
        let exported = lud_perimeter::compile(&Config::default())?.export(dir)?;
        assert_eq!((exported.verilog(), exported.top()), (&*dir.join("lud_perimeter.v"), "lud_perimeter"));
        assert!(exported.files().iter().all(|file| file.is_file()) && exported.run().is_none());
        assert_eq!(contents(dir).len(), exported.files().len());
    }
    assert!(contents(&dirs[0]) == contents(&dirs[1]));
    Ok(())
}

#[test]
fn an_unchanged_file_is_not_touched() -> Result<()> {
    let (dir, design) = (folder(), add::<1>::compile(&Config::default())?);
    let verilog = design.export(&dir)?.verilog().to_owned();
    fs::File::options().write(true).open(&verilog).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    design.export(&dir)?;
    assert_eq!(fs::metadata(verilog).unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
    Ok(())
}

#[test]
fn a_failed_export_leaves_the_files_and_the_buffers_whole() -> Result<()> {
    let (dir, mut bytes) = (folder(), [5; 3]);
    add::<1>::compile(&Config::default())?.export(&dir)?;
    let obstacle = dir.path().join("add.core");
    fs::remove_file(&obstacle).and_then(|()| fs::create_dir(&obstacle)).unwrap();
    let (before, design) = (contents(&dir), add::<2>::compile(&Config::default().bus_bits(32))?);
    for (items, kind, words) in [(3, ErrorKind::Io, "add.core"), (4, ErrorKind::OutOfBounds, "`bytes`")] {
        let error = design.testbench().export(&dir, NdRange::over(items), (&mut bytes,)).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        assert!(contents(&dir) == before && bytes == [5; 3]);
    }
    Ok(())
}

#[test]
fn a_folder_that_cannot_be_made_is_named() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = add::<1>::compile(&Config::default())?.export(file.path().join("below")).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("below"), "{error}");
    Ok(())
}

#[test]
fn a_design_for_a_card_gets_no_driver() -> Result<()> {
    let (dir, design) = (folder(), add::<1>::compile(&Config::default().card(Card::src6()))?);
    let exported = design.testbench().export(&dir, NdRange::over(3), (&mut [5; 3],))?;
    assert!(manifest(&exported)["interfaces"].as_array().unwrap().iter().any(|bus| bus["protocol"] == "axi4-stream"));
    let has = |name: &str| dir.path().join(name).exists();
    assert!(has("add_hw.tcl") && has("add_tb.v") && !has("add.h") && !has("add_litex.py") && !has("add_kernel.xml"));
    Ok(())
}

#[kernel]
fn pick<const N: usize>(words: [u32; N], out: &mut [u32]) {
    out[0] = words[N - 1];
}

#[test]
fn vitis_files_are_written_only_where_xrt_can_take_them() -> Result<()> {
    fn obstacle<K: Kernel>(design: Design<K>) -> Result<String> {
        let dir = folder();
        let exported = design.export(&dir)?;
        let obstacle = manifest(&exported)["vitis_obstacle"].clone();
        let has = |suffix| dir.path().join(format!("{}{suffix}", exported.top())).exists();
        assert_eq!(["_kernel.xml", "_package_xo.tcl", "_xrt.hpp"].map(has), [obstacle.is_null(); 3]);
        assert!(has(".h") && has("_vivado_ip.tcl"));
        Ok(obstacle.as_str().unwrap_or_default().into())
    }
    for (bits, is_taken) in [(16, false), (32, true), (40, false), (63, false), (64, true)] {
        let obstacle = obstacle(add::<1>::compile(&Config::default().address_bits(bits))?)?;
        assert_eq!(!obstacle.contains(&format!("has {bits}")), is_taken, "{obstacle}");
    }
    // The arguments start at 64, and the buffer takes 16 bytes.
    assert_eq!(obstacle(pick::<1002>::compile(&Config::default())?)?, "");
    assert!(obstacle(pick::<1004>::compile(&Config::default())?)?.contains("has 4096"));
    Ok(())
}

#[test]
fn a_name_that_some_tool_would_refuse_is_an_error() {
    for name in ["", "1st", "a-b", "../a", "a__b", "a_", "_a", "größe", &"a".repeat(65)] {
        let error = add::<1>::compile(&Config::default().name(name)).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn the_manifest_has_the_documented_register_map() -> Result<()> {
    let dir = folder();
    let manifest = manifest(&saxpy::compile(&three_masters())?.export(&dir)?);
    let column = |list: &str, key: &str| {
        manifest[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Value>()
    };
    assert_eq!(manifest["format_version"], 1);
    assert_eq!(column("arguments", "offset"), json!([0x40, 0x48, 0x58]));
    assert_eq!(column("arguments", "length_offset"), json!([null, 0x50, 0x60]));
    assert_eq!(column("arguments", "type"), json!(["f32", "&[f32]", "&mut [f32]"]));
    assert_eq!(column("interfaces", "name"), json!(["s_axi_control", "m_axi_gmem", "m_axi_gmem1", "m_axi_gmem2"]));
    assert_eq!(column("interfaces", "address_bits"), json!([7, 32, 32, 32]));
    assert_eq!(column("interfaces", "max_burst_beats"), json!([null, 4, 4, 4]));
    assert_eq!(column("faults", "kind"), json!(["Bus", "OutOfBounds", "OutOfBounds", "Launch"]));
    Ok(())
}

/// Hosts depend on this format. Anything but a new field needs a new `format_version`.
#[test]
fn the_manifest_lays_out_every_kind_of_argument() -> Result<()> {
    let dir = folder();
    let manifest = manifest(&mix::compile(&Config::default())?.export(&dir)?);
    let lines = |key: &str| manifest[key].as_array().unwrap().iter().map(|row| format!("{row}\n")).collect::<String>();
    insta::assert_snapshot!(["arguments", "registers", "interfaces"].map(lines).join("\n"));
    Ok(())
}
