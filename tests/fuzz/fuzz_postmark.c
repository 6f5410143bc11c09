/* PostMark's command files. Whatever one sets must be valid for --set. */
#include "tests/fuzz/support.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/postmark/settings.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

/* "load" must not open whatever the machine has, such as a device. */
static bool loads_a_path(const char *path)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	struct error ignored;

	textfile_read(path, &lines, &ignored);
	for (size_t i = 0; i < lines.count; i++)
		if (strcasestr(lines.items[i].text, "load") && strchr(lines.items[i].text, '/'))
			return true;
	return false;
}

static void check_setting(char *setting)
{
	const char *name = strsep(&setting, "=");
	struct locations locations = { 0 };
	struct param_value value = { 0 };
	struct size_range sizes;
	struct error err;
	size_t param = 0;

	while (!text_is(postmark_params[param].name, name))
		param++;
	REQUIRE(param_parse(&postmark_params[param], setting, &value, &err) == 0);
	if (param == POSTMARK_SIZE)
		REQUIRE(postmark_parse_sizes(setting, &sizes, &err) == 0);
	if (param == POSTMARK_LOCATION) {
		REQUIRE(locations_parse(setting, &locations, &err) == 0);
		value.text = text_intern_taken(locations_text(&locations));
	}
	REQUIRE(text_is(value.text, setting));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct variants runs = { 0 };
	struct error err;

	if (loads_a_path(path))
		return 0;
	if (postmark_read_script(path, &runs, &err))
		REQUIRE(text_starts(err.text, path));
	for (size_t i = 0; i < runs.count; i++) {
		for (size_t k = 0; k < runs.items[i].count; k++)
			check_setting(runs.items[i].items[k]);
		strv_free(&runs.items[i]);
	}
	free(runs.items);
	return 0;
}
