#include "harness/run/executor.h"

#include "harness/sample/local_executor.h"
#include "harness/sample/tuning.h"

static void show_detail(void *progress, const char *text)
{
	progress_detail(progress, &((struct progress *)progress)->step, text);
}

static int open_local(void *self, const struct plan *plan, const struct janitor *janitor,
		      struct progress *progress, struct error *err)
{
	const struct observer observer = { .detail = show_detail, .arg = progress };

	return local_executor_open(self, plan, janitor, &observer, err);
}

static int check_local(const void *self, struct error *err)
{
	return tuning_try(self, err);
}

static struct kernel describe_local(const void *self, size_t kernel)
{
	(void)kernel;
	return local_executor_describe(self);
}

static int step_locally(void *self, const struct step *step, struct sample *sample,
			struct error *err)
{
	return local_executor_step(self, step, sample, err);
}

static int close_local(void *self, struct error *err)
{
	return local_executor_close(self, err);
}

static const struct executor local_executor = {
	.size = sizeof(struct local_executor),
	.open = open_local,
	.check = check_local,
	.describe = describe_local,
	.step = step_locally,
	.close = close_local,
};

const struct executor *executor_for(const struct plan *plan)
{
	return plan->guest_count ? &guest_executor : &local_executor;
}
