/* The part of planning that finds the guests, and chooses their memory, clock and number. */
#include "harness/plan/stages.h"

#include <string.h>

#include "harness/disk/timing.h"
#include "harness/engine/build.h"
#include "harness/engine/kconfig.h"
#include "harness/engine/source.h"
#include "harness/plan/schedule.h"
#include "harness/plan/space.h"
#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEFAULT_MEMORY (512 * MIB)
#define DEFAULT_MOST_CPUS 4
#define MOST_GUESTS 16
#define MOST_ARGS_BYTES 1024
/* User-Mode Linux can have no more disks. */
#define MOST_DISKS 16

/* The last --set of the kernel job's source, or NULL. */
static const char *job_source(const struct request *request)
{
	const char *source = NULL;

	for (size_t i = 0; i < request->settings.count; i++)
		if (text_starts(request->settings.items[i], "kernel.source="))
			source = strchr(request->settings.items[i], '=') + 1;
	return source;
}

static int add_guest(struct plan *plan, const char *text, const struct request *request,
		     struct error *err)
{
	struct guest_kernel *guest = ARRAY_PUSH(plan->guests, plan->guest_count);

	if (guest_kernel_find(guest, text, job_source(request), err))
		return fail_in_option(err, "guest", text);
	if (guest->source && !strchr(text, ':'))
		strv_addf(&plan->notes, "%s is not installed, so the guest is built from %s.",
			  guest->engine->title, guest->source->name);
	guest->args = text_intern(request->guest_args);
	if (guest->source && request->guest_config &&
	    !(guest->given_config = kconfig_read_given(guest->engine, request->guest_config, err)))
		return fail_in_option(err, "guest-config", NULL);
	if (request->device && !guest->engine->takes_device)
		return fail(err,
			    "--device needs --guest qemu:PATH: %s would reach it through the "
			    "host's cache",
			    guest->engine->title);
	if (guest->engine->has_clock && plan->settings.cpus > 1)
		return fail(err, "--cpus %u: %s has one CPU", plan->settings.cpus,
			    guest->engine->title);
	if (guest->engine->has_clock)
		plan->settings.cpus = 1;
	return 0;
}

/* The kernel cuts a long command line short, and takes all after "--" as the first process's. */
static int check_args(const char *args, struct error *err)
{
	AUTO_FREE char *printable = text_ascii(args);
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, args, " ");
	if (strlen(args) > MOST_ARGS_BYTES || !text_is(printable, args) || strv_has(&words, "--"))
		return fail(err, "--guest-args takes up to %d bytes of plain ASCII, without \"--\"",
			    MOST_ARGS_BYTES);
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

/* How much of the host's memory all guests together may have. */
static uint64_t guests_spare_memory(void)
{
	const int64_t available = memory_available_bytes();

	return available == UNKNOWN ? UINT64_MAX : (uint64_t)available / 4 * 3;
}

static int choose_memory(struct plan *plan, const char *text, struct error *err)
{
	uint64_t bytes = DEFAULT_MEMORY;
	uint64_t least = 0;

	for (size_t i = 0; i < plan->guest_count; i++)
		least = max_u64(least, plan->guests[i].engine->least_memory_bytes);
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
	bool builds = false;

	if (request->guests.count && request->dirs.count)
		return fail(err, "--dir cannot be used with --guest, which sees the host's files "
				 "read-only; give --fs TYPE");
	if (request->guests.count > MOST_GUESTS)
		return fail(err, "there are more than %d guests", MOST_GUESTS);
	for (size_t i = 0; i < request->guests.count; i++) {
		if (add_guest(plan, request->guests.items[i], request, err))
			return -1;
		builds = builds || plan->guests[i].source;
	}
	if (give_labels(plan, &request->labels, err))
		return -1;
	if (request->guest_config && !builds)
		return fail(err,
			    "--guest-config needs a kernel to build, as in --guest uml:TREE@REV");
	if (!plan->guest_count && (request->memory || request->guest_args))
		return fail(err, "--%s needs --guest", request->memory ? "memory" : "guest-args");
	if (!plan->guest_count)
		return 0;
	if (check_args(plan->guests[0].args, err))
		return -1;
	if (!plan->settings.cpus)
		plan->settings.cpus = (uint32_t)min_u64(topology_usable_cpus(), DEFAULT_MOST_CPUS);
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

/* A kernel is built with the drivers of the plan's filesystems. */
static int plan_images(struct plan *plan, struct error *err)
{
	AUTO_STRV struct strv types = { 0 };

	for (size_t i = 0; i < plan->target_count; i++)
		strv_add_once(&types, plan->targets[i].type);
	for (struct guest_kernel *guest = plan->guests; guest < plan->guests + plan->guest_count;
	     guest++) {
		guest->filesystems = intern_join(&types, " ");
		if (guest->source && kernel_build_plan(guest, err))
			return fail_in_option(err, "guest", guest->source->given);
		for (const struct guest_kernel *earlier = plan->guests; earlier < guest; earlier++)
			guest->copy += text_is(earlier->image, guest->image);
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
	return check_all_visible(plan, err) ? -1 : plan_images(plan, err);
}

void guests_suggest(const struct request *request, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, "contest run --guest", " ");
	strv_add(&words, request->device ? "qemu:KERNEL" : "uml");
	if (!request->dirs.count)
		strv_extend(&words, &request->words);
	for (size_t i = 0; request->dirs.count && i < request->filesystems.count; i++)
		strv_addf(&words, "--fs=%s", request->filesystems.items[i]);
	error_append(err, "; a guest can do it%s:\n  %s", request->device ? "" : ", without root",
		     text_intern_taken(strv_join_words(&words)));
}

static int check_virtual(const struct plan *plan, struct error *err)
{
	if (!plan->guest_count)
		return fail(err, "it is for --guest uml");
	for (size_t i = 0; i < plan->guest_count; i++)
		if (!plan->guests[i].engine->has_clock)
			return fail(err, "it is for User-Mode Linux, and %s has none",
				    plan->guests[i].engine->title);
	for (size_t i = 0; i < plan->target_count; i++)
		if (disk_spec_of(plan->targets[i].disk)->kind != DISK_MODEL &&
		    plan->targets[i].kind != TARGET_MEMORY)
			return fail(err, "every disk must be a model, such as --disk hdd");
	return 0;
}

/* Of the plan's models, the one that needs the fastest CPU; or NULL. */
static const struct disk_spec *fastest_model(const struct plan *plan)
{
	const struct disk_spec *fastest = NULL;

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct disk_spec *disk = disk_spec_of(plan->targets[i].disk);

		if (disk->kind == DISK_MODEL &&
		    (!fastest ||
		     disk_model_cpu_speed(&disk->model) > disk_model_cpu_speed(&fastest->model)))
			fastest = disk;
	}
	return fastest;
}

int clock_choose(struct plan *plan, const struct plan_record *earlier, struct error *err)
{
	struct settings *settings = &plan->settings;
	const char *needing = !isnan(settings->cpu_speed) ? "--cpu-speed" :
			      settings->parallel > 1	  ? "--parallel" :
							    NULL;
	const struct disk_spec *model = fastest_model(plan);
	const bool possible = check_virtual(plan, err) == 0;

	if (!settings->clock && earlier)
		settings->clock = earlier->settings.clock;
	plan->may_use_real_clock = !settings->clock && !needing;
	if (!settings->clock)
		settings->clock = needing || (possible && model) ? CLOCK_VIRTUAL : CLOCK_REAL;
	if (plan_is_virtual(plan) && !possible)
		return fail_within(err, needing ? "%s needs virtual time" : "%s",
				   needing ? needing : "--clock virtual");
	if (!plan_is_virtual(plan) && needing)
		return fail(err, "%s needs virtual time, and the clock is real", needing);
	if (!plan_is_virtual(plan) || !isnan(settings->cpu_speed))
		return 0;
	/* One speed serves the whole run, so that its rows can be compared. */
	settings->cpu_speed = model ? fmax(disk_model_cpu_speed(&model->model), 1) : 1;
	if (model && settings->cpu_speed > 1)
		strv_addf(
			&plan->notes,
			"In virtual time, the CPU of every row is %g times as fast as the guest's, "
			"to keep up with the disk %s; --cpu-speed sets another speed.",
			settings->cpu_speed, model->name);
	return 0;
}

int clock_choose_parallel(struct plan *plan, struct error *err)
{
	const uint32_t given = plan->settings.parallel;
	uint64_t by_memory;
	uint64_t by_space = UINT32_MAX;
	uint64_t most;

	plan->settings.parallel = 1;
	if (!plan_is_virtual(plan))
		return 0;
	by_memory = guests_spare_memory() / (plan->guest_memory_bytes * plan->guest_count);
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_IMAGE)
			by_space = min_u64(by_space,
					   space_largest_size(plan, i) / space_of_image(plan, i));
	most = min_u64(by_memory, by_space);
	if (given > most)
		return fail(err, "--parallel %u: there is %s for %u only", given,
			    by_memory < by_space ? "memory" : "space in the workdir",
			    (uint32_t)most);
	most = min_u64(most, schedule_most_lanes(plan));
	plan->settings.parallel =
		(uint32_t)max_u64(1, min_u64(given ?: topology_guest_cores(), most));
	return 0;
}
