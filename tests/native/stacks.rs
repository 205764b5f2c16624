//! Large groups and large private arrays.

use crate::assert_fails;
use sopencl::Result;
use sopencl::prelude::*;
use std::thread;

#[kernel(group = [N])]
fn mirror<const N: usize>(y: &mut [u32]) {
    #[local]
    let mut tile: [u32; N];
    tile[local_id(0)] = global_id(0) as u32;
    barrier();
    y[global_id(0)] = tile[N - 1 - local_id(0)];
}

fn mirrored(items: u32, group: u32) -> Vec<u32> {
    (0..items).map(|item| item ^ (group - 1)).collect()
}

/// As `cargo test` does on a machine with many cores.
#[test]
fn twelve_runs_of_the_largest_group_at_once() {
    let run = || {
        let mut y = vec![0; 8 * 4096];
        mirror::<4096>::run_native(NdRange::new(y.len(), 4096), (&mut y,)).unwrap();
        assert_eq!(y, mirrored(8 * 4096, 4096));
    };
    thread::scope(|scope| (0..12).for_each(|_| drop(scope.spawn(run))));
}

/// Runs itself again, in a process that has the limit.
#[test]
#[cfg(target_os = "linux")]
fn groups_of_256_verify_in_four_gigabytes_of_addresses() {
    const MARK: &str = "SOPENCL_TEST_IS_LIMITED";
    if std::env::var_os(MARK).is_none() {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -v 4000000 && exec "$0" in_four_gigabytes"#]).arg(std::env::current_exe().unwrap());
        let output = shell.env(MARK, "1").output().unwrap();
        return assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
    }
    let run = || {
        let mut y = vec![0; 512];
        let design = mirror::<256>::compile(&Config::default()).unwrap();
        design.verify(NdRange::new(512, 256), (&mut y,)).unwrap();
        assert_eq!(y, mirrored(512, 256));
    };
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(run))));
}

#[device]
fn through_a_large_array(word: u32) -> u32 {
    let mut scratch = [0; 1 << 20];
    scratch[word as usize] = word;
    barrier();
    scratch[word as usize] + scratch[word as usize + 1]
}

#[kernel(group = [4])]
fn deep(y: &mut [u32]) {
    let mut own = [0; 1000];
    own[999 - local_id(0)] = y[global_id(0)];
    let kept = &mut own[999 - local_id(0)];
    barrier();
    // Only the second group goes deep, so the first tells nothing of how much stack is needed.
    if group_id(0) == 1 {
        *kept += through_a_large_array(*kept);
    }
    barrier();
    y[global_id(0)] = 1000 / *kept;
}

#[test]
fn private_arrays_and_references_to_them_last_across_barriers() -> Result<()> {
    let mut y = [1, 2, 4, 5, 10, 20, 25, 50];
    deep::run_native(NdRange::new(8, 4), (&mut y,))?;
    assert_eq!(y, [1000, 500, 250, 200, 50, 25, 20, 10]);
    Ok(())
}

#[test]
fn a_fault_ends_the_work_items_that_wait_at_any_depth() {
    let result = deep::run_native(NdRange::new(8, 4), (&mut [1, 1, 1, 1, 1, 1, 1 << 20, 1],));
    assert_fails(result, ErrorKind::OutOfBounds, &["work-item 6"]);
}
