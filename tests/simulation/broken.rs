//! Designs that are damaged on purpose, to see the testbench explain them.

use crate::*;
use hdl_lib::netlist::{Net, Netlist, Op};

#[kernel]
fn wrong_at_three(factor: u64, input: &[u16], output: &mut [u64]) {
    let i = global_id(0);
    output[i] = if i == 3 { 99 } else { factor * input[i] as u64 };
}

#[test]
fn a_mismatch_names_the_element_and_the_first_wrong_stage() -> Result<()> {
    let (right, wrong) = (&SCALE.accelerator().tasks[0], wrong_at_three::compile(&Config::default())?);
    let last = right.stages.len() - 1;
    for (good_stages, blamed) in [(last, format!("`{}`", right.stages[last].0)), (last + 1, "in the hardware".into())] {
        let mut accelerator = wrong.accelerator().clone();
        accelerator.tasks[0].stages[..good_stages].clone_from_slice(&right.stages[..good_stages]);
        let words = ["`output[3]` is 99", &(3 * FACTOR).to_string(), &blamed];
        assert_fails(run_scale(Design::new(accelerator).testbench(), 8), ErrorKind::Mismatch, &words);
    }
    Ok(())
}

/// `scale` with one output driven by a new node instead.
fn rewired(port: &str, op: impl FnOnce(Net) -> Op) -> Design<scale> {
    let mut accelerator = SCALE.accelerator().clone();
    let Netlist { nodes, outputs, .. } = &mut accelerator.netlist;
    let port = outputs.iter_mut().find(|output| output.name == port).unwrap();
    let node = hdl_lib::netlist::Node { op: op(nodes.next_key()), ..nodes[port.net].clone() };
    port.net = nodes.push(node);
    Design::new(accelerator)
}

#[test]
fn a_deadlock_ends_early_and_says_who_waits() {
    let design = rewired("m_axi_gmem_arvalid", |_| Op::Constant(0));
    assert_fails(run_scale(design.testbench(), 8), ErrorKind::Timeout, &["deadlocked", "waiting for", "`input`"]);
}

#[test]
fn a_broken_protocol_is_named() {
    let design = rewired("m_axi_gmem_wlast", |_| Op::Constant(0));
    assert_fails(run_scale(design.testbench(), 8), ErrorKind::Bus, &["WLAST"]);
}

#[test]
#[ignore = "needs iverilog"]
fn icarus_finds_an_x_on_a_live_signal() -> Result<()> {
    let design =
        rewired("m_axi_gmem_arqos", |own| Op::Register { next: own, enable: None, reset: None, is_replica: false });
    run_scale(design.testbench(), 8)?;
    assert_fails(run_scale(design.testbench().engine(Engine::Icarus), 8), ErrorKind::Bus, &["arqos is X"]);
    Ok(())
}
