//! Designs with streams as blocks of a rust-hdl design.

use sopencl::hdl::rust_hdl::prelude::*;
use sopencl::hdl::{AxiStreamMaster, AxiStreamSlave, FreeRunningBlock, KernelBlock};
use sopencl::prelude::{Config, ErrorKind, kernel};
use sopencl::stream::{Receiver, Sender};
use std::{fs, process::Command};

#[kernel(group = [1])]
fn amplify(gain: u8, input: Receiver<u8>, output: Sender<u16>) {
    for item in input {
        assert!(item != 0);
        output.send(item as u16 * gain as u16);
    }
}

#[derive(LogicBlock)]
struct Shell {
    pub clock: Signal<In, Clock>,
    pub reset_n: Signal<In, bool>,
    pub gain: Signal<In, Bits<8>>,
    pub fault: Signal<Out, Bits<32>>,
    pub items: AxiStreamSlave<16>,
    pub products: AxiStreamMaster<16>,
    block: FreeRunningBlock<amplify, 1, 1, 16, 1, 8>,
}

impl Logic for Shell {
    #[hdl_gen]
    fn update(&mut self) {
        self.block.ap_clk.next = self.clock.val();
        self.block.ap_rst_n.next = self.reset_n.val();
        self.block.args[0].next = self.gain.val();
        self.fault.next = self.block.fault.val();
        AxiStreamSlave::<16>::link(&mut self.items, &mut self.block.s_axis[0]);
        AxiStreamMaster::<16>::link(&mut self.products, &mut self.block.m_axis[0]);
    }
}

fn shell() -> Shell {
    let block = amplify::compile(&Config::default().free_running(true)).unwrap().free_running_block().unwrap();
    let (clock, reset_n, gain, fault, items, products) = Default::default();
    let mut shell = Shell { clock, reset_n, gain, fault, items, products, block };
    shell.connect_all();
    shell
}

/// One cycle, with the inputs as they are.
fn tick(shell: &mut Shell) {
    for level in [false, true] {
        assert!(simulate(shell, 100));
        shell.clock.next = level.into();
    }
    assert!(simulate(shell, 100));
}

#[test]
fn rust_hdl_simulates_a_free_running_block() {
    let (mut shell, mut beats) = (shell(), Vec::new());
    shell.gain.next = 200.into();
    shell.products.tready.next = true;
    (0..2).for_each(|_| tick(&mut shell));
    shell.reset_n.next = true;
    // AXI allows no transfer at the first edge after a reset.
    tick(&mut shell);
    let mut send = |shell: &mut Shell, mut items: &[(u64, bool)]| {
        for _ in 0..60 {
            shell.items.tvalid.next = !items.is_empty();
            if let [(data, last), rest @ ..] = items {
                (shell.items.tdata.next, shell.items.tlast.next) = ((*data).into(), *last);
                items = if shell.items.tready.val() { rest } else { items };
            }
            let output = &shell.products;
            beats.extend(output.tvalid.val().then(|| (output.tdata.val().to_u16(), output.tlast.val())));
            tick(shell);
        }
        shell.fault.val().to_u32()
    };
    assert_eq!(send(&mut shell, &[(1, false), (255, true), (3, true)]), 0);
    assert_eq!(send(&mut shell, &[(0, true)]), 2);
    assert_eq!(beats[..3], [(200, false), (51_000, true), (600, true)]);
}

#[derive(LogicBlock)]
struct Launched {
    block: KernelBlock<amplify, 128, 16, 0, 1, 1, 16>,
}

impl Logic for Launched {
    fn update(&mut self) {}
}

#[test]
#[ignore = "needs iverilog"]
fn its_verilog_carries_the_stream() -> sopencl::Result<()> {
    let host = "module host;
        reg clock = 0, reset_n = 0, valid = 0;
        wire ready, given, last, user;
        wire [15:0] data;
        top shell (.clock(clock), .reset_n(reset_n), .gain(8'd200), .items$tvalid(valid), .items$tready(ready),
            .items$tdata(16'hff07), .items$tlast(1'b1), .items$tuser(1'b0), .products$tvalid(given),
            .products$tready(1'b1), .products$tdata(data), .products$tlast(last), .products$tuser(user));
        always #5 clock = !clock;
        initial #40 reset_n = 1;
        initial #50 valid = 1;
        initial #1000 $finish;
        always @(posedge clock) if (reset_n && valid && ready) valid <= 0;
        always @(posedge clock) if (reset_n && given) $display(\"%0d %b %b\", data, last, user);
        endmodule";
    let launched = Launched { block: amplify::compile(&Config::default())?.block_with_streams()? };
    let cases =
        [(generate_verilog(&shell()) + host, "host", "1400 1 0\n"), (generate_verilog_unchecked(&launched), "top", "")];
    for (text, root, printed) in cases {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("all.v"), text).unwrap();
        let run = |program: &str, arguments: &[&str]| {
            let output = Command::new(program).args(arguments).current_dir(&dir).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        run("iverilog", &["-g2005", "-s", root, "all.v"]);
        assert_eq!(run("vvp", &["-n", "a.out"]), printed);
    }
    Ok(())
}

#[test]
fn a_block_of_another_kind_names_the_right_one() -> sopencl::Result<()> {
    let launched = amplify::compile(&Config::default())?;
    let free = amplify::compile(&Config::default().free_running(true))?;
    for (error, words) in [
        (
            launched.block::<128, 16, 0>().err(),
            "`KernelBlock<amplify, 128, 16, 0, 1, 1, 16>`, from `block_with_streams`",
        ),
        (launched.free_running_block::<1, 1, 16, 1, 8>().err(), "`free_running(true)`"),
        (free.block::<128, 16, 0>().err(), "`FreeRunningBlock<amplify, 1, 1, 16, 1, 8>`, from `free_running_block`"),
        (free.free_running_block::<1, 1, 8, 1, 8>().err(), "`FreeRunningBlock<amplify, 1, 1, 16, 1, 8>`"),
    ] {
        let error = error.unwrap();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error}");
    }
    Ok(())
}
