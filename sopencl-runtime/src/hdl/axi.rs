//! Both ends of AXI4, AXI4-Lite and AXI4-Stream, as rust-hdl interfaces.

use super::signal::BlockSignal;
use rust_hdl::core::prelude::*;

/// Defines one end of a bus, whose signals have the two directions given.
macro_rules! end {
    ($(#[$doc:meta])* $name:ident [$($size:ident = $default:literal),*] joins $mate:ident,
     $forth:ident { $($sent:ident: $sent_type:ty,)* } $back:ident { $($answer:ident: $answer_type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, LogicInterface)]
        #[non_exhaustive]
        pub struct $name<$(const $size: usize = $default),*> {
            $(#[doc = concat!("AXI's `", stringify!($sent), "`, from the master.")]
            pub $sent: Signal<$forth, $sent_type>,)*
            $(#[doc = concat!("AXI's `", stringify!($answer), "`, from the slave.")]
            pub $answer: Signal<$back, $answer_type>,)*
        }

        impl<$(const $size: usize),*> $name<$($size),*> {
            /// Connects this to the other end, within `#[hdl_gen]`.
            pub fn join(&mut self, other: &mut $mate<$($size),*>) {
                $(self.$sent.join(&mut other.$sent);)*
                $(self.$answer.join(&mut other.$answer);)*
            }

            #[allow(dead_code, reason = "an accelerator has only one end of each bus")]
            pub(super) fn ports(&mut self) -> Vec<(&'static str, &mut dyn BlockSignal)> {
                vec![$((stringify!($sent), &mut self.$sent),)* $((stringify!($answer), &mut self.$answer),)*]
            }
        }
    };
}

macro_rules! bus {
    ($(#[$master_doc:meta])* $master:ident, $(#[$slave_doc:meta])* $slave:ident, $sizes:tt $sent:tt $answers:tt) => {
        end!($(#[$master_doc])* $master $sizes joins $slave, Out $sent In $answers);
        end!($(#[$slave_doc])* $slave $sizes joins $master, In $sent Out $answers);
    };
}

bus! {
    /// The master's end of an AXI4 bus with `DATA` bits in a word, and an eighth as many `STROBES`.
    AxiMaster,
    /// The slave's end of an AXI4 bus with `DATA` bits in a word, and an eighth as many `STROBES`.
    AxiSlave,
    [DATA = 128, STROBES = 16]
    {
        arvalid: bool, araddr: Bits<64>, arlen: Bits<8>, arsize: Bits<3>, arburst: Bits<2>,
        arid: bool, arlock: bool, arcache: Bits<4>, arprot: Bits<3>, arqos: Bits<4>,
        rready: bool,
        awvalid: bool, awaddr: Bits<64>, awlen: Bits<8>, awsize: Bits<3>, awburst: Bits<2>,
        awid: bool, awlock: bool, awcache: Bits<4>, awprot: Bits<3>, awqos: Bits<4>,
        wvalid: bool, wdata: Bits<DATA>, wstrb: Bits<STROBES>, wlast: bool,
        bready: bool,
    }
    {
        arready: bool,
        rvalid: bool, rdata: Bits<DATA>, rresp: Bits<2>, rlast: bool, rid: bool,
        awready: bool,
        wready: bool,
        bvalid: bool, bresp: Bits<2>, bid: bool,
    }
}

bus! {
    /// The master's end of an AXI4-Lite bus.
    AxiLiteMaster,
    /// The slave's end of an AXI4-Lite bus.
    AxiLiteSlave,
    []
    {
        arvalid: bool, araddr: Bits<32>, rready: bool,
        awvalid: bool, awaddr: Bits<32>, wvalid: bool, wdata: Bits<32>, wstrb: Bits<4>, bready: bool,
    }
    {
        arready: bool, rvalid: bool, rdata: Bits<32>, rresp: Bits<2>,
        awready: bool, wready: bool, bvalid: bool, bresp: Bits<2>,
    }
}

bus! {
    /// The end that sends an AXI4-Stream, with `BITS` bits of TDATA.
    AxiStreamMaster,
    /// The end that receives an AXI4-Stream, with `BITS` bits of TDATA.
    AxiStreamSlave,
    [BITS = 8]
    {
        tvalid: bool, tdata: Bits<BITS>, tlast: bool, tuser: bool,
    }
    {
        tready: bool,
    }
}
