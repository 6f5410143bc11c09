#include "harness/run/staging.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/engine/build.h"
#include "harness/engine/source.h"
#include "harness/plan/space.h"
#include "harness/proc/janitor.h"
#include "harness/proc/task.h"
#include "harness/sys/cache.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/pagecache.h"
#include "lib/fs/stream.h"
#include "lib/fs/unpack.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DECOMPRESSING "decompressing the source"
#define SPARE_WORKDIR "/var/tmp"
/* On a disk, Linux 6.1 takes 11.7 times the size of its xz tarball, and 1.2 times its tar's. */
#define GROWTH_OF_COMPRESSED 12
#define GROWTH_OF_PLAIN 2

struct transfer {
	const char *from;
	const char *to;
};

static int decompress(const void *arg, struct shared *shared)
{
	const struct transfer *transfer = arg;

	if (unpack_decompress(transfer->from, transfer->to, &shared->error))
		return -1;
	/* Without a sync, the copy would be written out during a sample. */
	return pagecache_sync(transfer->to, &shared->error);
}

static const char *new_file(struct staging *staging)
{
	return intern_printf("%s/%zu.tar", staging->directory, staging->file_count++);
}

static int stage(struct staging *staging, struct plan *plan, const char *path, struct error *err)
{
	struct transfer transfer = { .from = path, .to = new_file(staging) };
	const struct work work = { .function = decompress, .arg = &transfer };

	progress_say(staging->progress, DECOMPRESSING);
	if (task_run("decompressing", &work, err))
		return -1;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct source *tree = &plan_setup(plan, i)->tree;

		if (tree->compressed && text_is(tree->path, path)) {
			tree->path = transfer.to;
			tree->compressed = false;
		}
	}
	return 0;
}

struct step_call {
	workload_step *step;
	const struct workspace *space;
};

static int call_step(const void *arg, struct shared *shared)
{
	const struct step_call *call = arg;

	return call->step(call->space, &shared->error);
}

static int run_steps(struct staging *staging, const struct reduction *reduction,
		     const struct workspace *space, struct error *err)
{
	for (const struct reduction_step *step = reduction->steps; step->run; step++) {
		const struct step_call call = { step->run, space };
		const struct work work = { .function = call_step, .arg = &call };

		progress_say(staging->progress, step->doing);
		if (task_run(step->doing, &work, err))
			return -1;
	}
	return 0;
}

/* An archive ends in the digest of all before it, where readers of tar do not look. */
static int append_digest(const char *archive, struct error *err)
{
	AUTO_CLOSE int fd = open(archive, O_WRONLY | O_APPEND | O_CLOEXEC);
	uint64_t digest = DIGEST_START;

	if (digest_file(&digest, AT_FDCWD, archive, err))
		return -1;
	return fd_write_all(fd, &digest, sizeof(digest)) ?
		       fail_errno(err, "cannot write %s", archive) :
		       0;
}

/* A file that cannot be read has none. */
static GBytes *bytes_of(const char *path)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);

	return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

static bool is_intact(const char *archive)
{
	g_autoptr(GBytes) file = bytes_of(archive);
	size_t size;
	const char *bytes = g_bytes_get_data(file, &size);
	uint64_t digest;

	if (size < sizeof(digest))
		return false;
	digest = digest_bytes(DIGEST_START, bytes, size - sizeof(digest));
	return memcmp(&digest, bytes + size - sizeof(digest), sizeof(digest)) == 0;
}

static int make_reduced(struct staging *staging, const struct plan *plan, const struct setup *job,
			const char *archive, struct error *err)
{
	struct workspace space = setup_workspace(plan, job);
	const uint64_t need = staging_scratch_bytes(plan, job);
	const uint64_t room = space_free(staging->directory).bytes;

	if (need > room)
		return fail(err,
			    "not enough space in %s: finding the files that the job reads needs "
			    "about %s for a while, and %s is free; choose another --workdir",
			    staging->directory, size_about(need).text, size_about(room).text);
	space.target = intern_printf("%s/work", staging->directory);
	space.kept = intern_printf("%s/" WORKSPACE_KEPT, space.target);
	space.scratch = intern_printf("%s/" WORKSPACE_SCRATCH, space.target);
	/* The plan's -j may be for a guest with one CPU. */
	space.make_jobs = topology_usable_cpus();
	if (directory_make(space.target, err) || directory_make(space.kept, err) ||
	    directory_make(space.scratch, err) ||
	    run_steps(staging, setup_reduction(job), &space, err) ||
	    pack_tree_sorted(space.kept, archive, err) || append_digest(archive, err) ||
	    tree_remove(space.target, NULL, err))
		return -1;
	/* Without a sync, the archive would be written out during a sample. */
	return pagecache_sync(archive, err);
}

/* The cache's path for the job's reduced tree; "" without a cache, and NULL on failure. */
static const char *cache_entry(const struct plan *plan, const struct setup *setup,
			       struct error *err)
{
	const struct workspace space = setup_workspace(plan, setup);
	AUTO_STRV struct strv inputs = { 0 };
	uint64_t digest;

	if (source_stamp(&setup->tree, &digest, err))
		return NULL;
	strv_add(&inputs, setup->work->name);
	setup_reduction(setup)->add_inputs(&space, &inputs);
	for (size_t i = 0; i < inputs.count; i++)
		digest = digest_text(digest, inputs.items[i]);
	return cache_path(CACHE_TREE, digest) ?: "";
}

/* The copy is synced, so that it is whole after a crash, and not written out during a sample. */
static int copy_file(const char *from, const char *to, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (stream_copy_file(from, to, err))
		return -1;
	fd = open(to, O_RDONLY | O_CLOEXEC);
	return fsync(fd) ? fail_errno(err, "cannot write %s", to) : 0;
}

/* An entry appears whole, by a rename, and a run works from its own copy of it. */
static int store_reduced(const struct staging *staging, const char *entry, const char *archive,
			 struct error *err)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_FREE char *scratch = NULL;
	const char *draft;
	int result;

	if (!directory)
		return fail(err, NO_CACHE_TEXT);
	if (g_mkdir_with_parents(directory, 0700))
		return fail_errno(err, "cannot make %s", directory);
	scratch = scratch_make(staging->janitor, directory, err);
	if (!scratch)
		return -1;
	draft = intern_printf("%s/%s", scratch, basename(entry));
	result = copy_file(archive, draft, err);
	if (result == 0 && rename(draft, entry))
		result = fail_errno(err, "cannot make %s", entry);
	cache_trim(CACHE_TREE);
	return scratch_remove(scratch, FIRST_ERROR(result, err)) ? -1 : result;
}

/* The run has its files by now, so trouble here costs only the next run's time. */
static void cache_reduced(struct staging *staging, const struct plan *plan, const struct setup *job,
			  const char *entry, const char *archive)
{
	struct error err;
	const char *entry_now = cache_entry(plan, job, &err);

	if (entry_now && !text_is(entry, entry_now))
		error_set(&err, "the source changed meanwhile");
	else if (entry_now && store_reduced(staging, entry, archive, &err) == 0)
		return;
	progress_warn(staging->progress, "the job's files are not cached for the next run: %s",
		      err.text);
}

static int reduce(struct staging *staging, const struct plan *plan, struct setup *job,
		  struct error *err)
{
	const uint64_t room = setup_space_need(plan, job).kept_bytes;
	const char *archive = new_file(staging);
	const char *entry = cache_entry(plan, job, err);
	struct source reduced;

	if (!entry)
		return -1;
	utimensat(AT_FDCWD, entry, NULL, 0);
	/* An entry that is damaged is made again, like one that is missing. */
	if (copy_file(entry, archive, err) || !is_intact(archive)) {
		if (make_reduced(staging, plan, job, archive, err))
			return -1;
		cache_reduced(staging, plan, job, entry, archive);
	}
	if (source_survey(&reduced, archive, NULL, err))
		return -1;
	job->tree = reduced;
	if (reduced.tree_size.disk_bytes > room)
		return fail(err,
			    "the files that the job reads take %s, and %s was planned for them; "
			    "give a larger %s.space",
			    size_about(reduced.tree_size.disk_bytes).text, size_about(room).text,
			    plan->job->work.name);
	return 0;
}

static bool reduces(const struct plan *plan)
{
	for (size_t i = 0; i < plan->job_count; i++)
		if (setup_reduction(&plan->jobs[i]))
			return true;
	return false;
}

static bool can_stage_in(const struct plan *plan, const char *path)
{
	const char *unusable = reduces(plan) ? plan->job->unusable_in_paths : NULL;

	return access(path, W_OK | X_OK) == 0 &&
	       !(plan->guest_count && mounts_hidden_in_guests(path)) &&
	       !(unusable && strpbrk(path, unusable));
}

static char *make_directory(const struct plan *plan, const struct janitor *janitor,
			    struct error *err)
{
	if (can_stage_in(plan, plan->workdir))
		return scratch_make(janitor, plan->workdir, err);
	if (can_stage_in(plan, SPARE_WORKDIR))
		return scratch_make(janitor, SPARE_WORKDIR, err);
	return scratch_make_temporary(janitor, err);
}

static const char *build_name(const struct guest_kernel *kernel)
{
	return intern_printf("building %s for %s", intern_printable(kernel->source->name),
			     kernel->engine->name);
}

struct build_progress {
	struct progress *progress;
	const char *name;
};

static void show_build(void *arg, const char *text)
{
	const struct build_progress *build = arg;

	progress_update(build->progress, intern_printf("%s: %s", build->name, text));
}

static void note(const struct staging *staging, struct plan *plan, const char *text)
{
	strv_add(&plan->notes, text);
	progress_warn(staging->progress, "%s", text);
}

static int build_kernel(struct staging *staging, struct plan *plan,
			const struct guest_kernel *kernel, struct error *err)
{
	struct build_progress shown = { staging->progress, build_name(kernel) };
	AUTO_STRV struct strv lacking = { 0 };
	int fd;

	if (kernel_build_is_due(kernel))
		progress_say(staging->progress, shown.name);
	fd = kernel_build(kernel, show_build, &shown, &lacking, err);
	if (fd < 0)
		return fail_within(err, "%s", shown.name);
	*ARRAY_PUSH(staging->kernel_fds, staging->kernel_count) = fd;
	if (lacking.count)
		note(staging, plan,
		     intern_printf("%s is built without %s, which did not take effect.",
				   kernel->source->name, intern_prose(&lacking)));
	return 0;
}

/* The comparison ends at the first byte that differs. */
static bool are_equal(const char *a, const char *b)
{
	g_autoptr(GBytes) first = bytes_of(a);
	g_autoptr(GBytes) second = bytes_of(b);

	return g_bytes_get_size(first) && g_bytes_equal(first, second);
}

/* A verdict of "same" says nothing of a change to code that the configuration leaves out. */
static void note_identical_kernels(const struct staging *staging, struct plan *plan)
{
	const struct guest_kernel *first = plan->guests;

	for (size_t i = 1; i < plan->guest_count && first->source; i++) {
		const struct guest_kernel *other = &plan->guests[i];

		if (other->source && other->source->digest != first->source->digest &&
		    are_equal(first->image, other->image))
			note(staging, plan,
			     intern_printf(
				     "%s builds the same binary as %s, so no changed code ran; "
				     "--fs or --guest-config builds more.",
				     other->source->name, first->source->name));
	}
}

int staging_open(struct staging *staging, struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (plan->guests[i].source && build_kernel(staging, plan, &plan->guests[i], err))
			return -1;
	note_identical_kernels(staging, plan);
	if (!reduces(plan) && !plan->stage)
		return 0;
	staging->directory = make_directory(plan, staging->janitor, err);
	if (!staging->directory)
		return -1;
	for (size_t i = 0; i < plan->job_count; i++)
		if (setup_reduction(&plan->jobs[i]) && reduce(staging, plan, &plan->jobs[i], err))
			return -1;
	for (size_t i = 0; plan->stage && i < plan_setup_count(plan); i++) {
		const struct source *tree = &plan_setup(plan, i)->tree;

		if (tree->compressed && stage(staging, plan, tree->path, err))
			return -1;
	}
	return 0;
}

int staging_close(struct staging *staging, struct error *err)
{
	const int result = staging->directory && !task_any_stuck() ?
				   scratch_remove(staging->directory, err) :
				   0;

	while (staging->kernel_count)
		close(staging->kernel_fds[--staging->kernel_count]);
	free(staging->kernel_fds);
	free(staging->directory);
	return result;
}

const char *staging_missing_tree(const struct plan *plan, const struct setup *job)
{
	const char *entry = setup_reduction(job) ? cache_entry(plan, job, IGNORED_ERROR) : NULL;

	return entry && !file_exists("%s", entry) ? entry : NULL;
}

uint64_t staging_scratch_bytes(const struct plan *plan, const struct setup *job)
{
	const struct source *tree = &job->tree;
	const struct space_need space_need = setup_space_need(plan, job);
	struct tree_size tree_size = { 0 };
	struct stat st;

	if (tree->kind == SOURCE_DIRECTORY)
		tree_size_of(tree->path, &tree_size, IGNORED_ERROR);
	else if (tree->kind == SOURCE_TARBALL && stat(tree->path, &st) == 0)
		tree_size.disk_bytes =
			(uint64_t)st.st_size *
			(text_ends(tree->path, ".tar") ? GROWTH_OF_PLAIN : GROWTH_OF_COMPRESSED);
	return tree_size.disk_bytes + space_need.kept_bytes + space_need.scratch_bytes;
}

void staging_step_names(const struct plan *plan, struct strv *names)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (kernel_build_is_due(&plan->guests[i]))
			strv_add_once(names, build_name(&plan->guests[i]));
	for (const struct setup *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
		if (staging_missing_tree(plan, job))
			for (const struct reduction_step *step = setup_reduction(job)->steps;
			     step->run; step++)
				strv_add(names, step->doing);
	if (plan->stage)
		strv_add(names, DECOMPRESSING " into the workdir");
}
