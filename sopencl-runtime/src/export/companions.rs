//! The files beside the Verilog: the manifest, and the templates that it fills in.

use super::folder::File;
use super::ports::Ports;
use super::{Sample, layout, manifest, names, vectors, vitis};
use hdl_lib::target::Target;
use hdl_lib::verilog;
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde_json::{Value, json};
use sopencl_compiler::system::accelerator::Accelerator;

/// What a design must have to get a file.
#[derive(Clone, Copy)]
enum Needs {
    Ports,
    /// A launch that was verified, and not on a card.
    Launch,
    CardLaunch,
    /// Control registers, and buffers in the host's memory.
    Host,
    FreeRunning,
    /// A place in a system on a chip, which a design for a card has not.
    Soc,
    Vitis,
    VitisAndHost,
}

/// Each file's name after the design's, and its template.
const COMPANIONS: [(&str, &str, Needs); 20] = [
    ("_tb.v", "testbench.v", Needs::Launch),
    ("_tb.v", "testbench_card.v", Needs::CardLaunch),
    (".h", "driver.h", Needs::Host),
    ("_driver.rs", "driver.rs", Needs::Host),
    ("_pynq.py", "pynq.py", Needs::Host),
    ("_litex.py", "litex.py", Needs::Soc),
    ("_litex.h", "litex.h", Needs::Host),
    (".h", "free_running.h", Needs::FreeRunning),
    ("_driver.rs", "free_running.rs", Needs::FreeRunning),
    ("_kernel.xml", "kernel.xml", Needs::Vitis),
    ("_package_xo.tcl", "package_xo.tcl", Needs::Vitis),
    ("_xrt.hpp", "xrt.hpp", Needs::VitisAndHost),
    ("_vivado_ip.tcl", "vivado_ip.tcl", Needs::Ports),
    ("_vivado.tcl", "vivado.tcl", Needs::Ports),
    (".xdc", "clock.xdc", Needs::Ports),
    ("_quartus.tcl", "quartus.tcl", Needs::Ports),
    (".sdc", "clock.sdc", Needs::Ports),
    ("_hw.tcl", "hw.tcl", Needs::Ports),
    ("_qsys.v", "qsys.v", Needs::Ports),
    (".core", "fusesoc.core", Needs::Ports),
];

macro_rules! templates {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("templates/", $name, ".j2")))),*] };
}

const TEMPLATES: [(&str, &str); 32] = templates!(
    "clock.sdc" "clock.xdc" "driver.h" "driver.rs" "driver_session.h" "fault_text.h" "free_running.h" "free_running.rs"
    "fusesoc.core" "hide_macros.h" "hw.tcl" "kernel.xml" "litex.h" "litex.py" "package.tcl" "package_xo.tcl" "pins.txt"
    "pynq.py" "qsys.v" "quartus.tcl" "restore_macros.h" "testbench.v" "testbench_buffers.v" "testbench_card.v"
    "testbench_head.v" "testbench_host.v" "testbench_memory.v" "testbench_streams.v" "vivado.tcl" "vivado_arguments.tcl"
    "vivado_ip.tcl" "xrt.hpp"
);

/// An error is a bug in a template.
pub fn files(
    accelerator: &Accelerator,
    sample: Option<&Sample>,
    verilog_file: &str,
) -> Result<Vec<File>, minijinja::Error> {
    let (top, ports) = (verilog::top_name(&accelerator.netlist), Ports::of(&accelerator.netlist));
    let manifest = manifest::manifest(accelerator, &ports, verilog_file);
    let mut files = vec![File { name: format!("{top}.json"), text: format!("{manifest:#}\n") }];

    let is_card = accelerator.card().is_some();
    let has_host = !is_card && !accelerator.is_free_running();
    let suits_vitis = vitis::obstacle(accelerator).is_none();
    let has = |needs| match needs {
        Needs::Ports => true,
        Needs::Host => has_host,
        Needs::FreeRunning => accelerator.is_free_running(),
        Needs::Soc => !is_card,
        Needs::Launch => sample.is_some() && !is_card,
        Needs::CardLaunch => sample.is_some() && is_card,
        Needs::Vitis => suits_vitis,
        Needs::VitisAndHost => suits_vitis && has_host,
    };
    let mut environment = environment()?;
    for values in [&manifest, &shorthands(accelerator, &ports, &manifest, sample)] {
        let entries = values.as_object().into_iter().flatten();
        entries.for_each(|(key, value)| environment.add_global(key.clone(), convert(value)));
    }
    for (suffix, template, _) in COMPANIONS.into_iter().filter(|&(.., needs)| has(needs)) {
        let name = format!("{top}{suffix}");
        let text = environment.get_template(template)?.render(minijinja::Value::from_pairs([("file", &name)]))?;
        files.push(File { name, text });
    }
    Ok(files)
}

/// What the templates need beside the manifest.
fn shorthands(accelerator: &Accelerator, ports: &Ports, manifest: &Value, sample: Option<&Sample>) -> Value {
    let list = |key: &str| manifest[key].as_array().into_iter().flatten();
    let offset = |register: &Value| Some((register["name"].as_str()?.to_owned(), register["offset"].clone()));
    let vitis_arguments = vitis::arguments(manifest);
    json!({
        "buffers": list("arguments").filter(|argument| argument["kind"] == "buffer").collect::<Vec<_>>(),
        "enums": layout::enums(accelerator.signature.params.values().map(|param| &param.ty)),
        "offsets": list("registers").filter_map(offset).collect::<Value>(),
        "register_bytes": accelerator.registers.end,
        "control_range": ports.control_range(),
        "qsys_ports": ports.for_platform_designer().describe(),
        "vlnv": format!("user.org:sopencl:{}:1.0", verilog::top_name(&accelerator.netlist)),
        "vivado_part": vivado_target(accelerator.target()).part(),
        "vitis": { "arguments": vitis_arguments, "streams": vitis::streams(manifest, &vitis_arguments) },
        "vectors": sample.map(|sample| vectors::describe(accelerator, sample)),
    })
}

/// The device that Vivado's scripts suggest: the target, if that is one of Xilinx.
fn vivado_target(target: Target) -> Target {
    Target::Zynq7020.family().find(|&other| other == target).unwrap_or(Target::Zynq7020)
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?;
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.add_filter("text", names::harmless);
    environment.add_filter("escaped", verilog::escaped);
    environment.add_filter("range", verilog::range);
    environment.add_filter("hex", |number: u64| format!("{number:#04x}"));
    TEMPLATES.into_iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
    Ok(environment)
}

fn convert(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_u64().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(convert).collect(),
        Value::Object(fields) => minijinja::Value::from_pairs(fields.iter().map(|(key, field)| (key, convert(field)))),
    }
}
