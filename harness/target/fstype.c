#include "harness/target/fstype.h"

#include <inttypes.h>

#include "harness/sys/mounts.h"
#include "lib/util/choices.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define USABLE_PERCENT 85

/*
 * Discard is off unless it is asked for, because it punches holes in an image. ext4's lazy
 * initialisation is off because it would run during the samples.
 */
#define EXT(type)                                                                                \
	{                                                                                        \
		.name = (type), .package = "e2fsprogs", .mkfs_flags = "-q -F -b 4096",           \
		.mkfs_extended = "lazy_itable_init=0,lazy_journal_init=0",                       \
		.mkfs_no_discard = "nodiscard", .bytes_per_inode = 17 * KIB,                     \
		.smallest_bytes = 8 * MIB, .overhead_bytes = 4 * MIB, .checker = "e2fsck -f -n", \
	}

const struct fstype fstypes[] = {
	EXT("ext2"),
	EXT("ext3"),
	EXT("ext4"),
	{
		.name = "xfs",
		.package = "xfsprogs",
		.checker = "xfs_repair -f -n",
		.mkfs_flags = "-q -f",
		.mkfs_no_discard = "-K",
		.mkfs_zoned = "",
		.smallest_bytes = 300 * MIB,
		.overhead_bytes = 64 * MIB,
	},
	{
		.name = "btrfs",
		.package = "btrfs-progs",
		.checker = "btrfs check --readonly",
		.mkfs_flags = "-q -f",
		.mkfs_no_discard = "-K",
		.mkfs_zoned = "",
		.mounts_with_discard = true,
		.smallest_bytes = 109 * MIB,
		/* What it may reserve for metadata is a share of its unallocated space. */
		.full_speed_bytes = 8 * GIB,
		.overhead_bytes = 80 * MIB,
	},
	{
		.name = "f2fs",
		.package = "f2fs-tools",
		.mkfs_flags = "-f",
		.mkfs_no_discard = "-t 0",
		.mkfs_zoned = "-m",
		.mounts_with_discard = true,
		.smallest_bytes = 52 * MIB,
		.bytes_per_inode = 6 * KIB,
		.overhead_bytes = 40 * MIB,
	},
	{
		.name = "jfs",
		.package = "jfsutils",
		.checker = "jfs_fsck -f -n",
		.mkfs_flags = "-q",
		.smallest_bytes = 16 * MIB,
		.overhead_bytes = 2 * MIB,
	},
	{
		.name = "reiserfs",
		.alias = "reiser",
		.package = "reiserfsprogs",
		.mkfs_flags = "-q -f",
		.smallest_bytes = 34 * MIB,
		.overhead_bytes = 33 * MIB,
	},
	{ .name = "tmpfs", .in_memory = true, .smallest_bytes = MIB },
};
const size_t fstypes_count = COUNT_OF(fstypes);

struct fstype fstype_find(const char *name)
{
	for (size_t i = 0; i < fstypes_count; i++)
		if (text_names(name, fstypes[i].name) ||
		    (fstypes[i].alias && text_names(name, fstypes[i].alias)))
			return fstypes[i];
	return (struct fstype){ .name = name };
}

int fstype_check_mkfs(const char *name, struct error *err)
{
	const struct fstype type = fstype_find(name);
	AUTO_FREE char *program = xprintf("mkfs.%s", type.name);
	AUTO_STRV struct strv known = { 0 };

	if (type.in_memory || program_require(program, type.package, err) == 0)
		return 0;
	for (size_t i = 0; !type.package && i < fstypes_count; i++)
		strv_add(&known, fstypes[i].name);
	return known.count ? fail_adding(err, "; the nearest known type is %s",
					 choices_nearest(name, &known)) :
			     -1;
}

int fstype_check(const char *name, struct error *err)
{
	struct error program;

	if (mounts_have_driver(name))
		return fstype_check_mkfs(name, err);
	error_set(err, "this kernel has no %s driver", name);
	if (fstype_check_mkfs(name, &program))
		error_append(err, ", and %s", program.text);
	return -1;
}

/* f2fs resets a zoned device's zones by discarding, and refuses to go without. */
static bool mount_wants_discard(const struct target_spec *spec)
{
	return spec->zoned ||
	       mnt_optstr_get_option(spec->mount_options, "discard", NULL, NULL) == 0;
}

char *fstype_mount_options(const struct target_spec *spec)
{
	AUTO_STRV struct strv options = { 0 };

	if (spec->kind == TARGET_MEMORY)
		strv_addf(&options, "size=%" PRIu64 ",mode=755", spec->size_bytes);
	if (fstype_find(spec->type).mounts_with_discard && !mount_wants_discard(spec))
		strv_add(&options, "nodiscard");
	if (*spec->mount_options)
		strv_add(&options, spec->mount_options);
	return strv_join(&options, ",");
}

int fstype_mkfs_command(const struct target_spec *spec, struct strv *command, struct error *err)
{
	const struct fstype type = fstype_find(spec->type);
	AUTO_STRV struct strv words = { 0 };
	AUTO_STRV struct strv extended = { 0 };
	bool discard;

	if (strv_split_words(&words, spec->mkfs_options, err))
		return -1;
	/* No option of mkfs.xfs or mkfs.btrfs undoes -K, so this word is contest's own. */
	discard = words.count && text_is(words.items[0], "discard");
	strv_addf(command, "mkfs.%s", type.name);
	strv_split(command, type.mkfs_flags ? type.mkfs_flags : "", " ");
	if (spec->zoned && type.mkfs_zoned)
		strv_split(command, type.mkfs_zoned, " ");
	if (type.mkfs_no_discard && !discard && !spec->zoned)
		strv_split(type.mkfs_extended ? &extended : command, type.mkfs_no_discard, " ");
	if (type.mkfs_extended)
		strv_add(&extended, type.mkfs_extended);
	for (size_t i = discard; i < words.count; i++) {
		const char *word = words.items[i];

		if (extended.count && text_starts(word, "-E") && (word[2] || i + 1 < words.count))
			strv_add(&extended, word[2] ? word + 2 : words.items[++i]);
		else
			strv_add(command, word);
	}
	if (extended.count) {
		strv_add(command, "-E");
		strv_take(command, strv_join(&extended, ","));
	}
	return 0;
}

uint64_t fstype_usable_bytes(const char *name, uint64_t size_bytes)
{
	const struct fstype type = fstype_find(name);
	const uint64_t share = size_bytes / 100 * USABLE_PERCENT;

	return share - min_u64(share, type.overhead_bytes);
}

uint64_t fstype_size_for(const char *name, uint64_t usable_bytes)
{
	const struct fstype type = fstype_find(name);
	const uint64_t size = ((usable_bytes + type.overhead_bytes) / USABLE_PERCENT + 1) * 100;

	return max_u64(size, type.smallest_bytes);
}
