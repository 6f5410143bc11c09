#include "harness/proc/scratch.h"

#include <sys/stat.h>

#include "harness/sys/owner.h"

/* The janitor and the ledger hear of it first, so there is no moment when a crash loses it. */
static char *make(const struct janitor *janitor, const char *parent, bool listed, struct error *err)
{
	AUTO_FREE char *name = owner_new_name();
	AUTO_FREE char *path = xprintf("%s/.%s", parent[1] ? parent : "", name);

	janitor_watch(janitor, LEFTOVER_TREE, path);
	if (listed)
		leftovers_enter_in_ledger(path, parent);
	if (mkdir(path, 0700) == 0)
		return xstrdup(path);
	error_set_errno(err, "cannot make a directory in %s", parent);
	janitor_forget(janitor, path);
	if (listed)
		leftovers_strike_from_ledger(path);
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

	leftovers_temporary_places(&places);
	for (size_t i = 0; i < places.count && !path; i++)
		path = make(janitor, places.items[i], false, err);
	return path;
}

int scratch_remove(const char *path, struct error *err)
{
	return leftover_remove(LEFTOVER_TREE, path, err);
}
