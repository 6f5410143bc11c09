/* Getting files out of the page cache. Only clean pages leave it, so sync first. */
#pragma once

#include "lib/util/error.h"

/* Writes out everything dirty on the filesystem that holds `path`. */
int pagecache_sync(const char *path, struct error *err);
/* Evicts the data of every readable file under `root`. Inodes and directories stay cached. */
int pagecache_evict(const char *root, struct error *err);
/* How much of the files under `root` it holds. For files that are not ours, the kernel says all. */
uint64_t pagecache_resident_bytes(const char *root);
bool pagecache_can_drop_all(void);
/* Syncs, then drops the whole machine's page, inode and directory caches. */
int pagecache_drop_all(struct error *err);
/* Drops the whole machine's clean pages, and so waits for no disk. */
int pagecache_drop_clean(struct error *err);

/*
 * False on ZFS, whose own cache is out of reach: POSIX_FADV_DONTNEED does nothing there, direct I/O
 * is buffered before version 2.3, and a cached read counts in /proc/PID/io as one from a device.
 */
bool pagecache_holds_files(const char *path);
/* False where sync_file_range() succeeds and writes nothing, as on ZFS and overlayfs. */
bool pagecache_syncs_ranges(const char *path);
