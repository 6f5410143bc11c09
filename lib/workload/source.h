/*
 * Where a workload's file tree comes from: generated, a user's directory or a tarball.
 * A source is only ever read; workloads run on copies of it.
 */
#pragma once

#include "lib/fs/tree.h"

/* Each directory of a generated tree has this many files. */
#define FILES_PER_DIRECTORY 16

enum source_kind {
	SOURCE_NONE,
	SOURCE_GENERATED,
	SOURCE_DIRECTORY,
	SOURCE_TARBALL,
};

struct source {
	enum source_kind kind;
	const char *path; /* not owned */
	bool compressed;
	struct tree_size tree_size;
	tree_filter *omits; /* from copies of a directory or tarball; may be NULL */
};

/* The newest tarball of the linux-source package, or NULL. */
char *source_of_distribution(struct error *err);
/* A tree with exactly `bytes` in its files. That fixes its shape; a seed picks the contents. */
struct source source_generated(uint64_t bytes);
/* Measures a directory or tarball. With a `landmark`, a file so named must be at its top. */
int source_survey(struct source *source, const char *path, const char *landmark, struct error *err);
/* The same, but it leaves the tree size empty, and so does not read a tarball. */
int source_find(struct source *source, const char *path, const char *landmark, struct error *err);
/* A digest that changes with any file of a directory or tarball. It reads no contents. */
int source_stamp(const struct source *source, uint64_t *stamp, struct error *err);

/* Puts a copy in the new directory `root`. The seed is for a generated source. */
int source_copy(const struct source *source, const char *root, uint64_t seed, struct error *err);
/* The same, but a generated tree holds text, which compresses about as well as source code. */
int source_copy_text(const struct source *source, const char *root, uint64_t seed,
		     struct error *err);
/* Makes a generated tree of so many empty files. */
int source_make_empty_files(const char *root, uint64_t files, struct error *err);
/* Writes an uncompressed tar archive of it, with `spare` as a name for a temporary directory. */
int source_archive(const struct source *source, const char *archive_path, const char *spare,
		   uint64_t seed, struct error *err);
