//! One argument of a launch, with its type erased.

use super::ports::Stream;
use crate::stream::Link;
use sopencl_compiler::interface::bytes;
use sopencl_compiler::interface::data::DeviceCopy;
use sopencl_compiler::interface::signature::Image;
use std::ops::Range;

/// The most elements in a buffer. The margin lets the hardware add small offsets to an index within 32 bits.
pub(crate) const LONGEST_BUFFER: usize = (u32::MAX - u16::MAX as u32) as usize;

pub struct Argument<'a> {
    pub(crate) name: &'static str,
    pub(crate) role: Role,
    pub(crate) elements: Box<dyn Elements + 'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    Input,
    Output,
    Receiver(Stream),
    Sender(Stream),
}

impl Role {
    /// Whether the argument holds results.
    pub fn is_result(self) -> bool {
        matches!(self, Self::Output | Self::Sender(_))
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Self::Receiver(_) | Self::Sender(_))
    }
}

impl<'a> Argument<'a> {
    pub fn value<T: DeviceCopy>(name: &'static str, value: T) -> Self {
        Self { name, role: Role::Value, elements: Box::new(Held::Owned(vec![value])) }
    }

    pub fn input<T: DeviceCopy>(name: &'static str, buffer: &'a [T]) -> Self {
        Self { name, role: Role::Input, elements: Box::new(Held::Shared(buffer)) }
    }

    pub fn output<T: DeviceCopy>(name: &'static str, buffer: &'a mut [T]) -> Self {
        Self { name, role: Role::Output, elements: Box::new(Held::Exclusive(buffer)) }
    }

    /// The same argument, for a run that must leave the caller's memory alone.
    pub(crate) fn for_trial(&self) -> Argument<'_> {
        Argument { name: self.name, role: self.role, elements: self.elements.lend(self.role == Role::Output) }
    }

    /// Why the hardware cannot take this argument.
    pub(crate) fn objection(&self) -> Option<String> {
        let name = self.name;
        let length = self.elements.length();
        if self.role == Role::Value {
            let wide = self.elements.first_beyond_32_bits()?;
            return Some(format!("`{name}` is {wide}, but a `usize` or `isize` must fit 32 bits; use `u64` or `i64`"));
        }
        if let Role::Receiver(stream) | Role::Sender(stream) = self.role {
            return (stream.item_bytes == 0).then(|| format!("the items of `{name}` have no bits; send a `bool`"));
        }
        (length > LONGEST_BUFFER).then(|| format!("`{name}` has {length} elements, and the limit is {LONGEST_BUFFER}"))
    }
}

/// The elements of a buffer, the items of a stream, or a value as one element.
pub(crate) trait Elements {
    fn length(&self) -> usize;
    /// As text, the first element with a `usize` or an `isize` that does not fit 32 bits.
    fn first_beyond_32_bits(&self) -> Option<String>;
    fn image(&self) -> Image;
    /// Does nothing to elements that are only shared.
    fn overwrite(&mut self, image: &[u8]);
    /// The first index at which two images of these elements differ, and both values as text.
    fn first_difference(&self, images: [&[u8]; 2]) -> Option<(usize, [String; 2])>;
    fn lend(&self, as_copy: bool) -> Box<dyn Elements + '_>;
    fn view(&mut self) -> View;
    /// The channel through which a native run reaches a stream.
    fn link(&self) -> Option<Link> {
        None
    }
}

enum Held<'a, T> {
    Owned(Vec<T>),
    Shared(&'a [T]),
    Exclusive(&'a mut [T]),
}

impl<T> Held<'_, T> {
    fn as_slice(&self) -> &[T] {
        match self {
            Self::Owned(elements) => elements,
            Self::Shared(elements) => elements,
            Self::Exclusive(elements) => elements,
        }
    }

    fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        match self {
            Self::Owned(elements) => Some(elements),
            Self::Shared(_) => None,
            Self::Exclusive(elements) => Some(elements),
        }
    }
}

impl<T: DeviceCopy> Elements for Held<'_, T> {
    fn length(&self) -> usize {
        self.as_slice().len()
    }

    fn first_beyond_32_bits(&self) -> Option<String> {
        self.as_slice().iter().find(|element| !bytes::fits_32_bits(*element)).map(bytes::show)
    }

    fn image(&self) -> Image {
        bytes::to_bytes(self.as_slice())
    }

    fn overwrite(&mut self, image: &[u8]) {
        if let Some(elements) = self.as_mut_slice() {
            bytes::from_bytes(image, elements);
        }
    }

    fn first_difference(&self, images: [&[u8]; 2]) -> Option<(usize, [String; 2])> {
        let decoded = images.map(|image| {
            let mut elements = self.as_slice().to_vec();
            bytes::from_bytes(image, &mut elements);
            elements
        });
        let index = bytes::first_difference(&decoded[0], &decoded[1])?;
        Some((index, decoded.map(|elements| bytes::show(&elements[index]))))
    }

    fn lend(&self, as_copy: bool) -> Box<dyn Elements + '_> {
        Box::new(if as_copy { Held::Owned(self.as_slice().to_vec()) } else { Held::Shared(self.as_slice()) })
    }

    fn view(&mut self) -> View {
        let start = self.as_mut_slice().map(<[T]>::as_mut_ptr).unwrap_or_else(|| self.as_slice().as_ptr().cast_mut());
        View::new(start, self.length())
    }
}

/// Where an argument's elements lie in host memory during a native run.
#[derive(Clone, Copy)]
pub struct View {
    start: *mut (),
    length: usize,
    pub(crate) element_bytes: usize,
    pub(crate) align: usize,
}

impl View {
    pub(crate) fn new<T>(start: *mut T, length: usize) -> Self {
        Self { start: start.cast(), length, element_bytes: size_of::<T>(), align: align_of::<T>() }
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.length * self.element_bytes
    }

    /// A value, or a buffer as an array.
    #[inline(always)]
    pub fn whole<T>(&self) -> *mut T {
        self.start as *mut T
    }

    #[inline(always)]
    pub fn slice<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.whole(), self.length)
    }
}
