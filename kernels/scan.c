/* scan: count the lines, words and bytes of a tree twice in a row, to see what the cache gives. */
#include <fcntl.h>

#include "kernels/jobs.h"
#include "lib/fs/stream.h"
#include "lib/fs/wordcount.h"
#include "lib/util/units.h"

#define COUNTED_BYTES_PER_S 150e6
/* Packed tails and inline files bring a really cold pass down to some 85%. */
#define COLD_FROM_PERCENT 75
#define TREE_NAME "tree"

enum {
	TREE,
	SIZE
};

static const struct field params[] = {
	[TREE] = {
		.name = "tree",
		.role = PARAM_TREE,
		.privacy = PRIVACY_SOURCE,
		.preset = TREE_GENERATED,
		.help = "generated, kernel for the distribution's source, or a directory or tarball to copy",
	},
	[SIZE] = {
		.name = "size",
		.role = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.roomy_bytes = 128 * MIB,
		.help = "the generated tree's size, or ram; auto is what fits, at most 128M",
	},
};

static struct space_need space_need(const struct workspace *space)
{
	return (struct space_need){ .kept_bytes = space->tree->tree_size.disk_bytes,
				    .files = space->tree->tree_size.entries };
}

static struct effort effort(const struct workspace *space)
{
	return (struct effort){
		.cpu_s = (double)space->tree->tree_size.bytes / COUNTED_BYTES_PER_S,
		.shortened_by = space->tree->kind == SOURCE_GENERATED ? "size" : "tree",
	};
}

struct pass {
	char *buffer;
	struct wordcount count;
	uint64_t files;
	uint64_t page_bytes;
};

static int count_file(const struct walk_entry *entry, void *arg, struct error *err)
{
	struct pass *pass = arg;
	AUTO_STREAM struct stream in = stream_adopt(-1, entry->path, false, &plain_io);
	ssize_t got;

	if (!S_ISREG(entry->st.st_mode))
		return 0;
	in.fd = openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (in.fd < 0)
		return fail_errno(err, "cannot read %s", entry->path);
	pass->count.in_word = false;
	while ((got = stream_read(&in, pass->buffer, STREAM_BUFFER_BYTES, err)) > 0)
		wordcount_add(&pass->count, pass->buffer, (size_t)got);
	pass->files++;
	pass->page_bytes += round_up((uint64_t)in.position, STREAM_PAGE_BYTES);
	return got < 0 ? -1 : 0;
}

static int count_tree(const char *root, struct pass *pass, struct error *err)
{
	AUTO_FREE char *buffer = stream_buffer_new();
	const struct walk walk = { .flags = WALK_TYPES_ONLY, .enter = count_file, .arg = pass };

	*pass = (struct pass){ .buffer = buffer };
	return walk_tree(root, &walk, err);
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *root = xprintf("%s/" TREE_NAME, space->kept);
	struct pass pass;

	if (source_copy_text(space->tree, root, space->seed, err) || count_tree(root, &pass, err))
		return -1;
	return pass.count.bytes ? 0 : fail(err, "the tree has no file with anything in it");
}

static int timed_pass(const struct workspace *space, const char *name, struct pass *pass,
		      struct error *err)
{
	AUTO_FREE char *root = xprintf("%s/" TREE_NAME, space->kept);

	job_phases_begin(space->phases, name);
	if (count_tree(root, pass, err))
		return -1;
	job_phases_end(space->phases);
	return job_phases_settle(space->phases, root, err);
}

static int run(const struct workspace *space, struct error *err)
{
	struct pass cold;
	struct pass warm;

	job_phases_open(space->phases, space->kept);
	if (timed_pass(space, "cold", &cold, err) || timed_pass(space, "warm", &warm, err))
		return -1;
	if (cold.files != warm.files || cold.count.lines != warm.count.lines ||
	    cold.count.words != warm.count.words || cold.count.bytes != warm.count.bytes)
		return fail(err, "the two passes over the same files gave different totals");
	job_phases_set_counter(space->phases, "files", (int64_t)cold.files);
	job_phases_set_counter(space->phases, "lines", (int64_t)cold.count.lines);
	job_phases_set_counter(space->phases, "words", (int64_t)cold.count.words);
	job_phases_set_counter(space->phases, "bytes", (int64_t)cold.count.bytes);
	job_phases_set_counter(space->phases, "page_bytes", (int64_t)cold.page_bytes);
	return 0;
}

static void add_pass(struct views *list, const char *title, const char *phase, bool cold)
{
	static const struct metric columns[] = {
		{ .key = "real_s", .title = "Real", .of = "wall_ns", .scale = 1e-9, .decimals = 3 },
		{ .key = "user_s", .title = "User", .of = "user_ns", .scale = 1e-9, .decimals = 3 },
		{ .key = "sys_s", .title = "Sys", .of = "system_ns", .scale = 1e-9, .decimals = 3 },
		{ .key = "device_pct",
		  .title = "FromDisk%",
		  .of = "read_bytes",
		  .per = "page_bytes",
		  .scale = 100,
		  .decimals = 1,
		  .most = 100,
		  .least = COLD_FROM_PERCENT,
		  .mark = "not cold",
		  .explanation = "in some samples the kernel did not count three quarters of the "
				 "first pass as read from a device. The files were cached, lie in "
				 "memory, or are stored compressed." },
		{ .key = "written_kib",
		  .title = "KiB written",
		  .of = "written_bytes",
		  .scale = 1.0 / KIB,
		  .whole = true },
	};

	view_add(list, title, VIEW_ROW_PER_TARGET, NULL, 0);
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		struct metric metric = columns[i];

		if (!cold)
			metric.mark = metric.explanation = NULL;
		view_add_of_phase(list, phase, metric);
	}
}

static void views(const struct param_value *values, struct views *list)
{
	static const char *const totals[][2] = { { "files", "Files" },
						 { "lines", "Lines" },
						 { "words", "Words" },
						 { "bytes", "Bytes" } };

	(void)values;
	view_add(list, "Counted", VIEW_ROW_PER_TARGET, NULL, 0);
	for (size_t i = 0; i < COUNT_OF(totals); i++)
		view_add_metric(list, (struct metric){ .key = totals[i][0],
						       .title = totals[i][1],
						       .of = totals[i][0],
						       .scale = 1,
						       .whole = true });
	add_pass(list, "First pass, cold", "cold", true);
	add_pass(list, "Second pass, warm", "warm", false);
	view_add(list, "Cold over warm", VIEW_ROW_PER_TARGET, NULL, 0);
	view_add_metric(list, (struct metric){ .key = "speedup",
					       .title = "Speed-up",
					       .of = "cold.wall_ns",
					       .per = "warm.wall_ns",
					       .scale = 1,
					       .decimals = 2 });
}

const struct job scan_job = {
	.work = {
		.name = "scan",
		.summary = "counts the lines, words and bytes of a tree, cold and then warm",
		WORKLOAD_PARAMS(params),
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.effort = effort,
	.views = views,
};
