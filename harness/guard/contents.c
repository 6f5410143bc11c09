#include "harness/guard/contents.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/units.h"

#define AUTO_PROBE __attribute__((cleanup(probe_free)))
#define MOST_SIGNATURES 64

/* A change to any of these makes the marks on users' devices invalid. */
#define MARK_TITLE "contest scratch device, version 1\n"
#define END_BYTES (4 * MIB)
#define BLOCK_BYTES (64 * KIB)
#define SPREAD_BLOCKS 1024

struct reading {
	char first_sector[SECTOR_BYTES];
	char due_mark[SECTOR_BYTES];
	bool blank;
};

/* All blocks at the device's two ends are read, and between them the first of each equal part. */
static uint64_t next_block(uint64_t at, uint64_t size_bytes)
{
	const uint64_t step = max_u64(1, size_bytes / SPREAD_BLOCKS / BLOCK_BYTES) * BLOCK_BYTES;
	const uint64_t tail = (size_bytes - min_u64(size_bytes, END_BYTES)) / BLOCK_BYTES;

	at += BLOCK_BYTES;
	if (at < END_BYTES || at >= tail * BLOCK_BYTES)
		return at;
	return min_u64(round_up(at, step), tail * BLOCK_BYTES);
}

/* Erased flash may read as ones. */
static bool is_blank(const unsigned char *block, size_t size)
{
	return (*block == 0 || *block == UINT8_MAX) && memcmp(block, block + 1, size - 1) == 0;
}

static int read_blocks(int fd, struct reading *reading, struct error *err)
{
	AUTO_FREE unsigned char *block = xcalloc(1, BLOCK_BYTES);
	const off_t end = lseek(fd, 0, SEEK_END);
	const uint64_t size_bytes = (uint64_t)end;
	uint64_t digest = DIGEST_START;

	*reading = (struct reading){ .blank = true };
	if (end < 0)
		return fail_errno(err, "cannot ask for its size");
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (uint64_t at = 0; at < size_bytes; at = next_block(at, size_bytes)) {
		const size_t size = min_u64(BLOCK_BYTES, size_bytes - at);

		errno = EIO;
		if (pread(fd, block, size, (off_t)at) != (ssize_t)size)
			return fail_errno(err, "it cannot be read at byte %" PRIu64, at);
		reading->blank = reading->blank && is_blank(block, size);
		if (at == 0) {
			memcpy(reading->first_sector, block, SECTOR_BYTES);
			memset(block, 0, SECTOR_BYTES);
		}
		digest = digest_bytes(digest, block, size);
	}
	snprintf(reading->due_mark, SECTOR_BYTES,
		 MARK_TITLE "size %" PRIu64 "\nchecksum %016" PRIx64 "\n", size_bytes, digest);
	return 0;
}

int mark_refuse_data(int fd, struct error *err)
{
	struct reading reading;

	if (read_blocks(fd, &reading, err))
		return -1;
	if (reading.blank || memcmp(reading.first_sector, reading.due_mark, SECTOR_BYTES) == 0)
		return 0;
	if (memcmp(reading.first_sector, MARK_TITLE, strlen(MARK_TITLE)) == 0)
		return fail(err, "it has changed since contest last used it");
	return fail(err, "it holds data, though of no known kind");
}

int mark_write(int fd, struct error *err)
{
	struct reading reading;

	if (read_blocks(fd, &reading, err))
		return -1;
	if (lseek(fd, 0, SEEK_SET) || fd_write_all(fd, reading.due_mark, SECTOR_BYTES) || fsync(fd))
		return fail_errno(err, "its first sector cannot be written");
	return 0;
}

static void probe_free(blkid_probe *probe)
{
	blkid_free_probe(*probe);
}

/* A size of 0 means the whole device. */
static blkid_probe probe_new(int fd, blkid_loff_t start_bytes, blkid_loff_t size_bytes)
{
	blkid_probe probe = must(blkid_new_probe());

	if (blkid_probe_set_device(probe, fd, start_bytes, size_bytes)) {
		blkid_free_probe(probe);
		return NULL;
	}
	blkid_probe_enable_superblocks(probe, 1);
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_UUID |
							 BLKID_SUBLKS_MAGIC | BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(probe, 1);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_MAGIC | BLKID_PARTS_FORCE_GPT);
	return probe;
}

int signatures_refuse(int fd, struct error *err)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd, 0, 0);
	const int found = probe ? blkid_do_safeprobe(probe) : -1;
	const char *name;

	if (found == 1)
		return 0;
	if (found == -1)
		return fail(err, "it cannot be read to see what it holds");
	if (found == 0 && blkid_probe_lookup_value(probe, "TYPE", &name, NULL) == 0)
		return fail(err, "it holds a signature of %s", name);
	if (found == 0 && blkid_probe_lookup_value(probe, "PTTYPE", &name, NULL) == 0)
		return fail(err, "it holds a %s partition table", name);
	return fail(err, "it holds several signatures");
}

int signatures_erase(int fd, struct error *err)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd, 0, 0);

	if (!probe)
		return fail(err, "it cannot be read");
	for (uint32_t erased = 0; blkid_do_probe(probe) == 0; erased++)
		if (erased == MOST_SIGNATURES || blkid_do_wipe(probe, 0))
			return fail(err, "a signature cannot be overwritten");
	return 0;
}

char *signatures_uuid(int fd)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd, 0, 0);
	const char *uuid;

	if (!probe || blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_UUID) ||
	    blkid_do_safeprobe(probe) || blkid_probe_lookup_value(probe, "UUID", &uuid, NULL))
		return NULL;
	return xstrdup(uuid);
}

static void add_uuids(int fd, blkid_loff_t start_bytes, blkid_loff_t size_bytes, struct strv *uuids)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd, start_bytes, size_bytes);
	const char *uuid;

	while (probe && blkid_do_probe(probe) == 0)
		if (blkid_probe_lookup_value(probe, "UUID", &uuid, NULL) == 0)
			strv_add_once(uuids, uuid);
}

void signatures_all_uuids(int fd, struct strv *uuids)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd, 0, 0);
	blkid_partlist table = probe ? blkid_probe_get_partitions(probe) : NULL;

	add_uuids(fd, 0, 0, uuids);
	for (int i = 0; table && i < blkid_partlist_numof_partitions(table); i++) {
		blkid_partition partition = blkid_partlist_get_partition(table, i);

		add_uuids(fd, blkid_partition_get_start(partition) * SECTOR_BYTES,
			  blkid_partition_get_size(partition) * SECTOR_BYTES, uuids);
	}
}
