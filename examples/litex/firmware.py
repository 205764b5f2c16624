"""Builds bare-metal firmware for a VexRiscv, against the headers that LiteX has generated. It needs no C library."""

import os
import subprocess
from pathlib import Path

from litex.soc.cores.cpu import vexriscv

SOURCES = Path(__file__).resolve().parent / "firmware"
CPU = Path(vexriscv.__file__).parent
TOOLS = "riscv64-unknown-elf-"
# Version 2.2 of the instruction set still counts the instructions for CSRs among the base ones.
C_FLAGS = """-march=rv32im -misa-spec=2.2 -mabi=ilp32 -O2 -ffreestanding -nostdlib -ffunction-sections -Wl,--gc-sections
    -Wall -Wextra -Werror"""
RUST_FLAGS = "--edition 2024 --target riscv32im-unknown-none-elf --crate-type staticlib -O -C panic=abort -C lto"


def build(folder: Path, region: str, sources: list[Path], flags: list[str]) -> Path:
    """Gives an image that runs from the memory `region`. `folder` has the export, and LiteX's output."""
    headers = folder / "software/include"
    includes = [f"-I{path}" for path in (folder, SOURCES, headers, CPU, CPU.parents[2] / "software/include")]
    (headers / "code.ld").write_text(f'REGION_ALIAS("code", {region});\n')
    inputs = [compile_rust(folder, source) if source.suffix == ".rs" else source for source in sources]
    program, image = folder / "firmware.elf", folder / "firmware.bin"
    compiler = [f"{TOOLS}gcc", *C_FLAGS.split(), *flags, *includes, f"-L{headers}", f"-T{SOURCES / 'link.ld'}"]
    subprocess.run([*compiler, CPU / "crt0.S", SOURCES / "console.c", *inputs, "-lgcc", "-o", program], check=True)
    subprocess.run([f"{TOOLS}objcopy", "-O", "binary", program, image], check=True)
    return image


def compile_rust(folder: Path, source: Path) -> Path:
    """The source finds the exported driver in `OUT_DIR`, as it would after a build script."""
    library = folder / f"lib{source.stem}.a"
    command = ["rustc", *RUST_FLAGS.split(), str(source), "-o", str(library)]
    subprocess.run(command, env={**os.environ, "OUT_DIR": str(folder)}, check=True)
    return library
