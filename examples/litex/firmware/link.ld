/* The symbols are those that LiteX's crt0.S needs. code.ld says which memory the program runs from. */
INCLUDE generated/regions.ld
INCLUDE code.ld
ENTRY(_start)

SECTIONS
{
    .text : {
        KEEP(EXCLUDE_FILE(*libgcc.a:*) *(.text))
        /* Side by side, the processor's solver and its float routines fit the direct-mapped instruction cache. */
        *(.text.relax_on_processor) *libgcc.a:*addsf3.o(.text) *libgcc.a:*subsf3.o(.text) *libgcc.a:*mulsf3.o(.text)
        *libgcc.a:*clzsi2.o(.text)
        *(.text .text.*)
    } > code
    .rodata : ALIGN(4) { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > code
    .data : ALIGN(4) { _fdata = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); _edata = .; } > sram AT > code
    .bss : ALIGN(4) { _fbss = .; *(.bss .bss.* .sbss .sbss.*) . = ALIGN(4); _ebss = .; } > sram
    /DISCARD/ : { *(.eh_frame) }
}

_fdata_rom = LOADADDR(.data);
_fstack = ORIGIN(sram) + LENGTH(sram);
