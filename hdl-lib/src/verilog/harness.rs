//! The top module under which an outside simulator runs a design in step with this process.

use super::body::range;
use super::names::{escaped, identifier};
use super::top_name;
use crate::netlist::{CLOCK, Netlist, Port, RESET_N};

/// The name of the harness module.
pub const HARNESS: &str = "sopencl__harness";

/// At each rising edge the harness prints the outputs on one line, then reads the next cycle's inputs from standard
/// input: in hex, in the netlist's order, with spaces between. Its first line is the end of reset. It ends with its
/// input.
///
/// Verilator takes the clock from outside.
pub fn harness(netlist: &Netlist) -> String {
    let declare = |ports: &[Port], line: &dyn Fn(usize, String) -> String| -> String {
        ports.iter().enumerate().map(|(index, port)| line(index, range(netlist.nodes[port.net].width))).collect()
    };
    let inputs = declare(&netlist.inputs, &|index, range| format!("    reg {range}in{index} = 0, next{index};\n"));
    let outputs = declare(&netlist.outputs, &|index, range| format!("    wire {range}out{index};\n"));
    let drive = declare(&netlist.inputs, &|index, _| format!("        in{index} <= next{index};\n"));
    let connect = |ports: &[Port], wire: &str| {
        declare(ports, &|index, _| format!(",\n        .{}({wire}{index})", identifier(&ports[index].name)))
    };
    let pins = connect(&netlist.inputs, "in") + &connect(&netlist.outputs, "out");
    let arguments = |ports: &[Port], wire: &str| {
        format!("\"{}\"{}", vec!["%h"; ports.len()].join(" "), declare(ports, &|index, _| format!(", {wire}{index}")))
    };
    let (shown, scanned) = (arguments(&netlist.outputs, "out"), arguments(&netlist.inputs, "next"));
    let top = escaped(&top_name(netlist));
    let count = netlist.inputs.len();
    format!(
        "\
`ifdef VERILATOR
module {HARNESS}(input wire clock);
`else
module {HARNESS};
    reg clock = 0;
    always #1 clock = ~clock;
`endif
    reg running = 0;
    integer scanned;
{inputs}{outputs}
    {top} tested (
        .{CLOCK}(clock),
        .{RESET_N}(running){pins}
    );

    always @(posedge clock) running <= 1;
    always @(posedge clock) if (running) begin
        $display({shown});
        $fflush;
        scanned = $fscanf(32'h8000_0000, {scanned});
        if (scanned != {count}) $finish;
{drive}    end
endmodule
"
    )
}
