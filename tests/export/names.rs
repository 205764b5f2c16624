//! Kernels and arguments under names that mean something in one of the exported languages.

use crate::files::manifest;
use crate::kernels::add;
use crate::*;
use std::fs;

/// Its header defines `F_OK`, as `unistd.h` does.
#[allow(non_snake_case)]
#[kernel]
fn f(
    SIZE_MAX: u32,
    uint32_t: u32,
    EOF: u32,
    _Bool: u32,
    __LINE__: u32,
    F_REG_CONTROL: u32,
    F_WINDOW_BASE: u32,
    EINVAL: u32,
    st_mtime: u32,
    defined: u32,
    N: u32,
    xrt: u32,
    arguments: u32,
    ap_clk: u32,
    m_axi_gmem1: u32,
    lambda: u32,
    f_buffer: &[u32],
    module: &mut [u32],
) {
    let macros = SIZE_MAX ^ EOF ^ __LINE__ ^ F_REG_CONTROL ^ F_WINDOW_BASE ^ EINVAL ^ st_mtime ^ defined ^ N;
    module[global_id(0)] = macros ^ uint32_t ^ _Bool ^ xrt ^ arguments ^ ap_clk ^ m_axi_gmem1 ^ lambda ^ f_buffer[0];
}

fn export_awkward(dir: &TempDir) -> Result<Exported> {
    f::compile(&Config::default().compute_units(2).master_per_unit(true))?.export(dir)
}

#[test]
fn only_reserved_names_change_and_the_rust_driver_takes_them() -> Result<()> {
    let dir = folder();
    let manifest = manifest(&export_awkward(&dir)?);
    let identifiers = manifest["arguments"].as_array().unwrap().iter().map(|each| each["identifier"].as_str().unwrap());
    assert_eq!(
        identifiers.collect::<Vec<_>>().join(" "),
        "SIZE_MAX_ uint32_t_ EOF_ arg_Bool arg__LINE__ arg_F_REG_CONTROL arg_F_WINDOW_BASE EINVAL st_mtime defined N \
         xrt arguments ap_clk m_axi_gmem1 lambda_ f_buffer module"
    );
    succeed(&mut command(&dir, "rustc --edition 2024 --crate-type lib --emit metadata -D warnings f_driver.rs"));
    let xml = fs::read_to_string(dir.path().join("f_kernel.xml")).unwrap();
    assert_eq!(
        ["m_axi_gmem1", "m_axi_gmem1_"].map(|name| xml.matches(&format!("<arg name=\"{name}\"")).count()),
        [1, 1]
    );
    Ok(())
}

#[test]
#[ignore = "needs gcc and g++"]
fn the_c_driver_builds_with_no_c_library_and_any_names() -> Result<()> {
    #[allow(non_snake_case)]
    #[kernel]
    fn limits(SIZE_MAX: u32, uint32_t: u32, y: &mut [u32]) {
        y[global_id(0)] = SIZE_MAX + uint32_t;
    }
    let dir = folder();
    limits::compile(&Config::default())?.export(&dir)?;
    export_awkward(&dir)?;
    let own_headers = succeed(&mut command(&dir, "gcc -print-file-name=include"));
    for language in ["-xc", "-xc++"] {
        let line = format!("gcc -fsyntax-only -ffreestanding -nostdinc {language} limits.h f.h -isystem");
        succeed(command(&dir, &line).arg(own_headers.trim()));
    }
    Ok(())
}

#[test]
#[ignore = "needs gcc and g++"]
fn the_headers_set_other_macros_aside_and_put_them_back() -> Result<()> {
    let dir = folder();
    export_awkward(&dir)?;
    let system = ["errno", "stdio", "sys/stat", "unistd"].map(|name| format!("#include <{name}.h>\n")).concat();
    let uses = "typedef char restored[N == 7 && EINVAL == 22 && sizeof(f_arguments) == 96 ? 1 : -1];";
    for (compiler, header) in [("gcc -xc", "f.h"), ("g++ -xc++ -std=c++17", "f_xrt.hpp")] {
        fs::write(dir.path().join("user"), format!("{system}#define N 7\n#include \"{header}\"\n{uses}\n")).unwrap();
        succeed(command(&dir, &format!("{compiler} {STRICT} -fsyntax-only user -I")).arg(fixture("hosts")));
    }

    // Here `X_OK` cannot mean success, as it is 1.
    add::<1>::compile(&Config::default().name("x"))?.export(&dir)?;
    let (success, said) = outcome(&mut command(&dir, "gcc -fsyntax-only -include unistd.h x.h"));
    assert!(!success && said.contains("give the design another name"), "{said}");
    Ok(())
}

#[test]
#[ignore = "needs python3 with mypy, tclsh and verilator"]
fn the_other_files_take_any_names() -> Result<()> {
    let dir = plain_folder();
    succeed(lint(&dir).arg(export_awkward(&dir)?.verilog()));
    succeed(&mut command(&dir, "mypy --strict --ignore-missing-imports --allow-subclassing-any f_pynq.py"));
    succeed(command(&dir, "tclsh").arg(fixture("tools/vendor.tcl")).args(["f_package_xo.tcl", "part"]));
    Ok(())
}

#[test]
fn a_design_cannot_be_given_the_name_of_a_port() -> Result<()> {
    let (plain, on_card) = (Config::default(), Config::default().card(Card::src6()));
    let names = ["ap_clk", "ap_rst_n", "ap_rst", "interrupt", "s_axi_control_wdata", "m_axi_gmem_arvalid"];
    for (config, name) in names.map(|name| (&plain, name)).into_iter().chain([(&on_card, "bank0_addr")]) {
        let error = add::<1>::compile(&config.clone().name(name)).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(name), "{error}");
    }
    add::<1>::compile(&plain.name("bank0_addr")).map(drop)
}

#[test]
#[ignore = "needs verilator"]
fn a_kernel_with_the_name_of_a_port_gets_another_for_its_module() -> Result<()> {
    #[kernel]
    fn interrupt(flags: &mut [u8]) {
        flags[global_id(0)] = 1;
    }
    let (dir, design) = (plain_folder(), interrupt::compile(&Config::default())?);
    let exported = design.testbench().export(&dir, NdRange::over(2), (&mut [0; 2],))?;
    assert_eq!((exported.top(), exported.verilog()), ("interrupt_kernel", &*dir.path().join("interrupt_kernel.v")));
    assert_eq!(succeed(lint(&dir).arg(exported.verilog())), "");
    Ok(())
}
