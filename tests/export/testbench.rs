//! The exported testbench, and bus models that others wrote.

use crate::kernels::{add, event, lud, saxpy, three_masters};
use crate::*;
use std::fs;

fn export_saxpy(dir: &TempDir, config: &Config) -> Result<Exported> {
    let (x, mut y): (Vec<_>, Vec<_>) = (0..601).map(|i| (i as f32, 0.25)).unzip();
    let exported = saxpy::compile(config)?.testbench().export(dir, NdRange::over(601), (3.0, &x, &mut y))?;
    assert_eq!(y[600], 1800.25);
    Ok(exported)
}

fn export_add<const N: u8>(dir: &TempDir, config: Config) -> Result<Exported> {
    add::<N>::compile(&config.bus_bits(32))?.testbench().export(dir, NdRange::over(21), (&mut [0x40; 23],))
}

/// The last line of a testbench that passes, and counts the same cycles as the built-in simulator.
pub fn verdict(exported: &Exported) -> String {
    format!("PASS {}: {} cycles\n", exported.top(), exported.run().unwrap().cycles())
}

pub fn icarus(dir: &TempDir, arguments: &str) -> (bool, String) {
    assert_eq!(succeed(&mut command(dir, &format!("iverilog -g2005 -o tb {arguments}"))), "");
    outcome(&mut command(dir, "vvp tb"))
}

#[test]
#[ignore = "needs iverilog"]
fn it_passes_with_one_master_or_several() -> Result<()> {
    for config in [Config::default().bus_bits(512), three_masters()] {
        let dir = folder();
        let exported = export_saxpy(&dir, &config)?;
        assert_eq!(icarus(&dir, "saxpy.v saxpy_tb.v"), (true, verdict(&exported)));
        let stalled = succeed(&mut command(&dir, "vvp tb +stalls=7"));
        assert!(stalled.starts_with("PASS") && stalled != verdict(&exported), "{stalled}");
    }
    let dir = folder();
    let exported = event::compile(&Config::default())?.testbench().export(&dir, NdRange::over(9), ())?;
    assert_eq!(icarus(&dir, "event.v event_tb.v"), (true, verdict(&exported)));
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn it_repeats_a_launch_that_ran_on_a_dram() -> Result<()> {
    let dir = folder();
    let design = add::<1>::compile(&Config::default().name("add"))?;
    let exported = design.testbench().dram(Dram::arty_a7()).export(&dir, NdRange::over(21), (&mut [0x40; 23],))?;
    assert!(exported.run().unwrap().profile().row_misses().is_some());
    let (passed, said) = icarus(&dir, "add.v add_tb.v");
    assert!(passed && said.starts_with("PASS add"), "{said}");
    Ok(())
}

#[kernel]
fn endless(bytes: &mut [u8]) {
    while bytes[0] != 0 {}
}

#[kernel]
fn overrun(bytes: &mut [u8]) {
    bytes[global_id(0) + 3] = 0x41;
}

#[test]
#[ignore = "needs iverilog"]
fn it_fails_loudly_on_other_hardware() -> Result<()> {
    let (dir, config) = (folder(), Config::default().bus_bits(32).name("add"));
    export_add::<1>(&dir, config.clone())?;
    let assert_fails = |words: &str| {
        let (passed, said) = icarus(&dir, "add.v add_tb.v");
        assert!(!passed && said.contains("FAIL add") && said.contains(words) && !said.contains("PASS"), "{said}");
    };
    add::<2>::compile(&config)?.export(&dir)?;
    assert_fails("bytes[0] is 42, but should be 41");
    overrun::compile(&config)?.export(&dir)?;
    assert_fails("the fault 2");
    overrun::compile(&config.clone().bounds_checks(false))?.export(&dir)?;
    assert_fails("a write is outside the buffers");
    endless::compile(&config)?.export(&dir)?;
    assert_fails("does not end");
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn two_instances_of_a_kernel_share_a_project() -> Result<()> {
    let dir = folder();
    let one = export_add::<1>(&dir, Config::default().name("add_one"))?;
    let two = export_add::<2>(&dir, Config::default().name("add_two"))?;
    assert!(one.files().iter().all(|file| !two.files().contains(file)));
    for exported in [one, two] {
        let arguments = format!("-s {}_tb add_one.v add_two.v add_one_tb.v add_two_tb.v", exported.top());
        assert_eq!(icarus(&dir, &arguments), (true, verdict(&exported)));
    }
    Ok(())
}

#[test]
#[ignore = "needs verilator"]
fn verilator_runs_it() -> Result<()> {
    let dir = plain_folder();
    let exported = export_add::<1>(&dir, Config::default())?;
    succeed(
        command(&dir, "verilator --binary --top-module add_tb add.v add_tb.v -MAKEFLAGS")
            .arg("OPT_FAST=-O0 OPT_GLOBAL=-O0"),
    );
    let said = succeed(&mut Command::new(dir.path().join("obj_dir/Vadd_tb")));
    assert!(said.starts_with(&verdict(&exported)), "{said}");
    Ok(())
}

#[test]
#[ignore = "needs yosys and iverilog"]
fn the_gate_level_netlist_passes_it() -> Result<()> {
    let dir = folder();
    let exported = export_add::<1>(&dir, Config::default())?;
    // Yosys has no model of the block RAM.
    let script = "synth_ecp5 -nobram -top add; select -assert-none t:$*; write_verilog -noattr gates.v";
    succeed(command(&dir, "yosys -q add.v -p").arg(script));
    let path = std::env::var_os("PATH").unwrap();
    let yosys = std::env::split_paths(&path).find_map(|dir| dir.join("yosys").canonicalize().ok()).unwrap();
    let cells = yosys.with_file_name("../share/yosys/ecp5");
    succeed(command(&dir, "iverilog -o tb -s add_tb gates.v add_tb.v -I").arg(&cells).arg(cells.join("cells_sim.v")));
    assert_eq!(succeed(&mut command(&dir, "vvp tb")), verdict(&exported));
    Ok(())
}

#[test]
#[ignore = "needs fusesoc, iverilog and verilator"]
fn fusesoc_runs_the_core() -> Result<()> {
    let dir = plain_folder();
    let exported = export_add::<1>(&dir, Config::default())?;
    let fusesoc = |arguments: &str| {
        let mut fusesoc = command(&dir, &format!("fusesoc --cores-root . run {arguments}"));
        outcome(fusesoc.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, dir.path()))))
    };
    for (arguments, words) in [
        ("--target lint sopencl:kernels:add", "verilator"),
        ("--target sim sopencl:kernels:add", &verdict(&exported)),
        ("--target sim sopencl:kernels:add --stalls 5", "PASS add"),
    ] {
        let (success, said) = fusesoc(arguments);
        assert!(success && said.contains(words), "{said}");
    }
    let testbench = dir.path().join("add_tb.v");
    fs::write(&testbench, fs::read_to_string(&testbench).unwrap().replace("4141;", "4142;")).unwrap();
    let (success, said) = fusesoc("--clean --target sim sopencl:kernels:add");
    assert!(!success && said.contains("FAIL add"), "{said}");
    Ok(())
}

/// The manifest is all that the Python side learns of the design.
fn cocotb(exported: &Exported) {
    let manifest = exported.verilog().with_extension("json");
    succeed(command(manifest.parent().unwrap(), "python3").arg(fixture("tools/bus_models.py")).arg(&manifest));
}

#[test]
#[ignore = "needs cocotb, cocotbext-axi, numpy and iverilog"]
fn cocotb_drives_saxpy() -> Result<()> {
    for config in [Config::default(), three_masters().compute_units(2).address_bits(40)] {
        let dir = plain_folder();
        cocotb(&saxpy::compile(&config)?.export(&dir)?);
    }
    Ok(())
}

#[test]
#[ignore = "needs cocotb, cocotbext-axi, numpy and iverilog"]
fn cocotb_drives_the_lu_kernels() -> Result<()> {
    let (dir, config) = (plain_folder(), Config::default());
    cocotb(&lud::lud_diagonal::compile(&config)?.export(&dir)?);
    cocotb(&lud::lud_perimeter::compile(&config)?.export(&dir)?);
    cocotb(&lud::lud_internal::compile(&config)?.export(&dir)?);
    Ok(())
}
