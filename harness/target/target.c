#include "harness/target/target.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "harness/disk/queue.h"
#include "harness/guard/device.h"
#include "harness/sys/mounts.h"
#include "harness/target/fstype.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

struct disk_request target_disk_request(const struct target_spec *spec, enum disk_user user,
					const struct janitor *janitor)
{
	return (struct disk_request){
		.kind = spec->kind == TARGET_DEVICE ? DISK_DEVICE : disk_spec_of(spec->disk)->kind,
		.user = user,
		.model = &disk_spec_of(spec->disk)->model,
		.path = spec->path,
		.size_bytes = spec->size_bytes,
		.janitor = janitor,
		.cpu = -1,
	};
}

int target_attach(struct target *target, const struct target_spec *spec, const char *mount_point,
		  const struct janitor *janitor, struct error *err)
{
	const struct disk_request request = target_disk_request(spec, DISK_FOR_HOST, janitor);

	*target = (struct target){
		.spec = spec,
		.top = spec->kind == TARGET_DIRECTORY ? spec->path : mount_point,
		.disk = NO_DISK,
		.facts = facts_from_json(NULL),
	};
	if (spec->kind != TARGET_IMAGE && spec->kind != TARGET_DEVICE)
		return 0;
	if ((spec->kind == TARGET_DEVICE && device_erase(spec->path, err)) ||
	    disk_open(&target->disk, &request, err))
		return -1;
	if (fstype_mkfs_command(spec, &target->mkfs, err))
		return -1;
	strv_add(&target->mkfs, target->disk.device);
	return queue_set_up(target->disk.device, disk_spec_of(spec->disk), &target->facts, err);
}

int target_mount(struct target *target, struct error *err)
{
	const struct target_spec *spec = target->spec;
	AUTO_FREE char *options = fstype_mount_options(spec);

	if (spec->kind == TARGET_DIRECTORY)
		return 0;
	if (mount_filesystem(target->disk.device ? target->disk.device : spec->type, target->top,
			     spec->type, options, err))
		return -1;
	target->mounted = true;
	return 0;
}

void target_describe(struct target *target)
{
	const struct mount_facts mounted = mount_facts_of(target->top);
	struct facts *facts = &target->facts;

	target->counted = mounted.device;
	free(facts->block.disks);
	facts->known = true;
	facts->type = text_intern(mounted.type);
	facts->mount_options = text_intern(mounted.options);
	facts->mkfs = text_intern_taken(strv_join_words(&target->mkfs));
	facts->in_memory = mounted.in_memory;
	facts->sparse = target->disk.sparse;
	facts->block = blockdev_describe(mounted.device);
	/* Since Linux 4.3 the ext4 driver serves ext3, and usually ext2 as well. */
	facts->driver =
		*facts->block.device && file_exists("/sys/fs/ext4/%s", facts->block.device) ?
			"ext4" :
			facts->type;
}

/* Some mkfs print their version to standard error, or fail after it. An unknown one may lack -V. */
static const char *mkfs_version(const char *type)
{
	static struct pairs asked;
	const struct fstype known = fstype_find(type);

	if (known.package && !strv_has(&asked.names, type)) {
		AUTO_FREE char *name = xprintf("mkfs.%s", known.name);
		AUTO_FREE char *path = program_find(name);
		AUTO_FREE char *line =
			path ? program_ask("sh", "-c", "\"$0\" -V 2>&1 | grep '[0-9]'", path,
					   NULL) :
			       NULL;

		/* jfs's starts with the path by which it was called. */
		if (line && text_starts(line, path))
			text_replace(&line, xprintf("%s%s", name, line + strlen(path)));
		pairs_add(&asked, type, line ? line : "");
	}
	return text_intern(pairs_get(&asked, type));
}

/* The mount table leaves out ext4's defaults, though these bear on every result. */
static const char *default_options(const struct facts *facts)
{
	static const char *const wanted[] = { "data=", "commit=", "barrier", "delalloc",
					      "nodelalloc" };
	AUTO_FREE char *text = file_text("/proc/fs/ext4/%s/options", facts->block.device);
	AUTO_STRV struct strv all = { 0 };
	AUTO_STRV struct strv shown = { 0 };
	AUTO_STRV struct strv hidden = { 0 };

	strv_split(&all, text ? text : "", "\n");
	strv_split(&shown, facts->mount_options, ",");
	for (size_t k = 0; k < COUNT_OF(wanted); k++)
		for (size_t i = 0; i < all.count; i++)
			if (text_starts(all.items[i], wanted[k]) && !strv_has(&shown, all.items[i]))
				strv_add(&hidden, all.items[i]);
	return intern_join(&hidden, ",");
}

static int64_t setting_in(const char *folder, const char *name)
{
	return folder ? file_number("%s/%s", folder, name) : UNKNOWN;
}

/* A filesystem on no block device goes by its own device number. */
static int64_t read_ahead_kb(const struct target *target)
{
	struct stat st;
	const bool deviceless = !target->counted && stat(target->top, &st) == 0;
	AUTO_FREE char *folder =
		blockdev_read_ahead_folder(deviceless ? st.st_dev : target->counted);

	return setting_in(folder, "read_ahead_kb");
}

void target_describe_settings(struct target *target)
{
	const struct memory_facts memory = memory_describe();
	AUTO_FREE char *queue = blockdev_queue(target->counted);
	struct facts *facts = &target->facts;

	facts->default_options = default_options(facts);
	facts->mkfs_version = *facts->mkfs ? mkfs_version(target->spec->type) : "";
	facts->read_ahead_kb = read_ahead_kb(target);
	facts->nr_requests = setting_in(queue, "nr_requests");
	facts->wbt_lat_usec = setting_in(queue, "wbt_lat_usec");
	facts->rotational = setting_in(queue, "rotational");
	facts->write_cache = text_intern_taken(queue ? file_text("%s/write_cache", queue) : NULL);
	facts->dirty_limit_bytes = memory.dirty_limit_bytes;
	facts->vm = memory.vm;
}

int target_unmount(struct target *target, struct error *err)
{
	if (target->mounted && mount_remove(target->top, err))
		return -1;
	target->mounted = false;
	return 0;
}

int target_remount(struct target *target, struct error *err)
{
	/* A filesystem in memory would lose its files, and has nothing to go cold. */
	if (!target->disk.device)
		return 0;
	return target_unmount(target, err) ? -1 : target_mount(target, err);
}

int target_close(struct target *target, struct error *err)
{
	int result;

	if (!target->top)
		return 0;
	result = target_unmount(target, err);
	/* A busy mount goes with its last user. */
	if (result)
		umount2(target->top, UMOUNT_NOFOLLOW | MNT_DETACH);
	if (result == 0 && target->spec->kind == TARGET_DEVICE && target->disk.device)
		result = device_erase(target->disk.device, err);
	if (disk_close(&target->disk, FIRST_ERROR(result, err)))
		result = -1;
	strv_free(&target->mkfs);
	facts_free(&target->facts);
	*target = (struct target){ .disk = NO_DISK };
	return result;
}
