/* Whether a command would see other workloads' files in its directory, and what to do then. */
#include "harness/plan/stages.h"

#include "harness/proc/view.h"
#include "lib/fs/file.h"
#include "lib/fs/walk.h"
#include "lib/util/text.h"

static bool is_in_directory(const struct plan *plan, const struct setup *setup, size_t target)
{
	return plan->targets[target].kind == TARGET_DIRECTORY && plan_works_on(plan, setup, target);
}

static bool works_within(const struct plan *plan, const struct setup *setup, const char *directory)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (is_in_directory(plan, setup, i) &&
		    path_is_within(plan->targets[i].path, directory))
			return true;
	return false;
}

static bool has_kept_files(const char *directory)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (text_starts(names.items[i], KEPT_PREFIX))
			return true;
	return false;
}

/* Sets hides_files if others have files there. Returns a load whose files the job must meet. */
static const char *find_neighbours(struct plan *plan, const struct setup *command,
				   const char *directory)
{
	plan->hides_files |= plan->settings.probes || has_kept_files(directory) ||
			     (plan->stage && path_is_within(plan->workdir, directory));
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		const struct setup *other = plan_setup(plan, i);
		const bool has_files = setup_space_need(plan, other).files;

		if (other->work == command->work || !works_within(plan, other, directory))
			continue;
		plan->hides_files |= has_files || plan_is_command(plan, other);
		if (has_files && !command->load)
			return other->work->name;
	}
	return NULL;
}

int hiding_settle(struct plan *plan, struct error *err)
{
	const char *met = NULL;

	for (size_t i = 0; i < plan_setup_count(plan); i++)
		for (size_t k = 0; k < plan->target_count && !met; k++)
			if (plan_is_command(plan, plan_setup(plan, i)) &&
			    is_in_directory(plan, plan_setup(plan, i), k))
				met = find_neighbours(plan, plan_setup(plan, i),
						      plan->targets[k].path);
	if (!plan->hides_files || view_check(err) == 0)
		return 0;
	if (met)
		return fail_adding(err,
				   ", so the command would see the files of %s; give each load a "
				   "directory outside the command's with --load-dir %s=PATH",
				   met, met);
	plan->hides_files = false;
	strv_addf(&plan->notes, "Commands can see contest's other files in their directory: %s.",
		  err->text);
	return 0;
}
