#include "harness/import/import.h"

#include "lib/util/text.h"

size_t import_run(struct results *results, enum origin origin, const char *source, const char *job)
{
	struct run *run = ARRAY_PUSH(results->runs, results->run_count);
	struct plan_record *plan = &run->header.plan;

	run->origin = origin;
	schema_blank(&header_schema, &run->header);
	run->header.machine.source = text_intern_taken(text_utf8(source));
	plan->job.name = text_intern_taken(text_utf8(job));
	schema_blank(&target_schema, ARRAY_PUSH(plan->targets, plan->target_count));
	return results->run_count - 1;
}

int64_t import_load(struct run *run, const char *name)
{
	struct plan_record *plan = &run->header.plan;
	const char *valid = text_intern_taken(text_utf8(name));
	size_t index = 0;

	while (index < plan->load_count && !text_is(plan->loads[index].name, valid))
		index++;
	if (index == plan->load_count) {
		schema_blank(&load_schema, ARRAY_PUSH(plan->loads, plan->load_count));
		plan->loads[index].name = valid;
	}
	return (int64_t)index;
}

int64_t import_kernel(struct run *run, const char *label, int64_t copy)
{
	struct header *header = &run->header;
	const char *valid = text_intern_taken(text_utf8(label));
	size_t index = 0;

	while (index < header->kernel_count && (header->kernels[index].copy != copy ||
						!text_is(header->kernels[index].label, valid)))
		index++;
	if (index == header->kernel_count) {
		schema_blank(&kernel_schema, ARRAY_PUSH(header->kernels, header->kernel_count));
		header->kernels[index].label = valid;
		header->kernels[index].copy = (uint32_t)copy;
	}
	return (int64_t)index;
}

void import_sample(struct run *run, struct sample sample)
{
	sample.number = (int64_t)run->sample_count + 1;
	sample.target = sample.job_target = 0;
	*ARRAY_PUSH(run->samples, run->sample_count) = sample;
}
