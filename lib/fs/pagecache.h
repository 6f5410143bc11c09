/* Getting files out of the page cache. Only clean pages leave it, so sync first. */
#pragma once

#include "lib/util/error.h"

/* Writes out everything dirty on the filesystem that holds `path`. */
int pagecache_sync(const char *path, struct error *err);
/* Evicts the data of every readable file under `root`. Inodes and directories stay cached. */
int pagecache_evict(const char *root, struct error *err);
bool pagecache_can_drop_all(void);
/* Syncs, then drops the whole machine's page, inode and directory caches. */
int pagecache_drop_all(struct error *err);
