/* Getting files out of the page cache. Only clean pages leave it, so sync first. */
#pragma once

#include "lib/util/error.h"

/* Writes out everything dirty on the filesystem that holds `path`. */
int pagecache_sync(const char *path, struct error *err);
/* Evicts the data of every readable file under `root`. Inodes and directories stay cached. */
int pagecache_evict(const char *root, struct error *err);
/* The cached bytes of the files under `root`. Of files that are not ours, the kernel says all. */
uint64_t pagecache_resident_bytes(const char *root);
bool pagecache_can_drop_all(void);
/* Syncs, then drops the whole machine's page, inode and directory caches. */
int pagecache_drop_all(struct error *err);
/* Drops the whole machine's clean pages, and so waits for no disk. */
int pagecache_drop_clean(struct error *err);

/*
 * Whether the page cache holds the files at `path`. On ZFS it does not: POSIX_FADV_DONTNEED does
 * nothing, direct I/O is buffered before version 2.3, and /proc/PID/io counts a cached read too.
 */
bool pagecache_holds_files(const char *path);
/* Whether sync_file_range() works. On ZFS and overlayfs it succeeds and writes nothing. */
bool pagecache_syncs_ranges(const char *path);
