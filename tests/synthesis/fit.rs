//! The smaller devices, what the report says when a design does not fit, and where tables go.

use sopencl::{Result, prelude::*};
use std::fs;

#[kernel]
fn polynomial(c: [f32; 12], x: &mut [f32]) {
    let at = x[global_id(0)];
    let mut sum = c[0];
    #[unroll]
    for k in 1..12 {
        sum = sum * at + c[k];
    }
    x[global_id(0)] = sum;
}
const PRODUCT_LINE: u32 = line!() - 4;

#[test]
fn the_report_names_what_runs_out_and_a_setting_that_mends_it() -> Result<()> {
    let config = Config::default().target(Target::Ecp5_25k);
    let design = polynomial::compile(&config)?;
    let (report, dsps) = (design.report().to_string(), design.estimate(Target::Ecp5_25k).dsps);
    let expected = [
        "does not fit the Lattice ECP5-25k".into(),
        format!("It needs {dsps} DSPs, {} more than the 28 there are.", dsps - 28),
        format!(
            "{dsps} in the float products at {}:{PRODUCT_LINE}: set `unit_limit(UnitKind::FloatMultiply, 1)`",
            file!()
        ),
        "it would fit `Target::Ecp5_45k`".into(),
    ];
    for sentence in &expected {
        assert!(report.contains(sentence), "no {sentence:?} in {report}");
    }
    assert!(report.matches("It needs").count() == 1, "{report}");

    let dir = tempfile::tempdir().unwrap();
    design.export(&dir)?;
    let page = fs::read_to_string(dir.path().join("polynomial.html")).unwrap();
    assert!(page.contains(&expected[1]) && page.contains(&format!("float products at line {PRODUCT_LINE}")));

    for mended in [config.clone().unit_limit(UnitKind::FloatMultiply, 1), config.target(Target::Ecp5_45k)] {
        assert!(!polynomial::compile(&mended)?.report().to_string().contains("does not fit"));
    }
    Ok(())
}

#[test]
fn the_report_names_the_arrays_and_buffers_that_take_the_block_rams() -> Result<()> {
    #[kernel(group = [1])]
    fn gather(table: &[u32], keys: &mut [u32]) {
        let mut seen = [0u32; 1 << 15];
        for key in keys {
            seen[*key as usize % (1 << 15)] += 1;
            *key = table[seen[*key as usize / 7 % (1 << 15)] as usize];
        }
    }
    let config = Config::default().target(Target::Artix7_35T).cache_bytes(128 << 10);
    let report = gather::compile(&config)?.report().to_string();
    let (_, shortage) = report.split_once("more than the 100 there are.").unwrap_or_else(|| panic!("{report}"));
    let line = |part: &str| shortage.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("{report}"));
    assert!(line("the array `seen`").contains("make the array smaller"));
    assert!(line("the ports of `table`").contains("set `cache_bytes("));
    Ok(())
}

#[test]
fn the_vendors_script_suggests_a_part_of_the_target() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    polynomial::compile(&Config::default().target(Target::Artix7_100T))?.export(&dir)?;
    assert!(fs::read_to_string(dir.path().join("polynomial_vivado.tcl")).unwrap().contains("-tclargs xc7a100t"));
    Ok(())
}

const SCRAMBLE: [u8; 256] = {
    let (mut table, mut state, mut at) = ([0; 256], 1u32, 0);
    while at < 256 {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        table[at] = (state >> 24) as u8;
        at += 1;
    }
    table
};

/// Sixteen reads of a table of 2 Kbit, which Yosys by itself would make of LUTs.
#[kernel]
fn substitute<const SCRATCH: usize>(words: &mut [u32]) {
    let mut scratch = [0u32; SCRATCH];
    let mut word = words[global_id(0)];
    scratch[word as usize % SCRATCH] = word;
    for _ in 0..4 {
        let [a, b, c, d] = word.rotate_left(3).to_le_bytes();
        word = u32::from_le_bytes([
            SCRAMBLE[a as usize],
            SCRAMBLE[b as usize],
            SCRAMBLE[c as usize],
            SCRAMBLE[d as usize],
        ]);
    }
    words[global_id(0)] = word ^ scratch[word as usize % SCRATCH];
}

fn has_table_in_blocks(exported: Exported) -> bool {
    let verilog = exported.files().iter().find(|path| path.ends_with("substitute.v")).unwrap();
    fs::read_to_string(verilog).unwrap().contains("rom_style = \"block\"")
}

#[test]
fn a_table_goes_to_block_ram_only_while_luts_are_the_scarcer() -> Result<()> {
    let config = Config::default().target(Target::Ecp5_25k).bus_bits(32).cache_bytes(1 << 10);
    let design = substitute::<1>::compile(&config)?;
    design.verify(NdRange::over(40), (&mut Vec::from_iter(0..40),))?;
    let dir = tempfile::tempdir().unwrap();
    assert!(has_table_in_blocks(design.export(&dir)?));
    assert!(!has_table_in_blocks(substitute::<16384>::compile(&config)?.export(&dir)?));
    Ok(())
}

#[test]
#[ignore = "needs yosys"]
fn yosys_puts_the_table_where_the_estimate_does() -> Result<()> {
    for target in [Target::Ecp5_25k, Target::Artix7_35T] {
        let design = substitute::<1>::compile(&Config::default().target(target).bus_bits(32).cache_bytes(1 << 10))?;
        let (estimated, mapped) = (design.estimate(target), design.synthesize(target)?.area());
        assert!(mapped.block_rams.abs_diff(estimated.block_rams) <= 2, "{mapped}, against {estimated}");
    }
    Ok(())
}
