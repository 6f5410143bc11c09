#include "harness/record/results.h"

#include <stdlib.h>

#define MOST_WARNINGS 1000

struct conditions run_conditions(const struct run *run, const struct sample *sample)
{
	const struct header *header = &run->header;

	return (struct conditions){
		.plan = &header->plan,
		.load = &header->plan.loads[sample->load],
		.machine = &header->machine,
		.kernel = &header->kernels[sample->kernel],
		.target = &header->plan.targets[sample->target],
		.facts = &sample->facts,
	};
}

void results_warn(struct results *results, const char *name, size_t line, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	if (results->warnings.count > MOST_WARNINGS)
		return;
	va_start(args, format);
	text = results->warnings.count < MOST_WARNINGS ?
		       xvprintf(format, args) :
		       xprintf("there are more than %d warnings; the rest are not shown",
			       MOST_WARNINGS);
	va_end(args);
	strv_addf(&results->warnings, "%s:%zu: %s", name, line, text);
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->run_count; i++) {
		struct run *run = &results->runs[i];

		for (size_t k = 0; k < run->sample_count; k++)
			sample_free(&run->samples[k]);
		free(run->samples);
		header_free(&run->header);
	}
	free(results->runs);
	strv_free(&results->warnings);
	map_free(&results->places_counted);
	map_free(&results->run_indexes);
	map_free(&results->samples_seen);
	map_free(&results->rows_seen);
	map_free(&results->blocks_seen);
	map_free(&results->cells_seen);
	*results = (struct results){ 0 };
}
