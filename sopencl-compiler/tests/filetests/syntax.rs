//! The text form itself: what reads back, and what bad text is told.

use sopencl_compiler::ir::{self, StmtKind};

/// One of each thing that the text can hold.
const EVERYTHING: &str = r##"launch of r#fn
group 4, 2, 1
param n: 12 bytes
param größe: &[1 byte]
param out.param2: &mut [8 bytes, align 4]
param out.param3: &mut [4 bytes]
  n.0:32 = argument n from byte 8
  v7:32 = length größe
  v2:32 = num_groups 0
  groups (v3:32 in 0..v2)
    local "a b".m5: [3; 8]
    items (next.4:32 in 0..4) (v5:32 in 1..v7 by 2) if 0
      v6:1 = less next.4, 3
      check v6 else panic "a \"b\" \\ // it's\n\t\u{7f} ü"
      store "a b".m5[0:1], 7 if v6 in_range v6
      barrier at "dir\\a b.rs":12
      r#in.8:8 = load primes.m1[next.4] in_range v6
      v9:12 = concat 0:4, r#in.8
      v10:5 = bits v9 from 3
      v11:32 = float_round(ties_even) n.0
      v12:32 = float_to_int_signed v11
      v13:32 = atomic_compare_exchange out.param3[v10], v12, 0xffffffff
      v14:32, v15:1 = #[unroll(2)] loop (v16:32 = 0) (v17:1 = v6)
        v18:32 = if v17
          give v13
        else
          v19:32 = select 1, v16, 2
          give v19
        next v18, 0
        stop if v17
      #[unroll] loop (v20:64 in 0..2)
        store out.param2[v20], 5:32
table primes.m1: [8; 17]
  2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53
  59
"##;

#[test]
fn everything_reads_back() {
    let kernel = ir::parse("all.ir", EVERYTHING).unwrap();
    assert_eq!(kernel.to_string(), EVERYTHING);
    assert_eq!(kernel.faults.values().next().unwrap().message, "a \"b\" \\ // it's\n\t\u{7f} ü");
    assert!(kernel.memories.values().any(|memory| memory.name == "a b"));
    let mut barriers = Vec::new();
    ir::walk(&kernel.body, &mut |stmt| barriers.extend(matches!(stmt.kind, StmtKind::Barrier).then_some(stmt.site)));
    assert_eq!(barriers, [sopencl_compiler::Site { file: "dir\\a b.rs", line: 12 }]);
}

#[test]
fn every_operator_reads_back() {
    let unary = "not reverse_bits count_ones leading_zeros float_sqrt float_round(floor) float_round(ceil) \
                 float_round(trunc) float_round(round) float_to_int int_to_float int_to_float_signed";
    let binary = "and or xor add sub mul mul_signed div rem div_signed rem_signed shift_left shift_right \
                  shift_right_signed float_add float_sub float_mul float_div float_min float_max";
    let comparisons = "equal less less_signed float_equal float_less float_less_equal";
    let atomics = "atomic_add atomic_sub atomic_and atomic_or atomic_xor atomic_exchange atomic_min atomic_max \
                   atomic_min_signed atomic_max_signed";
    let groups = [
        (32, unary, "v0"),
        (32, binary, "v0, 1"),
        (32, "float_mul_add", "v0, 1, 2"),
        (64, "resize sign_extend float_convert", "v0"),
        (1, comparisons, "1, v0"),
        (32, atomics, "x[0], 1"),
        (32, "global_id local_id group_id global_size local_size num_groups", "2"),
    ];
    for (width, verbs, operands) in groups {
        for verb in verbs.split_whitespace() {
            let start = "work-item of k\nparam x: &mut [4 bytes]\n  v0:32 = length x";
            let text = format!("{start}\n  v1:{width} = {verb} {operands}\n");
            assert_eq!(ir::parse("one.ir", &text).unwrap().to_string(), text);
        }
    }
}

#[test]
fn bad_text_is_told_its_line() {
    let cases = [
        ("  b:32 = add a, c", "4: `c` is not defined"),
        ("  a:32 = not a", "4: `a` is defined twice"),
        ("  b:32 = frob a", "4: there is no operation `frob`"),
        ("  b:65 = not a", "4: a word has 1 to 64 bits, not 65"),
        ("  b:8 = resize 256", "4: 256 does not fit in 8 bits"),
        ("  b:8 = add a, a", "4: Apply(Add, [v0, v0]) cannot give 8 bits"),
        ("  b:32 = not a a", "4: expected the end of the line, found `a`"),
        ("  v4000000000:32 = not a", "4: `v4000000000` must end in a number up to"),
        ("  b.1:32 = not a\n  c.1:32 = not a", "5: the number of `c.1` is taken"),
        ("  store x[a], a", "4: a write to `x`"),
        ("  store y[a], a", "4: there is no buffer, array or table `y`"),
        ("  check 1 else \"oops\"", "4: expected one of out_of_bounds, arithmetic"),
        ("  check 1 else panic \"oops", "4: this text has no closing quote"),
        ("   barrier", "4: indent by two spaces"),
        ("    barrier", "4: this line is indented too far"),
        ("barrier", "4: expected an indented statement"),
        ("  give a", "4: `give`, `next` and `stop` belong at the end"),
        ("  b:32 = if 1\n    give a", "4: `give` needs one value for each result"),
        ("  loop (b:32 = 0)", "4: a loop has one result for each value"),
        ("  if 1\n    b:32 = not a\n  c:32 = not b", "6: v1 is read where it is not visible"),
        ("table t: [8; 3]\n  1, 2", "4: `t` has 2 words, not 3"),
    ];
    for (ending, wanted) in cases {
        let text = format!("work-item of k\nparam x: &[4 bytes]\n  a:32 = length x\n{ending}");
        let error = ir::parse("bad.ir", &text).expect_err(ending).to_string();
        assert!(error.starts_with(&format!("bad.ir:{wanted}")), "{ending:?} is told: {error}");
    }
}

#[test]
fn damaged_text_never_panics() {
    for (at, letter) in EVERYTHING.char_indices().step_by(3) {
        let before = &EVERYTHING[..at];
        let after = &EVERYTHING[at + letter.len_utf8()..];
        for text in [before.into(), format!("{before}{after}"), format!("{before}4294967295{after}")] {
            match ir::parse("bad.ir", &text) {
                Ok(kernel) => ir::verify(&kernel).unwrap(),
                Err(error) => {
                    let error = error.to_string();
                    assert!(error.starts_with("bad.ir:") && !error.contains("bug in sopencl"), "{error} for\n{text}");
                }
            }
        }
    }
}
