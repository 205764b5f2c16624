//! Reads the signature, the tables and the declarations of arrays.

use super::Parser;
use super::line::{Label, Line};
use crate::Result;
use crate::interface::signature::{Direction, ParamData, ParamKind, Signature, StreamPort};
use crate::interface::types::Type;
use crate::ir::{Block, Form, Kernel, Memory, MemoryData, MemoryKind, Sharing, Values, mnemonic};
use cranelift_entity::PrimaryMap;

/// A kernel with the form and the name that the first line gives.
pub fn empty_kernel(mut title: Line) -> Result<Kernel> {
    let form = if title.accept("work-item") {
        Form::WorkItem
    } else if title.accept("launch") {
        Form::Launch
    } else {
        return Err(title.expected("`work-item of` or `launch of`"));
    };
    title.expect("of")?;
    let name = title.label("the kernel's name")?.to_string();
    title.end()?;
    Ok(Kernel {
        signature: Signature {
            name,
            site: title.site,
            params: PrimaryMap::new(),
            group: None,
            listings: Vec::new(),
            promises: Vec::new(),
        },
        form,
        values: Values::default(),
        memories: PrimaryMap::new(),
        faults: PrimaryMap::new(),
        body: Block::new(),
    })
}

/// The `t.m0: [32; 8]` of an array or a table.
struct Shape {
    label: Label,
    width: u32,
    length: u32,
}

impl Parser {
    pub(super) fn signature(&mut self) -> Result<()> {
        if let Some(mut line) = self.line_starting(0, "group") {
            let sizes = <[u32; 3]>::try_from(line.list(Line::number)?).ok().filter(|sizes| !sizes.contains(&0));
            self.kernel.signature.group = Some(sizes.ok_or_else(|| line.error("a group has three sizes above zero"))?);
            line.end()?;
        }
        while let Some(mut line) = self.line_starting(0, "param") {
            let label = line.label("a parameter's name")?;
            line.expect(":")?;
            let data = ParamData { name: label.name.clone(), kind: param_kind(&mut line)?, ty: Type::Opaque };
            if self.params.insert(label.clone(), self.kernel.signature.params.push(data)).is_some() {
                return Err(line.error(format_args!("`{label}` is declared twice")));
            }
            line.end()?;
        }
        Ok(())
    }

    /// Reads all the lines that are left.
    pub(super) fn tables(&mut self) -> Result<()> {
        while let Some(mut line) = self.lines.pop_front() {
            if !line.accept("table") {
                return Err(line.expected("an indented statement or a `table`"));
            }
            let Shape { label, width, length } = shape(&mut line)?;
            line.end()?;
            let mut words = Vec::new();
            while let Some(mut row) = self.lines.pop_front_if(|row| row.depth == 1) {
                for word in row.list(Line::number)? {
                    row.check_fit(word, width)?;
                    words.push(word);
                }
                row.end()?;
            }
            if words.len() != length as usize {
                return Err(line.error(format_args!("`{label}` has {} words, not {length}", words.len())));
            }
            self.declare(&line, label, MemoryKind::Table { width, words: words.into() })?;
        }
        Ok(())
    }

    pub(super) fn array(&mut self, line: &mut Line, sharing: Sharing) -> Result<Memory> {
        let Shape { label, width, length } = shape(line)?;
        self.declare(line, label, MemoryKind::Array { width, length, sharing })
    }

    /// One array may be declared in several blocks, if all agree on what it is.
    fn declare(&mut self, line: &Line, label: Label, kind: MemoryKind) -> Result<Memory> {
        match self.memories.get(&label) {
            Some(&memory) if self.kernel.memories[memory].kind == kind => return Ok(memory),
            None if !self.params.contains_key(&label) => {}
            _ => return Err(line.error(format_args!("`{label}` is declared twice"))),
        }
        let memory = self.kernel.memories.push(MemoryData { name: label.name.clone(), site: line.site, kind });
        if let Some(suffix) = &label.suffix {
            self.memory_numbers.claim(line, &label, suffix.strip_prefix('m').unwrap_or(suffix), memory)?;
        }
        self.memories.insert(label, memory);
        Ok(memory)
    }
}

fn shape(line: &mut Line) -> Result<Shape> {
    let label = line.label("a name")?;
    line.expect(":")?;
    line.expect("[")?;
    let width = line.width()?;
    line.expect(";")?;
    let length = line.number()?;
    line.expect("]")?;
    Ok(Shape { label, width, length })
}

fn param_kind(line: &mut Line) -> Result<ParamKind> {
    if let Some(direction) = [Direction::In, Direction::Out].into_iter().find(|it| line.accept(&mnemonic(it))) {
        let is_beat = line.accept("beats");
        if !is_beat {
            line.expect("items")?;
        }
        line.expect("of")?;
        return Ok(ParamKind::Stream(StreamPort { direction, data_bytes: size(line)?, is_beat }));
    }
    if !line.accept("&") {
        return Ok(ParamKind::Value { bytes: size(line)? });
    }
    let mutable = line.accept("mut");
    line.expect("[")?;
    let element_bytes = size(line)?;
    let mut align = element_bytes;
    if line.accept(",") {
        line.expect("align")?;
        align = line.number()?;
    }
    line.expect("]")?;
    Ok(ParamKind::Buffer { element_bytes, align, mutable })
}

fn size(line: &mut Line) -> Result<u32> {
    let bytes = line.number()?;
    line.expect(if bytes == 1 { "byte" } else { "bytes" })?;
    Ok(bytes)
}
