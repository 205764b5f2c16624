//! VCD and FST behind one interface. Times are in picoseconds.

use crate::tuning::sim::FST_BLOCK_BYTES;
use fst_writer::{FstBodyWriter, FstFileType, FstInfo, FstScopeType, FstSignalId, FstSignalType};
use fst_writer::{FstVarDirection, FstVarType, FstWriteError};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use vcd::{IdCode, TimescaleUnit, Value, Writer};

pub enum Declaration {
    Enter(String),
    /// With its width.
    Signal(String, u32),
    Leave,
}

pub trait Format {
    fn advance(&mut self, time: u64) -> io::Result<()>;
    /// Signals are numbered in the order of their declarations.
    fn change(&mut self, signal: usize, digits: &[u8]) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub struct Vcd {
    out: BufWriter<File>,
    ids: Vec<IdCode>,
}

impl Vcd {
    pub fn create(path: &Path, declarations: &[Declaration]) -> io::Result<Self> {
        let mut out = BufWriter::new(File::create(path)?);
        let mut ids = Vec::new();
        let mut writer = Writer::new(&mut out);
        writer.timescale(1, TimescaleUnit::PS)?;
        for declaration in declarations {
            match declaration {
                Declaration::Enter(name) => writer.add_module(name)?,
                Declaration::Signal(name, width) => ids.push(writer.add_wire(*width, name)?),
                Declaration::Leave => writer.upscope()?,
            }
        }
        writer.enddefinitions()?;
        Ok(Self { out, ids })
    }
}

impl Format for Vcd {
    fn advance(&mut self, time: u64) -> io::Result<()> {
        Writer::new(&mut self.out).timestamp(time)
    }

    fn change(&mut self, signal: usize, digits: &[u8]) -> io::Result<()> {
        let mut writer = Writer::new(&mut self.out);
        let value = |digit: &u8| Value::from(*digit == b'1');
        match digits {
            [digit] => writer.change_scalar(self.ids[signal], value(digit)),
            _ => writer.change_vector(self.ids[signal], &Vec::from_iter(digits.iter().map(value))),
        }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

pub struct Fst {
    writer: FstBodyWriter<BufWriter<File>>,
    ids: Vec<FstSignalId>,
}

impl Fst {
    pub fn create(path: &Path, declarations: &[Declaration]) -> io::Result<Self> {
        let version = "sopencl".into();
        let date = String::new();
        let info = FstInfo { start_time: 0, timescale_exponent: -12, version, date, file_type: FstFileType::Verilog };
        let mut header = fst_writer::open_fst(path, &info).map_err(fst_error)?;
        let mut ids = Vec::new();
        for declaration in declarations {
            let declared = match declaration {
                Declaration::Enter(name) => header.scope(name, "", FstScopeType::Module),
                Declaration::Signal(name, width) => header
                    .var(name, FstSignalType::bit_vec(*width), FstVarType::Wire, FstVarDirection::Implicit, None)
                    .map(|id| ids.push(id)),
                Declaration::Leave => header.up_scope(),
            };
            declared.map_err(fst_error)?;
        }
        Ok(Self { writer: header.finish().map_err(fst_error)?, ids })
    }
}

impl Format for Fst {
    fn advance(&mut self, time: u64) -> io::Result<()> {
        if self.writer.size() > FST_BLOCK_BYTES {
            self.writer.flush().map_err(fst_error)?;
        }
        self.writer.time_change(time).map_err(fst_error)
    }

    fn change(&mut self, signal: usize, digits: &[u8]) -> io::Result<()> {
        self.writer.signal_change(self.ids[signal], digits).map_err(fst_error)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.finish().map_err(fst_error)?.flush()
    }
}

fn fst_error(error: FstWriteError) -> io::Error {
    match error {
        FstWriteError::Io(error) => error,
        other => io::Error::other(other),
    }
}
