/* Results with a void sample in each cell have the rows, loads and columns of the real ones. */
#include "harness/cli/report_foresee.h"

#include <sys/utsname.h>

#include "harness/format/formats.h"
#include "harness/guest/engine.h"
#include "harness/plan/record.h"

static void put_names(json_t *kernel, const char *label, const char *release)
{
	put_text(kernel, "label", label ? label : release);
	put_text(kernel, "release", release);
}

static void add_kernels(json_t *kernels, const struct plan *plan)
{
	struct utsname host = { 0 };

	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];
		json_t *kernel = append_object(kernels);

		put_names(kernel, guest->label, guest->release);
		put_text(kernel, "engine", engine_name(guest->engine));
		put_text(kernel, "acceleration",
			 acceleration_name(acceleration_preferred(guest->engine)));
		put_text(kernel, "image", guest->image);
		put_counter(kernel, "copy", guest->copy);
	}
	if (plan->guest_count)
		return;
	uname(&host);
	put_names(append_object(kernels), plan->label, host.release);
}

static void add_run(struct results *results, const struct plan *plan)
{
	struct run *run = ARRAY_PUSH(results->runs, results->run_count);

	run->header = must(json_object());
	json_object_set_new(run->header, "plan", plan_to_json(plan));
	add_kernels(put_array(run->header, "kernels"), plan);
	for (size_t kernel = 0; kernel < plan_kernel_count(plan); kernel++) {
		for (size_t i = 0; i < plan->cell_count; i++) {
			struct sample sample = sample_blank();

			sample.kernel = (int64_t)kernel;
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
