//! Streams as arguments. The items of each have the image that a buffer of them would have.

use super::argument::{Argument, Elements, Role, View};
use crate::stream::{Link, QueueRole, Receiver, Sender, Shared};
use sopencl_compiler::interface::bytes;
use sopencl_compiler::interface::data::{Data, DeviceCopy};
use sopencl_compiler::interface::signature::Image;
use std::collections::VecDeque;

/// What a kernel can take by value: data, or an end of a channel.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "use integers, floats, `bool`, arrays, tuples, `Option`, or a type with `#[derive(DeviceCopy)]`"
)]
pub trait Parameter: Sized {
    fn into_argument(self, name: &'static str) -> Argument<'static>;

    /// # Safety
    /// `view` must be that of a live argument that [`Self::into_argument`] gave.
    unsafe fn from_view(view: &View) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Parameter for T {
    fn into_argument(self, name: &'static str) -> Argument<'static> {
        Argument::value(name, self)
    }

    #[inline(always)]
    unsafe fn from_view(view: &View) -> Self {
        // SAFETY: the view is of one `T`.
        unsafe { view.whole::<T>().read() }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Parameter for Receiver<T> {
    fn into_argument(self, name: &'static str) -> Argument<'static> {
        let port = Port::new(self.into_items(), None);
        Argument { name, role: Role::Receiver(Stream::of::<T>()), elements: Box::new(port) }
    }

    unsafe fn from_view(view: &View) -> Self {
        // SAFETY: the view is of a port's queue.
        Self::onto(unsafe { &*view.whole() })
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Parameter for Sender<T> {
    fn into_argument(self, name: &'static str) -> Argument<'static> {
        let port = Port::new(VecDeque::new(), Some(self));
        Argument { name, role: Role::Sender(Stream::of::<T>()), elements: Box::new(port) }
    }

    unsafe fn from_view(view: &View) -> Self {
        // SAFETY: the view is of a port's queue.
        Self::onto(unsafe { &*view.whole() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stream {
    pub item_bytes: usize,
    pub is_beat: bool,
}

impl Stream {
    fn of<T: Data>() -> Self {
        let ty = T::device_type();
        Self { item_bytes: ty.size(), is_beat: ty.beat_data().is_some() }
    }
}

struct Port<T> {
    /// What the kernel has yet to receive, or has sent.
    queue: Shared<VecDeque<T>>,
    /// Where the results go.
    caller: Option<Sender<T>>,
}

impl<T: DeviceCopy> Port<T> {
    fn new(items: VecDeque<T>, caller: Option<Sender<T>>) -> Self {
        Self { queue: Shared::new(QueueRole::Port, items), caller }
    }
}

impl<T: DeviceCopy> Elements for Port<T> {
    fn length(&self) -> usize {
        self.queue.lock().items.len()
    }

    fn first_beyond_32_bits(&self) -> Option<String> {
        None
    }

    fn image(&self) -> Image {
        bytes::to_bytes(self.queue.lock().items.make_contiguous())
    }

    /// Ends the caller's stream too.
    fn overwrite(&mut self, image: &[u8]) {
        if let Some(caller) = self.caller.take() {
            caller.send_all(decode(image));
        }
    }

    fn first_difference(&self, images: [&[u8]; 2]) -> Option<(usize, [String; 2])> {
        let [a, b] = images.map(decode::<T>);
        let shorter = (a.len() != b.len()).then(|| a.len().min(b.len()));
        let index = bytes::first_difference(&a, &b).or(shorter)?;
        Some((index, [a, b].map(|items| items.get(index).map_or_else(|| "missing".to_owned(), bytes::show))))
    }

    fn lend(&self, _: bool) -> Box<dyn Elements + '_> {
        Box::new(Self::new(self.queue.lock().items.clone(), None))
    }

    fn view(&mut self) -> View {
        View::new(&raw mut self.queue, 1)
    }

    fn link(&self) -> Option<Link> {
        Some(self.queue.link())
    }
}

fn decode<T: DeviceCopy>(image: &[u8]) -> Vec<T> {
    let mut items = vec![T::take_words(&mut std::iter::empty()); image.len() / T::device_type().size().max(1)];
    bytes::from_bytes(image, &mut items);
    items
}
