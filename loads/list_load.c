/* list_load: read every directory of a tree and look at every entry, as "ls -lRa" does. */
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/units.h"
#include "loads/loads.h"

enum {
	PATH,
	FILES
};

static const struct field params[] = {
	[PATH] = {
		.name = "path",
		.help = "a directory to list where it is, such as /, in place of its own tree",
		.privacy = PRIVACY_PATH,
	},
	[FILES] = {
		.name = "files",
		.type = FIELD_WHOLE,
		.preset = PARAM_AUTO,
		.min = 0,
		.max = 1e8,
		.help = "the empty files in its own tree; auto is 30000",
	},
};

static int check(struct param_value *values, struct error *err)
{
	const bool elsewhere = *values[PATH].text;
	AUTO_FREE char *inside = NULL;

	if (param_is_auto(&values[FILES]))
		values[FILES] = value_of_whole(elsewhere ? 0 : 30000);
	if (elsewhere == (values[FILES].integer > 0))
		return fail(err, "give either a path to list, or 1 or more files for its own tree");
	if (!elsewhere)
		return 0;
	if (param_resolve_path(&values[PATH], err))
		return -1;
	inside = xprintf("%s/.", values[PATH].text);
	return access(inside, R_OK) ? fail_errno(err, "cannot list %s", values[PATH].text) : 0;
}

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t files = space->values[FILES].integer;
	const uint64_t directories = files / (FILES_PER_DIRECTORY - 1) + 2;

	return (struct space_need){
		.kept_bytes = files * KIB + directories * 5 * KIB,
		.files = files + directories,
	};
}

struct listing {
	struct load_progress *progress;
	uint64_t entries;
};

static int list_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	struct listing *listing = arg;
	char to[PATH_MAX];

	(void)err;
	if (S_ISLNK(entry->st.st_mode) &&
	    readlinkat(entry->dir_fd, entry->name, to, sizeof(to)) < 0)
		return 0; /* It has gone since it was found. */
	listing->entries++;
	load_progress_advance(listing->progress, 1);
	load_progress_count_operation(listing->progress, 0);
	return 0;
}

static char *tree_path(const struct workspace *space)
{
	const char *given = space->values[PATH].text;

	return *given ? xstrdup(given) : xprintf("%s/tree", space->kept);
}

/* Another mount could be a network's that hangs, and contest's directories hold the job's files. */
static int list(const struct workspace *space, struct listing *listing, struct error *err)
{
	AUTO_FREE char *root = tree_path(space);
	const struct walk walk = {
		.flags = WALK_ONE_MOUNT | WALK_SOURCE | WALK_TOLERANT,
		.enter = list_entry,
		.arg = listing,
	};

	if (walk_tree(root, &walk, err))
		return -1;
	return listing->entries ? 0 : fail(err, "%s holds nothing to list", root);
}

/* One listing beforehand counts the entries, so that an unfinished pass has its fraction. */
static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *root = tree_path(space);
	AUTO_FREE char *path = xprintf("%s/entries", space->kept);
	AUTO_FREE char *count = NULL;
	struct listing listing = { 0 };

	if ((space->values[FILES].integer &&
	     source_make_empty_files(root, space->values[FILES].integer, err)) ||
	    list(space, &listing, err))
		return -1;
	count = xprintf("%" PRIu64 "\n", listing.entries);
	return file_create(path, count, err);
}

static int run(const struct workspace *space, struct error *err)
{
	const int64_t entries = file_number("%s/entries", space->kept);
	struct listing listing = { .progress = space->progress };

	if (entries == UNKNOWN)
		return fail_errno(err, "cannot read %s/entries", space->kept);
	load_progress_expect(space->progress, (uint64_t)entries);
	return list(space, &listing, err);
}

const struct load list_load = {
	.work = {
		.name = "list_load",
		.summary = "lists a tree with every entry's details, as ls -lRa does",
		WORKLOAD_PARAMS(params),
		.check = check,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.rate_unit = RATE_OPERATIONS,
	.classic = true,
};
