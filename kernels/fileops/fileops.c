/* fileops: 25 everyday file operations, each timed by itself and verified afterwards. */
#include <glib.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/fileops/steps.h"
#include "kernels/jobs.h"
#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/pagecache.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define ARCHIVE_STEP 7
#define TREE_BYTES (32 * MIB)
#define ENTRY_BYTES (5 * KIB)
#define ARCHIVE_NAME "archive.zip"
#define DIGEST_NAME "digest"

enum {
	STEPS,
	SCALE,
	SYNC,
	TREE,
	SIZE,
	STEP_CACHE
};

enum step_cache {
	STEP_EVICT,
	STEP_DROP,
	STEP_WARM
};

static const char *const step_caches[] = { "evict", "drop", "warm", NULL };

static const struct field params[] = {
	[STEPS] = { .name = "steps", .preset = "1-25", .help = "those to time, as in 1-3,unzip,22" },
	[SCALE] = {
		.name = "scale",
		.type = FIELD_NUMBER,
		.preset = "1",
		.min = 0.001,
		.max = 1000,
		.help = "multiplies the numbers of files and the sizes",
	},
	[SYNC] = {
		.name = "sync",
		.type = FIELD_FLAG,
		.preset = "no",
		.help = "yes: each step's time includes a sync of the filesystem",
	},
	[TREE] = {
		.name = "tree",
		.role = PARAM_TREE,
		.privacy = PRIVACY_SOURCE,
		.preset = TREE_GENERATED,
		.help = "in the zip archive: generated, kernel, or a directory or tarball",
	},
	[SIZE] = {
		.name = "size",
		.role = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.help = "the generated tree's size; auto is 32M x scale",
	},
	[STEP_CACHE] = {
		.name = "step_cache",
		.type = FIELD_CHOICE,
		.choices = step_caches,
		.preset = PARAM_AUTO,
		.help = "before each step: evict, drop or warm; auto is --cache, with evict for remount",
	},
};

static int check(struct param_value *values, struct error *err)
{
	uint32_t set;

	if (fileops_parse_set(values[STEPS].text, &set, err))
		return fail_within(err, "steps");
	values[STEPS].text = text_intern_taken(fileops_set_text(set));
	if (param_is_auto(&values[SIZE]) && text_is(values[TREE].text, TREE_GENERATED))
		values[SIZE] =
			value_of_size(round_up((uint64_t)(TREE_BYTES * values[SCALE].number), KIB));
	return 0;
}

/* Chooses each step's cache. A filesystem cannot be remounted under a running job and load. */
static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	struct param_value *cache = &values[STEP_CACHE];

	if (param_is_auto(cache))
		return param_parse(&params[STEP_CACHE],
				   text_is(around->cache, "remount") ? "evict" : around->cache,
				   cache, err);
	if (cache->integer != STEP_WARM && text_is(around->cache, "warm"))
		return fail(err, "step_cache=%s makes caches cold, and this run leaves them warm",
			    cache->text);
	if (cache->integer == STEP_DROP && !around->guest && !pagecache_can_drop_all())
		return fail(err, "step_cache=drop needs root and a writable /proc/sys; use evict");
	return 0;
}

static uint32_t timed_steps(const struct param_value *values)
{
	uint32_t set;

	fileops_parse_set(values[STEPS].text, &set, IGNORED_ERROR);
	return set;
}

static bool needs_archive(const struct param_value *values)
{
	return fileops_has(fileops_with_needs(timed_steps(values)), ARCHIVE_STEP);
}

/* The space of a step that starts on an empty directory, and of those that follow from it. */
static struct space_need group_space_need(const struct workspace *space, const struct fileop *step)
{
	const struct tree_size *tree = &space->tree->tree_size;
	const uint64_t amount = fileop_amount(step, space->values[SCALE].number);
	const uint64_t pieces = step->action == &action_split ? amount / step->args.piece_bytes : 0;

	if (step == fileop_numbered(ARCHIVE_STEP))
		return (struct space_need){ .scratch_bytes = 2 * tree->disk_bytes +
							     3 * tree_size_tar_bytes(tree),
					    .files = 2 * tree->entries };
	if (!step->args.piece_bytes)
		return (struct space_need){ .scratch_bytes = amount * ENTRY_BYTES,
					    .files = amount };
	return (struct space_need){ .scratch_bytes = 2 * amount + pieces * ENTRY_BYTES,
				    .files = pieces };
}

static struct space_need space_need(const struct workspace *space)
{
	const uint32_t steps = fileops_with_needs(timed_steps(space->values));
	struct space_need most = { .kept_bytes =
					   needs_archive(space->values) ?
						   tree_size_tar_bytes(&space->tree->tree_size) :
						   0 };

	for (uint32_t number = 1; number <= FILEOPS_STEPS; number++) {
		const struct space_need group = group_space_need(space, fileop_numbered(number));

		if (!fileops_has(steps, number) || fileop_numbered(number)->needs)
			continue;
		most.scratch_bytes = max_u64(most.scratch_bytes, group.scratch_bytes);
		most.files = max_u64(most.files, group.files + 8);
	}
	return most;
}

static struct effort effort(const struct workspace *space)
{
	const int steps = __builtin_popcount(fileops_with_needs(timed_steps(space->values)));
	const double share = space->values[SCALE].number * steps / FILEOPS_STEPS;

	return (struct effort){
		.cpu_s = 5 * share,
		.shortened_by = "scale",
	};
}

/* In any other locale, libarchive recodes a zip archive's names, or refuses them. */
static void take_names_as_bytes(void)
{
	setlocale(LC_CTYPE, "C");
}

static int refuse_backslash(const struct walk_entry *entry, void *arg, struct error *err)
{
	(void)arg;
	if (strchr(entry->name, '\\'))
		return fail(err, "a zip archive cannot keep the name %s, since it has a backslash",
			    entry->path);
	return 0;
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = xprintf("%s/tree", space->scratch);
	AUTO_FREE char *archive = xprintf("%s/" ARCHIVE_NAME, space->kept);
	AUTO_FREE char *digest_path = xprintf("%s/" DIGEST_NAME, space->kept);
	AUTO_FREE char *text = NULL;
	uint64_t digest;

	if (!needs_archive(space->values))
		return 0;
	take_names_as_bytes();
	if (source_copy_text(space->tree, tree, space->seed, err) ||
	    walk_tree(tree, &(struct walk){ .flags = WALK_TYPES_ONLY, .enter = refuse_backslash },
		      err) ||
	    digest_tree(tree, &digest, err) || pack_zip(tree, archive, err))
		return -1;
	text = xprintf("%" PRIx64 "\n", digest);
	return file_create(digest_path, text, err);
}

/* The archive is to come from outside the filesystem, so it is held in memory. Free the result. */
static char *load_archive(const struct workspace *space, struct action_args *args,
			  struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" ARCHIVE_NAME, space->kept);
	AUTO_FREE char *digest = file_text("%s/" DIGEST_NAME, space->kept);
	char *bytes = NULL;
	gsize size = 0;

	if (!digest || !g_file_get_contents(path, &bytes, &size, NULL))
		error_set_errno(err, "cannot read %s", path);
	args->archive = bytes;
	args->archive_bytes = size;
	args->tree_digest = strtoull(digest ?: "", NULL, 16);
	return bytes;
}

static int sync_if_asked(const struct workspace *space, struct error *err)
{
	return space->values[SYNC].integer ? pagecache_sync(".", err) : 0;
}

static enum step_cache step_cache(const struct workspace *space)
{
	return space->keeps_cache ? STEP_WARM : (enum step_cache)space->values[STEP_CACHE].integer;
}

static int prepare_cache(const struct workspace *space, struct error *err)
{
	if (step_cache(space) == STEP_WARM)
		return sync_if_asked(space, err);
	if (step_cache(space) == STEP_DROP)
		return pagecache_drop_all(err);
	return pagecache_sync(".", err) ? -1 : pagecache_evict(".", err);
}

/* Where the next step would sync anyway, a step is credited with what that writes. */
static bool counts_later_writes(const struct param_value *values)
{
	return values[STEP_CACHE].integer != STEP_WARM && !values[SYNC].integer;
}

static int enter_empty_directory(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *work = xprintf("%s/work", space->scratch);

	if (tree_remove(work, NULL, err) || directory_make(work, err))
		return -1;
	return chdir(work) ? fail_errno(err, "cannot enter %s", work) : 0;
}

static int take_step(const struct workspace *space, const struct fileop *step, bool timed,
		     const struct action_args *archive, struct error *err)
{
	const struct action *action = step->action;
	struct action_args args = step->args;

	args.amount = fileop_amount(step, space->values[SCALE].number);
	/* Steps on the same file have the same amount and pieces. */
	args.seed = seed_mix(space->data_seed, args.amount + args.piece_bytes);
	args.archive = archive->archive;
	args.archive_bytes = archive->archive_bytes;
	args.tree_digest = archive->tree_digest;
	if ((!step->needs && enter_empty_directory(space, err)) ||
	    (action->set_up && action->set_up(&args, err)))
		return -1;
	if (!timed)
		return action->work(&args, err);
	if (prepare_cache(space, err))
		return -1;
	job_phases_begin(space->phases, step->key);
	if (action->work(&args, err) || sync_if_asked(space, err))
		return -1;
	job_phases_end(space->phases);
	if (counts_later_writes(space->values) && job_phases_settle(space->phases, ".", err))
		return -1;
	return action->verify(&args, err);
}

static int run(const struct workspace *space, struct error *err)
{
	const uint32_t timed = timed_steps(space->values);
	struct action_args archive = { 0 };
	AUTO_FREE char *held = NULL;

	take_names_as_bytes();
	job_phases_open(space->phases, space->scratch);
	if (needs_archive(space->values) && !(held = load_archive(space, &archive, err)))
		return -1;
	for (uint32_t number = 1; number <= FILEOPS_STEPS; number++)
		if (fileops_has(fileops_with_needs(timed), number) &&
		    take_step(space, fileop_numbered(number), fileops_has(timed, number), &archive,
			      err))
			return fail_within(err, "step %" PRIu32 " (%s)", number,
					   fileop_numbered(number)->key);
	return 0;
}

/* Adds a table with a row of this metric for each timed step. */
static void add_steps(struct views *list, const char *heading, enum view_shape shape,
		      const struct param_value *values, struct metric metric)
{
	view_add(list, heading, shape, NULL, 0);
	metric.statistic = STATISTIC_MEDIAN;
	for (uint32_t number = 1; number <= FILEOPS_STEPS; number++) {
		metric.title = text_intern_taken(fileop_title(number, values[SCALE].number));
		if (fileops_has(timed_steps(values), number))
			view_add_of_phase(list, fileop_numbered(number)->key, metric);
	}
}

static void views(const struct param_value *values, struct views *list)
{
	static const struct metric time = { .key = "ms", .of = "wall_ns", .scale = 1e-6 };
	static const struct metric fetched = {
		.key = "read_mib", .of = "read_bytes", .scale = 1.0 / MIB, .decimals = 1
	};
	static const struct metric written = {
		.key = "written_mib", .of = "written_bytes", .scale = 1.0 / MIB, .decimals = 1
	};

	add_steps(list, "Median milliseconds", VIEW_AGAINST_REFERENCE, values, time);
	add_steps(list, "MiB read from the device", VIEW_COLUMN_PER_TARGET, values, fetched);
	add_steps(list,
		  counts_later_writes(values) ? "MiB to the device, with an untimed sync" :
						"MiB written to the device",
		  VIEW_COLUMN_PER_TARGET, values, written);
}

const struct job fileops_job = {
	.work = {
		.name = "fileops",
		.summary = "does 25 everyday operations on files, unsynced unless it has sync=yes",
		WORKLOAD_PARAMS(params),
		.check = check,
		.settle = settle,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.effort = effort,
	.views = views,
};
