//! Pictures: reading and writing PNG files, and drawing one to test with.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

pub type Failure = Box<dyn std::error::Error>;

/// The pixels come line by line, and each has `CHANNELS` bytes: grey, or red, green and blue.
#[derive(Debug, PartialEq)]
pub struct Picture<const CHANNELS: usize> {
    pub width: usize,
    pub pixels: Vec<[u8; CHANNELS]>,
}

impl<const CHANNELS: usize> Picture<CHANNELS> {
    pub fn from_fn(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [u8; CHANNELS]) -> Self {
        Self { width, pixels: (0..width * height).map(|at| pixel(at % width, at / width)).collect() }
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn write(&self, path: &Path) -> Result<(), Failure> {
        let file = BufWriter::new(File::create(path)?);
        let mut encoder = png::Encoder::new(file, self.width.try_into()?, self.height().try_into()?);
        encoder.set_color(if CHANNELS == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

impl Picture<3> {
    /// Takes any kind of PNG, and ignores its transparency.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let size = reader.output_buffer_size().filter(|&bytes| bytes <= 1 << 28).ok_or("the picture is too large")?;
        let mut bytes = vec![0; size];
        let frame = reader.next_frame(&mut bytes)?;
        let colour = |pixel: &[u8]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
        let pixels = bytes[..frame.buffer_size()].chunks(frame.color_type.samples()).map(colour).collect();
        Ok(Self { width: frame.width as usize, pixels })
    }

    /// A sun with rings and a house on a chequered floor, under a smooth sky. A fine grain lies over all of it.
    pub fn test_card(width: usize, height: usize) -> Self {
        Self::from_fn(width, height, |column, line| {
            let (x, y) = (column as f32 / height as f32, line as f32 / height as f32);
            let (from_sun, from_middle) = ((x - 0.4).hypot(y - 0.3), (x - 1.2).abs());
            let colour = match () {
                _ if from_sun < 0.2 => [[240, 220, 60], [140, 30, 20]][(from_sun * 20.0) as usize % 2],
                _ if from_middle < 0.05 && (0.58..0.75).contains(&y) => [40, 30, 20],
                _ if from_middle < 0.2 && (0.45..0.75).contains(&y) => [235, 230, 215],
                _ if from_middle < y - 0.2 && y < 0.45 => [120, 30, 30],
                _ if y >= 0.75 => [[20, 60, 20], [170, 215, 120]][((x * 8.0) as usize + (y * 8.0) as usize) % 2],
                _ => [60 + (y * 90.0) as u8, 120 + (y * 50.0) as u8, 220],
            };
            let grain = ((column * 7 + line * 13) ^ (column * line)) as u8 % 16;
            colour.map(|channel| channel + grain)
        })
    }
}
