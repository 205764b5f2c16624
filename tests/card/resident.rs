//! Buffers that stay on the card.

use crate::common::*;
use crate::lud::{B, lud_diagonal, lud_internal, lud_perimeter};
use crate::sea::Sea;
use crate::solver;
use sopencl::{Result, prelude::*};
use std::sync::Mutex;

#[test]
fn a_buffer_crosses_the_link_once_each_way() -> Result<()> {
    let (board, n) = (Board::new(Card::src6()), 1001);
    let (design, x, y) = (accumulate::compile(&on_src6(Auto))?, words(n, 1), words(n, 2));
    let (on_card, mut sums) = (board.buffer(&x[..]), board.buffer(&y[..]));
    assert_eq!(design.verify_on(&board, NdRange::over(n), (&on_card, &mut sums))?.bytes_read(), 2 * 4008);
    let again = design.testbench().random_stalls(1).simulate_on(&board, NdRange::over(n), (&on_card, &mut sums))?;
    assert_eq!((again.bytes_read(), again.bytes_written()), (0, 0));
    let mixed = design.verify_on(&board, NdRange::over(n), (&x, &mut sums))?;
    assert_explains(&mixed, "streamed in");

    let faulty = design.simulate_on(&board, NdRange::over(n + 1), (&on_card, &mut sums));
    assert_fails(faulty, ErrorKind::OutOfBounds, "common.rs");
    assert_eq!(sums.read()?, Vec::from_iter(x.iter().zip(y).map(|(x, y)| x.wrapping_mul(3).wrapping_add(y))));
    assert_eq!((on_card.read()?, board.link_bytes()), (x, 4 * 4008));
    Ok(())
}

#[kernel]
fn increment(first: usize, y: &mut [u32]) {
    y[first + global_id(0)] += 1;
}

#[test]
fn a_launch_may_touch_any_part_of_a_buffer() -> Result<()> {
    for mode in [Staged, Stream, DualStream, Gather, Auto] {
        let (board, design) = (Board::new(Card::src6()), increment::compile(&on_src6(mode))?);
        for parts in [[0..100, 4000..4100], [4900..5000, 0..1], [2500..2501, 7..7], [0..0, 1..4999]] {
            let (mut y, mut expected) = (board.buffer(vec![1; 5000]), vec![1; 5000]);
            for part in parts {
                design.verify_on(&board, NdRange::over(part.len()), (part.start, &mut y))?;
                expected[part].iter_mut().for_each(|word| *word += 1);
            }
            assert_eq!(y.read()?, expected);
        }
    }
    Ok(())
}

#[kernel(group = [1])]
fn add_up(x: &[u32], gain: &u32, total: &mut u32) {
    for x in x {
        *total += x * gain;
    }
}

#[test]
fn a_single_element_may_cross_the_link_or_stay() -> Result<()> {
    for mode in [Staged, Stream, DualStream, Gather, Auto] {
        let (board, design, mut total) = (Board::new(Card::src6()), add_up::compile(&on_src6(mode))?, 1);
        design.verify(NdRange::single(), (&[1, 2, 3], &10, &mut total))?;
        let mut resident = board.buffer([total]);
        design.verify_on(&board, NdRange::single(), (&[4, 5], &100, &mut resident))?;
        assert_eq!((total, resident.read()?), (61, vec![961]));
        let two = design.simulate_on(&board, NdRange::single(), (&[4], &1, &mut board.buffer([0u32; 2])));
        assert_fails(two, ErrorKind::Launch, "not as long");
    }
    Ok(())
}

#[test]
fn a_dropped_buffer_makes_room() -> Result<()> {
    let card = small_card().banks(2);
    let (board, design) = (Board::new(card.clone()), add::compile(&Config::default().card(card))?);
    let (a, mut b, mut c) = (board.buffer(vec![1; 1000]), board.buffer(vec![0; 1000]), board.buffer(vec![0; 1000]));
    design.verify_on(&board, NdRange::over(1000), (&a, &a, &mut b))?;
    assert_fails(design.verify_on(&board, NdRange::over(1000), (&b, &b, &mut c)), ErrorKind::Launch, "resident");
    drop(a);
    design.verify_on(&board, NdRange::over(999), (&b, &b, &mut c))?;
    assert_eq!(c.read()?[997..], [4, 4, 0]);

    let (other, mut empty) = (Board::new(Card::src6()), board.buffer([]));
    design.verify_on(&board, NdRange::over(0), (&b, &b, &mut empty))?;
    assert!(empty.read()?.is_empty());
    assert_fails(design.simulate_on(&other, NdRange::over(1), (&[1], &[1], &mut [0])), ErrorKind::Launch, "card");
    let stranger = other.buffer([1]);
    assert_fails(design.simulate_on(&board, NdRange::over(1), (&stranger, &b, &mut c)), ErrorKind::Launch, "another");
    Ok(())
}

#[test]
fn a_progress_callback_may_use_the_board_but_not_launch_on_it() -> Result<()> {
    let (board, design, range) = (Board::new(Card::src6()), accumulate::compile(&on_src6(Auto))?, NdRange::over(2));
    let mut earlier = board.buffer([1, 2]);
    design.simulate_on(&board, range, (&[10, 20], &mut earlier))?;
    let earlier = Mutex::new(Some(earlier));
    let bench = design.testbench().progress(|_| {
        assert!(board.seconds() > 0.0 && board.link_bytes() > 0);
        assert_fails(design.simulate_on(&board, range, (&[0; 2], &mut [0; 2])), ErrorKind::Launch, "middle");
        if let Some(dropped) = earlier.lock().unwrap().take() {
            assert_eq!(dropped.read().unwrap(), [11, 22]);
        }
    });
    bench.verify_on(&board, range, (&[3, 4], &mut [5, 6]))?;
    assert!(earlier.lock().unwrap().is_none());
    design.verify_on(&board, range, (&[3, 4], &mut [5, 6])).map(drop)
}

#[test]
fn the_three_kernels_of_lu_share_one_matrix() -> Result<()> {
    let (board, config, n) = (Board::new(Card::src6()), on_src6(Auto), 3 * B);
    let (diagonal, perimeter, internal) =
        (lud_diagonal::compile(&config)?, lud_perimeter::compile(&config)?, lud_internal::compile(&config)?);
    let entry = |(at, word): (usize, u32)| if at % (n + 1) == 0 { 2.0 * n as f32 } else { (word % 100) as f32 / 100.0 };
    let mut expected: Vec<f32> = words(n * n, 1).into_iter().enumerate().map(entry).collect();
    let mut matrix = board.buffer(&expected[..]);
    for at in (0..n).step_by(B) {
        let rest = n - at - B;
        diagonal.simulate_on(&board, NdRange::new(B, B), (&mut matrix, n, at))?;
        perimeter.simulate_on(&board, NdRange::new(2 * rest, 2 * B), (&mut matrix, n, at))?;
        internal.simulate_on(&board, NdRange::new([rest, rest], [B, B]), (&mut matrix, n, at))?;
    }
    for (k, row) in (0..n).flat_map(|k| (k + 1..n).map(move |row| (k, row))) {
        expected[row * n + k] /= expected[k * n + k];
        (k + 1..n).for_each(|col| expected[row * n + col] -= expected[row * n + k] * expected[k * n + col]);
    }
    assert_eq!((matrix.read()?, board.link_bytes() as usize), (expected, 2 * 4 * n * n));
    Ok(())
}

#[test]
fn conjugate_gradients_send_each_vector_once() -> Result<()> {
    let (board, sea) = (Board::new(Card::src6()), Sea::new(8));
    let solution = solver::solve(&board, &on_src6(Auto), &sea)?;
    assert!(solver::relative_residual(&sea, &solution.x)? < 2.0 * solver::TOLERANCE);
    let (vector, sums) = (8 * 8 * 8, 8 * crate::kernels::PARTIAL_SUMS);
    assert_eq!(board.link_bytes() as usize, 9 * vector + solution.launches / 3 * sums);
    assert!(solution.iterations > 5);
    Ok(())
}
