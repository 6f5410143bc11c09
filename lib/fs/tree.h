/* Whole file trees: counting, copying and removing them. */
#pragma once

#include "lib/fs/walk.h"
#include "lib/workload/load_progress.h"

struct tree_size {
	uint64_t entries;
	uint64_t bytes; /* in regular files */
	uint64_t disk_bytes; /* an estimate, with whole blocks and metadata */
};

/* On a progress counter, making or removing an entry counts as much as moving this many bytes. */
#define ENTRY_UNITS UINT64_C(4096)

/* These two take a `size` of 0 for all but regular files. */
uint64_t entry_disk_bytes(uint64_t size);
void tree_size_add(struct tree_size *tree_size, uint64_t size);
/* The progress counter units of reading or writing the whole tree. */
uint64_t tree_size_units(const struct tree_size *tree_size);
/* An upper estimate of the size of the tree's tar archive. */
uint64_t tree_size_tar_bytes(const struct tree_size *tree_size);

/* Whether to leave out the entry with this path from the top. */
typedef bool tree_filter(const char *path);

/* Devices, sockets and FIFOs are neither counted nor copied; nor is what WALK_SOURCE omits. */
bool tree_holds(mode_t mode);
int tree_size_of(const char *root, struct tree_size *tree_size, struct error *err);
/* Copies into the new directory `to`, keeping files' permissions and modification times. */
int tree_copy(const char *from, const char *to, struct error *err);
/* The same in the order of the names, so that copies are laid out alike. `omits` may be NULL. */
int tree_copy_sorted(const char *from, const char *to, tree_filter *omits, struct error *err);
/*
 * Gives all in `root` an access time after its other times. Under relatime, the first sample alone
 * would otherwise update each inode that it reads, and wait for the journal to do so.
 */
int tree_mark_read(const char *root, struct error *err);
/* Reads a symbolic link that a walk found. */
char *tree_read_link(const struct walk_entry *entry, struct error *err);

/* Removes `root` and all in it, if it exists. Never follows a link or enters another mount. */
int tree_remove(const char *root, struct load_progress *progress, struct error *err);
