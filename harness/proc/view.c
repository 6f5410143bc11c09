#include "harness/proc/view.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs/file.h"

static int enter_user_namespace(void)
{
	AUTO_FREE char *user = xprintf("%u %u 1", geteuid(), geteuid());
	AUTO_FREE char *group = xprintf("%u %u 1", getegid(), getegid());

	return unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
	       file_poke("/proc/self/setgroups", "deny", IGNORED_ERROR) ||
	       file_poke("/proc/self/uid_map", user, IGNORED_ERROR) ||
	       file_poke("/proc/self/gid_map", group, IGNORED_ERROR);
}

int view_hide(const struct strv *directories, struct error *err)
{
	if ((unshare(CLONE_NEWNS) && enter_user_namespace()) ||
	    mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return fail_errno(err, "cannot make a mount namespace");
	/* Another run's may have gone meanwhile. */
	for (size_t i = 0; i < directories->count; i++)
		if (mount("hidden", directories->items[i], "tmpfs", 0, "mode=755,size=4k") &&
		    errno != ENOENT)
			return fail_errno(err, "cannot hide %s", directories->items[i]);
	return 0;
}

/* Security modules may grant the namespace and then refuse the mount, so all of it is tried. */
int view_check(struct error *err)
{
	const pid_t child = fork();
	int status;

	if (child == 0) {
		struct strv any = { 0 };

		strv_add(&any, "/proc");
		_exit(view_hide(&any, err) ? errno : 0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail_errno(err, "cannot start a process");
	if (status == 0)
		return 0;
	return fail(err, "no mount namespace may be made here (%s)",
		    WIFEXITED(status) ? strerror(WEXITSTATUS(status)) :
					strsignal(WTERMSIG(status)));
}
