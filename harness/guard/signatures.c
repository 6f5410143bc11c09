#include "harness/guard/signatures.h"

#include <blkid/blkid.h>

#include "harness/sys/blockdev.h"

#define AUTO_PROBE __attribute__((cleanup(probe_free)))
#define MOST_SIGNATURES 64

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
