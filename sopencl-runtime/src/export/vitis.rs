//! A design as a Vitis kernel: whether XRT can take it, and its arguments as XRT numbers them.

use super::ports::Ports;
use serde_json::{Value, json};
use sopencl_compiler::interface::registers::GLOBAL_SIZE;
use sopencl_compiler::system::accelerator::Accelerator;

const CONTROL: &str = "s_axi_control";
/// XRT sends all registers in one command of 4 KiB, after a header and a mask of compute units.
const MOST_REGISTER_BYTES: u32 = 4096 - 8;

/// Why Vitis or XRT cannot take the design, if they cannot.
pub fn obstacle(accelerator: &Accelerator, ports: &Ports) -> Option<String> {
    let address_bits = accelerator.limits().address_bits;
    let bytes = accelerator.registers.end;
    if !ports.reach_host_memory() {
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
    let Some((first_master, further_masters)) = masters.split_first() else { return Vec::new() };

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
            (argument["port"], argument["is_buffer"]) = ((*first_master).clone(), true.into());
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
    for (&master, mut argument) in further_masters.iter().zip(first_buffer.into_iter().cycle()) {
        let mut name = master.as_str().unwrap_or_default().to_owned();
        while arguments.iter().any(|other| other["name"].as_str().is_some_and(|its| its.eq_ignore_ascii_case(&name))) {
            name.push('_');
        }
        (argument["name"], argument["port"], argument["scalar"]) = (name.into(), master.clone(), Value::Null);
        arguments.push(argument);
    }
    arguments.iter_mut().zip(0..).for_each(|(argument, id)| argument["id"] = id.into());
    arguments
}
