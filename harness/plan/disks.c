#include "harness/plan/disks.h"

#include <stdlib.h>

#include "lib/util/text.h"

enum disk_user disks_user(enum engine engine)
{
	return engine == ENGINE_UML ? DISK_FOR_UML : DISK_FOR_QEMU;
}

static int check_usable(const struct plan *plan, enum disk_kind kind, struct error *err)
{
	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];

		if (disk_check_machine(kind, disks_user(guest->engine), err) ||
		    guest_kernel_check_disks(guest, kind != DISK_CACHED, err))
			return -1;
	}
	return plan->guest_count ? 0 : disk_check_machine(kind, DISK_FOR_HOST, err);
}

static int add_disk(const struct plan *plan, const char *text, struct disk_specs *specs,
		    struct error *err)
{
	struct disk_spec spec;

	if (disk_spec_parse(&spec, text, err) || check_usable(plan, spec.kind, err))
		return -1;
	*ARRAY_PUSH(specs->items, specs->count) = spec;
	return 0;
}

static int add_default(struct plan *plan, struct disk_specs *specs, struct error *err)
{
	if (add_disk(plan, DISK_HOST_NAME, specs, err) == 0)
		return 0;
	strv_addf(&plan->notes, "The disk is " DISK_CACHED_NAME ", not " DISK_HOST_NAME ": %s.",
		  err->text);
	return add_disk(plan, DISK_CACHED_NAME, specs, err);
}

int disks_choose(struct plan *plan, const struct request *request, struct disk_specs *specs,
		 struct error *err)
{
	for (size_t i = 0; i < request->disks.count; i++) {
		AUTO_STRV struct strv texts = { 0 };

		disk_spec_split(request->disks.items[i], &texts);
		for (size_t k = 0; k < texts.count; k++)
			if (add_disk(plan, texts.items[k], specs, err))
				return fail_within(err, "--disk %s", request->disks.items[i]);
	}
	return specs->count ? 0 : add_default(plan, specs, err);
}

void disk_specs_free(struct disk_specs *specs)
{
	free(specs->items);
}

static bool has_disk(const struct plan *plan, size_t target)
{
	return plan->targets[target].kind == TARGET_IMAGE ||
	       plan->targets[target].kind == TARGET_DEVICE;
}

/* Targets that are remade exist one at a time, so one disk of each kind serves them all. */
static size_t first_sharing(const struct plan *plan, size_t target)
{
	for (size_t i = 0; i < target && plan_remakes(plan, target); i++)
		if (has_disk(plan, i) && plan_remakes(plan, i) &&
		    text_is(plan->targets[i].disk.name, plan->targets[target].disk.name))
			return i;
	return target;
}

static size_t disks_before(const struct plan *plan, size_t end)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += has_disk(plan, i) && first_sharing(plan, i) == i;
	return count;
}

size_t disks_index_of(const struct plan *plan, size_t target)
{
	return has_disk(plan, target) ? disks_before(plan, first_sharing(plan, target)) : SIZE_MAX;
}

size_t disks_count(const struct plan *plan)
{
	return disks_before(plan, plan->target_count);
}
