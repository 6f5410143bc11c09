#include "harness/target/mount.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/sys/mounts.h"
#include "harness/target/fstype.h"
#include "lib/util/clock.h"
#include "lib/util/strv.h"
#include "lib/util/text.h"

#define BUSY_PATIENCE_NS (5 * NS_PER_S)
#define REFUSED_OPTIONS "ro bind rbind move remount loop offset sizelimit shared rshared"

/* The constants of fsopen() and fsconfig(), which older C libraries do not know. */
enum {
	OPEN_CLOEXEC = 1,
	CONFIG_FLAG = 0,
	CONFIG_STRING = 1
};

int mount_enter_namespace(struct error *err)
{
	/* As slaves, our copies of the user's mounts go away when the user unmounts them. */
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return fail_errno(err, "cannot make a private mount namespace");
	return 0;
}

int mount_check_options(const char *options, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, options, ",");
	for (size_t i = 0; i < names.count; i++) {
		if (fstype_find(names.items[i]).smallest_bytes)
			return fail(err,
				    "%s is a filesystem, not a mount option; give it an --fs of "
				    "its own",
				    names.items[i]);
		names.items[i][strcspn(names.items[i], "=")] = '\0';
		if (text_names_any(names.items[i], REFUSED_OPTIONS))
			return fail(err, "the mount option %s cannot be used for a target",
				    names.items[i]);
	}
	return 0;
}

int mount_try_options(const char *type, const char *options, struct error *err)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, type, OPEN_CLOEXEC);
	AUTO_FREE char *own = NULL;
	AUTO_STRV struct strv list = { 0 };

	/* Quotes and tmpfs's node lists may hold commas, which only the real mount reads right. */
	if (context < 0 || strchr(options, '"') || strstr(options, "mpol=") ||
	    mnt_split_optstr(options, NULL, NULL, &own, 0, 0) || !own)
		return 0;
	strv_split(&list, own, ",");
	for (size_t i = 0; i < list.count; i++) {
		AUTO_FREE char *name = must(strndup(list.items[i], strcspn(list.items[i], "=")));
		const char *equals = strchr(list.items[i], '=');

		if (syscall(SYS_fsconfig, context, equals ? CONFIG_STRING : CONFIG_FLAG, name,
			    equals ? equals + 1 : NULL, 0) &&
		    errno == EINVAL)
			return fail(err, "this kernel's %s does not take the mount option %s", type,
				    list.items[i]);
	}
	return 0;
}

int mount_filesystem(const char *source, const char *where, const char *type, const char *options,
		     struct error *err)
{
	struct libmnt_context *context = must(mnt_new_context());
	char why[512] = "";
	int status;

	mnt_context_disable_mtab(context, 1);
	mnt_context_disable_helpers(context, 1);
	mnt_context_enable_rwonly_mount(context, 1);
	mnt_context_set_optsmode(context, MNT_OMODE_NOTAB);
	mnt_context_set_source(context, source);
	mnt_context_set_target(context, where);
	mnt_context_set_fstype(context, type);
	mnt_context_set_options(context, *options ? options : "rw");
	status = mnt_context_mount(context);
	status = mnt_context_get_excode(context, status, why, sizeof(why));
	mnt_free_context(context);
	if (status == MNT_EX_SUCCESS)
		return 0;
	return fail(err, "cannot mount %s%s%s: %s; dmesg may say more", type,
		    *options ? " with " : "", options, why);
}

int mount_remove(const char *where, struct error *err)
{
	const int64_t deadline = now_ns() + BUSY_PATIENCE_NS;

	while (umount2(where, UMOUNT_NOFOLLOW)) {
		if (errno != EBUSY || now_ns() > deadline)
			return fail_errno(err, "cannot unmount %s", where);
		sleep_ns(20 * NS_PER_MS);
	}
	return 0;
}
