/* A kernel's .config, and with it the reader of lines. What make is given must be plain lines. */
#include "tests/fuzz/support.h"

#include <ctype.h>
#include <string.h>

#include "kernels/kernel/config.h"
#include "lib/util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	AUTO_STRV struct strv lines = { 0 };
	struct error err;

	if (config_read(path, &lines, &err))
		REQUIRE(text_starts(err.text, path));
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i];

		REQUIRE(*line && !isspace((unsigned char)*line) && !strpbrk(line, "\r\n"));
	}
	return 0;
}
