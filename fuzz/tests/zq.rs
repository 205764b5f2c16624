use sopencl_fuzz::{Runner, generate};
#[test] fn mine() {
    let marks = ["128", "num::", "midpoint", "isqrt", "ilog10", "carrying", "borrowing", "ascii", "to_digit", "from_u32", "is_normal", "total_cmp", "tanh", "exp2", "log2()", "atan", "hypot", "cbrt", "unbounded", "ffff_0000_0001", "as i128)", "u128 + 1", "swap_bytes() >>"];
    let all: Vec<_> = (0..1500u64).map(|s| (s, generate(s, false).to_string())).filter(|(_, t)| t.len() < 5000).collect();
    let mut seeds: Vec<u64> = marks.iter().filter_map(|m| all.iter().filter(|(_, t)| t.contains(m)).max_by_key(|(_, t)| t.matches("u128").count() + t.matches("i128").count() + t.matches("num::").count()).map(|x| x.0)).collect();
    seeds.sort(); seeds.dedup(); println!("{} seeds {seeds:?}", seeds.len());
    let cases: Vec<_> = seeds.iter().map(|&s| generate(s, false)).collect();
    for (s, f) in seeds.iter().zip(Runner::new().unwrap().run(&cases).unwrap()) { if let Some(f) = f { println!("FAIL {s}: {}", &f.report[..f.report.len().min(1500)]); } }
}
