/* What is mounted, and what this kernel could mount. */
#pragma once

#include <libmount/libmount.h>
#include <sys/types.h>

#include "lib/util/error.h"

#define AUTO_MOUNTS __attribute__((cleanup(mounts_free)))

/* This process's mount table, or NULL. */
struct libmnt_table *mounts_read(void);
void mounts_free(struct libmnt_table **table);

struct mount_facts {
	const char *type; /* both texts are interned, or NULL where the table does not tell */
	const char *options;
	dev_t device; /* the block device behind it, or 0 */
	bool in_memory;
};

/* Describes the filesystem that holds `path`, which must be absolute and resolved. */
struct mount_facts mount_facts_of(const char *path);

bool mounts_driver_loaded(const char *type);
/* Whether the driver is in the kernel, or is a module that it would load. */
bool mounts_have_driver(const char *type);
bool mounts_permitted(void);

/* Whether the guest's own /dev, /proc or /sys covers this path of the host's. */
bool mounts_hidden_in_guests(const char *path);
