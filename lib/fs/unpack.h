/* Reading tar archives, plain or compressed in any way that libarchive knows, and zip archives. */
#pragma once

#include "lib/fs/stream.h"
#include "lib/fs/tree.h"
#include "lib/util/strv.h"
#include "lib/util/textfile.h"

struct tarball_summary {
	struct tree_size tree_size;
	bool compressed;
	struct strv shallow; /* names of the files at the top and one directory down */
};

/* Reads the whole archive, so a damaged one fails here. */
int unpack_summarise(const char *archive_path, struct tarball_summary *summary, struct error *err);
/* Extracts into the new directory `root`, and advances the progress by tree_size_units(). */
int unpack_tree(const char *archive_path, const char *root, const struct io_style *style,
		struct error *err);
/* The same for set-up work. `omits` may be NULL. */
int unpack_part(const char *archive_path, const char *root, tree_filter *omits, struct error *err);
int unpack_zip(const char *archive_path, const char *root, struct error *err);
/* Writes the same archive without its compression. */
int unpack_decompress(const char *archive_path, const char *plain_path, struct error *err);
/* As textfile_read(), for a file that may be compressed. */
int unpack_read_lines(const char *path, struct text_lines *lines, struct error *err);
