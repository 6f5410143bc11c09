/* The values of options and parameters. Each must read back the same from the way it is stored. */
#include "tests/fuzz/support.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/fileops/steps.h"
#include "kernels/jobs.h"
#include "kernels/postmark/settings.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

static void try_units(const char *text)
{
	struct error err;
	uint64_t bytes;
	uint64_t back;
	int64_t ns;
	double share;

	if (parse_size(text, &bytes, &err) == 0)
		REQUIRE(parse_size(size_exact(bytes).text, &back, &err) == 0 && back == bytes);
	if (parse_duration(text, &ns, &err) == 0)
		REQUIRE(ns >= 0 && *duration_about(ns).text);
	if (parse_percent(text, &share, &err) == 0)
		REQUIRE(share > 0 && share <= 1);
}

static void try_lists(const char *text)
{
	struct locations locations = { 0 };
	struct locations again = { 0 };
	AUTO_FREE char *stored = NULL;
	struct size_range sizes;
	struct error err;
	uint32_t steps;
	uint32_t back;

	if (postmark_parse_sizes(text, &sizes, &err) == 0)
		REQUIRE(sizes.low > 0 && sizes.low <= sizes.high);
	if (fileops_parse_set(text, &steps, &err) == 0) {
		text_replace(&stored, fileops_set_text(steps));
		REQUIRE(fileops_parse_set(stored, &back, &err) == 0 && back == steps);
	}
	if (locations_parse(text, &locations, &err) == 0) {
		text_replace(&stored, locations_text(&locations));
		REQUIRE(locations_parse(stored, &again, &err) == 0 &&
			again.count == locations.count);
	}
}

/* A tree is a path, which the C library resolves. */
static void try_params(const struct workload *work, const char *text)
{
	for (const struct field *param = work->params;
	     param && param < work->params + work->param_count; param++) {
		struct param_value value = { 0 };
		struct param_value again = { 0 };
		struct error err;

		if (param->role != PARAM_TREE && param_parse(param, text, &value, &err) == 0) {
			REQUIRE(param_parse(param, value.text, &again, &err) == 0);
			REQUIRE(text_is(again.text, value.text) && again.integer == value.integer);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = must(strndup((const char *)data, size));

	try_units(text);
	try_lists(text);
	for (size_t i = 0; i < all_jobs_count; i++)
		try_params(&all_jobs[i]->work, text);
	for (size_t i = 0; i < all_loads_count; i++)
		try_params(&all_loads[i]->work, text);
	return 0;
}
