/* The logs of contest 0.61. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_report("io_load.log", data, size);
	return 0;
}
