//! A chain of adaptors costs what its loop does.

use sopencl::prelude::*;
use sopencl::{Kernel, Result};

const ITEMS: usize = 2000;

/// Both kernels must give one result, and the first may take a twentieth more cycles and a tenth more LUTs.
#[track_caller]
fn assert_as_cheap<Chain, Loop>(config: &Config) -> Result<()>
where
    Chain: for<'a> Kernel<Args<'a> = (&'a [i32], &'a [i32], &'a mut [i32])>,
    Loop: for<'a> Kernel<Args<'a> = (&'a [i32], &'a [i32], &'a mut [i32])>,
{
    fn measure<K>(config: &Config) -> Result<(Vec<i32>, u64, Area)>
    where
        K: for<'a> Kernel<Args<'a> = (&'a [i32], &'a [i32], &'a mut [i32])>,
    {
        let words = |factor: i32| (0..ITEMS as i32).map(|i| i * factor % 199 - 90).collect::<Vec<_>>();
        let (design, mut out) = (sopencl::__private::compile::<K>(config)?, vec![0; ITEMS]);
        let cycles = design.verify(NdRange::single(), (&words(37), &words(101), &mut out))?.cycles();
        Ok((out, cycles, design.estimate(Target::Ecp5)))
    }
    let ((given, cycles, area), (wanted, most, largest)) = (measure::<Chain>(config)?, measure::<Loop>(config)?);
    assert_eq!(given, wanted);
    let is_as_small = area.luts <= largest.luts * 11 / 10 && area.dsps <= largest.dsps;
    assert!(cycles <= most * 21 / 20 && is_as_small, "{cycles} cycles in {area}, and not {most} in {largest}");
    Ok(())
}

macro_rules! pairs {
    ($(fn $name:ident($a:ident, $b:ident, $out:ident; lanes = $lanes:literal) $chain:block as $by_hand:block)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel(group = [1])]
            fn chain($a: &[i32], $b: &[i32], $out: &mut [i32]) $chain
            #[kernel(group = [1])]
            fn by_hand($a: &[i32], $b: &[i32], $out: &mut [i32]) $by_hand
            assert_as_cheap::<chain, by_hand>(&Config::default().lanes($lanes))
        }
    )*};
}

pairs! {
    fn a_dot_product(a, b, out; lanes = 4) {
        out[0] = a.iter().zip(b).map(|(a, b)| a * b).sum();
    } as {
        let mut sum = 0;
        for i in 0..a.len().min(b.len()) {
            sum += a[i] * b[i];
        }
        out[0] = sum;
    }

    fn a_filter_over_windows(a, b, out; lanes = 1) {
        let taps = [b[0], b[1], b[2], b[3], b[4]];
        for (window, out) in a.windows(5).zip(out) {
            *out = window.iter().zip(&taps).map(|(x, tap)| x * tap).sum();
        }
    } as {
        let taps = [b[0], b[1], b[2], b[3], b[4]];
        for i in 0..a.len().saturating_sub(4).min(out.len()) {
            let mut sum = 0;
            for k in 0..5 {
                sum += a[i + k] * taps[k];
            }
            out[i] = sum;
        }
    }

    fn a_matrix_product_over_chunks(a, b, out; lanes = 8) {
        for (row, out) in a[..1600].chunks_exact(40).zip(out[..1600].chunks_exact_mut(40)) {
            for (column, out) in b[..1600].chunks_exact(40).zip(out) {
                *out = row.iter().zip(column).map(|(a, b)| a * b).sum();
            }
        }
    } as {
        for i in 0..40 {
            for j in 0..40 {
                let mut sum = 0;
                for k in 0..40 {
                    sum += a[i * 40 + k] * b[j * 40 + k];
                }
                out[i * 40 + j] = sum;
            }
        }
    }

    fn rows_of_a_length_that_comes_at_run_time(a, b, out; lanes = 1) {
        let width = b.len() / 50;
        for (row, out) in a.chunks(width).zip(out) {
            *out = row.iter().sum();
        }
    } as {
        let width = b.len() / 50;
        assert!(width > 0);
        for i in 0..a.len().div_ceil(width).min(out.len()) {
            let mut sum = 0;
            for k in i * width..((i + 1) * width).min(a.len()) {
                sum += a[k];
            }
            out[i] = sum;
        }
    }

    fn pairs_of_neighbours(a, _b, out; lanes = 1) {
        a.chunks_exact(2).zip(out).for_each(|(pair, out)| *out = pair[0] - pair[1]);
    } as {
        for i in 0..(a.len() / 2).min(out.len()) {
            out[i] = a[2 * i] - a[2 * i + 1];
        }
    }

    fn a_compaction(a, _b, out; lanes = 1) {
        for (&kept, out) in a.iter().filter(|&&x| x > 0).zip(out) {
            *out = kept;
        }
    } as {
        let mut count = 0;
        for i in 0..a.len() {
            if a[i] > 0 {
                if count == out.len() {
                    break;
                }
                out[count] = a[i];
                count += 1;
            }
        }
    }

    fn a_compaction_with_its_output_first(a, _b, out; lanes = 1) {
        for (out, &kept) in out.iter_mut().zip(a.iter().filter(|&&x| x > 0)) {
            *out = kept;
        }
    } as {
        let mut count = 0;
        for i in 0..a.len() {
            if count == out.len() {
                break;
            }
            if a[i] > 0 {
                out[count] = a[i];
                count += 1;
            }
        }
    }

    fn a_running_sum(a, _b, out; lanes = 1) {
        let sums = a.iter().scan(0, |sum, x| { *sum += x; Some(*sum) });
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = sum);
    } as {
        let mut sum = 0;
        for i in 0..a.len().min(out.len()) {
            sum += a[i];
            out[i] = sum;
        }
    }

    fn the_largest(a, _b, out; lanes = 4) {
        out[0] = a.iter().copied().max().unwrap_or(i32::MIN);
    } as {
        let mut largest = i32::MIN;
        for i in 0..a.len() {
            largest = largest.max(a[i]);
        }
        out[0] = largest;
    }

    fn the_place_of_the_least(a, _b, out; lanes = 1) {
        out[0] = a.iter().enumerate().min_by_key(|&(_, x)| x.abs()).unwrap_or((0, &0)).0 as i32;
    } as {
        let (mut least, mut place) = (i32::MAX, 0);
        for i in 0..a.len() {
            if a[i].abs() < least {
                (least, place) = (a[i].abs(), i);
            }
        }
        out[0] = place as i32;
    }

    fn a_search(a, _b, out; lanes = 1) {
        out[0] = a.iter().position(|&x| x > 500).unwrap_or(7) as i32;
    } as {
        let mut place = 7;
        for i in 0..a.len() {
            if a[i] > 500 {
                place = i;
                break;
            }
        }
        out[0] = place as i32;
    }

    fn steps_by_hand(a, _b, out; lanes = 1) {
        let (mut rest, mut sum) = (a.iter(), 0);
        while let Some(x) = rest.next() {
            sum ^= x;
        }
        out[0] = sum;
    } as {
        let (mut at, mut sum) = (0, 0);
        while at < a.len() {
            sum ^= a[at];
            at += 1;
        }
        out[0] = sum;
    }

    fn a_key_that_repeats(a, b, out; lanes = 1) {
        for ((out, x), key) in out.iter_mut().zip(a).zip(b[..5].iter().cycle()) {
            *out = x ^ key;
        }
    } as {
        let key = &b[..5];
        for i in 0..a.len().min(out.len()) {
            out[i] = a[i] ^ key[i % 5];
        }
    }

    fn a_nest(a, b, out; lanes = 1) {
        out[0] = (0..40).flat_map(|i| (0..50).map(move |j| a[i * 50 + j] * b[j])).sum();
    } as {
        let mut sum = 0;
        for i in 0..40 {
            for j in 0..50 {
                sum += a[i * 50 + j] * b[j];
            }
        }
        out[0] = sum;
    }
}
