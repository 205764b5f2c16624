//! The files for vendor tools. None meets its tool here: the scripts run on stand-ins, and are held to the Verilog.

use crate::files::manifest;
use crate::kernels::{mix, saxpy, three_masters};
use crate::*;
use std::collections::BTreeSet;
use std::fs;

/// The calls that a script makes, when it is run from another folder.
pub fn calls(script: &Path, arguments: &[&str]) -> String {
    let elsewhere = folder();
    succeed(command(elsewhere.path(), "tclsh").arg(fixture("tools/vendor.tcl")).arg(script).args(arguments))
}

#[track_caller]
pub fn assert_calls(calls: &str, wanted: &[&str]) {
    wanted.iter().for_each(|call| assert!(calls.replace('\t', " ").contains(call), "no {call:?} in:\n{calls}"));
}

/// The name, direction and width of each port of a module, as Yosys reads it.
pub fn ports(dir: &TempDir, module: &str) -> BTreeSet<String> {
    let script = format!("read_verilog -lib {module}.v; write_json ports.json");
    succeed(command(dir, "yosys -q -p").arg(script));
    let design: serde_json::Value = serde_json::from_slice(&fs::read(dir.path().join("ports.json")).unwrap()).unwrap();
    let ports = design["modules"][module]["ports"].as_object().unwrap().iter();
    let bits = |port: &serde_json::Value| port["bits"].as_array().unwrap().len();
    ports.map(|(name, port)| format!("{name} {} {}", port["direction"].as_str().unwrap(), bits(port))).collect()
}

/// The same for the calls of a Platform Designer component.
pub fn declared_ports(calls: &str) -> BTreeSet<String> {
    let port = |call: &str| match call.split('\t').collect::<Vec<_>>()[..] {
        ["add_interface_port", _, name, _, direction, bits] => {
            Some(format!("{name} {} {bits}", direction.to_lowercase()))
        }
        _ => None,
    };
    calls.lines().filter_map(port).collect()
}

#[test]
#[ignore = "needs tclsh"]
fn vivado_scripts_run_on_stand_ins() -> Result<()> {
    let dir = folder();
    saxpy::compile(&three_masters().clock_mhz(150))?.export(&dir)?;
    let run = |script: &str| calls(&dir.path().join(script), &["xc7z020clg400-1"]);
    let synthesis = "synth_design -mode out_of_context -top saxpy -part xc7z020clg400-1";
    assert_calls(&run("saxpy_vivado.tcl"), &[synthesis, "create_clock -name ap_clk -period 6.667 ap_clk"]);
    let (ip, xo) = (run("saxpy_vivado_ip.tcl"), run("saxpy_package_xo.tcl"));
    for calls in [&ip, &xo] {
        let registers = ["address_offset 0x58 y", "size 64 y", "address_offset 0x60 y_length", "read-only fault"];
        assert_calls(calls, &registers);
        assert_calls(calls, &["-busif m_axi_gmem2 -clock ap_clk", "value 4 MAX_BURST_LENGTH", "ipx::save_core"]);
    }
    assert_calls(&xo, &["sdx_kernel true", "saxpy.xo -kernel_name saxpy", "check_integrity -kernel"]);
    assert_calls(&xo, &["ipi_drc ignore_freq_hz true", "vitis_drc ctrl_protocol ap_ctrl_hs", "xpm_libraries XPM_CDC"]);
    let associated = |master| xo.matches(&format!("value\t{master}\tASSOCIATED_BUSIF")).count();
    assert_eq!(["m_axi_gmem", "m_axi_gmem1", "m_axi_gmem2"].map(associated), [2, 1, 1]);
    assert_calls(&xo, &["address_offset 0x48 m_axi_gmem2"]);
    assert_calls(&ip, &["-vendor user.org -library sopencl", "name saxpy", "version 1.0"]);
    assert!(fs::read_to_string(dir.path().join("saxpy_pynq.py")).unwrap().contains("\"user.org:sopencl:saxpy:1.0\""));
    let (success, said) = outcome(command(&dir, "tclsh").arg(fixture("tools/vendor.tcl")).arg("saxpy_vivado.tcl"));
    assert!(!success && said.contains("usage"), "{said}");
    Ok(())
}

#[test]
#[ignore = "needs tclsh"]
fn a_folder_keeps_its_spelling() -> Result<()> {
    let dir = folder();
    saxpy::compile(&Config::default())?.export(&dir)?;
    for script in ["saxpy_vivado", "saxpy_vivado_ip", "saxpy_package_xo", "saxpy_quartus"] {
        let device: &[&str] = if script == "saxpy_quartus" { &["Cyclone V", "5CSEMA5F31C6"] } else { &["part"] };
        for name in
            ["2024.10", "007", "0x10", "1e3", "NaN", "a b", "{[exit 1] $x\"", "-f"].map(Some).into_iter().chain([None])
        {
            let (elsewhere, path) = (folder(), dir.path().join(format!("{script}.tcl")));
            succeed(command(&elsewhere, "tclsh").arg(fixture("tools/vendor.tcl")).arg(path).args(device).args(name));
            let made: Vec<_> = fs::read_dir(&elsewhere).unwrap().map(|entry| entry.unwrap().file_name()).collect();
            assert_eq!(made, [name.unwrap_or(script)], "{script}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs tclsh, yosys and verilator"]
fn quartus_scripts_name_every_port() -> Result<()> {
    let dir = plain_folder();
    let manifest = manifest(&saxpy::compile(&three_masters())?.export(&dir)?);
    let listed =
        |port: &serde_json::Value| format!("{} {} {}", port["name"], port["direction"], port["bits"]).replace('"', "");
    let top = ports(&dir, "saxpy");
    assert_eq!(manifest["ports"].as_array().unwrap().iter().map(listed).collect::<BTreeSet<_>>(), top);

    let project = calls(&dir.path().join("saxpy_quartus.tcl"), &["Cyclone V", "5CSEMA5F31C6"]);
    assert_calls(&project, &["FAMILY Cyclone V", "-period 10.000", "-to m_axi_gmem2_rdata[*]\n", "-to ap_rst_n\n"]);
    assert_eq!(project.matches("VIRTUAL_PIN").count(), top.len() - 1);

    let component = calls(&dir.path().join("saxpy_hw.tcl"), &[]);
    assert_eq!(declared_ports(&component), ports(&dir, "saxpy_qsys"));
    assert_calls(
        &component,
        &["m_axi_gmem1 axi4 start", "s_axi_control axi4lite end", "awaddr Input 12", "arprot Input 3"],
    );
    succeed(lint(&dir).args(["saxpy.v", "saxpy_qsys.v"]));
    Ok(())
}

#[test]
#[ignore = "needs python3"]
fn kernel_xml_parses_and_gives_every_master_an_argument() -> Result<()> {
    let dir = folder();
    mix::compile(&three_masters().compute_units(2))?.export(&dir)?;
    let script = "import xml.etree.ElementTree as tree\n\
        for arg in tree.parse('mix_kernel.xml').iterfind('kernel/args/arg'):\n    \
            print(*(arg.get(key) for key in 'id name addressQualifier port offset size hostSize type'.split()))";
    let arguments = succeed(command(&dir, "python3 -c").arg(script));
    let wanted = [
        "0 global_size_0 0 s_axi_control 0x18 0x04 0x04 unsigned int\n",
        "9 int_ 0 s_axi_control 0x40 0x04 0x02 short\n",
        "10 in_ 1 m_axi_gmem 0x48 0x08 0x08 unsigned short*\n",
        "11 in_length 0 s_axi_control 0x50 0x04 0x04 unsigned int\n",
        "12 taps 0 s_axi_control 0x58 0x08 0x06 taps_t\n",
        "21 m_axi_gmem1 1 m_axi_gmem1 0x48 0x08 0x08 void*\n",
    ];
    assert_calls(&arguments, &wanted);
    Ok(())
}
