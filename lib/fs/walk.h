/* Visiting a file tree through directory descriptors. No symbolic link in it is ever followed. */
#pragma once

#include <sys/stat.h>

#include "lib/util/error.h"

/* Every directory that contest makes among users' files has a name that starts so. */
#define SCRATCH_PREFIX ".contest-"
#define KEPT_PREFIX SCRATCH_PREFIX "kept-"

enum walk_flag {
	WALK_ONE_MOUNT = 1 << 0, /* pass over whatever is mounted inside */
	WALK_SOURCE = 1 << 1, /* pass over .git and contest's own directories */
	WALK_TOLERANT = 1 << 2, /* pass over what vanishes or may not be read */
	WALK_TYPES_ONLY = 1 << 3, /* of all but directories, only the type is needed */
	WALK_SORTED = 1 << 4, /* by name, and so in the same order on every filesystem */
};

struct walk_entry {
	int dir_fd;
	const char *name;
	const char *root; /* of the walk */
	const char *path; /* from the root */
	struct stat st;
};

typedef int walk_visit(const struct walk_entry *entry, void *arg, struct error *err);

/* `enter` may return this: the walk then neither goes into the entry nor calls `leave`. */
#define WALK_PASS_OVER 2

struct walk {
	uint32_t flags;
	walk_visit *enter; /* every entry, a directory before its contents; may be NULL */
	walk_visit *leave; /* every entry, a directory after its contents; may be NULL */
	void *arg;
};

/* Visits what is inside `root`, but not the root itself. */
int walk_tree(const char *root, const struct walk *walk, struct error *err);
