/* Mails with their tables and PostMark's reports, and CSV. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_report("mail.txt", data, size);
	return 0;
}
