#include "kernels/kernel/build.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernels/kernel/config.h"
#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/workload/invocation.h"

#define GIVEN_NAME "given.config"

struct kernel_paths kernel_paths_of(const struct workspace *space)
{
	return (struct kernel_paths){
		.source = intern_printf("%s/linux", space->kept),
		.objects = intern_printf("%s/obj", space->scratch),
		.configured = intern_printf("%s/configured", space->kept),
	};
}

struct invocation kbuild(const struct workspace *space, const char *objects, const char *goals)
{
	struct invocation call = make_invocation(space, kernel_paths_of(space).source);

	strv_split(&call.env,
		   "KBUILD_BUILD_TIMESTAMP=2003-02-18 KBUILD_BUILD_USER=contest "
		   "KBUILD_BUILD_HOST=contest KBUILD_BUILD_VERSION=1",
		   " ");
	strv_addf(&call.env, "KCONFIG_SEED=%" PRIu64, space->seed);
	/* Without a ceiling, the build would run git on a repository that holds the target. */
	strv_addf(&call.env, "GIT_CEILING_DIRECTORIES=%s:%s", space->kept, space->scratch);
	if (objects)
		strv_addf(&call.args, "O=%s", objects);
	strv_split_words(&call.args, space->values[KERNEL_ARGS].text, IGNORED_ERROR);
	strv_split_words(&call.args, goals, IGNORED_ERROR);
	return call;
}

int kbuild_run(const struct workspace *space, const char *objects, const char *goals,
	       struct error *err)
{
	AUTO_INVOCATION struct invocation call = kbuild(space, objects, goals);

	return program_run(&call, err) ? fail_within(err, "make %s", goals) : 0;
}

/* A tarball has the tree either at its top or in one directory. */
static int copy_source(const struct workspace *space, const char *source, struct error *err)
{
	AUTO_FREE char *copy = xprintf("%s/unpacked", space->kept);
	AUTO_STRV struct strv names = { 0 };

	if (source_copy(space->tree, copy, 0, err))
		return -1;
	if (file_exists("%s/%s", copy, kernel_landmark(space->values)))
		return rename(copy, source) ? fail_errno(err, "cannot rename %s", copy) : 0;
	directory_names(copy, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *top = xprintf("%s/%s", copy, names.items[i]);
		struct stat st;

		if (lstat(top, &st) == 0 && S_ISDIR(st.st_mode) &&
		    file_exists("%s/%s", top, kernel_landmark(space->values)))
			return rename(top, source) ? fail_errno(err, "cannot rename %s", top) : 0;
	}
	return fail(err, "%s holds no kernel tree: it has no %s at its top",
		    space->values[KERNEL_SOURCE].text, kernel_landmark(space->values));
}

static int refuse_link_outside(const struct walk_entry *entry, void *arg, struct error *err)
{
	AUTO_FREE char *link = NULL;
	AUTO_FREE char *to = NULL;
	struct stat st;

	(void)arg;
	if (!S_ISLNK(entry->st.st_mode) || fstatat(entry->dir_fd, entry->name, &st, 0) ||
	    !S_ISDIR(st.st_mode))
		return 0;
	link = xprintf("%s/%s", entry->root, entry->path);
	to = path_resolve(link, err);
	if (!to || path_is_within(to, entry->root))
		return to ? 0 : -1;
	return fail(err,
		    "the tree was built in place, and its %s is a link to %s, where cleaning the "
		    "copy could remove files; give a clean tree",
		    entry->path, to);
}

static int check_links(const char *source, struct error *err)
{
	const struct walk links = { .flags = WALK_TYPES_ONLY, .enter = refuse_link_outside };

	return walk_tree(source, &links, err);
}

/* O= refuses a tree that was built in place, so our copy of such a tree is cleaned. */
static int clean_source(const struct workspace *space, const char *source, struct error *err)
{
	if (!file_exists("%s/.config", source) && !file_exists("%s/include/config", source) &&
	    !file_exists("%s/include/generated", source))
		return 0;
	return check_links(source, err) ? -1 : kbuild_run(space, NULL, "mrproper", err);
}

int kernel_place_source(const struct workspace *space, struct error *err)
{
	const char *source = kernel_paths_of(space).source;

	if (copy_source(space, source, err))
		return -1;
	if (!kernel_is_as_is(space->values))
		return clean_source(space, source, err);
	return check_links(source, err) ? -1 : kernel_check_own_config(space->values, source, err);
}

static int write_lines(const char *path, const struct strv *lines, struct error *err)
{
	AUTO_FREE char *joined = strv_join(lines, "\n");
	AUTO_FREE char *text = xprintf("%s\n", joined);

	return file_create(path, text, err);
}

/* The first reading is kept, and so goes with the needed files to every target. */
static int read_given(const struct workspace *space, struct strv *lines, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" GIVEN_NAME, space->kept);
	AUTO_STRV struct strv cleared = { 0 };

	if (file_exists("%s", path))
		return config_read(path, lines, err);
	return kernel_read_config(space->values, lines, &cleared, err) ?
		       -1 :
		       write_lines(path, lines, err);
}

const char *kernel_begin_config(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	AUTO_FREE char *path = xprintf("%s/.config", paths.objects);
	AUTO_STRV struct strv lines = { 0 };

	if (directory_make(paths.objects, err))
		return NULL;
	if (!kernel_has_config_file(space->values))
		return space->values[KERNEL_CONFIG].text;
	return read_given(space, &lines, err) || write_lines(path, &lines, err) ? NULL :
										  "olddefconfig";
}

static int count_settings(const struct workspace *space, const char *objects, struct error *err)
{
	AUTO_FREE char *completed_path = xprintf("%s/.config", objects);
	AUTO_FREE char *path = xprintf("%s/" KERNEL_COUNTS_NAME, space->kept);
	AUTO_STRV struct strv given = { 0 };
	AUTO_STRV struct strv completed = { 0 };
	AUTO_FREE char *text = NULL;
	struct config_counts counts;

	if (read_given(space, &given, err) || config_read(completed_path, &completed, err))
		return -1;
	counts = config_compare(&given, &completed);
	text = xprintf("given %zu\nkept %zu\n", counts.given, counts.kept);
	return file_create(path, text, err);
}

int kernel_configure(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	const char *goal = kernel_begin_config(space, err);

	if (!goal || kbuild_run(space, paths.objects, goal, err) ||
	    (kernel_has_config_file(space->values) && count_settings(space, paths.objects, err)))
		return -1;
	return kbuild_run(space, paths.objects, "prepare", err);
}
