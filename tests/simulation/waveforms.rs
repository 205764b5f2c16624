//! Waveforms, as other people's readers see them.

use crate::*;
use fst_reader::{FstFilter, FstHierarchyEntry, FstReader, FstSignalValue};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

/// The times and values of each signal's changes, X aside, under its path.
type Changes = BTreeMap<String, Vec<(u64, u128)>>;

fn record(changes: &mut Changes, name: &str, time: u64, digits: &str) {
    changes.entry(name.into()).or_default().extend(u128::from_str_radix(digits, 2).ok().map(|value| (time, value)));
}

fn read_fst(path: &Path) -> Changes {
    let mut reader = FstReader::open(BufReader::new(File::open(path).unwrap())).unwrap();
    let (mut scopes, mut names, mut changes) = (Vec::new(), Vec::new(), Changes::new());
    let declare = |entry| match entry {
        FstHierarchyEntry::Scope { name, .. } => scopes.push(name),
        FstHierarchyEntry::Var { name, .. } => names.push(format!("{}.{name}", scopes.join("."))),
        _ => _ = scopes.pop(),
    };
    reader.read_hierarchy(declare).unwrap();
    let read = reader.read_signals(&FstFilter::all(), |time, signal, value| {
        let FstSignalValue::String(digits) = value else { return Err("a real number") };
        record(&mut changes, &names[signal.get_index()], time, str::from_utf8(digits).unwrap());
        Ok(())
    });
    read.unwrap();
    changes
}

fn read_vcd(path: &Path) -> Changes {
    let (mut scopes, mut names, mut changes, mut now) = (Vec::new(), HashMap::new(), Changes::new(), 0);
    for command in vcd::Parser::new(BufReader::new(File::open(path).unwrap())) {
        match command.unwrap() {
            vcd::Command::ScopeDef(_, name) => scopes.push(name),
            vcd::Command::Upscope => _ = scopes.pop(),
            vcd::Command::VarDef(_, _, id, name, _) => _ = names.insert(id, format!("{}.{name}", scopes.join("."))),
            vcd::Command::Timestamp(time) => now = time,
            vcd::Command::ChangeScalar(id, bit) => record(&mut changes, &names[&id], now, &bit.to_string()),
            vcd::Command::ChangeVector(id, bits) => {
                record(&mut changes, &names[&id], now, &String::from_iter(bits.iter().map(|bit| bit.to_string())));
            }
            _ => {}
        }
    }
    changes
}

fn values(changes: &Changes, name: &str) -> Vec<u128> {
    changes[name].iter().map(|&(_, value)| value).collect()
}

#[kernel]
fn ramp(factor: u64, output: &mut [u64]) {
    let i = global_id(0);
    output[i] = factor ^ i as u64;
}

#[test]
fn both_formats_show_a_window_under_the_users_names() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let [vcd, fst] = ["ramp.vcd", "ramp.fst"].map(|name| dir.path().join(name));
    let design = ramp::compile(&Config::default())?;
    for path in [&vcd, &fst] {
        let testbench = design.testbench().waveform(path).waveform_window(120..170);
        testbench.verify(NdRange::over(200), (FACTOR, &mut [0; 200]))?;
    }
    let changes = read_fst(&fst);
    assert!(changes == read_vcd(&vcd));
    assert_eq!(values(&changes, "ramp.cycle"), Vec::from_iter(120..170));
    assert_eq!(changes["ramp.cycle"][1].0 - changes["ramp.cycle"][0].0, 10_000);
    let named = |end: &'static str| changes.keys().filter(move |name| name.ends_with(end));
    assert!(named(".factor").any(|name| values(&changes, name) == [FACTOR.into()]));
    let counts = |values: Vec<u128>| values.len() == 50 && values.windows(2).all(|pair| pair[1] == pair[0] + 1);
    assert!(named(".i").any(|name| counts(values(&changes, name))), "{:?}", changes.keys());
    Ok(())
}

#[test]
fn a_long_waveform_ends_with_the_interrupt() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("scale.fst");
    let run = run_scale(SCALE.testbench().waveform(&path), 2500)?;
    let changes = read_fst(&path);
    let (last_cycle, rise) = (changes["scale.cycle"][run.cycles() as usize - 1], &changes["scale.interrupt"]);
    assert_eq!((&rise[..], last_cycle.1), (&[(0, 0), (last_cycle.0, 1)][..], u128::from(run.cycles() - 1)));
    Ok(())
}

#[test]
fn a_window_past_the_end_gives_a_readable_file_and_an_empty_one_an_error() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let (path, far) = (dir.path().join("scale.fst"), 1 << 40);
    run_scale(SCALE.testbench().waveform(&path).waveform_window(far..far + 1), 1)?;
    assert_eq!(values(&read_fst(&path), "scale.ap_clk"), [0]);
    assert_fails(run_scale(SCALE.testbench().waveform(&path).waveform_window(far..5), 1), ErrorKind::Config, &["..5"]);
    Ok(())
}

#[test]
fn a_failed_run_leaves_its_waveform() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("waves/scale.vcd");
    assert_fails(run_scale(SCALE.testbench().max_cycles(20).waveform(&path), 1), ErrorKind::Timeout, &[]);
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains("$scope module scale $end") && text.contains(" m_axi_gmem_arvalid $end"));
    assert!(text.lines().filter(|line| line.starts_with('#')).count() > 40);
}

#[test]
fn a_path_that_cannot_be_written_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_fails(run_scale(SCALE.testbench().waveform(file.path().join("below")), 1), ErrorKind::Io, &["below"]);
}
