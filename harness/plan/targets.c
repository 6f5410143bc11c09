#include "harness/plan/targets.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/plan/guests.h"
#include "harness/sys/mounts.h"
#include "harness/target/device.h"
#include "harness/target/fstype.h"
#include "harness/target/image.h"
#include "harness/target/mount.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/units.h"

#define MOST_TARGETS 256
#define GUEST_DEFAULT_TYPE "ext4"

static bool are_alike(const struct target_spec *a, const struct target_spec *b)
{
	return a->kind == b->kind && a->other == b->other && text_is(a->type, b->type) &&
	       text_is(a->path, b->path) && text_is(a->mount_options, b->mount_options) &&
	       text_is(a->mkfs_options, b->mkfs_options);
}

/* Takes over the strings of `spec`. */
static void add_target(struct plan *plan, struct target_spec spec)
{
	spec.copy = 1;
	for (size_t i = 0; i < plan->target_count; i++)
		spec.copy += are_alike(&plan->targets[i], &spec);
	*ARRAY_PUSH(plan->targets, plan->target_count) = spec;
}

static char *usable_directory(const char *option, const char *path, bool written, struct error *err)
{
	AUTO_FREE char *resolved = path_resolve(path, err);
	AUTO_FREE char *inside = resolved ? xprintf("%s/.", resolved) : NULL;

	if (resolved && access(inside, written ? W_OK : F_OK) == 0)
		return xstrdup(resolved);
	if (resolved)
		error_set_errno(err, "cannot write in %s", resolved);
	error_prefix(err, "%s", option);
	return NULL;
}

static int add_directory(struct plan *plan, const char *path, bool other, struct error *err)
{
	const char *option = other ? "--other-dir" : "--dir";
	const char *unusable = plan->job->unusable_in_paths;
	AUTO_FREE char *resolved = usable_directory(option, path, true, err);
	AUTO_MOUNT_FACTS struct mount_facts mounted = { 0 };

	if (!resolved)
		return -1;
	if (unusable && strpbrk(resolved, unusable))
		return fail(err, "%s: the %s job cannot work in %s, because its path has a '%c'",
			    option, plan->job->work.name, resolved, *strpbrk(resolved, unusable));
	mounted = mount_facts_of(resolved);
	add_target(plan, (struct target_spec){
				 .kind = TARGET_DIRECTORY,
				 .type = xstrdup(mounted.type ? mounted.type : "unknown"),
				 .mount_options = xstrdup(""),
				 .mkfs_options = xstrdup(""),
				 .path = xstrdup(resolved),
				 .other = other,
			 });
	return 0;
}

/* The type in its one spelling. It becomes part of a program's name, so it must be plain. */
static char *type_named(const char *text, size_t length, struct error *err)
{
	AUTO_FREE char *name = text_trim(must(strndup(text, length)));

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")]) {
		error_set(err, "\"%s\" is not the name of a filesystem type", name);
		return NULL;
	}
	return xstrdup(fstype_find(name).name);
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

/* Splits each TYPE=OPTS into the two lists. */
static int read_mkfs(const struct strv *given, struct strv *types, struct strv *options,
		     struct error *err)
{
	for (size_t i = 0; i < given->count; i++) {
		const char *text = given->items[i];
		const char *equals = strchr(text, '=');
		char *type;

		if (!equals)
			return fail(err, "--mkfs %s: write TYPE=OPTIONS, as in 'ext4=-b 1024'",
				    text);
		type = type_named(text, (size_t)(equals - text), err);
		if (!type)
			return fail_within(err, "--mkfs %s", text);
		strv_take(types, type);
		strv_take(options, text_trim(xstrdup(equals + 1)));
		if (fstype_find(type).in_memory)
			return fail(err, "--mkfs %s: %s is not made by mkfs", text, type);
		if (refuse_other_devices(type, equals + 1, err))
			return fail_within(err, "--mkfs %s", text);
	}
	return 0;
}

struct fresh {
	const char *device; /* resolved, or NULL for images */
	uint64_t device_bytes;
	uint64_t size_bytes;
	struct strv mkfs_types;
	struct strv mkfs_options;
};

/* tmpfs takes its size as a mount option, which then holds in place of the common one. */
static int read_size_option(struct target_spec *spec, struct error *err)
{
	AUTO_STRV struct strv options = { 0 };

	strv_split(&options, spec->kind == TARGET_MEMORY ? spec->mount_options : "", ",");
	for (size_t i = 0; i < options.count; i++)
		if (text_starts(options.items[i], "size=") &&
		    parse_size(options.items[i] + strlen("size="), &spec->size_bytes, err))
			return -1;
	return 0;
}

static void add_filesystem(struct plan *plan, const struct fresh *fresh, const char *type,
			   const char *mount_options, const char *mkfs_options)
{
	struct target_spec spec = {
		.kind = fresh->device ? TARGET_DEVICE : TARGET_IMAGE,
		.type = xstrdup(type),
		.mount_options = xstrdup(mount_options),
		.mkfs_options = xstrdup(mkfs_options),
	};

	if (fstype_find(type).in_memory)
		spec.kind = TARGET_MEMORY;
	spec.size_bytes = spec.kind == TARGET_DEVICE ? fresh->device_bytes : fresh->size_bytes;
	spec.path = xstrdup(spec.kind == TARGET_DEVICE ? fresh->device :
			    spec.kind == TARGET_IMAGE  ? plan->workdir :
							 "");
	add_target(plan, spec);
}

static char *tidy_options(const char *text)
{
	AUTO_STRV struct strv given = { 0 };
	AUTO_STRV struct strv kept = { 0 };

	strv_split(&given, text, ",");
	for (size_t i = 0; i < given.count; i++)
		if (*text_trim(given.items[i]))
			strv_add(&kept, given.items[i]);
	return strv_join(&kept, ",");
}

static int add_filesystems(struct plan *plan, const struct fresh *fresh, const char *text,
			   struct error *err)
{
	const char *colon = strchrnul(text, ':');
	AUTO_FREE char *mount_options = tidy_options(*colon ? colon + 1 : "");

	if (mount_check_options(mount_options, err))
		return -1;
	for (const char *name = text; name <= colon; name += strcspn(name, ",:") + 1) {
		AUTO_FREE char *type = type_named(name, strcspn(name, ",:"), err);

		if (!type)
			return -1;
		if (!strv_has(&fresh->mkfs_types, type))
			add_filesystem(plan, fresh, type, mount_options, "");
		for (size_t i = 0; i < fresh->mkfs_types.count; i++)
			if (text_is(fresh->mkfs_types.items[i], type))
				add_filesystem(plan, fresh, type, mount_options,
					       fresh->mkfs_options.items[i]);
		if (read_size_option(&plan->targets[plan->target_count - 1], err))
			return -1;
		if (plan->target_count > MOST_TARGETS)
			return fail(err, "there are more than %d targets", MOST_TARGETS);
	}
	return 0;
}

static bool has_type(const struct plan *plan, const char *type)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (text_is(plan->targets[i].type, type))
			return true;
	return false;
}

static int add_fresh(struct plan *plan, const struct request *request, struct fresh *fresh,
		     struct error *err)
{
	if (request->size && parse_size(request->size, &fresh->size_bytes, err))
		return fail_within(err, "--size");
	if (request->size && fresh->size_bytes < MIB)
		return fail(err, "--size %s is below 1M; a size without a unit is in bytes",
			    request->size);
	fresh->size_bytes -= fresh->size_bytes % (4 * KIB);
	if (read_mkfs(&request->mkfs, &fresh->mkfs_types, &fresh->mkfs_options, err))
		return -1;
	if (fresh->device && device_check(fresh->device, plan->wipe, &fresh->device_bytes, err))
		return -1;
	for (size_t i = 0; i < request->filesystems.count; i++)
		if (add_filesystems(plan, fresh, request->filesystems.items[i], err))
			return fail_within(err, "--fs %s", request->filesystems.items[i]);
	if (plan->guest_count && !plan->target_count &&
	    add_filesystems(plan, fresh, GUEST_DEFAULT_TYPE, err))
		return -1;
	for (size_t i = 0; i < fresh->mkfs_types.count; i++)
		if (!has_type(plan, fresh->mkfs_types.items[i]))
			return fail(err, "--mkfs %s: no --fs names %s", request->mkfs.items[i],
				    fresh->mkfs_types.items[i]);
	return 0;
}

static bool has_kind(const struct plan *plan, enum target_kind kind)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == kind)
			return true;
	return false;
}

static int check_types(const struct plan *plan, const struct request *request, struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const char *type = plan->targets[i].type;

		/* A guest's drivers show only when it has booted. */
		if (plan->guest_count ?
			    fstype_check_mkfs(type, err) == 0 :
			    fstype_check(type, err) == 0 &&
				    mount_try_options(type, plan->targets[i].mount_options, err) ==
					    0)
			continue;
		if (!plan->guest_count && fstype_find(type).package && !mounts_have_driver(type))
			guests_suggest(request, err);
		return fail_within(err, "--fs %s", type);
	}
	return 0;
}

static int check_machine(const struct plan *plan, const struct request *request, struct error *err)
{
	const bool images = has_kind(plan, TARGET_IMAGE);

	if (check_types(plan, request, err))
		return -1;
	if (images && access(plan->workdir, W_OK))
		return fail_errno(err, "--workdir: cannot make images in %s", plan->workdir);
	if (plan->guest_count || !plan->target_count)
		return 0;
	if (!mounts_permitted())
		error_set(err,
			  "--fs needs root, to mount; use sudo, or --dir PATH for a filesystem "
			  "that is mounted already");
	else if (!images || loop_check(err) == 0)
		return 0;
	guests_suggest(request, err);
	return -1;
}

static int check_combination(const struct request *request, struct error *err)
{
	const char *lonely = request->device ? "--device" :
			     request->size   ? "--size" :
			     request->remake ? "--remake" :
					       NULL;

	if (lonely && !request->filesystems.count && (request->device || !request->guests.count))
		return fail(err, "%s needs --fs, to say which filesystems to make", lonely);
	if (request->wipe && !request->device)
		return fail(err, "--wipe needs --device");
	if (request->size && request->device)
		return fail(err,
			    "--size is for images, and with --device the whole device is used");
	return 0;
}

/* A guest cannot write in the host's directories, so its job gets a second disk there. */
static int add_other_disk(struct plan *plan, const char *path, uint64_t size_bytes,
			  struct error *err)
{
	const char *first = plan->targets[0].type;
	const char *type = fstype_find(first).in_memory ? GUEST_DEFAULT_TYPE : first;
	char *directory = usable_directory(path ? "--other-dir" : "--workdir",
					   path ? path : plan->workdir, true, err);

	if (!directory)
		return -1;
	add_target(plan, (struct target_spec){
				 .kind = TARGET_IMAGE,
				 .type = xstrdup(type),
				 .mount_options = xstrdup(""),
				 .mkfs_options = xstrdup(""),
				 .path = directory,
				 .size_bytes = size_bytes,
				 .other = true,
			 });
	return fstype_check_mkfs(type, err);
}

static int add_other(struct plan *plan, const char *path, uint64_t size_bytes, struct error *err)
{
	const char *user = NULL;

	for (size_t i = 0; i < plan->load_count; i++)
		if (plan->loads[i].load->job_elsewhere)
			user = plan->loads[i].load->work.name;
	if (user && plan->guest_count)
		return add_other_disk(plan, path, size_bytes, err);
	if (user && !path)
		return fail(err, "%s needs --other-dir PATH, where the job will run", user);
	if (path && !user)
		return fail(err, "--other-dir is only for a load such as io_other; name one");
	return path ? add_directory(plan, path, true, err) : 0;
}

int targets_choose(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_FREE char *device = NULL;
	struct fresh fresh = { 0 };
	int result;

	if (check_combination(request, err))
		return -1;
	plan->remake = request->remake || request->device;
	plan->workdir = usable_directory("--workdir", request->workdir ? request->workdir : ".",
					 false, err);
	if (!plan->workdir)
		return -1;
	if (request->device && !(device = path_resolve(request->device, err)))
		return fail_within(err, "--device");

	fresh.device = device;
	result = add_fresh(plan, request, &fresh, err);
	strv_free(&fresh.mkfs_types);
	strv_free(&fresh.mkfs_options);
	if (result || check_machine(plan, request, err))
		return -1;

	for (size_t i = 0; i < request->dirs.count; i++)
		if (add_directory(plan, request->dirs.items[i], false, err))
			return -1;
	if (!plan->target_count && add_directory(plan, ".", false, err))
		return -1;
	return add_other(plan, request->other_dir, fresh.size_bytes, err);
}
