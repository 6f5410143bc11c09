/* Results with a void sample in each cell have the rows, loads and columns of the real ones. */
#include "harness/cli/report_foresee.h"

#include <sys/utsname.h>

#include "harness/format/formats.h"
#include "harness/guest/engine.h"
#include "harness/plan/record.h"
#include "lib/util/text.h"

static struct kernel kernel_of(const struct plan *plan, size_t index)
{
	struct utsname host = { 0 };
	struct kernel kernel;

	schema_blank(&kernel_schema, &kernel);
	uname(&host);
	kernel.release = text_intern(host.release);
	kernel.label = plan->label;
	if (plan->guest_count) {
		const struct guest_kernel *guest = &plan->guests[index];

		kernel.release = guest->release;
		kernel.label = guest->label;
		kernel.engine = engine_name(guest->engine);
		kernel.acceleration = acceleration_name(acceleration_preferred(guest->engine));
		kernel.image = guest->image;
		kernel.copy = guest->copy;
	}
	kernel.label = kernel.label ? kernel.label : kernel.release;
	return kernel;
}

static void add_run(struct results *results, const struct plan *plan)
{
	struct run *run = ARRAY_PUSH(results->runs, results->run_count);

	schema_blank(&header_schema, &run->header);
	run->header.plan = plan_record_of(plan);
	for (size_t i = 0; i < plan_kernel_count(plan); i++)
		*ARRAY_PUSH(run->header.kernels, run->header.kernel_count) = kernel_of(plan, i);
	for (size_t kernel = 0; kernel < plan_kernel_count(plan); kernel++) {
		for (size_t i = 0; i < plan->cell_count; i++) {
			struct sample sample = sample_blank();

			sample.kernel = (int64_t)kernel;
			sample.job = (int64_t)plan->cells[i].job;
			sample.load = (int64_t)plan->cells[i].load;
			sample.target = (int64_t)plan->cells[i].target;
			sample.job_target = (int64_t)plan->cells[i].job_target;
			sample.error = xstrdup("not taken yet");
			*ARRAY_PUSH(run->samples, run->sample_count) = sample;
		}
	}
}

int report_foresee(const struct report_request *request, const struct plans *plans,
		   struct error *err)
{
	AUTO_RESULTS struct results results = { 0 };

	for (size_t i = 0; i < plans->count; i++)
		add_run(&results, &plans->items[i]);
	return report_check(request, &results, err);
}
