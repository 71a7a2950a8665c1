/* Arm's MPS2 AN386 board. There is no heap, so a program that wants one does not link. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(start)

SECTIONS {
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))
    LONG(start | 1)
    *(.text*)
    *(.rodata*)
  } > FLASH
  .init_array : {
    constructors = .;
    KEEP(*(.init_array*))
    constructors_end = .;
  } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  /* The emulator loads these in place. */
  .data : { *(.data*) } > RAM
  .bss : { *(.bss*) *(COMMON) } > RAM
}
