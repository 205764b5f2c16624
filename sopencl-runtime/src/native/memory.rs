//! The memory that work-items share, found by address, and the errors about it.

use super::shadow::{Access, Finding, Record, Shadow};
use super::state::{State, abort};
use super::watch::Spot;
use super::work::Traffic;
use crate::arguments::View;
use sopencl_compiler::interface::data::DeviceCopy;
use sopencl_compiler::interface::sums::Variant;
use sopencl_compiler::interface::types::Type;
use sopencl_compiler::{Error, ErrorKind, front};
use std::any::Any;
use std::cell::UnsafeCell;
use std::rc::Rc;

/// The most bytes in one local variable.
const LARGEST_LOCAL: usize = 4 << 20;

/// A buffer or a local variable.
pub(super) struct Region {
    pub name: &'static str,
    start: usize,
    end: usize,
    /// The bytes from one index to the next, in each dimension that messages show.
    strides: Vec<usize>,
    /// Bytes that nothing need write, and the size of the element that has them.
    padding: (usize, usize),
    /// None where nothing can write.
    shadow: Option<Shadow>,
    /// None on chip.
    traffic: Option<Traffic>,
}

/// The storage of a local variable, which each group in turn takes over.
pub(super) struct Local {
    /// The declaration, the calls that led to it, and the task.
    key: (u64, u64, u64),
    storage: Rc<dyn Any>,
}

impl Region {
    pub fn buffer(name: &'static str, view: &View, is_mutable: bool, bus_bits: u32) -> Self {
        let addresses = view.addresses();
        let shadow = is_mutable.then(|| Shadow::new(addresses.len(), view.align, false));
        Self {
            name,
            start: addresses.start,
            end: addresses.end,
            strides: vec![view.element_bytes],
            padding: (0, 1),
            shadow,
            traffic: Some(Traffic::new(addresses.len(), bus_bits)),
        }
    }

    fn local(name: &'static str, view: &View, mut ty: &Type) -> Self {
        let addresses = view.addresses();
        let mut bytes = addresses.len();
        let mut strides = Vec::new();
        while let Type::Array(element, length @ 1..) = ty {
            bytes /= length;
            strides.push(bytes);
            ty = element;
        }
        let padding = (bytes.saturating_sub(data_bytes(ty)), bytes);
        let shadow = Some(Shadow::new(addresses.len(), view.align, true));
        Self { name, start: addresses.start, end: addresses.end, strides, padding, shadow, traffic: None }
    }

    /// The element that holds the byte at `offset`, as in `tile[2][5]`.
    fn element(&self, mut offset: usize) -> String {
        self.strides.iter().fold(self.name.to_owned(), |text, stride| {
            let index = offset / stride;
            offset %= stride;
            format!("{text}[{index}]")
        })
    }

    /// Whether so many unwritten bytes in a read may all be padding, as after a struct was written field by field.
    fn may_be_padding(&self, unwritten: usize, read: usize) -> bool {
        let (padding, element) = self.padding;
        unwritten < read && unwritten <= read.div_ceil(element) * padding
    }
}

/// A lower bound on the bytes of a host value that are not padding.
fn data_bytes(ty: &Type) -> usize {
    match ty {
        Type::Array(element, length) => data_bytes(element) * length,
        Type::Record(record) if ty.is_sum() => {
            let payload =
                |variant: &Variant| variant.fields.iter().map(|&(_, at)| data_bytes(&record.fields[at].ty)).sum();
            ty.variants().iter().map(payload).max().unwrap_or(0)
        }
        Type::Record(record) => record.fields.iter().map(|field| data_bytes(&field.ty)).sum(),
        _ => ty.size(),
    }
}

impl State {
    /// Checks and records an access, if it is to shared memory.
    pub(super) fn access(&mut self, address: usize, bytes: usize, access: Access, spot: &'static Spot) {
        let mut regions = &mut *self.regions;
        while let [region, rest @ ..] = regions {
            if region.start <= address && address < region.end {
                self.work.items += (self.accesses == 0) as u64;
                self.accesses += 1;
                if let Some(traffic) = &mut region.traffic {
                    traffic.record(address - region.start, access, &mut self.work);
                }
                let Some(shadow) = &mut region.shadow else { return };
                let now = Record { epoch: self.clock.epoch, item: self.item.number, spot: Some(spot) };
                if let Some(finding) = shadow.record(address - region.start, bytes, access, now, self.clock) {
                    self.report(finding, address, bytes, access, spot);
                }
                return;
            }
            regions = rest;
        }
    }

    pub(super) fn read_scalar(&mut self, address: usize, spot: &'static Spot) {
        self.access_scalar(address, Access::Read, spot);
    }

    /// Records an access to a scalar whose size is unknown: as little as the shadow tells apart.
    pub(super) fn access_scalar(&mut self, address: usize, access: Access, spot: &'static Spot) {
        if let Some(region) = self.region_at(address) {
            let bytes = region.shadow.as_ref().map_or(1, |shadow| shadow.grain_at(address));
            self.access(address, bytes, access, spot);
        }
    }

    pub(super) fn region_at(&self, address: usize) -> Option<&Region> {
        self.regions.iter().find(|region| (region.start..region.end).contains(&address))
    }

    #[cold]
    fn report(&mut self, finding: Finding, address: usize, read: usize, access: Access, spot: &Spot) {
        let Some(region) = self.region_at(address) else { return };
        let me = self.describe(self.item.number);
        match finding {
            Finding::Race { offset, other, verb } => {
                let action = match access {
                    Access::Read => "reads",
                    Access::Write(_) | Access::Update => "writes",
                    Access::Atomic => "atomically updates",
                };
                let (gap, remedy) = if other.epoch < self.clock.group_start {
                    ("from another group", "groups run in no promised order, so use atomics or separate launches")
                } else {
                    ("with no barrier between", "add a `barrier()`, or use atomics")
                };
                let message = format!(
                    "data race: {me} {action} `{}`, which {} {verb} at {} {gap}; {remedy}",
                    region.element(offset),
                    self.describe(other.item),
                    other.spot.unwrap_or(spot).site
                );
                abort(Error::at(ErrorKind::DataRace, spot.site, message));
            }
            Finding::Unwritten { bytes, .. } if self.unwritten.is_some() || region.may_be_padding(bytes, read) => {}
            Finding::Unwritten { offset, .. } => {
                let message = format!(
                    "{me} reads unwritten local memory at `{}`; it starts each group unwritten, so write it first",
                    region.element(offset)
                );
                self.unwritten = Some(Error::at(ErrorKind::UnwrittenLocal, spot.site, message));
            }
        }
    }

    /// The group's instance of the local variable that is declared at `spot`.
    pub(super) fn local<T: DeviceCopy>(&mut self, spot: &'static Spot) -> *mut T {
        self.observe_group();
        let key = (spot.id, self.call.path, self.task);
        let mut candidates = self.locals.iter().filter(|local| local.key == key);
        if let Some(storage) = candidates.find_map(|local| local.storage.downcast_ref::<UnsafeCell<T>>()) {
            return storage.get();
        }
        if size_of::<T>() > LARGEST_LOCAL {
            let message = format!("`{}` is over {} MiB, too large for local memory", spot.name, LARGEST_LOCAL >> 20);
            abort(Error::at(ErrorKind::Unsupported, spot.site, message));
        }
        self.new_local(key, spot.name)
    }

    /// Frees the local variables of a task that has ended.
    pub(super) fn drop_locals(&mut self, task: u64) {
        for local in self.locals.extract_if(.., |local| local.key.2 == task) {
            let start = Rc::as_ptr(&local.storage).addr();
            self.regions = std::mem::take(&mut self.regions).into_iter().filter(|it| it.start != start).collect();
        }
    }

    /// Apart from [`Self::local`], whose stack frame must not hold a `T` of any size.
    #[inline(never)]
    fn new_local<T: DeviceCopy>(&mut self, key: (u64, u64, u64), name: &'static str) -> *mut T {
        let storage = Rc::new(UnsafeCell::new(front::sample::<T>()));
        let start = storage.get();
        self.locals.push(Local { key, storage });
        let region = Region::local(name, &View::new(start, 1), &T::device_type());
        self.regions = std::mem::take(&mut self.regions).into_iter().chain([region]).collect();
        start
    }
}
