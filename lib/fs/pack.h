/* Writing an archive of a tree. libarchive does the format; the file work is ours. */
#pragma once

#include "lib/fs/stream.h"

/* Creates or truncates `archive_path`, and advances the progress by tree_size_units(). */
int pack_tree(const char *root, const char *archive_path, const struct io_style *style,
	      struct error *err);
/* The same in the order of the names. */
int pack_tree_sorted(const char *root, const char *archive_path, struct error *err);
/* The same as a deflated zip archive. */
int pack_zip(const char *root, const char *archive_path, struct error *err);
