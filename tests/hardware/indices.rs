//! Indices that agree in their low 32 bits, or that wrap where their access is not made.

use sopencl::{Result, prelude::*};

const FAR: usize = 1 << 32;

/// The second lane has no work-item, and its index wraps. The first lane's load shares its port.
#[test]
fn lanes_wider_than_the_group_read_only_their_buffer() -> Result<()> {
    #[kernel]
    fn mark(pairs: &[[i16; 2]], marks: &mut [i64]) {
        let group = group_id(1) * num_groups(0) + group_id(0);
        let item = local_id(1) * local_size(0) + local_id(0);
        let sum = (pairs[global_id(0)][group] as u16).wrapping_add(pairs[global_id(0) + 1][1 - item] as u16);
        marks[group * 48 + sum as usize % 24 * 2 + item] = 1;
    }
    let (pairs, mut marks) = ([[1, 2], [3, 4], [5, 6]], [0; 96]);
    mark::compile(&Config::default().lanes(2))?.verify(NdRange::new([2, 2], [1, 2]), (&pairs, &mut marks))?;
    assert_eq!(marks.iter().sum::<i64>(), 4);
    Ok(())
}

#[test]
fn a_load_that_is_not_made_does_not_move_its_neighbour() -> Result<()> {
    #[kernel]
    fn near_or_far(words: &[u32], triples: &[[u8; 3]], out: &mut [u32]) {
        let (near, far) = (global_id(0), global_id(0) + FAR + 1);
        out[near] = words[near] + u32::from(triples[near][2]);
        if far < words.len() + triples.len() {
            out[near] = words[far] + u32::from(triples[far][0]);
        }
    }
    let mut out = [0; 2];
    let arguments = (&[10, 20][..], &[[1, 2, 3], [4, 5, 6]][..], &mut out[..]);
    near_or_far::compile(&Config::default())?.verify(NdRange::over(2), arguments)?;
    assert_eq!(out, [13, 26]);
    Ok(())
}

#[test]
fn a_store_that_is_not_made_does_not_replace_its_neighbour() -> Result<()> {
    #[kernel]
    fn near_or_far(wide: u64, out: &mut [u32]) {
        let i = global_id(0);
        out[2 * i] = 1;
        if wide == 1 {
            out[2 * i + FAR] = 2;
        } else if wide == 2 {
            out[2 * i + FAR + 1] = 3;
        }
    }
    let mut out = [0; 4];
    near_or_far::compile(&Config::default())?.verify(NdRange::over(2), (0, &mut out))?;
    assert_eq!(out, [1, 0, 1, 0]);
    Ok(())
}

/// A buffer of pixels may have more than 2³² bytes, which is too many to simulate.
#[test]
fn a_word_is_passed_on_only_to_a_load_of_that_very_word() -> Result<()> {
    #[kernel(group = [1])]
    fn blend<const GAP: usize>(n: u32, pixels: &mut [[u8; 4]]) {
        for i in 0..n as usize {
            pixels[i + GAP][0] = pixels[i][0] ^ 1;
        }
    }
    let loads_in_the_loop = |design: String| design.lines().any(|line| line.contains("the accesses to `pixels`"));
    assert!(!loads_in_the_loop(blend::<1>::compile(&Config::default())?.report().to_string()));
    assert!(loads_in_the_loop(blend::<{ 1 + FAR / 4 }>::compile(&Config::default())?.report().to_string()));
    Ok(())
}
