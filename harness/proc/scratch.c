#include "harness/proc/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/mounts.h"
#include "harness/sys/owner.h"
#include "lib/fs/tree.h"
#include "lib/util/text.h"

#define LONGEST_TMPDIR 40
#define USUAL_LEDGER "/var/tmp"

/* Kbuild and the engines' options take few characters, and a socket's path must be short. */
static const char *tmpdir(void)
{
	static const char plain[] =
		"/._-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	const char *path = getenv("TMPDIR");

	if (!path || *path != '/' || path[strspn(path, plain)] || strlen(path) > LONGEST_TMPDIR ||
	    mounts_hidden_in_guests(path) || access(path, W_OK | X_OK))
		return "/tmp";
	return path;
}

static void temporary_places(struct strv *places)
{
	strv_add_once(places, tmpdir());
	strv_add_once(places, "/tmp");
	strv_add_once(places, "/run");
	strv_add_once(places, "/dev/shm");
}

/* The same for every user where it can be, since sudo does not pass TMPDIR on. */
static const char *ledger(void)
{
	return access(USUAL_LEDGER, W_OK | X_OK) ? tmpdir() : USUAL_LEDGER;
}

void scratch_places(struct strv *places)
{
	strv_add_once(places, USUAL_LEDGER);
	temporary_places(places);
}

static char *link_for(const char *path)
{
	return xprintf("%s/%s", ledger(), basename(path));
}

/* Without a ledger, a later run in the same place still finds the directory. */
static void enter_in_ledger(const char *path, const char *parent)
{
	AUTO_FREE char *link = link_for(path);
	struct stat home;
	struct stat own;

	if (stat(ledger(), &home) || stat(parent, &own) ||
	    (home.st_dev == own.st_dev && home.st_ino == own.st_ino) || symlink(path, link))
		return;
}

static void strike_from_ledger(const char *path)
{
	AUTO_FREE char *link = link_for(path);

	unlink(link);
}

/* The janitor and the ledger hear of it first, so there is no moment when a crash loses it. */
static char *make(const struct janitor *janitor, const char *parent, bool listed, struct error *err)
{
	AUTO_FREE char *name = owner_new_name();
	AUTO_FREE char *path = xprintf("%s/.%s", parent[1] ? parent : "", name);

	janitor_watch(janitor, LEFTOVER_TREE, path);
	if (listed)
		enter_in_ledger(path, parent);
	if (mkdir(path, 0700) == 0)
		return xstrdup(path);
	error_set_errno(err, "cannot make a directory in %s", parent);
	janitor_forget(janitor, path);
	if (listed)
		strike_from_ledger(path);
	return NULL;
}

char *scratch_make(const struct janitor *janitor, const char *parent, struct error *err)
{
	return make(janitor, parent, janitor, err);
}

char *scratch_make_temporary(const struct janitor *janitor, struct error *err)
{
	AUTO_STRV struct strv places = { 0 };
	char *path = NULL;

	temporary_places(&places);
	for (size_t i = 0; i < places.count && !path; i++)
		path = make(janitor, places.items[i], false, err);
	return path;
}

int scratch_remove(const char *path, struct error *err)
{
	if (tree_remove(path, NULL, err))
		return -1;
	strike_from_ledger(path);
	return 0;
}
