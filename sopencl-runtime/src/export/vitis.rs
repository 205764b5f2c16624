//! A design as a Vitis kernel: whether XRT can take it, and its arguments as XRT numbers them.

use serde_json::{Value, json};
use sopencl_compiler::interface::registers::GLOBAL_SIZE;
use sopencl_compiler::interface::signature::{ParamData, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;

const CONTROL: &str = "s_axi_control";
/// XRT sends all registers in one command of 4 KiB, after a header and a mask of compute units.
const MOST_REGISTER_BYTES: u32 = 4096 - 8;

/// Why Vitis or XRT cannot take the design, if they cannot.
pub fn obstacle(accelerator: &Accelerator) -> Option<String> {
    if accelerator.is_free_running() {
        let is_pin = |(_, data): &(_, &ParamData)| matches!(data.kind, ParamKind::Value { bytes: 1.. });
        let (param, _) = accelerator.signature.params.iter().find(is_pin)?;
        return Some(format!(
            "Vitis connects only the streams of a free-running kernel, and not `{}`: make it a constant, or turn \
             `free_running` off",
            accelerator.argument_pin(param)
        ));
    }
    let address_bits = accelerator.limits().address_bits;
    let bytes = accelerator.registers.end;
    if accelerator.card().is_some() {
        Some("the design has no master onto the host's memory".into())
    } else if ![32, 64].contains(&address_bits) {
        Some(format!("Vitis takes 64 address bits, or 32 on a Zynq-7000, and the design has {address_bits}"))
    } else if bytes > MOST_REGISTER_BYTES {
        Some(format!(
            "XRT takes {MOST_REGISTER_BYTES} bytes of registers, and the design has {bytes}: pass large arrays by \
             reference"
        ))
    } else {
        None
    }
}

/// The nine sizes, the kernel's arguments with a length after each buffer, then one for each further master.
///
/// Each has the `register` that it sets. That of a further master is the first buffer's.
pub fn arguments(manifest: &Value) -> Vec<Value> {
    let list = |key: &str| manifest[key].as_array().into_iter().flatten();
    let masters: Vec<_> = list("interfaces").filter(|bus| bus["protocol"] == "axi4").map(|bus| &bus["name"]).collect();

    let describe = |register: &Value| {
        let mut argument = json!({
            "name": register["name"],
            "register": register["name"],
            "offset": register["offset"],
            "bytes": register["bytes"],
            "host_bytes": register["bytes"],
            "port": CONTROL,
            "is_buffer": false,
            "scalar": "u32",
        });
        // Sizes and lengths are registers of no argument.
        let Some(own) = list("arguments").find(|own| own["identifier"] == register["name"]) else { return argument };
        argument["scalar"] = own["scalar"].clone();
        if own["kind"] == "buffer" {
            (argument["port"], argument["is_buffer"]) = (json!(masters.first()), true.into());
        } else {
            argument["host_bytes"] = own["layout"]["bytes"].clone();
            if !own["count"].is_null() {
                argument["scalar"] = Value::Null;
            }
        }
        argument
    };
    let is_set_for_a_launch = |register: &&Value| register["offset"].as_u64() >= Some(GLOBAL_SIZE.into());
    let mut arguments: Vec<_> = list("registers").filter(is_set_for_a_launch).map(describe).collect();

    let first_buffer = arguments.iter().find(|argument| argument["is_buffer"] == true).cloned();
    for (&master, mut argument) in masters.iter().skip(1).zip(first_buffer.into_iter().cycle()) {
        let name = apart_from(&arguments, master);
        (argument["name"], argument["port"], argument["scalar"]) = (name.into(), master.clone(), Value::Null);
        arguments.push(argument);
    }
    arguments.iter_mut().zip(0..).for_each(|(argument, id)| argument["id"] = id.into());
    arguments
}

/// An argument for each stream, after all `others`. The linker connects it by its name, and no host sets it.
pub fn streams(manifest: &Value, others: &[Value]) -> Vec<Value> {
    let describe = |(stream, id): (&Value, usize)| json!({ "name": apart_from(others, &stream["interface"]), "id": id, "port": stream["interface"] });
    manifest["streams"].as_array().into_iter().flatten().zip(others.len()..).map(describe).collect()
}

/// `wanted`, with as many underscores after it as make it differ from the names of `arguments` in more than case.
fn apart_from(arguments: &[Value], wanted: &Value) -> String {
    let mut name = wanted.as_str().unwrap_or_default().to_owned();
    while arguments.iter().any(|other| other["name"].as_str().is_some_and(|its| its.eq_ignore_ascii_case(&name))) {
        name.push('_');
    }
    name
}
