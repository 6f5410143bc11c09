/* What the 25 steps are made of: each action, and the check of its outcome. */
#pragma once

#include "lib/util/error.h"

#define FILEOPS_PIECE_BYTES 8192

/* Paths count from the working directory. */
struct action_args {
	const char *from;
	const char *to;
	uint64_t amount; /* entries, or bytes */
	uint64_t piece_bytes;
	uint64_t seed; /* of the noise in a file that it creates or reads */
	bool directories;
	const char *archive; /* the zip file, in memory */
	uint64_t archive_bytes;
	uint64_t tree_digest; /* of the tree in it */
};

typedef int action_function(const struct action_args *args, struct error *err);

struct action {
	action_function *set_up; /* untimed; may be NULL */
	action_function *work;
	action_function *verify;
};

/* These work on `amount` empty files or directories in `to`. */
extern const struct action action_create_entries;
extern const struct action action_look_up_entries;
extern const struct action action_delete_entries;

extern const struct action action_place_archive;
extern const struct action action_unzip;
extern const struct action action_zip;
extern const struct action action_copy_tree;
extern const struct action action_delete_tree;
extern const struct action action_copy_file;

/* These work on a file of `amount` bytes. */
extern const struct action action_create_file;
extern const struct action action_read_file;
extern const struct action action_split;
