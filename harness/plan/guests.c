/* The part of planning that reads --guest, --memory and --label, and sizes the guests. */
#include "harness/plan/stages.h"

#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEFAULT_MEMORY (512 * MIB)
#define LEAST_UML_MEMORY (64 * MIB)
/* The initramfs holds contest and its libraries, and is in memory twice while it unpacks. */
#define LEAST_QEMU_MEMORY (256 * MIB)
#define DEFAULT_MOST_CPUS 4
#define MOST_GUESTS 16
/* As many as User-Mode Linux can have. */
#define MOST_DISKS 16

static bool has_engine(const struct plan *plan, enum engine engine)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (plan->guests[i].engine == engine)
			return true;
	return false;
}

static int add_guests(struct plan *plan, const struct strv *texts, struct error *err)
{
	if (texts->count > MOST_GUESTS)
		return fail(err, "there are more than %d guests", MOST_GUESTS);
	for (size_t i = 0; i < texts->count; i++) {
		struct guest_kernel *guest = ARRAY_PUSH(plan->guests, plan->guest_count);

		if (guest_kernel_find(guest, texts->items[i], err))
			return fail_in_option(err, "guest", texts->items[i]);
		for (size_t k = 0; k < i; k++)
			guest->copy += text_is(plan->guests[k].image, guest->image);
	}
	return 0;
}

static int give_labels(struct plan *plan, const struct strv *labels, struct error *err)
{
	if (strv_has(labels, ""))
		return fail(err, "--label is empty");
	if (!labels->count)
		return 0;
	if (plan->guest_count > 1 && labels->count != plan->guest_count)
		return fail(err, "give one --label for each --guest, in the same order, or none");
	if (!plan->guest_count)
		plan->label = text_intern(labels->items[labels->count - 1]);
	for (size_t i = 0; i < plan->guest_count; i++)
		plan->guests[i].label =
			text_intern(labels->items[labels->count - plan->guest_count + i]);
	return 0;
}

uint64_t guests_spare_memory(void)
{
	const int64_t available = memory_available_bytes();

	return available == UNKNOWN ? UINT64_MAX : (uint64_t)available / 4 * 3;
}

static int choose_memory(struct plan *plan, const char *text, struct error *err)
{
	const uint64_t least = has_engine(plan, ENGINE_QEMU) ? LEAST_QEMU_MEMORY : LEAST_UML_MEMORY;
	uint64_t bytes = DEFAULT_MEMORY;

	if (text && parse_size(text, &bytes, err))
		return fail_in_option(err, "memory", NULL);
	if (bytes < least)
		return fail(err, "--memory %s: this guest needs at least %s", text,
			    size_exact(least).text);
	if (bytes * plan->guest_count > guests_spare_memory())
		return fail(err,
			    "--memory: the guests would take %s, and may have %s, which is three "
			    "quarters of what is available",
			    size_about(bytes * plan->guest_count).text,
			    size_about(guests_spare_memory()).text);
	plan->guest_memory_bytes = round_up(bytes, MIB);
	return 0;
}

int guests_choose(struct plan *plan, const struct request *request, struct error *err)
{
	if (request->guests.count && request->dirs.count)
		return fail(err, "--dir cannot be used with --guest, which sees the host's files "
				 "read-only; give --fs TYPE");
	if (add_guests(plan, &request->guests, err) || give_labels(plan, &request->labels, err))
		return -1;
	if (!plan->guest_count)
		return request->memory ? fail(err, "--memory needs --guest") : 0;
	if (has_engine(plan, ENGINE_UML) && request->device)
		return fail(err, "--device needs --guest qemu:PATH: User-Mode Linux would reach it "
				 "through the host's cache");
	if (has_engine(plan, ENGINE_UML) && plan->settings.cpus > 1)
		return fail(err, "--cpus %u: User-Mode Linux has one CPU", plan->settings.cpus);
	if (!plan->settings.cpus)
		plan->settings.cpus =
			has_engine(plan, ENGINE_UML) ?
				1 :
				(uint32_t)min_u64(topology_usable_cpus(), DEFAULT_MOST_CPUS);
	return choose_memory(plan, request->memory, err);
}

/* The plan reaches the guest as JSON, which would change other bytes. */
static int check_utf8(const char *text, struct error *err)
{
	AUTO_FREE char *valid = text_utf8(text);

	return text_is(valid, text) ? 0 : fail(err, "\"%s\" is not UTF-8, as a guest needs", valid);
}

static int check_visible(const char *path, struct error *err)
{
	if (path && mounts_hidden_in_guests(path))
		return fail(err, "a guest cannot see %s, since it has its own /dev; move it", path);
	return 0;
}

static int check_all_visible(struct plan *plan, struct error *err)
{
	AUTO_FREE char *self = path_resolve("/proc/self/exe", err);

	if (!self || check_visible(self, err))
		return -1;
	for (size_t i = 0; i < plan->guest_count; i++)
		if (check_visible(plan->guests[i].modules, err))
			return -1;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		const struct param_value *tree = setup_value(plan_setup(plan, i), PARAM_TREE);

		if (tree && check_visible(tree->text, err))
			return -1;
	}
	return 0;
}

int guests_check(struct plan *plan, struct error *err)
{
	if (!plan->guest_count)
		return 0;
	if (plan_disk_count(plan) > MOST_DISKS)
		return fail(err,
			    "a guest can have %d disks; each aged filesystem takes one, and with "
			    "--no-remake every filesystem does",
			    MOST_DISKS);
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		for (size_t k = 0; k < plan_setup(plan, i)->work->param_count; k++)
			if (check_utf8(plan_setup(plan, i)->values[k].text, err))
				return -1;
	for (size_t i = 0; i < plan->target_count; i++)
		if (check_utf8(plan->targets[i].mkfs_options, err) ||
		    check_utf8(plan->targets[i].mount_options, err) ||
		    check_utf8(plan->targets[i].tag, err) ||
		    check_utf8(plan->targets[i].before, err) ||
		    check_utf8(plan->targets[i].after, err))
			return -1;
	return check_all_visible(plan, err);
}

void guests_suggest(const struct request *request, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_FREE char *line = NULL;

	strv_split(&words, "contest run --guest", " ");
	strv_add(&words, request->device ? "qemu:KERNEL" : "uml");
	if (!request->dirs.count)
		strv_extend(&words, &request->words);
	for (size_t i = 0; request->dirs.count && i < request->filesystems.count; i++)
		strv_addf(&words, "--fs=%s", request->filesystems.items[i]);
	line = strv_join_words(&words);
	error_append(err, "; a guest can do it%s:\n  %s", request->device ? "" : ", without root",
		     line);
}
