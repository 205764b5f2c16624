//! The manifest: all that a host must know of a design, as JSON. Every other companion is written from it.
//!
//! Its format is public API. A new field keeps [`FORMAT_VERSION`]; any other change raises it.

use super::names::Names;
use super::ports::Ports;
use super::{layout, vitis};
use crate::arguments::LONGEST_BUFFER;
use crate::sim::faults::{self, Fault};
use hdl_lib::control::{GLOBAL_ENABLE, INTERRUPT_ENABLE, INTERRUPT_STATUS};
use hdl_lib::netlist::{CLOCK, RESET_N};
use hdl_lib::verilog;
use serde_json::{Value, json};
use sopencl_compiler::interface::registers::{
    BUS_FAULT, CONTROL, FAULT, GLOBAL_SIZE, LENGTH, LOCAL_SIZE, NUM_GROUPS, size_fault,
};
use sopencl_compiler::interface::signature::{Direction, LARGEST_FREE_GROUP, Param, ParamData, ParamKind, StreamPort};
use sopencl_compiler::interface::types::Type;
use sopencl_compiler::system::accelerator::Accelerator;

const FORMAT_VERSION: u32 = 1;

const FIXED_REGISTERS: [(&str, u32, &str); 5] = [
    ("control", CONTROL, "Start, done, idle and ready. A read clears done and ready."),
    ("global_interrupt_enable", GLOBAL_ENABLE, "Bit 0 enables the interrupt."),
    ("interrupt_enable", INTERRUPT_ENABLE, "Bit 0 lets done raise the interrupt, and bit 1 lets ready."),
    ("interrupt_status", INTERRUPT_STATUS, "The same bits, while they are pending. Writing 1 toggles one."),
    ("fault", FAULT, "The code of the fault that ended the last launch, or 0."),
];
const SIZE_REGISTERS: [(&str, u32, &str); 3] = [
    ("global_size", GLOBAL_SIZE, "Work-items"),
    ("local_size", LOCAL_SIZE, "Work-items of a group"),
    ("num_groups", NUM_GROUPS, "Groups, rounded up,"),
];

pub fn manifest(accelerator: &Accelerator, ports: &Ports, verilog_file: &str) -> Value {
    let signature = &accelerator.signature;
    let name = verilog::top_name(&accelerator.netlist);
    let is_controlled = !accelerator.is_free_running();
    let mut registers = Registers::fixed(&name);
    let argument = |(param, data): (Param, &ParamData)| {
        let mut argument = argument(data, accelerator.registers.arguments[param], &mut registers);
        if !is_controlled {
            let port = (data.ty.size() > 0).then(|| accelerator.argument_pin(param));
            (argument["offset"], argument["port"]) = (Value::Null, json!(port));
        }
        argument
    };
    let params = signature.params.iter().filter(|(_, data)| !matches!(data.kind, ParamKind::Stream(_)));
    let arguments: Value = params.map(argument).collect();
    // Only a check in the kernel can stop a design that has neither a bus nor sizes.
    let can_happen =
        |&(code, _): &(u32, _)| is_controlled || ![BUS_FAULT, size_fault(accelerator.faults.len())].contains(&code);
    json!({
        "format_version": FORMAT_VERSION,
        "generator": concat!("sopencl ", env!("CARGO_PKG_VERSION")),
        "name": name,
        "kernel": signature.name,
        "source": signature.site.to_string(),
        "verilog": verilog_file,
        "clock": { "port": CLOCK, "mhz": accelerator.clock_mhz() },
        "reset": { "port": RESET_N, "active_level": 0 },
        "interrupt": is_controlled.then(|| json!({ "port": "interrupt", "active_level": 1 })),
        "free_running": (!is_controlled).then(|| json!({ "fault_port": "fault" })),
        "ports": ports.describe(),
        "interfaces": ports.describe_interfaces(accelerator.limits()),
        "registers": if is_controlled { registers.list } else { Vec::new() },
        "control_bits": is_controlled.then(|| json!({ "start": 0, "done": 1, "idle": 2, "ready": 3 })),
        "arguments": arguments,
        "streams": signature.streams().map(|(param, port)| stream(accelerator, param, port)).collect::<Value>(),
        "launch": {
            "group": signature.group,
            "largest_group": signature.group.map_or(LARGEST_FREE_GROUP, |group| group.iter().product()),
            "whole_groups": accelerator.observes_group,
            "one_work_item": !accelerator.channels.is_empty(),
            "address_bits": accelerator.limits().address_bits,
        },
        "faults": faults::all(accelerator).filter(can_happen).map(fault).collect::<Value>(),
        "vitis_obstacle": vitis::obstacle(accelerator),
    })
}

/// The registers so far, by rising offset.
struct Registers {
    list: Vec<Value>,
    names: Names,
}

impl Registers {
    fn fixed(design: &str) -> Self {
        let mut registers = Self { list: Vec::new(), names: Names::new(design) };
        FIXED_REGISTERS.into_iter().for_each(|(name, offset, about)| _ = registers.add(name, offset, 4, about));
        for (name, offset, what) in SIZE_REGISTERS {
            (0..3).for_each(|d| {
                registers.add(&format!("{name}_{d}"), offset + 4 * d, 4, &format!("{what} in dimension {d}."));
            });
        }
        registers
    }

    /// Gives the name that the register got. A value of no bytes gets a name, but no register.
    fn add(&mut self, wanted: &str, offset: u32, bytes: usize, description: &str) -> String {
        let name = self.names.fresh(wanted);
        let bytes = bytes.next_multiple_of(4);
        let access = if offset == FAULT { "read-only" } else { "read-write" };
        let register =
            json!({ "name": name, "offset": offset, "bytes": bytes, "access": access, "description": description });
        self.list.extend((bytes > 0).then_some(register));
        name
    }
}

fn argument(param: &ParamData, offset: u32, registers: &mut Registers) -> Value {
    let name = param.name.trim_start_matches("r#");
    let (mut argument, data) = match &param.ty {
        Type::Reference { target, mutable } => {
            let (element, lengths) = match &**target {
                Type::Slice(element) => (&**element, 0..=LONGEST_BUFFER),
                Type::Array(element, length) => (&**element, *length..=*length),
                single => (single, 1..=1),
            };
            let identifier = registers.add(name, offset, 8, &format!("The address of `{name}`."));
            let about = format!("The number of elements in `{name}`.");
            let buffer = json!({
                "kind": "buffer",
                "identifier": identifier,
                "length_register": registers.add(&format!("{name}_length"), offset + LENGTH, 4, &about),
                "length_offset": offset + LENGTH,
                "min_length": lengths.start(),
                "max_length": lengths.end(),
                "writable": mutable,
            });
            (buffer, element)
        }
        value => {
            let identifier = registers.add(name, offset, value.size(), &format!("The argument `{name}`."));
            (json!({ "kind": "value", "identifier": identifier, "sizes": layout::sizes(value) }), value)
        }
    };
    let (scalar, count) = layout::flattened(data);
    (argument["name"], argument["offset"]) = (json!(name), json!(offset));
    (argument["type"], argument["layout"]) = (json!(layout::spelling(&param.ty)), layout::describe(data));
    (argument["scalar"], argument["count"]) = (json!(scalar), json!(count));
    argument
}

/// Streams are listed apart from the arguments, all of which a host must write to registers.
fn stream(accelerator: &Accelerator, param: Param, port: StreamPort) -> Value {
    let ParamData { name, ty, .. } = &accelerator.signature.params[param];
    let data = ty.beat_data().unwrap_or(ty);
    let item = if port.is_beat { format!("Beat<{}>", layout::spelling(data)) } else { layout::spelling(data) };
    let (direction, end) = if port.direction == Direction::In { ("input", "Receiver") } else { ("output", "Sender") };
    let (scalar, count) = layout::flattened(data);
    json!({
        "name": name.trim_start_matches("r#"),
        "type": format!("{end}<{item}>"),
        "direction": direction,
        "interface": accelerator.port_prefix(param),
        "beats": port.is_beat,
        "layout": layout::describe(data),
        "scalar": scalar,
        "count": count,
    })
}

fn fault((code, Fault { kind, site, message }): (u32, Fault<'_>)) -> Value {
    json!({ "code": code, "kind": format!("{kind:?}"), "source": site.to_string(), "message": message })
}
