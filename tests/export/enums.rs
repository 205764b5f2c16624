//! Enums with fields in the manifest and the drivers. rustc's own layout of a `#[repr(C)]` enum is the reference.

use crate::files::manifest;
use crate::*;
use serde_json::json;
use std::fs;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, i16)]
enum Route {
    Drop = -1,
    Port(u8, u32) = 300,
    Größe { index: usize },
}

#[kernel]
fn steer(route: Route, routes: &mut [std::result::Result<Route, u8>]) {
    routes[global_id(0)] = Ok(route);
}

fn exported() -> Result<(TempDir, Exported)> {
    let dir = folder();
    let exported = steer::compile(&Config::default())?.export(&dir)?;
    Ok((dir, exported))
}

fn offset<T>(route: &Route, field: &T) -> usize {
    std::ptr::from_ref(field).addr() - std::ptr::from_ref(route).addr()
}

#[test]
fn the_manifest_gives_tags_and_offsets() -> Result<()> {
    let (dir, exported) = exported()?;
    let arguments = &manifest(&exported)["arguments"];
    let (layout, result) = (&arguments[0]["layout"], &arguments[1]["layout"]);
    let (port, sized) = (Route::Port(1, 2), Route::Größe { index: 3 });
    let (Route::Port(first, second), Route::Größe { index }) = (&port, &sized) else { unreachable!() };
    assert_eq!([&layout["bytes"], &layout["align"]], [size_of::<Route>(), align_of::<Route>()]);
    assert_eq!(layout["fields"][0]["layout"]["scalar"], "i16");
    assert_eq!(layout["fields"][0]["layout"]["variants"], json!({ "Drop": -1, "Port": 300, "Größe": 301 }));
    assert_eq!(layout["payloads"]["Drop"], json!([]));
    assert_eq!(
        [0, 1].map(|at| &layout["payloads"]["Port"][at]["offset"]),
        [offset(&port, first), offset(&port, second)]
    );
    assert_eq!(layout["payloads"]["Größe"][0]["offset"], offset(&sized, index));

    assert_eq!(result["fields"][0]["layout"]["variants"], json!({ "Ok": 0, "Err": 1 }));
    assert_eq!(result["payloads"]["Ok"][0], json!({ "name": "value", "offset": 8, "layout": layout }));
    for driver in ["steer.h", "steer_driver.rs", "steer_pynq.py"] {
        let text = fs::read_to_string(dir.path().join(driver)).unwrap();
        assert!(text.contains("300 is Port, 0: u8 at 8, 1: u32 at 12") && text.is_ascii(), "{driver}");
    }
    Ok(())
}

// Each host below packs a `Port` and a `Größe` whose payloads end in the same bytes. Only the second is too large.

#[test]
fn rust_checks_a_size_only_in_its_variant() -> Result<()> {
    let (dir, _) = exported()?;
    let host = "include!(\"steer_driver.rs\");
        fn main() {
            let fits = |low| {
                let route = [low, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];
                Arguments { route, routes: Buffer { address: 0, length: 0 } }.pack_values(&mut [0; WORDS]).is_ok()
            };
            assert!(fits(44) && !fits(45));
        }";
    fs::write(dir.path().join("host.rs"), host).unwrap();
    succeed(&mut command(&dir, "rustc --edition 2024 host.rs"));
    succeed(&mut Command::new(dir.path().join("host")));
    Ok(())
}

#[test]
#[ignore = "needs gcc"]
fn c_checks_a_size_only_in_its_variant() -> Result<()> {
    let (dir, _) = exported()?;
    let host = "#include \"steer.h\"
        int main(void) {
            uint32_t words[64];
            steer_arguments port = {{44, 1, [12] = 1}, {0, 0}}, sized = {{45, 1, [12] = 1}, {0, 0}};
            return !steer_pack_arguments(&port, words) || steer_pack_arguments(&sized, words);
        }\n";
    fs::write(dir.path().join("host.c"), host).unwrap();
    succeed(&mut command(&dir, &format!("gcc -std=c99 {STRICT} -o host host.c")));
    succeed(&mut Command::new(dir.path().join("host")));
    Ok(())
}

#[test]
#[ignore = "needs python3 with numpy and pytest"]
fn pynq_checks_a_size_only_in_its_variant() -> Result<()> {
    let (dir, _) = exported()?;
    let host = "import pytest, steer_pynq, struct\n\
        pack = lambda tag: steer_pynq._PARAMETERS[0].pack(struct.pack('<h10xI', tag, 1))\n\
        pack(300)\n\
        pytest.raises(ValueError, pack, 301)";
    succeed(command(&dir, "python3 -c").arg(host).env("PYTHONPATH", fixture("hosts")));
    Ok(())
}
