//! The export of designs that have streams, with control registers and free running.

use crate::drivers::rust_host;
use crate::files::manifest;
use crate::scripts::{assert_calls, calls, declared_ports, ports};
use crate::testbench::{icarus, verdict};
use crate::*;
use serde_json::{Value, json};
use sopencl::stream::{Beat, Receiver, Sender, channel, scope};
use std::fs;

#[kernel(group = [1])]
fn running_sum(gain: u16, input: Receiver<u16>, output: Sender<u32>) {
    let (scaled_in, scaled) = channel();
    scope(|tasks| {
        tasks.spawn(move || {
            for item in input {
                assert!(item != 0xffff, "a marked item");
                scaled_in.send(item as u32 * gain as u32);
            }
        });
        tasks.spawn(move || {
            let mut sum = 0u32;
            for item in scaled {
                sum = sum.wrapping_add(item);
                output.send(sum);
            }
        });
    });
}

/// It has a byte of padding.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Shade {
    red: u8,
    sum: u16,
}

#[kernel(group = [1])]
fn shade(bias: u8, r#in: Receiver<Beat<[u8; 3]>>, größe: Sender<Beat<Shade>>) {
    for Beat { data: [red, green, blue], last, user } in r#in {
        assert!(red != 0xff, "a marked pixel");
        let sum = green as u16 + blue as u16 + bias as u16;
        größe.send(Beat { data: Shade { red, sum }, last, user: !user });
    }
}

#[kernel(group = [1])]
fn tally(counts: &mut [u8], input: Receiver<u8>, seen: Sender<u8>) {
    for item in input {
        counts[item as usize] += 1;
        seen.send(counts[item as usize]);
    }
}

/// Its output never ends, so it has no TLAST.
#[kernel(group = [1])]
fn unwrap(input: Receiver<Beat<u8>>, output: Sender<u8>) {
    for beat in input {
        output.send(beat.data);
    }
}

fn free_running() -> Config {
    Config::default().free_running(true)
}

fn export_sum(dir: &TempDir, config: &Config) -> Result<Exported> {
    let (output, results) = channel();
    let args = (3, Receiver::from(Vec::from_iter(1..=40)), output);
    let exported = running_sum::compile(config)?.testbench().export(dir, NdRange::single(), args)?;
    assert!(results.eq((1..=40).map(|n| 3 * n * (n + 1) / 2)));
    Ok(exported)
}

fn export_shade(dir: &TempDir, config: &Config) -> Result<Exported> {
    let pixels = (0..30).map(|i| Beat { data: [i, 200, 7 * i], last: i % 7 == 6, user: i % 5 == 0 });
    let args = (9, Receiver::from(Vec::from_iter(pixels)), channel().0);
    shade::compile(config)?.testbench().export(dir, NdRange::single(), args)
}

fn export_unwrap(dir: &TempDir, config: &Config) -> Result<Exported> {
    let beats = Vec::from_iter((0..9).map(|data| Beat { data, last: data == 3, user: false }));
    unwrap::compile(config)?.testbench().export(dir, NdRange::single(), (Receiver::from(beats), channel().0))
}

fn column(manifest: &Value, list: &str, key: &str) -> Value {
    manifest[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_manifest_lists_streams_apart_from_the_arguments() -> Result<()> {
    let dir = folder();
    let manifest = manifest(&tally::compile(&Config::default())?.export(&dir)?);
    assert_eq!((&manifest["format_version"], &manifest["free_running"]), (&json!(1), &Value::Null));
    assert_eq!(column(&manifest, "arguments", "name"), json!(["counts"]));
    assert_eq!(column(&manifest, "registers", "name").as_array().unwrap().last().unwrap(), "counts_length");
    assert_eq!(column(&manifest, "streams", "type"), json!(["Receiver<u8>", "Sender<u8>"]));
    assert_eq!(column(&manifest, "streams", "direction"), json!(["input", "output"]));
    assert_eq!(column(&manifest, "streams", "interface"), json!(["s_axis_input", "m_axis_seen"]));
    assert_eq!(manifest["launch"]["one_work_item"], true);
    Ok(())
}

#[test]
fn a_free_running_design_has_pins_in_the_place_of_registers() -> Result<()> {
    let dir = folder();
    let manifest = manifest(&shade::compile(&free_running())?.export(&dir)?);
    assert_eq!((&manifest["registers"], &manifest["interrupt"]), (&json!([]), &Value::Null));
    assert_eq!(column(&manifest, "arguments", "port"), json!(["arg_bias"]));
    assert_eq!(column(&manifest, "interfaces", "data_bits"), json!([24, 32]));
    assert_eq!(column(&manifest, "streams", "name"), json!(["in", "größe"]));
    assert_eq!(column(&manifest["streams"][1]["layout"], "fields", "offset"), json!([0, 2]));
    assert_eq!(column(&manifest, "faults", "kind"), json!(["Panic"]));
    assert!(manifest["vitis_obstacle"].as_str().unwrap().contains("`arg_bias`"));
    let has = |suffix| dir.path().join(format!("shade{suffix}")).exists();
    assert_eq!([".h", "_driver.rs", "_pynq.py", "_xrt.hpp", "_kernel.xml"].map(has), [true, true, false, false, false]);
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn the_testbench_counts_the_cycles_of_a_launch_that_ends() -> Result<()> {
    let dir = folder();
    let args = (&mut [0; 4][..], Receiver::from(vec![1, 3, 1, 1, 0]), channel().0);
    let tally = tally::compile(&Config::default())?.testbench().export(&dir, NdRange::single(), args)?;
    for exported in [tally, export_sum(&dir, &Config::default())?] {
        assert_eq!(icarus(&dir, &format!("{0}.v {0}_tb.v", exported.top())), (true, verdict(&exported)));
        let stalled = succeed(&mut command(&dir, "vvp tb +stalls=7"));
        assert!(stalled.starts_with("PASS") && stalled != verdict(&exported), "{stalled}");
    }
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn the_testbench_passes_where_no_interrupt_comes() -> Result<()> {
    type Export = fn(&TempDir, &Config) -> Result<Exported>;
    let cases: [(Export, _, _); 4] = [
        (export_sum, free_running(), false),
        (export_shade, free_running(), true),
        (export_shade, Config::default(), true),
        (export_unwrap, free_running(), true),
    ];
    for (export, config, is_starved) in cases {
        let dir = folder();
        let exported = export(&dir, &config)?;
        assert_eq!(exported.run().unwrap().is_starved(), is_starved);
        let (passed, said) = icarus(&dir, &format!("{0}.v {0}_tb.v", exported.top()));
        assert!(passed && said.starts_with("PASS"), "{said}");
        assert!(succeed(&mut command(&dir, "vvp tb +stalls=7")).starts_with("PASS"));
    }
    Ok(())
}

/// Right only if `FLAW` is 0.
#[kernel(group = [1])]
fn echo<const FLAW: u8>(mut input: Receiver<Beat<u8>>, output: Sender<Beat<u8>>) {
    while let Some(beat) = input.recv() {
        let is_flawed = beat.data == 5;
        assert!(!(is_flawed && FLAW == 1));
        if is_flawed && FLAW == 2 {
            // It swallows all the rest.
            while input.recv().is_some() {}
        }
        output.send(Beat { user: is_flawed && FLAW == 3, ..beat });
        if beat.last && FLAW == 4 {
            output.send(beat);
        }
    }
}

#[test]
#[ignore = "needs iverilog"]
fn the_testbench_fails_loudly_on_other_hardware() -> Result<()> {
    for config in [free_running(), Config::default()] {
        let dir = folder();
        let beats = Vec::from_iter((0..8).map(|data| Beat { data, last: data == 7, user: false }));
        echo::<0>::compile(&config)?.testbench().export(
            &dir,
            NdRange::single(),
            (Receiver::from(beats), channel().0),
        )?;
        let assert_fails = |words: &[&str]| {
            let (passed, said) = icarus(&dir, "echo.v echo_tb.v");
            assert!(!passed && !said.contains("PASS") && words.iter().all(|word| said.contains(word)), "{said}");
        };
        echo::<1>::compile(&config)?.export(&dir)?;
        assert_fails(&["FAIL echo", "the fault 2"]);
        echo::<2>::compile(&config)?.export(&dir)?;
        assert_fails(&["deadlock", "s_axis_input has taken 8 of 8", "m_axis_output has given 5 of 8"]);
        echo::<3>::compile(&config)?.export(&dir)?;
        assert_fails(&["beat 5 of m_axis_output is 205, but should be 005"]);
        echo::<4>::compile(&config)?.export(&dir)?;
        assert_fails(&["a beat too many"]);
    }
    Ok(())
}

#[test]
#[ignore = "needs fusesoc, iverilog and verilator"]
fn verilator_and_fusesoc_take_it() -> Result<()> {
    let dir = plain_folder();
    succeed(lint(&dir).arg(export_sum(&dir, &Config::default())?.verilog()));
    export_shade(&dir, &free_running())?;
    let mut build = command(&dir, "verilator --binary --top-module shade_tb shade.v shade_tb.v -MAKEFLAGS");
    succeed(build.arg("OPT_FAST=-O0 OPT_GLOBAL=-O0"));
    assert!(succeed(Command::new(dir.path().join("obj_dir/Vshade_tb")).arg("+stalls=3")).starts_with("PASS shade"));
    for (target, words) in [("lint", "verilator"), ("sim", "PASS shade")] {
        let mut fusesoc = command(&dir, &format!("fusesoc --cores-root . run --target {target} sopencl:kernels:shade"));
        fusesoc.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, dir.path())));
        assert!(succeed(&mut fusesoc).contains(words));
    }
    Ok(())
}

#[test]
#[ignore = "needs cocotb, cocotbext-axi, numpy and iverilog"]
fn cocotb_drives_the_streams() -> Result<()> {
    let dir = plain_folder();
    let cocotb = |exported: Exported| {
        let manifest = exported.verilog().with_extension("json");
        succeed(command(manifest.parent().unwrap(), "python3").arg(fixture("tools/stream_models.py")).arg(&manifest));
    };
    cocotb(running_sum::compile(&Config::default())?.export(&dir)?);
    cocotb(running_sum::compile(&free_running().name("free_sum"))?.export(&dir)?);
    cocotb(shade::compile(&free_running())?.export(&dir)?);
    Ok(())
}

#[test]
#[ignore = "needs tclsh, yosys and verilator"]
fn vendor_scripts_name_the_streams() -> Result<()> {
    for (config, is_controlled) in [(Config::default(), true), (free_running(), false)] {
        let dir = plain_folder();
        shade::compile(&config)?.export(&dir)?;
        let ip = calls(&dir.path().join("shade_vivado_ip.tcl"), &["part"]);
        assert_calls(&ip, &["-busif s_axis_in -clock ap_clk", "-busif m_axis_gru00f6u00dfe -clock ap_clk"]);
        let component = calls(&dir.path().join("shade_hw.tcl"), &[]);
        assert_calls(&component, &["s_axis_in axi4stream end", "m_axis_gru00f6u00dfe axi4stream start"]);
        assert_eq!(declared_ports(&component), ports(&dir, "shade_qsys"));
        for calls in [&ip, &component] {
            assert_eq!(["s_axi_control", "interrupt"].map(|name| calls.contains(name)), [is_controlled; 2]);
        }
        succeed(lint(&dir).args(["shade.v", "shade_qsys.v"]));
    }
    Ok(())
}

#[test]
#[ignore = "needs python3 and tclsh"]
fn kernel_xml_has_a_port_and_an_argument_for_each_stream() -> Result<()> {
    let script = "import xml.etree.ElementTree as tree\n\
        keys = 'hwControlProtocol id name addressQualifier port mode portType dataWidth'.split()\n\
        for tag in tree.parse('unwrap_kernel.xml').iter():\n    \
            print(tag.tag, *(tag.get(key) for key in keys if key in tag.attrib))";
    for (config, protocol, first) in [(Config::default(), "ap_ctrl_hs", 9), (free_running(), "ap_ctrl_none", 0)] {
        let dir = folder();
        unwrap::compile(&config)?.export(&dir)?;
        let xml = succeed(command(&dir, "python3 -c").arg(script));
        assert_calls(&xml, &["port s_axis_input read_only stream 8\n", "port m_axis_output write_only stream 8\n"]);
        assert_calls(&xml, &[&format!("kernel {protocol} "), &format!("arg {first} s_axis_input 4 s_axis_input\n")]);
        assert_eq!(xml.contains("s_axi_control"), first > 0);
        assert_calls(&calls(&dir.path().join("unwrap_package_xo.tcl"), &["part"]), &[protocol]);
    }
    Ok(())
}

fn export_drivers() -> Result<TempDir> {
    let dir = folder();
    running_sum::compile(&Config::default())?.export(&dir)?;
    shade::compile(&free_running())?.export(&dir)?;
    Ok(dir)
}

#[test]
fn the_rust_drivers_describe_the_streams_and_take_one_work_item() -> Result<()> {
    let dir = export_drivers()?;
    succeed(&mut rust_host(&dir, &["running_sum", "shade"], "hosts/streams.rs"));
    let text = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    for name in ["running_sum.h", "running_sum_driver.rs", "running_sum_pynq.py"] {
        assert!(text(name).contains("m_axis_output is `output: Sender<u32>`, with 32 bits of TDATA"), "{name}");
    }
    assert!(text("running_sum_xrt.hpp").contains("stream_connect=running_sum_1.m_axis_output:"));
    assert!(text("shade.h").contains("arg_bias is `bias: u8`"));
    Ok(())
}

#[test]
#[ignore = "needs g++, and python3 with ruff and mypy"]
fn the_other_drivers_build() -> Result<()> {
    let dir = export_drivers()?;
    let mut build = command(&dir, &format!("g++ -std=c++17 {STRICT} -o host -I. -I"));
    succeed(build.args([fixture("hosts"), fixture("hosts/streams.cpp")]));
    succeed(&mut Command::new(dir.path().join("host")));
    succeed(&mut command(&dir, "ruff check --no-cache --isolated ."));
    succeed(&mut command(&dir, "mypy --strict --ignore-missing-imports --allow-subclassing-any running_sum_pynq.py"));
    Ok(())
}
