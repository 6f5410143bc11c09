/*
 * A generated tree with the file sizes and fan-out of a source tree, filled with noise or text.
 * Its shape depends on its size alone; the seed chooses the contents.
 */
#pragma once

#include "lib/fs/tree.h"

/* What datatree_make() would make. */
struct tree_size datatree_size(uint64_t bytes);
/* Makes the new directory `root`, with exactly `bytes` in its files. */
int datatree_make(const char *root, uint64_t bytes, uint64_t seed, struct error *err);
/* The same with lines of words, which compress about as well as source code. */
int datatree_make_text(const char *root, uint64_t bytes, uint64_t seed, struct error *err);
