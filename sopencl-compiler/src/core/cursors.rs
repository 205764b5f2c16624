//! Joins the window of a load at a cursor to the walk or the memory port that fills it.

use super::{ClientKind, CoreBuilder};
use crate::config::tuning::walks::{CURSOR_PORT_CYCLES, CURSOR_TAP_CYCLES};
use crate::dataflow::{BufferAccess, Node, NodeKind, Region, Route};
use hdl_lib::memory::cursor::{self, Reader, Source, Window};
use hdl_lib::memory::walk::Tap;
use hdl_lib::memory::{MemoryPort, PortKind};
use hdl_lib::netlist::Wire;

impl<'h> CoreBuilder<'h, '_> {
    /// Builds the window of `node`, whose buffer has `length` elements.
    pub(super) fn window(&mut self, region: Region, node: &Node, reader: &Reader<'h>, length: Wire<'h>) -> Window<'h> {
        let NodeKind::Buffer(access @ BufferAccess { route: Route::Cursor { shape, walk }, .. }) = node.kind else {
            unreachable!("only a load at a cursor has a window")
        };
        let BufferAccess { memory, element_bits, elements, follows_stores, .. } = access;
        let latency = if walk.is_some() { CURSOR_TAP_CYCLES } else { CURSOR_PORT_CYCLES };
        let source = Source { element_bits, elements, latency, length, stops: *self.is_ending };
        let name = format!("{}_window", self.plan.flow.memories[memory].name);
        let window @ Window { requests, responses, .. } = cursor::build(&name, shape, reader, &source);
        self.drained.push(window.is_idle);
        let index_bits = reader.first_index.width();
        if let Some(walk) = walk {
            let (requests, never) = (requests.with_data(requests.data.above(index_bits)), self.hw.bit(false));
            self.taps.insert((region, walk, 0), Tap { requests, ends_run: never, context: never, responses });
        } else {
            let port = MemoryPort {
                name: format!("load_line_{}", node.site.line),
                kind: PortKind::Load { follows_stores },
                element_bytes: element_bits / 8,
                elements,
                index_bits,
                in_flight: window.depth,
                is_urgent: true,
                requests,
                responses,
            };
            self.add_client(memory, ClientKind::Port(port));
        }
        window
    }
}
