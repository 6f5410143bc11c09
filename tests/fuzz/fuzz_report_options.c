/* What --rows, --show-loads, --rename, --columns, --sort and --reference are given, a line each. */
#include "tests/fuzz/support.h"

#include <string.h>

#include "harness/format/formats.h"
#include "harness/import/input.h"

static const char log_text[] = "old 8 1 10 0 0 no_load 0 0 10 0 0 0\n"
			       "old 8 1 20 0 0 io_load 1 4 20 0 0 250\n"
			       "new,2 8 1 10 0 0 no_load 0 0 10 0 0 0\n"
			       "new,2 8 1 15 0 0 io_load 1 4 15 0 0 150\n";

static const struct results *fixed_results(void)
{
	static struct results results;
	struct error err;
	FILE *in;

	if (results.run_count)
		return &results;
	in = must(fopen(fuzz_file((const uint8_t *)log_text, strlen(log_text)), "re"));
	REQUIRE(input_read_stream(&results, in, "io_load.log", &err) == 0);
	fclose(in);
	return &results;
}

/* An empty line is an option left out. */
static const char *next_value(char **rest)
{
	const char *value = strsep(rest, "\n");

	return value && *value ? value : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = must(strndup((const char *)data, size));
	struct report_request request = { 0 };
	struct strv *lists[] = { &request.rows, &request.loads, &request.renames };
	struct error err = { 0 };
	FILE *out = must(fopen("/dev/null", "we"));
	char *rest = text;

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		strv_split(lists[i], next_value(&rest) ?: "", "\t");
	request.columns = next_value(&rest);
	request.sort = next_value(&rest);
	request.reference = next_value(&rest);
	if (report_write(&request, fixed_results(), out, &err))
		REQUIRE(*err.text);
	fclose(out);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		strv_free(lists[i]);
	return 0;
}
