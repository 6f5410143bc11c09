/* contest clean */
#include <glib.h>

#include "harness/cli/commands.h"
#include "harness/proc/leftovers.h"
#include "harness/sys/cache.h"
#include "lib/util/text.h"

struct arguments {
	bool dry_run;
	bool cache;
};

static const struct field rows[] = {
	{ "dry-run", 0, FIELD_FLAG, offsetof(struct arguments, dry_run), NULL,
	  .help = "say what would be removed; touch nothing" },
	{ "cache", 0, FIELD_FLAG, offsetof(struct arguments, cache), NULL,
	  .help = "also remove built kernels and jobs' files from your cache" },
};

static const struct usage usage = {
	.command = "clean",
	.synopsis =
		"[--dry-run] [--cache] [DIRECTORY...]\n\n"
		"Removes the directories, cgroups and processes of runs that crashed, and\n"
		"nothing of a live run, and puts back the kernel's settings that they changed.\n"
		"It finds them itself; name a DIRECTORY if /var/tmp has been emptied, or if its\n"
		"disk was not mounted at an earlier clean or run.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing = "Exit status: 0 done; 1 something of a dead run's cannot be removed yet.\n",
};

static void print_list(FILE *out, const char *before, const struct strv *lines, const char *after)
{
	for (size_t i = 0; i < lines->count; i++)
		fprintf(out, "%s%s%s\n", before, intern_printable(lines->items[i]), after);
}

static void warn_of_missing(const struct sweep *sweep)
{
	print_list(stderr, "contest: warning: a run that crashed had ", &sweep->missing,
		   ", which is not there now; if its disk is not mounted, name the directory to "
		   "\"contest clean\" once it is");
}

void clean_before_run(const struct strv *directories)
{
	AUTO_SWEEP struct sweep sweep = leftovers_sweep(directories, false);

	print_list(stderr, "contest: removed ", &sweep.removed,
		   ", which a run that crashed had left");
	print_list(stderr, "contest: put back the kernel's settings in ", &sweep.undone,
		   ", which a run that crashed had changed");
	warn_of_missing(&sweep);
	print_list(stderr, "contest: warning: of an earlier run: ", &sweep.problems, "");
}

enum status command_clean(int argc, char **argv)
{
	AUTO_STRV struct strv directories = { 0 };
	AUTO_SWEEP struct sweep sweep = { 0 };
	AUTO_FREE char *cache = cache_directory();
	struct arguments args = { 0 };
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, &args, &directories, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	for (size_t i = 0; i < directories.count; i++)
		if (!g_file_test(directories.items[i], G_FILE_TEST_IS_DIR))
			return refuse_because("%s is not a directory", directories.items[i]);
	strv_add(&directories, ".");
	if (cache)
		strv_add(&directories, cache);
	sweep = leftovers_sweep(&directories, args.dry_run);
	if (args.cache && cache_remove(args.dry_run, &sweep.removed, &sweep.live, &err))
		strv_add(&sweep.problems, err.text);
	print_list(stdout, args.dry_run ? "would remove " : "removed ", &sweep.removed, "");
	print_list(stdout,
		   args.dry_run ? "would put back the kernel's settings in " :
				  "put back the kernel's settings in ",
		   &sweep.undone, "");
	print_list(stdout, "left ", &sweep.live, ": its run is alive");
	print_list(stdout, "left ", &sweep.unowned,
		   ": it may be another user's, machine's or container's");
	if (!sweep.removed.count && !sweep.undone.count && !sweep.problems.count)
		puts(sweep.unowned.count ? "nothing to remove that is known to be a dead run's" :
					   "nothing to remove");
	warn_of_missing(&sweep);
	print_list(stderr, "contest: ", &sweep.problems, "");
	return sweep.problems.count ? STATUS_FAILED : STATUS_DONE;
}
