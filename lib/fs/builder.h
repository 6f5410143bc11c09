/*
 * Making a file tree from relative paths that may come from anywhere, such as an archive.
 * Nothing lands outside the root: ".." is refused, and no symbolic link is followed.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>
#include <time.h>

#include "lib/util/error.h"

struct builder {
	int root_fd;
	int dir_fd; /* the directory used last, since entries come grouped by directory */
	char dir[PATH_MAX];
};

#define AUTO_BUILDER __attribute__((cleanup(builder_close)))
#define NO_BUILDER ((struct builder){ .root_fd = -1, .dir_fd = -1 })

/* Makes the directory `root`, which must not exist. */
int builder_open(struct builder *builder, const char *root, struct error *err);
void builder_close(struct builder *builder);

/* Missing directories on the way are made. A later entry replaces an earlier file or link. */
int builder_directory(struct builder *builder, const char *path, struct error *err);
/* Returns a descriptor for writing. Only the permission bits of `mode` are used. */
int builder_file(struct builder *builder, const char *path, mode_t mode, struct error *err);
int builder_symlink(struct builder *builder, const char *path, const char *to, struct error *err);
int builder_hardlink(struct builder *builder, const char *path, const char *to, struct error *err);

/* Set the modification time. That of a directory lasts only until an entry is made in it. */
int builder_date_directory(struct builder *builder, const char *path, struct timespec time,
			   struct error *err);
int builder_date_symlink(struct builder *builder, const char *path, struct timespec time,
			 struct error *err);
