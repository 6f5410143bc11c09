#include "harness/sys/owner.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define PREFIX "contest-"
#define STAMP_FORMAT PREFIX "%07d-%06" PRIx32
#define STAMP_LENGTH (sizeof(PREFIX) - 1 + 7 + 1 + 6)
#define BODY_LENGTH (STAMP_LENGTH + 8)
#define NAME_LENGTH (BODY_LENGTH + 8)
#define START_MASK 0xffffff

static uint64_t inode_of(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_ino;
}

static char *with_check(const char *body)
{
	AUTO_FREE char *id = file_text("/etc/machine-id");
	AUTO_FREE char *text = NULL;
	struct utsname names = { 0 };

	uname(&names);
	text = xprintf("%.*s %s %s %" PRIu64 " %" PRIu64, (int)BODY_LENGTH, body, names.nodename,
		       id ? id : "", inode_of("/proc/self/ns/pid"), inode_of("/proc/self/ns/time"));
	return xprintf("%.*s%08" PRIx32, (int)BODY_LENGTH, body,
		       (uint32_t)seed_mix(digest_bytes(DIGEST_START, text, strlen(text)), 0));
}

/* A process's id with its start time, since ids are used again; NULL if /proc does not show it. */
static char *stamp_of(pid_t pid, bool *ended)
{
	struct process_stat stat;

	if (!proctree_stat(pid, &stat))
		return NULL;
	*ended = stat.state == 'Z' || stat.state == 'X';
	return xprintf(STAMP_FORMAT, pid, (uint32_t)stat.start_ticks & START_MASK);
}

char *owner_new_name(void)
{
	bool ended;
	AUTO_FREE char *stamp = stamp_of(getpid(), &ended);
	AUTO_FREE char *body = NULL;

	/* A name with no stamp fails the check, and so is never taken for a dead run's. */
	if (!stamp)
		return xprintf(PREFIX "%016" PRIx64, seed_unpredictable());
	body = xprintf("%s%08" PRIx32, stamp, (uint32_t)seed_unpredictable());
	return with_check(body);
}

bool owner_name_has_suffix(const char *name)
{
	return strlen(name + (*name == '.')) > NAME_LENGTH;
}

enum owner owner_of(const char *name)
{
	AUTO_FREE char *expected = NULL;
	AUTO_FREE char *stamp = NULL;
	bool ended = false;
	pid_t pid;

	name += *name == '.';
	if (!text_starts(name, PREFIX) || strlen(name) < NAME_LENGTH ||
	    (name[NAME_LENGTH] && name[NAME_LENGTH] != '-'))
		return OWNER_NONE;
	expected = with_check(name);
	if (!text_starts(name, expected))
		return OWNER_NONE;
	pid = (pid_t)strtol(name + strlen(PREFIX), NULL, 10);
	stamp = stamp_of(pid, &ended);
	/* /proc may hide other users' processes. */
	if (!stamp)
		return pid > 0 && kill(pid, 0) && errno == ESRCH ? OWNER_DEAD : OWNER_LIVE;
	return text_starts(name, stamp) && !ended ? OWNER_LIVE : OWNER_DEAD;
}
