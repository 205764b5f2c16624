//! Writes routines as one Cranelift function.

use super::AWAKE;
use super::routine::{Array, Number, OWN_CLUSTER, Operand, Routine, Step};
use super::table::Table;
use crate::netlist::Binary;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, InstBuilder, MemFlagsData, Value};

struct Emitter<'a, 'f> {
    at: &'a mut FuncCursor<'f>,
    /// By [`Array`].
    arrays: [Value; 4],
    numbers: &'a [u64],
    table: &'a Table,
    /// The address of the present copy's row.
    row: Value,
    /// Its entries, as far as they have been fetched.
    entries: Vec<Option<Value>>,
    results: Vec<Value>,
}

/// Fills `function`, whose parameters point to the arrays.
pub fn emit(routines: &[(Routine, Table)], function: &mut Function) {
    let mut at = FuncCursor::new(function);
    let entry = at.func.dfg.make_block();
    at.insert_block(entry);
    let arrays = [(); 4].map(|()| at.func.dfg.append_block_param(entry, I64));
    for (Routine { steps, copies }, table) in routines {
        let row = arrays[Array::Memory as usize];
        let entries = vec![None; table.width];
        let results = Vec::new();
        let mut emitter = Emitter { at: &mut at, arrays, numbers: &copies[0], table, row, entries, results };
        if table.width == 0 { emitter.one_copy(steps) } else { emitter.all_copies(steps, copies.len()) }
    }
    at.ins().return_(&[]);
}

impl Emitter<'_, '_> {
    fn all_copies(&mut self, steps: &[Step], copies: usize) {
        let memory = self.arrays[Array::Memory as usize];
        let &Table { start, width, .. } = self.table;
        let [head, after] = [(); 2].map(|()| self.at.func.dfg.make_block());
        let first = self.at.ins().iadd_imm_u(memory, 8 * start as i64);
        self.at.ins().jump(head, &[first.into()]);
        self.at.insert_block(head);
        self.row = self.at.func.dfg.append_block_param(head, I64);
        self.one_copy(steps);
        let next = self.at.ins().iadd_imm_u(self.row, 8 * width as i64);
        let end = self.at.ins().iadd_imm_u(memory, 8 * (start + width * copies) as i64);
        let is_left = self.at.ins().icmp(IntCC::NotEqual, next, end);
        self.at.ins().brif(is_left, head, &[next.into()], after, &[]);
        self.at.insert_block(after);
    }

    fn one_copy(&mut self, steps: &[Step]) {
        let [body, after] = [(); 2].map(|()| self.at.func.dfg.make_block());
        let own = self.number(OWN_CLUSTER);
        let awake = self.load(self.mask_place(AWAKE));
        let is_awake = self.at.ins().band(awake, own);
        self.at.ins().brif(is_awake, body, &[], after, &[]);
        self.at.insert_block(body);
        self.steps(steps);
        self.at.ins().jump(after, &[]);
        self.at.insert_block(after);
    }

    fn steps(&mut self, steps: &[Step]) {
        // The blocks still to come of the open branch, and the entries that all of them can use.
        let mut pending = Vec::new();
        let mut entries = Vec::new();
        for &step in steps {
            let result = match step {
                Step::If(test, when_set) => {
                    let test = self.value(test);
                    let [then, otherwise, end] = [(); 3].map(|()| self.at.func.dfg.make_block());
                    let (if_set, if_clear) = if when_set { (then, otherwise) } else { (otherwise, then) };
                    self.at.ins().brif(test, if_set, &[], if_clear, &[]);
                    self.at.insert_block(then);
                    (pending, entries) = (vec![end, otherwise], self.entries.clone());
                    test
                }
                Step::Else | Step::End => {
                    self.at.ins().jump(pending[0], &[]);
                    self.at.insert_block(pending.pop().expect("a branch is open"));
                    self.entries.clone_from(&entries);
                    self.row
                }
                _ => self.step(step),
            };
            self.results.push(result);
        }
    }

    /// A step with no result gives what it stored.
    fn step(&mut self, step: Step) -> Value {
        match step {
            Step::Alu(op, [a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.alu(op, a, b)
            }
            Step::AndNot([a, b]) => {
                let (b, a) = (self.value(b), self.value(a));
                let inverse = self.at.ins().bnot(b);
                self.at.ins().band(a, inverse)
            }
            Step::Differs([a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.compare(IntCC::NotEqual, a, b)
            }
            Step::Select([select, if_set, if_clear]) => {
                let (select, if_clear, if_set) = (self.value(select), self.value(if_clear), self.value(if_set));
                self.at.ins().select(select, if_set, if_clear)
            }
            Step::Load(base, offset) => {
                let place = self.ram_place(base, offset);
                self.load(place)
            }
            Step::Store(base, [offset, value]) => {
                let place = self.ram_place(base, offset);
                let value = self.value(value);
                self.store(place, value)
            }
            Step::Put(array, offset, value) => {
                let place = self.place(array, offset);
                let value = self.value(value);
                self.store(place, value)
            }
            Step::If(..) | Step::Else | Step::End => unreachable!("`steps` makes the branches"),
            Step::Wake(word, readers, change) => {
                let change = self.value(change);
                let readers = self.number(readers);
                let before = self.load(self.mask_place(word));
                let woken = self.at.ins().bor(before, readers);
                let mask = self.at.ins().select(change, woken, before);
                self.store(self.mask_place(word), mask)
            }
        }
    }

    fn alu(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ins = self.at.ins();
        match op {
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::MulSigned => unreachable!("it is lowered to a product of whole limbs"),
            Binary::ShiftLeft => ins.ishl(a, b),
            Binary::ShiftRight => ins.ushr(a, b),
            Binary::ShiftRightSigned => ins.sshr(a, b),
            Binary::Equal => self.compare(IntCC::Equal, a, b),
            Binary::Less => self.compare(IntCC::UnsignedLessThan, a, b),
        }
    }

    fn compare(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        let flag = self.at.ins().icmp(condition, a, b);
        self.at.ins().uextend(I64, flag)
    }

    fn value(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(bits) => self.at.ins().iconst(I64, bits as i64),
            Operand::Step(step) => self.results[step],
            Operand::Word(array, offset) => {
                let place = self.place(array, offset);
                self.load(place)
            }
        }
    }

    fn number(&mut self, number: Number) -> Value {
        let first = self.at.ins().iconst(I64, self.numbers[number] as i64);
        self.table.columns[number].map_or(first, |column| self.plus_entry(first, column))
    }

    fn plus_entry(&mut self, value: Value, column: usize) -> Value {
        let entry = self.entries[column].unwrap_or_else(|| self.load((self.row, 8 * column as u64)));
        self.entries[column] = Some(entry);
        self.at.ins().iadd(value, entry)
    }

    /// An address, and an offset from it in bytes.
    fn place(&mut self, array: Array, offset: Number) -> (Value, u64) {
        let start = self.arrays[array as usize];
        let first = self.numbers[offset];
        (self.table.columns[offset].map_or(start, |column| self.plus_entry(start, column)), first)
    }

    fn ram_place(&mut self, base: Number, offset: Operand) -> (Value, u64) {
        let (start, bytes) = self.place(Array::Memory, base);
        let offset = self.value(offset);
        (self.at.ins().iadd(start, offset), bytes)
    }

    fn mask_place(&self, word: usize) -> (Value, u64) {
        (self.arrays[Array::Memory as usize], 8 * word as u64)
    }

    fn load(&mut self, (address, bytes): (Value, u64)) -> Value {
        self.at.ins().load(I64, MemFlagsData::trusted(), address, displacement(bytes))
    }

    fn store(&mut self, (address, bytes): (Value, u64), value: Value) -> Value {
        self.at.ins().store(MemFlagsData::trusted(), value, address, displacement(bytes));
        value
    }
}

fn displacement(bytes: u64) -> i32 {
    i32::try_from(bytes).expect("a design holds less than 2 GiB")
}
