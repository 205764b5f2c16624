//! Fits a draft's arrays to what it touches, which is found by running its loops.
//!
//! A condition on data is taken both ways, and a key at both its ends. So the extents hold whatever the data is.

use super::random::Draft;
use super::{Array, Condition, Int, IntOperation, Integer, Loop, Nest, Place, Statement, Storage, Value};
use rand::prelude::*;

const LONGEST_ARRAY: i64 = 20_000;
const LONGEST_PRIVATE_ARRAY: i64 = 1000;

/// Gives nothing for a draft that does too much or too little, or in which an unsigned integer would be negative.
pub fn fit(draft: Draft, rng: &mut SmallRng, most_stores: u32, may_fault: bool) -> Option<Nest> {
    let Draft { mut nest, pitches, mut counters } = draft;
    let most_stores = most_stores / nest.items as u32;
    let survey = |nest: &Nest, is_strict| Survey::of(nest, counters, most_stores, is_strict);

    // The columns of rows that are laid out by hand stay as they are, so they may reach into a neighbouring row.
    let reaches = survey(&nest, false)?.reaches;
    for_each_place(&mut nest.body, &mut |place| {
        if let Some(pitch) = &pitches[place.array] {
            let row = place.subscripts[0].clone().offset(reaches[place.array][0].shortfall());
            place.subscripts = vec![row.times(pitch.clone()).plus(place.subscripts[1].clone())];
        }
    });
    for (array, _) in nest.arrays.iter_mut().zip(&pitches).filter(|(_, pitch)| pitch.is_some()) {
        array.extents.pop();
    }
    let reaches = survey(&nest, false)?.reaches;
    for_each_place(&mut nest.body, &mut |place| {
        for (subscript, reach) in place.subscripts.iter_mut().zip(&reaches[place.array]) {
            *subscript = subscript.clone().offset(reach.shortfall());
        }
    });

    let Survey { reaches, stores, .. } = survey(&nest, true)?;
    if stores < most_stores / 20 && !rng.random_ratio(1, 8) {
        return None;
    }
    for (array, reaches) in nest.arrays.iter_mut().zip(reaches) {
        array.extents = reaches.iter().map(|reach| reach.most + 1 + [0, 0, 0, 1, 3].choose(rng).unwrap()).collect();
        let longest = if array.storage == Storage::Private { LONGEST_PRIVATE_ARRAY } else { LONGEST_ARRAY };
        if array.extents.iter().product::<i64>() > longest {
            return None;
        }
    }
    let short = rng.random_range(0..nest.arrays.len());
    if may_fault && let Some(extent) = nest.arrays[short].extents.choose_mut(rng) {
        *extent = (*extent - rng.random_range(1..=2)).max(1);
    }
    for array in 0..nest.arrays.len() {
        if nest.arrays[array].storage == Storage::Private {
            copy_in_and_out(&mut nest, array, &mut counters);
        } else if nest.items > 1 && nest.arrays[array].is_written {
            // A work-item that ran past the end of its part would race with the next one.
            share_out(&mut nest, array, if may_fault { 0 } else { rng.random_range(0..3) });
        }
    }
    Some(nest)
}

/// Gives each work-item a part of `array`, in one of three ways.
fn share_out(nest: &mut Nest, array: usize, way: u32) {
    let items = nest.items;
    let extent = nest.arrays[array].extents[0];
    for_each_place(&mut nest.body, &mut |place| {
        if place.array == array {
            let first = place.subscripts[0].clone();
            match way {
                0 => place.subscripts.insert(0, Int::Item),
                1 => place.subscripts[0] = Int::Item.times(Int::Constant(extent)).plus(first),
                _ => place.subscripts[0] = first.times(Int::Constant(items)).plus(Int::Item),
            }
        }
    });
    match way {
        0 => nest.arrays[array].extents.insert(0, items),
        _ => nest.arrays[array].extents[0] *= items,
    }
}

/// Fills a private array from a new buffer at the start, and copies it back at the end.
fn copy_in_and_out(nest: &mut Nest, array: usize, counters: &mut usize) {
    let extents = nest.arrays[array].extents.clone();
    let buffer = nest.arrays.len();
    nest.arrays.push(Array {
        storage: Storage::Slice,
        extents: [&[nest.items], &extents[..]].concat(),
        is_written: true,
    });
    for is_in in [true, false] {
        let own = *counters..*counters + extents.len();
        *counters = own.end;
        let private = Place { array, subscripts: own.clone().map(Int::Counter).collect() };
        let item = if nest.items > 1 { Int::Item } else { Int::Constant(0) };
        let outside = Place { array: buffer, subscripts: [vec![item], private.subscripts.clone()].concat() };
        let (to, from) = if is_in { (private, outside) } else { (outside, private) };
        let copy = own.zip(&extents).rfold(Statement::Store(to, Value::Load(from)), |inner, (counter, &extent)| {
            let (start, end) = (Int::Constant(0), Int::Constant(extent));
            let body = vec![inner];
            Statement::For(Loop {
                counter,
                start,
                end,
                is_inclusive: false,
                is_reversed: false,
                step: 1,
                body,
                stop: None,
            })
        });
        nest.body.insert(if is_in { 0 } else { nest.body.len() }, copy);
    }
}

fn for_each_place(block: &mut [Statement], visit: &mut dyn FnMut(&mut Place)) {
    fn in_value(value: &mut Value, visit: &mut dyn FnMut(&mut Place)) {
        match value {
            Value::Load(place) => visit(place),
            Value::Constant(_) => {}
            Value::Apply(_, sides) => sides.iter_mut().for_each(|side| in_value(side, visit)),
        }
    }
    for statement in block {
        let condition = match statement {
            Statement::Store(place, value) => {
                visit(place);
                in_value(value, visit);
                None
            }
            Statement::If(condition, then, otherwise) => {
                for_each_place(then, visit);
                for_each_place(otherwise, visit);
                Some(condition)
            }
            Statement::For(repeat) => {
                for_each_place(&mut repeat.body, visit);
                repeat.stop.as_mut()
            }
        };
        if let Some(Condition::WordLess(a, b)) = condition {
            in_value(a, visit);
            in_value(b, visit);
        }
    }
}

/// The values of a subscript, and zero.
#[derive(Clone, Copy, Default)]
struct Reach {
    least: i64,
    most: i64,
}

impl Reach {
    fn shortfall(self) -> i64 {
        -self.least
    }
}

struct Survey {
    /// For each dimension of each array.
    reaches: Vec<Vec<Reach>>,
    stores: u32,
    most_stores: u32,
    integer: Integer,
    arguments: Vec<i64>,
    counters: Vec<i64>,
    /// Whether the subscripts are final, so that no part of a `usize` may be negative.
    is_strict: bool,
}

impl Survey {
    fn of(nest: &Nest, counters: usize, most_stores: u32, is_strict: bool) -> Option<Self> {
        let mut survey = Self {
            reaches: nest.arrays.iter().map(|array| vec![Reach::default(); array.extents.len()]).collect(),
            stores: 0,
            most_stores,
            integer: nest.integer,
            arguments: nest.arguments.clone(),
            counters: vec![0; counters],
            is_strict,
        };
        survey.block(&nest.body)?;
        Some(survey)
    }

    fn block(&mut self, block: &[Statement]) -> Option<()> {
        block.iter().try_for_each(|statement| match statement {
            Statement::Store(place, value) => {
                self.stores += 1;
                self.place(place)?;
                self.value(value).filter(|()| self.stores <= self.most_stores)
            }
            Statement::If(condition, then, otherwise) => match self.condition(condition)? {
                Some(holds) => self.block(if holds { then } else { otherwise }),
                None => self.block(then).and(self.block(otherwise)),
            },
            Statement::For(repeat) => self.repeat(repeat),
        })
    }

    fn repeat(&mut self, repeat: &Loop) -> Option<()> {
        let range = self.ordered(&repeat.start)?..self.ordered(&repeat.end)? + i64::from(repeat.is_inclusive);
        let mut indices: Vec<i64> = range.step_by(repeat.step as usize).collect();
        if repeat.is_reversed {
            indices.reverse();
        }
        for index in indices {
            self.counters[repeat.counter] = index;
            self.block(&repeat.body)?;
            if let Some(stop) = &repeat.stop
                && self.condition(stop)? == Some(true)
            {
                break;
            }
        }
        Some(())
    }

    /// The inner option is empty where data decides.
    fn condition(&mut self, condition: &Condition) -> Option<Option<bool>> {
        match condition {
            Condition::Less(a, b) => Some(Some(self.ordered(a)? < self.ordered(b)?)),
            Condition::Unequal(a, b) => Some(Some(self.ordered(a)? != self.ordered(b)?)),
            Condition::WordLess(a, b) => self.value(a).and(self.value(b)).map(|()| None),
        }
    }

    fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Load(place) => self.place(place),
            Value::Constant(_) => Some(()),
            Value::Apply(_, sides) => sides.iter().try_for_each(|side| self.value(side)),
        }
    }

    fn place(&mut self, place: &Place) -> Option<()> {
        for (dimension, subscript) in place.subscripts.iter().enumerate() {
            for has_high_keys in [false, true] {
                let index = self.int(subscript, has_high_keys)?;
                let reach = &mut self.reaches[place.array][dimension];
                *reach = Reach { least: reach.least.min(index), most: reach.most.max(index) };
            }
        }
        Some(())
    }

    /// An integer that is compared, and so must not have wrapped.
    fn ordered(&self, int: &Int) -> Option<i64> {
        self.int(int, false).filter(|&value| value >= 0 || self.integer == Integer::I32)
    }

    fn int(&self, int: &Int, has_high_keys: bool) -> Option<i64> {
        let value = match int {
            &Int::Constant(value) => value,
            &Int::Argument(at) => self.arguments[at],
            &Int::Counter(counter) => self.counters[counter],
            Int::Item => unreachable!("arrays are shared out last"),
            Int::Key { modulus, .. } => (modulus - 1) * i64::from(has_high_keys),
            Int::Apply(IntOperation::Min, sides) => self.ordered(&sides[0])?.min(self.ordered(&sides[1])?),
            Int::Apply(operation, sides) => {
                let [a, b] = [self.int(&sides[0], has_high_keys)?, self.int(&sides[1], has_high_keys)?];
                match operation {
                    IntOperation::Add => a + b,
                    IntOperation::Sub => a - b,
                    IntOperation::Mul => a * b,
                    _ => Some(a % b).filter(|_| a >= 0)?,
                }
            }
        };
        Some(value).filter(|&value| value >= 0 || !self.is_strict || self.integer != Integer::Usize)
    }
}
