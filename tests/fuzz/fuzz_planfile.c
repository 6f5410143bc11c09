/* Plan files, up to the experiments that they come to. Nothing that they name is looked at. */
#include "tests/fuzz/support.h"

#include "harness/cli/experiments.h"
#include "lib/util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	struct error err;
	struct given_option plan = { .row = run_option_find("plan", &err),
				     .value = fuzz_file(data, size) };

	if (experiments_make(&experiments, &(struct given_options){ &plan, 1 }, "", &err))
		REQUIRE(text_starts(err.text, plan.value));
	else
		REQUIRE(experiments.count > 0);
	return 0;
}
