#include "kernels/kernel/build.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/fs/stream.h"
#include "lib/workload/invocation.h"

struct kernel_paths kernel_paths_of(const struct workspace *space)
{
	return (struct kernel_paths){
		.source = xprintf("%s/" KERNEL_SOURCE_NAME, space->kept),
		.objects = xprintf("%s/obj", space->scratch),
		.configured = xprintf("%s/" KERNEL_CONFIGURED_NAME, space->kept),
	};
}

void kernel_paths_free(struct kernel_paths *paths)
{
	free(paths->source);
	free(paths->objects);
	free(paths->configured);
}

struct invocation kbuild(const struct workspace *space, const char *source, const char *objects,
			 const char *goals)
{
	struct invocation call = make_invocation(space, source);
	struct error ignored;

	strv_split(&call.env,
		   "KBUILD_BUILD_TIMESTAMP=2003-02-18 KBUILD_BUILD_USER=contest "
		   "KBUILD_BUILD_HOST=contest KBUILD_BUILD_VERSION=1",
		   " ");
	strv_addf(&call.env, "KCONFIG_SEED=%" PRIu64, space->seed);
	/* Or the build would run git on a repository that happens to hold the target. */
	strv_addf(&call.env, "GIT_CEILING_DIRECTORIES=%s:%s", space->kept, space->scratch);
	if (objects)
		strv_addf(&call.args, "O=%s", objects);
	strv_split_words(&call.args, space->values[KERNEL_ARGS].text, &ignored);
	strv_split_words(&call.args, goals, &ignored);
	return call;
}

int kbuild_run(const struct workspace *space, const char *source, const char *objects,
	       const char *goals, struct error *err)
{
	AUTO_INVOCATION struct invocation call = kbuild(space, source, objects, goals);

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

	if (!S_ISLNK(entry->st.st_mode) || fstatat(entry->dir_fd, entry->name, &st, 0) ||
	    !S_ISDIR(st.st_mode))
		return 0;
	link = xprintf("%s/%s", (const char *)arg, entry->path);
	to = path_resolve(link, err);
	if (!to || path_is_within(to, arg))
		return to ? 0 : -1;
	return fail(err,
		    "the tree was built in place, and its %s is a link to %s, where cleaning the "
		    "copy could remove files; give a clean tree",
		    entry->path, to);
}

static int check_links(char *source, struct error *err)
{
	const struct walk links = {
		.flags = WALK_TYPES_ONLY,
		.enter = refuse_link_outside,
		.arg = source,
	};

	return walk_tree(source, &links, err);
}

/* O= refuses a tree that was built in place, so our copy of such a tree is cleaned. */
static int clean_source(const struct workspace *space, char *source, struct error *err)
{
	if (!file_exists("%s/.config", source) && !file_exists("%s/include/config", source) &&
	    !file_exists("%s/include/generated", source))
		return 0;
	return check_links(source, err) ? -1 : kbuild_run(space, source, NULL, "mrproper", err);
}

int kernel_place_source(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);

	if (copy_source(space, paths.source, err))
		return -1;
	return kernel_is_as_is(space->values) ? check_links(paths.source, err) :
						clean_source(space, paths.source, err);
}

/* Kconfig would misread the lines of a file saved with a byte-order mark or CRLF. */
static int copy_config(const char *from, const char *objects, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/.config", objects);
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STREAM struct stream out = NO_STREAM;

	if (kernel_read_config(from, &lines, err) || stream_create(&out, path, &plain_io, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *line = xprintf("%s\n", lines.items[i]);

		if (stream_write(&out, line, strlen(line), err))
			return -1;
	}
	return stream_close(&out, err);
}

const char *kernel_begin_config(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);
	const char *config = space->values[KERNEL_CONFIG].text;

	if (directory_make(paths.objects, err))
		return NULL;
	if (*config != '/')
		return config;
	return copy_config(config, paths.objects, err) ? NULL : "olddefconfig";
}

int kernel_configure(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);
	const char *goal = kernel_begin_config(space, err);

	if (!goal || kbuild_run(space, paths.source, paths.objects, goal, err))
		return -1;
	return kbuild_run(space, paths.source, paths.objects, "prepare", err);
}
