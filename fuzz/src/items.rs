//! The items of the generated streams that are no plain numbers, each with a way from a word and back.
//!
//! They are here so that rustc builds them once, and not for every case.

use sopencl::prelude::*;
use sopencl::stream::Beat;

/// With padding.
#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Sample {
    pub channel: u8,
    pub level: i32,
    pub is_clipped: bool,
}

#[device]
#[derive(Clone, Copy, DeviceCopy)]
pub enum Command {
    Idle,
    Step(i8),
    Move { x: u16, y: u32 },
}

macro_rules! items {
    ($($ty:ty: $pack:ident($word:ident) $packed:block $unpack:ident($item:ident) $unpacked:block)*) => {$(
        #[device]
        pub fn $pack($word: u32) -> $ty $packed

        #[device]
        pub fn $unpack($item: $ty) -> u32 $unpacked
    )*};
}

items! {
    u64: to_long(word) { (word as u64) << 29 ^ word as u64 }
        of_long(item) { (item >> 31) as u32 ^ item as u32 }
    [u8; 3]: to_pixel(word) { [word as u8, (word >> 8) as u8, (word >> 13) as u8] }
        of_pixel(item) { item[0] as u32 | (item[1] as u32) << 8 | (item[2] as u32) << 16 }
    [u32; 5]: to_row(word) { [word, !word, word >> 1, 7, word << 3] }
        of_row(item) { item[0] ^ item[1] << 1 ^ item[2] ^ item[3] ^ item[4] }
    Option<u16>: to_option(word) { if word & 3 == 1 { None } else { Some(word as u16) } }
        of_option(item) { item.unwrap_or(9) as u32 }
    Sample: to_sample(word) { Sample { channel: (word >> 3) as u8, level: word as i32, is_clipped: word & 2 == 0 } }
        of_sample(item) { (item.channel as u32) << 9 ^ item.level as u32 ^ item.is_clipped as u32 }
    Command: to_command(word) {
            match word & 3 {
                0 => Command::Idle,
                1 => Command::Step((word >> 2) as i8),
                _ => Command::Move { x: (word >> 1) as u16, y: !word },
            }
        }
        of_command(item) {
            match item {
                Command::Idle => 5,
                Command::Step(step) => step as u32,
                Command::Move { x, y } => x as u32 ^ y,
            }
        }
    Beat<u8>: to_byte_beat(word) { Beat { data: word as u8, last: word & 6 == 2, user: word & 9 == 1 } }
        of_byte_beat(item) { (item.data as u32) << 2 | (item.user as u32) << 1 | item.last as u32 }
    Beat<Sample>: to_sample_beat(word) { Beat { data: to_sample(word), last: word & 5 == 0, user: word & 8 == 0 } }
        of_sample_beat(item) { of_sample(item.data) << 2 | (item.user as u32) << 1 | item.last as u32 }
}
