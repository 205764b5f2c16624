//! What the drivers compile to: their barriers, and the symbols that they need.

use crate::kernels::mix;
use crate::*;
use std::fs;

/// The barriers are those of `mb()` in Linux's `arch/*/include/asm/barrier.h`. A bare `fence` is `fence iorw, iorw`.
const BARRIERS: [(&str, &str); 7] = [
    ("riscv32-none-elf", "fence\n"),
    ("riscv64-none-elf", "fence\n"),
    ("aarch64-none-elf", "dsb sy"),
    ("armv7a-none-eabi", "dsb sy"),
    ("thumbv7m-none-eabi", "dsb sy"),
    ("armv6-none-eabi", ", c7, c10, #4"),
    ("x86_64-none-elf", "mfence"),
];

#[test]
#[ignore = "needs clang"]
fn the_c_driver_has_device_barriers_and_calls_no_library() -> Result<()> {
    let dir = folder();
    mix::compile(&Config::default())?.export(&dir)?;
    let user = "#include \"mix.h\"\n\
        int start(mix_device *d, mix_range *r, mix_arguments *a) { return mix_start(d, r, a); }\n\
        int poll(mix_device *d) { return mix_poll(d); }\n\
        int again(mix_session *s, mix_device *d, mix_range *r, mix_arguments *a) {\n\
            mix_session_open(s, d);\n\
            return mix_session_run(s, r, a);\n\
        }\n";
    fs::write(dir.path().join("user.c"), user).unwrap();
    let assembly = |options: &str| {
        succeed(&mut command(&dir, &format!("clang -ffreestanding -nostdlibinc -S -o - {options} user.c")))
            .replace('\t', " ")
    };
    for (target, barrier) in BARRIERS {
        let [plain, optimised] = ["-O0", "-O2"].map(|level| assembly(&format!("--target={target} {level}")));
        let (start, poll) = optimised.split_once("\npoll:").unwrap();
        let (poll, again) = poll.split_once("\nagain:").unwrap();
        assert!([start, poll, again].iter().all(|code| code.contains(barrier)), "{target}:\n{optimised}");
        for function in ["memcpy", "memset", "memclr"] {
            assert!(!plain.contains(function) && !optimised.contains(function), "{target} calls {function}");
        }
    }
    let own = assembly("--target=riscv32-none-elf -O2 -DMIX_BARRIER()=__asm__(\"wfi\")");
    assert!(own.contains("wfi") && !own.contains("fence"), "{own}");
    Ok(())
}

/// Only the host's `core` is sure to be installed.
#[test]
fn the_rust_driver_has_device_barriers() -> Result<()> {
    let dir = folder();
    mix::compile(&Config::default())?.export(&dir)?;
    let user = "include!(\"mix_driver.rs\");
        #[unsafe(no_mangle)] fn finish(driver: &mut Driver<Mmio>) -> bool { driver.poll().is_some() }";
    fs::write(dir.path().join("user.rs"), user).unwrap();
    let assembly = succeed(&mut command(&dir, "rustc --edition 2024 --crate-type lib -O --emit asm=- user.rs"));
    let is_host = |(target, _): &&(&str, _)| target.starts_with(std::env::consts::ARCH);
    let (_, barrier) = BARRIERS.iter().find(is_host).expect("a barrier is listed for this host");
    assert!(assembly.replace('\t', " ").contains(barrier), "{assembly}");
    Ok(())
}
