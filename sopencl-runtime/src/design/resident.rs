//! Launches on a [`Board`], whose buffers stay on the card.

use super::{Design, Testbench};
use crate::arguments::NdRange;
use crate::card::{Arguments, Board};
use crate::launch::Kernel;
use crate::sim::Run;
use sopencl_compiler::Result;

impl<K: Kernel> Testbench<'_, K> {
    /// As [`simulate`](Self::simulate), on `board`, with a [`Resident`](crate::Resident) buffer in the place of any slice.
    ///
    /// After an error the resident buffers are as they were, too.
    pub fn simulate_on<'a>(&self, board: &Board, range: NdRange, args: impl Arguments<K::Args<'a>>) -> Result<Run> {
        self.settings.check_memory(self.design.accelerator())?;
        board.launch::<K>(&self.design.hardware, &self.settings, range, args, self.settings.ledger.is_some())
    }

    /// As [`verify`](Self::verify), on `board`, with a [`Resident`](crate::Resident) buffer in the place of any slice.
    pub fn verify_on<'a>(&self, board: &Board, range: NdRange, args: impl Arguments<K::Args<'a>>) -> Result<Run> {
        self.settings.check_memory(self.design.accelerator())?;
        board.launch::<K>(&self.design.hardware, &self.settings, range, args, true)
    }
}

impl<K: Kernel> Design<K> {
    /// [`Testbench::simulate_on`] with the default settings.
    pub fn simulate_on<'a>(&self, board: &Board, range: NdRange, args: impl Arguments<K::Args<'a>>) -> Result<Run> {
        self.testbench().simulate_on(board, range, args)
    }

    /// [`Testbench::verify_on`] with the default settings.
    pub fn verify_on<'a>(&self, board: &Board, range: NdRange, args: impl Arguments<K::Args<'a>>) -> Result<Run> {
        self.testbench().verify_on(board, range, args)
    }
}
