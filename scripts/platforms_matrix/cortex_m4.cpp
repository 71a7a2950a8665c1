// Starts a Cortex-M4 and runs firmware(). The emulator prints the depth that the stack reached,
// and exits with firmware's result.
int firmware();

extern void (*constructors[])(), (*constructors_end[])();

static void semihost(int operation, const void* argument) {
  __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                   :
                   : "r"(operation), "r"(argument)
                   : "r0", "r1", "memory");
}

extern "C" void start() {
  *reinterpret_cast<volatile unsigned*>(0xe000ed88) = 0xf << 20;  // turns the FPU on
  __asm__ volatile("dsb; isb" : : : "memory");

  constexpr unsigned paint = 0xdeadbeef;
  unsigned depth = 4096;
  volatile unsigned* stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  for (unsigned i = 1; i <= depth; ++i) *(stack - i) = paint;
  for (auto next = constructors; next < constructors_end; ++next) (*next)();
  const int result[] = {0x20026, firmware()};
  while (depth && *(stack - depth) == paint) --depth;

  char digits[8] = {};
  for (unsigned i = 7, bytes = 4 * depth; i--; bytes /= 10) digits[i] = char('0' + bytes % 10);
  semihost(0x04, digits);
  semihost(0x20, result);
}
