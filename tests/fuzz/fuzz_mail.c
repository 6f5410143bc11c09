/* Mails, and the tables that are posted in them. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_report("mail.txt", data, size);
	return 0;
}
