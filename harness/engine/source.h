/* The source of a kernel that contest builds: a revision of a git tree, or a tarball. */
#pragma once

#include "lib/util/error.h"

/* A file of the working tree that differs from HEAD, as it was when the plan was made. */
struct changed_file {
	const char *path;
	bool untracked;
	uint32_t mode; /* 0 if it is deleted */
	char *bytes; /* of a symbolic link, its target */
	size_t size;
};

struct kernel_source {
	const char *given; /* the text of --guest after the engine */
	const char *name; /* "6.1.0-g0123456789ab", perhaps with "-dirty"; or the tarball's */
	const char *path; /* of the tarball, or of the repository's objects */
	uint64_t digest; /* of the contents */

	/* These are "" for a tarball. */
	const char *tree; /* git's name for the commit's files */
	const char *commit; /* with "-dirty" if there are changes */
	const char *subject;
	struct changed_file *changes;
	size_t change_count;
};

/* What "git WORDS [LAST]" prints in the user's tree, which it does not write to; or NULL. */
char *ask_git(const char *tree, const char *words, const char *last, struct error *err);
/* Whether the text is TREE@REV or names a tarball, and so is no path of a built kernel. */
bool kernel_source_is_meant(const char *text);
/* Finds a source, only reading. The result lasts, and is the same for the same text. */
const struct kernel_source *kernel_source_find(const char *text, struct error *err);

/* The objects lie inside the cache's copy, in directories whose names start so. */
#define OBJECTS_PREFIX "contest-objects-"

/*
 * checkout.c: brings `work`/linux to that source, writing only the files that differ, so that make
 * rebuilds no more than it must. Unless `whole`, large drivers that the shipped options never use
 * are left out. It mends whatever an earlier call left unfinished.
 */
int checkout_update(const struct kernel_source *source, const char *work, bool whole,
		    struct error *err);
