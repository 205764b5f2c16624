//! Moves bits between rust-hdl's signals and the simulator's pins.

use bitvec::vec::BitVec;
use hdl_lib::sim::{Pin, Simulator};
use rust_hdl::core::prelude::{Bits, In, Logic, Out, Signal, Synth};

/// One signal of a block. It may be wider than its pin.
pub trait BlockSignal {
    fn width(&self) -> u32;

    fn is_output(&self) -> bool {
        false
    }

    /// Gives an input's value to the simulator.
    fn send(&self, _: &mut Simulator, _: Pin) {}

    /// Gives the simulator's value to an output.
    fn receive(&mut self, _: &Simulator, _: Pin) {}

    /// Tells rust-hdl that an output has a driver.
    fn claim(&mut self) {}
}

impl<T: Word> BlockSignal for Signal<In, T> {
    fn width(&self) -> u32 {
        T::BITS as u32
    }

    fn send(&self, sim: &mut Simulator, pin: Pin) {
        let value = self.val();
        sim.set_wide(pin, &BitVec::from_iter((0..T::BITS).map(|index| value.bit(index))));
    }
}

impl<T: Word> BlockSignal for Signal<Out, T> {
    fn width(&self) -> u32 {
        T::BITS as u32
    }

    fn is_output(&self) -> bool {
        true
    }

    fn receive(&mut self, sim: &Simulator, pin: Pin) {
        self.next = sim.pins().get_wide(pin).iter_ones().fold(T::default(), T::with_bit);
    }

    fn claim(&mut self) {
        self.connect();
    }
}

trait Word: Synth {
    fn bit(&self, index: usize) -> bool;
    fn with_bit(self, index: usize) -> Self;
}

impl Word for bool {
    fn bit(&self, _: usize) -> bool {
        *self
    }

    fn with_bit(self, _: usize) -> Self {
        true
    }
}

impl<const N: usize> Word for Bits<N> {
    fn bit(&self, index: usize) -> bool {
        self.get_bit(index)
    }

    fn with_bit(self, index: usize) -> Self {
        self.replace_bit(index, true)
    }
}
