#include "harness/proc/thaw.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

/* FITHAW, whose header clashes with sys/mount.h in some C libraries. */
#define THAW_REQUEST _IOWR('X', 120, int)

/* The mounts belong to the process and its forks, so this does too. */
static char *own_points;

void thaw_set_own_mounts(const char *directory)
{
	text_replace(&own_points, directory ? xstrdup(directory) : NULL);
}

bool thaw_own_mounts(void)
{
	AUTO_STRV struct strv names = { 0 };
	struct stat parent;
	bool thawed = false;

	if (!own_points || stat(own_points, &parent))
		return false;
	directory_names(own_points, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xprintf("%s/%s", own_points, names.items[i]);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		struct stat st;

		/* With nothing mounted there, it would be the user's filesystem. */
		if (fd >= 0 && fstat(fd, &st) == 0 && st.st_dev != parent.st_dev &&
		    ioctl(fd, THAW_REQUEST, 0) == 0)
			thawed = true;
	}
	return thawed;
}
