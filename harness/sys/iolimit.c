#include "harness/sys/iolimit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define V1_CONTROLLER "blkio"
#define V2_CONTROLLER "io"
#define USUAL_WEIGHT 100
#define MOST_WEIGHT 1000

const char *iolimits_check(struct error *err)
{
	if (hierarchy_find_v1(V1_CONTROLLER).writable)
		return accounting_names[ACCOUNTING_CGROUP_V1];
	if (controller_is_available(V2_CONTROLLER))
		return accounting_names[ACCOUNTING_CGROUP_V2];
	error_set(err, "contest can make no I/O cgroup here; " DELEGATION_ADVICE, "");
	return NULL;
}

bool iolimits_cover_writeback(void)
{
	return !hierarchy_find(V1_CONTROLLER).mount && !hierarchy_find("memory").mount;
}

static bool asks(const struct iolimit *limit)
{
	return limit->max_bytes || limit->weight || limit->latency_us;
}

static bool any_asks(const struct iolimits *limits, size_t first)
{
	for (size_t i = first; i < limits->count; i++)
		if (asks(&limits->items[i]))
			return true;
	return false;
}

static bool splits_mix(const struct iolimits *limits)
{
	return limits->harness_group && limits->count > ROLES && any_asks(limits, 1);
}

void iolimits_plan(struct iolimits *limits, const struct groups *groups)
{
	struct hierarchy tree;

	limits->groups = groups;
	if (!any_asks(limits, 0))
		return;
	tree = hierarchy_find_v1(V1_CONTROLLER);
	limits->v1 = tree.writable;
	if (!limits->v1)
		tree = hierarchy_find(NULL);
	if (!limits->v1 && groups->v2_directory && tree.mount)
		limits->harness_group =
			controller_harness_group(groups->v2_directory, V2_CONTROLLER);
	for (size_t i = 0; i < limits->count; i++) {
		struct iolimit *limit = &limits->items[i];
		const char *leaf = i && splits_mix(limits) ? intern_printf("/%zu", i) : "";

		if (limits->v1 && asks(limit))
			limit->name = intern_printf("%s/%s-io-%zu", tree.own, groups->name, i);
		else if (limits->harness_group)
			limit->name = intern_printf("%s/%s/%s%s", tree.own, groups->name,
						    role_names[limit->role], leaf);
		if (limit->name)
			limit->directory = intern_printf("%s%s", tree.mount, limit->name);
	}
}

static const char *controller_in(const struct iolimits *limits)
{
	return limits->v1 ? V1_CONTROLLER : V2_CONTROLLER;
}

/* Whether a line of the file starts with these words. Weights are shown as "default 100". */
static bool shows(const struct iolimit *limit, const char *file, const char *words)
{
	AUTO_FREE char *text = file_text("%s/%s", limit->directory, file);
	AUTO_STRV struct strv lines = { 0 };

	strv_split(&lines, text ? text : "", "\n");
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i];

		line += text_starts(line, "default ") ? strlen("default ") : 0;
		if (text_starts(line, words) && strchr(" ", line[strlen(words)]))
			return true;
	}
	return false;
}

/* Sets a value and reads it back, since libcgroup may pass over one in silence. */
static int set(const struct iolimits *limits, const struct iolimit *limit, const char *file,
	       const char *value, struct error *err)
{
	if (hierarchy_set(limit->name, controller_in(limits), file, value, err))
		return -1;
	return shows(limit, file, value) ? 0 : fail(err, "%s does not show \"%s\"", file, value);
}

/* A line that sets a limit on one disk, and the line that lifts it. */
struct disk_line {
	const char *control;
	const char *file;
	const char *needs; /* of the kernel */
	const char *setting;
	const char *lifting;
};

static size_t disk_lines(const struct iolimits *limits, const struct iolimit *limit,
			 struct disk_line **lines)
{
	static const char *const v1_files[] = { "blkio.throttle.read_bps_device",
						"blkio.throttle.write_bps_device" };
	const uint64_t bytes = limit->max_bytes;
	size_t count = 0;

	for (size_t i = 0; i < limit->disks.count; i++) {
		const char *disk = limit->disks.items[i];

		for (size_t k = 0; bytes && limits->v1 && k < COUNT_OF(v1_files); k++)
			*ARRAY_PUSH(*lines, count) =
				(struct disk_line){ "io_max", v1_files[k], "BLK_DEV_THROTTLING",
						    intern_printf("%s %" PRIu64, disk, bytes),
						    intern_printf("%s 0", disk) };
		if (bytes && !limits->v1)
			*ARRAY_PUSH(*lines, count) =
				(struct disk_line){ "io_max", "io.max", "BLK_DEV_THROTTLING",
						    intern_printf("%s rbps=%" PRIu64
								  " wbps=%" PRIu64,
								  disk, bytes, bytes),
						    intern_printf("%s rbps=max wbps=max", disk) };
		if (limit->latency_us)
			*ARRAY_PUSH(*lines, count) = (struct disk_line){
				"io_latency", "io.latency",
				"BLK_CGROUP_IOLATENCY, with the io controller on cgroup v2",
				intern_printf("%s target=%" PRIu64, disk, limit->latency_us),
				intern_printf("%s target=max", disk)
			};
	}
	return count;
}

static int set_disk_limits(const struct iolimits *limits, const struct iolimit *limit,
			   struct error *err)
{
	AUTO_FREE struct disk_line *lines = NULL;
	const size_t count = disk_lines(limits, limit, &lines);

	if ((limit->max_bytes || limit->latency_us) && !count)
		return fail(err, "%s: its files are on no block device",
			    limit->max_bytes ? "io_max" : "io_latency");
	for (size_t i = 0; i < count; i++) {
		if (!file_exists("%s/%s", limit->directory, lines[i].file))
			return fail(err, "%s: the kernel lacks %s", lines[i].control,
				    lines[i].needs);
		if (set(limits, limit, lines[i].file, lines[i].setting, err))
			return fail_within(err, "%s", lines[i].control);
	}
	return 0;
}

/* bfq has weight files of its own, and io.weight is io.cost's. */
static int set_weight(const struct iolimits *limits, const struct iolimit *limit, struct error *err)
{
	static const char *const files[] = { "blkio.bfq.weight", "io.bfq.weight", "io.weight" };
	AUTO_FREE char *value = xprintf("%" PRIu64, limit->weight);
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		if (!file_exists("%s/%s", limit->directory, files[i]))
			continue;
		if (set(limits, limit, files[i], value, err))
			return -1;
		found = true;
	}
	return found ? 0 :
		       fail(err,
			    "the kernel has no weights, which need bfq with BFQ_GROUP_IOSCHED, "
			    "or BLK_CGROUP_IOCOST; the choices are io_max, ionice and nice");
}

/*
 * Weights and latency targets count only among siblings, so the loads' common group gets the sum of
 * their weights and the strictest of their targets.
 */
static int split_mix(const struct iolimits *limits, struct error *err)
{
	AUTO_FREE char *name = path_parent(limits->items[1].name);
	AUTO_FREE char *directory = path_parent(limits->items[1].directory);
	struct iolimit all = { .name = name, .directory = directory };
	bool weighed = false;

	for (const struct iolimit *load = limits->items + 1; load < limits->items + limits->count;
	     load++) {
		if (directory_make(load->directory, err))
			return -1;
		weighed = weighed || load->weight;
		all.weight = min_u64(all.weight + (load->weight ?: USUAL_WEIGHT), MOST_WEIGHT);
		if (load->latency_us && (!all.latency_us || load->latency_us < all.latency_us)) {
			all.latency_us = load->latency_us;
			all.disks = load->disks;
		}
	}
	if (controller_pass_down(directory, V2_CONTROLLER, true, err) ||
	    set_disk_limits(limits, &all, err))
		return -1;
	return weighed && set_weight(limits, &all, err) ? fail_within(err, "io_weight") : 0;
}

/* This avoids libcgroup, which would switch the controller on in every ancestor, for good. */
static int open_v2(const struct iolimits *limits, struct error *err)
{
	if (!limits->harness_group)
		return fail(
			err,
			"io_max, io_weight and io_latency need cgroups, which this kernel lacks");
	groups_restore(limits->groups);
	if (controller_switch_on(limits->harness_group, err) ||
	    controller_pass_down(limits->groups->v2_directory, V2_CONTROLLER, true, err))
		return fail_within(err, "cannot switch on the io controller of cgroup v2");
	return splits_mix(limits) ? split_mix(limits, err) : 0;
}

int iolimits_open(const struct iolimits *limits, struct error *err)
{
	if (!limits->v1 && any_asks(limits, 0) && open_v2(limits, err))
		return -1;
	for (size_t i = 0; i < limits->count; i++) {
		const struct iolimit *limit = &limits->items[i];

		if (limits->v1 && limit->name && v1_group_make(limit->name, V1_CONTROLLER, err))
			return -1;
		if (set_disk_limits(limits, limit, err))
			return -1;
		if (limit->weight && set_weight(limits, limit, err))
			return fail_within(err, "io_weight");
	}
	return 0;
}

int iolimits_attach(const struct iolimits *limits, size_t index, pid_t pid, struct error *err)
{
	const struct iolimit *limit = &limits->items[index];

	if (groups_attach(limits->groups, limit->role, limits->v1 ? NULL : limit->directory, pid,
			  err))
		return -1;
	return limits->v1 && limit->name ? v1_group_attach(limit->name, V1_CONTROLLER, pid, err) :
					   0;
}

int iolimits_lift(const struct iolimits *limits, struct error *err)
{
	int result = 0;

	for (const struct iolimit *limit = limits->items; limit < limits->items + limits->count;
	     limit++) {
		AUTO_FREE struct disk_line *lines = NULL;
		const size_t count = disk_lines(limits, limit, &lines);

		for (size_t i = 0; i < count; i++) {
			if (!shows(limit, lines[i].file, lines[i].setting))
				result = fail(FIRST_ERROR(result, err),
					      "%s was changed during the sample", lines[i].control);
			hierarchy_set(limit->name, controller_in(limits), lines[i].file,
				      lines[i].lifting, IGNORED_ERROR);
		}
	}
	return result;
}

static int close_v2(const struct iolimits *limits, struct error *err)
{
	const char *directory = limits->groups->v2_directory;
	AUTO_FREE char *loads = xprintf("%s/%s", directory, role_names[ROLE_LOAD]);

	if (file_exists("%s", loads) &&
	    (controller_pass_down(loads, V2_CONTROLLER, false, err) ||
	     controller_pass_down(directory, V2_CONTROLLER, false, err)))
		return -1;
	return controller_switch_off(limits->harness_group, err);
}

int iolimits_close(struct iolimits *limits, struct error *err)
{
	const bool split = splits_mix(limits);
	int result = 0;

	for (size_t i = 0; i < limits->count; i++) {
		struct iolimit *limit = &limits->items[i];

		if (limit->name && (limits->v1 || (i && split)) &&
		    groups_remove(limit->directory, FIRST_ERROR(result, err)))
			result = -1;
		strv_free(&limit->disks);
	}
	if (limits->harness_group && result == 0)
		result = close_v2(limits, err);
	free(limits->items);
	*limits = (struct iolimits){ 0 };
	return result;
}
