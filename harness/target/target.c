#include "harness/target/target.h"

#include <inttypes.h>
#include <stdlib.h>

#include "harness/disk/queue.h"
#include "harness/guard/device.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/mounts.h"
#include "harness/target/fstype.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

const char *target_kind_name(enum target_kind kind)
{
	static const char *const names[TARGET_KINDS] = {
		[TARGET_DIRECTORY] = "directory",
		[TARGET_IMAGE] = "image",
		[TARGET_DEVICE] = "device",
		[TARGET_MEMORY] = "memory",
	};

	return names[kind];
}

static void put_if_set(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		put_text(object, key, text);
}

json_t *target_spec_to_json(const struct target_spec *spec)
{
	json_t *object = must(json_object());

	put_text(object, "kind", target_kind_name(spec->kind));
	put_text(object, "type", spec->type);
	put_text(object, "mount_options", spec->mount_options);
	put_text(object, "mkfs_options", spec->mkfs_options);
	put_text(object, "path", spec->path);
	put_counter(object, "size_bytes", spec->size_bytes ? (int64_t)spec->size_bytes : UNKNOWN);
	put_counter(object, "copy", spec->copy);
	put_flag(object, "other", spec->other);
	if (spec->loads_only)
		put_flag(object, "loads_only", true);
	put_if_set(object, "disk", spec->disk.name);
	if (spec->disk.kind == DISK_MODEL)
		put_taken(object, "disk_model", disk_model_text(&spec->disk.model));
	put_if_set(object, "tag", spec->tag);
	put_if_set(object, "before", spec->before);
	put_if_set(object, "after", spec->after);
	if (spec->kind == TARGET_DEVICE)
		put_taken(object, "identity", blockdev_identity(spec->path));
	return object;
}

struct target_spec target_spec_tagged(const struct target_spec *spec, const char *tag)
{
	struct target_spec copy = *spec;

	copy.type = xstrdup(spec->type);
	copy.mount_options = xstrdup(spec->mount_options);
	copy.mkfs_options = xstrdup(spec->mkfs_options);
	copy.path = xstrdup(spec->path);
	copy.tag = xstrdup(tag);
	return copy;
}

void target_spec_free(struct target_spec *spec)
{
	free(spec->type);
	free(spec->mount_options);
	free(spec->mkfs_options);
	free(spec->path);
	free(spec->tag);
}

struct disk_request target_disk_request(const struct target_spec *spec, enum disk_user user,
					const struct janitor *janitor)
{
	return (struct disk_request){
		.kind = spec->kind == TARGET_DEVICE ? DISK_DEVICE : spec->disk.kind,
		.user = user,
		.model = &spec->disk.model,
		.path = spec->path,
		.size_bytes = spec->size_bytes,
		.janitor = janitor,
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
		.queue_facts = must(json_object()),
	};
	if (spec->kind != TARGET_IMAGE && spec->kind != TARGET_DEVICE)
		return 0;
	if ((spec->kind == TARGET_DEVICE && device_erase(spec->path, err)) ||
	    disk_open(&target->disk, &request, err))
		return -1;
	return queue_set_up(target->disk.device, &spec->disk, target->queue_facts, err);
}

int target_mkfs_command(const struct target *target, struct strv *command, struct error *err)
{
	if (!target->disk.device)
		return 0;
	if (fstype_mkfs_command(target->spec->type, target->spec->mkfs_options, command, err))
		return -1;
	strv_add(command, target->disk.device);
	return 0;
}

static int mount_target(struct target *target, struct error *err)
{
	const struct target_spec *spec = target->spec;
	const char *preset = fstype_find(spec->type).mount_options;
	AUTO_STRV struct strv options = { 0 };
	AUTO_FREE char *joined = NULL;

	if (spec->kind == TARGET_MEMORY)
		strv_addf(&options, "size=%" PRIu64 ",mode=755", spec->size_bytes);
	if (preset)
		strv_add(&options, preset);
	if (*spec->mount_options)
		strv_add(&options, spec->mount_options);
	joined = strv_join(&options, ",");
	if (mount_filesystem(target->disk.device ? target->disk.device : spec->type, target->top,
			     spec->type, joined, err))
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
	json_t *facts = must(json_object());

	json_decref(target->facts);
	target->facts = facts;
	target->counted = mounted.device;
	if (target_mkfs_command(target, &mkfs, err))
		return -1;
	put_text(facts, "type", mounted.type);
	put_text(facts, "mount_options", mounted.options);
	put_taken(facts, "mkfs", mkfs.count ? strv_join_words(&mkfs) : NULL);
	put_flag(facts, "in_memory", mounted.in_memory);
	put_flag(facts, "sparse", target->disk.sparse);
	blockdev_describe(mounted.device, facts);
	json_object_update(facts, target->queue_facts);
	put_text(facts, "driver", driver_of(mounted.type, get_text(facts, "device")));
	return 0;
}

int target_open(struct target *target, struct error *err)
{
	if (target->spec->kind != TARGET_DIRECTORY && mount_target(target, err))
		return -1;
	return target_describe(target, err);
}

static int unmount_target(struct target *target, struct error *err)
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
	return unmount_target(target, err) ? -1 : mount_target(target, err);
}

int target_close(struct target *target, struct error *err)
{
	struct error later;
	int result;

	if (!target->top)
		return 0;
	result = unmount_target(target, err);
	if (result)
		mount_detach(target->top);
	if (result == 0 && target->spec->kind == TARGET_DEVICE && target->disk.device)
		result = device_erase(target->disk.device, err);
	if (disk_close(&target->disk, result ? &later : err))
		result = -1;
	free(target->top);
	json_decref(target->queue_facts);
	json_decref(target->facts);
	*target = (struct target){ .disk = NO_DISK };
	return result;
}
