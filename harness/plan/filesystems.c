/* Turning --fs, --mkfs, --disk, --size and --device into the plan's fresh filesystems. */
#include "harness/plan/stages.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/disk/fuse.h"
#include "harness/guard/device.h"
#include "harness/target/fstype.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define GUEST_DEFAULT_TYPE "ext4"

/* The type in its one spelling. It becomes part of a program's name, so it must be plain. */
static const char *type_named(const char *typed, struct error *err)
{
	const char *name = text_intern_taken(g_ascii_strdown(typed, -1));

	if (*name && !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")])
		return fstype_find(name).name;
	error_set(err, "\"%s\" is not the name of a filesystem type", name);
	return NULL;
}

/* mkfs.btrfs formats every device or file named, and others take one for a journal. */
static int refuse_other_devices(const char *type, const char *options, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };

	if (strv_split_words(&words, options, err))
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		AUTO_STRV struct strv parts = { 0 };
		struct stat st;

		strv_add(&parts, word);
		strv_split(&parts, word, "=,");
		if (*word == '-' && word[1] && word[2])
			strv_add(&parts, word + 2);
		for (size_t k = 0; k < parts.count; k++)
			if (stat(parts.items[k], &st) == 0 &&
			    (S_ISBLK(st.st_mode) || S_ISREG(st.st_mode)))
				return fail(err,
					    "mkfs.%s could overwrite %s, which contest does not "
					    "guard",
					    type, parts.items[k]);
		if (strstr(word, "device=UUID=") || strstr(word, "device=LABEL="))
			return fail(err, "mkfs.%s would write to a second device", type);
	}
	return 0;
}

/* Adds a TYPE=OPTS of --mkfs to the pairs. */
static int read_mkfs(const char *text, struct pairs *mkfs, struct error *err)
{
	const char *equals = strchr(text, '=');
	const char *type;

	if (!equals)
		return fail(err, "write TYPE=OPTIONS, as in 'ext4=-b 1024'");
	type = type_named(text_before(text, "="), err);
	if (!type)
		return -1;
	if (fstype_find(type).in_memory)
		return fail(err, "%s is not made by mkfs", type);
	pairs_add(mkfs, type, text_before(equals + 1, ""));
	return refuse_other_devices(type, equals + 1, err);
}

static int add_disk(const struct plan *plan, const char *text, struct strv *names,
		    struct error *err)
{
	struct disk_spec spec;

	if (disk_spec_parse(&spec, text, err) ||
	    (!plan->guest_count && spec.kind == DISK_MODEL && fuse_disk_check(err)))
		return -1;
	for (const struct guest_kernel *guest = plan->guests;
	     guest < plan->guests + plan->guest_count; guest++)
		if (!guest->source && guest->engine->check_disks &&
		    guest->engine->check_disks(guest, spec.kind != DISK_CACHED, err))
			return -1;
	strv_add(names, spec.name);
	return 0;
}

/* Names the disks of --disk, or else the best that this machine and the plan's guests can do. */
static int choose_disks(struct plan *plan, const struct request *request, struct strv *names,
			struct error *err)
{
	for (size_t i = 0; i < request->disks.count; i++) {
		AUTO_STRV struct strv texts = { 0 };

		disk_spec_split(request->disks.items[i], &texts);
		for (size_t k = 0; k < texts.count; k++)
			if (add_disk(plan, texts.items[k], names, err))
				return fail_in_option(err, "disk", request->disks.items[i]);
	}
	if (names->count || add_disk(plan, DISK_HOST_NAME, names, err) == 0)
		return 0;
	strv_addf(&plan->notes, "The disk is " DISK_CACHED_NAME ", not " DISK_HOST_NAME ": %s.",
		  err->text);
	return add_disk(plan, DISK_CACHED_NAME, names, err);
}

/* What the options say of all fresh filesystems. */
struct fresh {
	const char *device; /* resolved, or NULL for images */
	uint64_t device_bytes;
	bool zoned;
	uint64_t size_bytes;
	struct strv disks;
	struct strv types;
	struct pairs mkfs; /* options by type; a type may come several times */
};

static struct target_spec image_spec(const char *type, const char *directory, const char *disk,
				     uint64_t size_bytes)
{
	const struct disk_spec *spec = disk_spec_of(disk);

	return (struct target_spec){
		.kind = TARGET_IMAGE,
		.type = type,
		.path = directory,
		.size_bytes = size_bytes,
		.disk = disk,
		.disk_model = spec->kind == DISK_MODEL ?
				      text_intern_taken(disk_model_text(&spec->model)) :
				      "",
	};
}

static void add_filesystem(struct plan *plan, const struct fresh *fresh, const char *type,
			   const char *mount_options, const char *mkfs_options)
{
	const bool in_memory = fstype_find(type).in_memory;

	for (size_t i = 0; i < (in_memory || fresh->device ? 1 : fresh->disks.count); i++) {
		struct target_spec spec = { TARGET_MEMORY, type, .size_bytes = fresh->size_bytes };

		if (!in_memory && fresh->device)
			spec = (struct target_spec){
				.kind = TARGET_DEVICE,
				.type = type,
				.path = fresh->device,
				.size_bytes = fresh->device_bytes,
				.zoned = fresh->zoned,
				.identity = text_intern_taken(blockdev_identity(fresh->device)),
			};
		else if (!in_memory)
			spec = image_spec(type, plan->workdir, fresh->disks.items[i],
					  fresh->size_bytes);
		spec.mount_options = mount_options;
		spec.mkfs_options = mkfs_options;
		plan_add_target(plan, spec);
	}
}

static int add_filesystems(struct plan *plan, struct fresh *fresh, const char *text,
			   struct error *err)
{
	const char *colon = strchrnul(text, ':');
	AUTO_STRV struct strv options = { 0 };
	const char *mount_options;

	strv_split_trimmed(&options, *colon ? colon + 1 : "", ",");
	mount_options = intern_join(&options, ",");
	if (mount_check_options(mount_options, err))
		return -1;
	for (const char *name = text; name <= colon; name += strcspn(name, ",:") + 1) {
		const char *type = type_named(text_before(name, ",:"), err);

		if (!type)
			return -1;
		/* Without this check, mkfs would fail only once the device is erased. */
		if (fresh->zoned && fstype_find(type).package && !fstype_find(type).mkfs_zoned)
			return fail(err, "%s is zoned, and %s cannot use such a device",
				    fresh->device, type);
		if (!strv_has(&fresh->mkfs.names, type))
			add_filesystem(plan, fresh, type, mount_options, "");
		for (size_t i = 0; i < fresh->mkfs.names.count; i++)
			if (text_is(fresh->mkfs.names.items[i], type))
				add_filesystem(plan, fresh, type, mount_options,
					       fresh->mkfs.texts.items[i]);
		/* tmpfs takes its size as a mount option, which overrides --size. */
		for (size_t i = 0; fstype_find(type).in_memory && i < options.count; i++)
			if (text_starts(options.items[i], "size=") &&
			    parse_size(options.items[i] + strlen("size="),
				       &plan->targets[plan->target_count - 1].size_bytes, err))
				return -1;
		strv_add(&fresh->types, type);
		if (plan->target_count > MOST_TARGETS)
			return fail(err, "there are more than %d targets", MOST_TARGETS);
	}
	return 0;
}

static int add_fresh(struct plan *plan, const struct request *request, struct fresh *fresh,
		     struct error *err)
{
	if (request->size && parse_size(request->size, &fresh->size_bytes, err))
		return fail_in_option(err, "size", NULL);
	if (request->size && fresh->size_bytes < MIB)
		return fail(err, "--size %s is below 1M; a size without a unit is in bytes",
			    request->size);
	fresh->size_bytes -= fresh->size_bytes % (4 * KIB);
	for (size_t i = 0; i < request->mkfs.count; i++)
		if (read_mkfs(request->mkfs.items[i], &fresh->mkfs, err))
			return fail_in_option(err, "mkfs", request->mkfs.items[i]);
	if (fresh->device && device_check(fresh->device, plan->wipe, &fresh->device_bytes, err))
		return -1;
	fresh->zoned = fresh->device && device_is_zoned(fresh->device);
	if (fresh->zoned && plan->guest_count)
		return fail(err, "%s is zoned, and a guest would not see its zones", fresh->device);
	for (size_t i = 0; i < request->filesystems.count; i++)
		if (add_filesystems(plan, fresh, request->filesystems.items[i], err))
			return fail_in_option(err, "fs", request->filesystems.items[i]);
	if (plan->guest_count && !plan->target_count &&
	    add_filesystems(plan, fresh, GUEST_DEFAULT_TYPE, err))
		return -1;
	for (size_t i = 0; i < fresh->mkfs.names.count; i++)
		if (!strv_has(&fresh->types, fresh->mkfs.names.items[i]))
			return fail(err, "--mkfs %s: no --fs names %s", request->mkfs.items[i],
				    fresh->mkfs.names.items[i]);
	return 0;
}

int filesystems_choose(struct plan *plan, const struct request *request,
		       struct target_spec *second_disk, struct error *err)
{
	AUTO_FREE char *device = request->device ? path_resolve(request->device, err) : NULL;
	struct fresh fresh = { .device = device };
	int result;

	if (request->device && !device)
		return fail_in_option(err, "device", NULL);
	result = choose_disks(plan, request, &fresh.disks, err) ?
			 -1 :
			 add_fresh(plan, request, &fresh, err);
	if (result == 0 && plan->guest_count)
		*second_disk = image_spec(
			plan->targets->kind == TARGET_MEMORY ? GUEST_DEFAULT_TYPE :
							       plan->targets->type,
			plan->workdir, text_intern(fresh.disks.items[0]), fresh.size_bytes);
	strv_free(&fresh.disks);
	strv_free(&fresh.types);
	pairs_free(&fresh.mkfs);
	return result;
}
