#include "harness/sys/read_only.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"

#define UNNAMED (O_TMPFILE & ~O_DIRECTORY)
#define CHANGING_CALLS                                                                   \
	"creat openat2 open_by_handle_at io_uring_setup truncate truncate64 bind "       \
	"mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 mknod mknodat "   \
	"link linkat symlink symlinkat chmod fchmod fchmodat fchmodat2 "                 \
	"chown fchown lchown fchownat chown32 fchown32 lchown32 "                        \
	"utime utimes futimesat utimensat utimensat_time64 "                             \
	"setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr " \
	"removexattrat"

static int refuse_changing_calls(scmp_filter_ctx filter)
{
	AUTO_STRV struct strv names = { 0 };
	int status = 0;

	strv_split(&names, CHANGING_CALLS, " ");
	for (size_t i = 0; i < names.count && !status; i++) {
		const int call = seccomp_syscall_resolve_name(names.items[i]);
		/* User-Mode Linux crashes unless it is told that its uml_dir is there. */
		const int why = text_starts(names.items[i], "mkdir") ? EEXIST : EROFS;

		/* A negative number is a call that this architecture lacks. */
		if (call >= 0)
			status = seccomp_rule_add(filter, SCMP_ACT_ERRNO((uint32_t)why), call, 0);
	}
	return status;
}

static int refuse_opening_to_write(scmp_filter_ctx filter, int call, unsigned int flags_argument)
{
	static const scmp_datum_t flags[] = { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC };
	int status = 0;

	for (size_t i = 0; i < COUNT_OF(flags) && !status; i++)
		status = seccomp_rule_add(
			filter, SCMP_ACT_ERRNO(EROFS), call, 1,
			SCMP_CMP(flags_argument, SCMP_CMP_MASKED_EQ, flags[i] | UNNAMED, flags[i]));
	return status;
}

int read_only_enter(struct error *err)
{
	scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ALLOW));
	int status = refuse_changing_calls(filter);

	/* Without this, older hosts would turn off speculative stores, and so slow a guest. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	if (!status)
		status = refuse_opening_to_write(filter, SCMP_SYS(open), 1);
	if (!status)
		status = refuse_opening_to_write(filter, SCMP_SYS(openat), 2);
	if (!status)
		status = seccomp_load(filter);
	seccomp_release(filter);
	errno = -status;
	return status ? fail_errno(err, "cannot make the host read-only for it with seccomp") : 0;
}
