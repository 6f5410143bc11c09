#include "harness/target/target.h"

#include <stdlib.h>

#include "harness/disk/queue.h"
#include "harness/guard/device.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/mounts.h"
#include "harness/target/fstype.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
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
		.top = xstrdup(spec->kind == TARGET_DIRECTORY ? spec->path : mount_point),
		.disk = NO_DISK,
		.facts = facts_from_json(NULL),
	};
	if (spec->kind != TARGET_IMAGE && spec->kind != TARGET_DEVICE)
		return 0;
	if ((spec->kind == TARGET_DEVICE && device_erase(spec->path, err)) ||
	    disk_open(&target->disk, &request, err))
		return -1;
	return queue_set_up(target->disk.device, disk_spec_of(spec->disk), &target->facts, err);
}

int target_mkfs_command(const struct target *target, struct strv *command, struct error *err)
{
	if (!target->disk.device)
		return 0;
	if (fstype_mkfs_command(target->spec, command, err))
		return -1;
	strv_add(command, target->disk.device);
	return 0;
}

int target_mount(struct target *target, struct error *err)
{
	const struct target_spec *spec = target->spec;
	AUTO_FREE char *options = fstype_mount_options(spec);

	if (mount_filesystem(target->disk.device ? target->disk.device : spec->type, target->top,
			     spec->type, options, err))
		return -1;
	target->mounted = true;
	return 0;
}

/* Since Linux 4.3 the ext4 driver serves ext3, and usually ext2 as well. */
static const char *driver_of(const char *type, const char *device)
{
	return *device && file_exists("/sys/fs/ext4/%s", device) ? "ext4" : type;
}

int target_describe(struct target *target, struct error *err)
{
	AUTO_MOUNT_FACTS struct mount_facts mounted = mount_facts_of(target->top);
	AUTO_STRV struct strv mkfs = { 0 };
	struct facts *facts = &target->facts;

	target->counted = mounted.device;
	if (target_mkfs_command(target, &mkfs, err))
		return -1;
	free(facts->block.disks);
	facts->known = true;
	facts->type = text_intern(mounted.type);
	facts->mount_options = text_intern(mounted.options);
	facts->mkfs = text_intern_taken(strv_join_words(&mkfs));
	facts->in_memory = mounted.in_memory;
	facts->sparse = target->disk.sparse;
	facts->block = blockdev_describe(mounted.device);
	facts->driver = driver_of(facts->type, facts->block.device);
	return 0;
}

int target_open(struct target *target, struct error *err)
{
	if (target->spec->kind != TARGET_DIRECTORY && target_mount(target, err))
		return -1;
	return target_describe(target, err);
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
	struct error later;
	int result;

	if (!target->top)
		return 0;
	result = target_unmount(target, err);
	if (result)
		mount_detach(target->top);
	if (result == 0 && target->spec->kind == TARGET_DEVICE && target->disk.device)
		result = device_erase(target->disk.device, err);
	if (disk_close(&target->disk, result ? &later : err))
		result = -1;
	free(target->top);
	facts_free(&target->facts);
	*target = (struct target){ .disk = NO_DISK };
	return result;
}
