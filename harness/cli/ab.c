/* contest ab: a run with two revisions of this git tree as its guests, and their comparison. */
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "harness/cli/compare.h"
#include "harness/cli/run.h"
#include "harness/engine/source.h"
#include "harness/format/formats.h"
#include "harness/sys/cache.h"
#include "harness/target/fstype.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define WORKING_TREE "."
#define BISECT_MAX_TIME "10m"

static const char help[] =
	"Usage: contest ab [BASE [NEW]] [--bisect] [RUN_OPTION...] [LOAD...]\n"
	"\n"
	"In a kernel's git tree: builds both revisions, measures them in turns until it\n"
	"can decide, and gives a verdict. They are HEAD~1 and HEAD, or HEAD and the\n"
	"working tree if that has changes. \".\" names the working tree.\n"
	"\n"
	"All options of \"contest run\" apply, over the shipped plan \"ab\". Above all:\n"
	"  --threshold PCT       the change that matters (default 10%)\n"
	"  --on FIGURE[,...]     the columns that decide, such as time or commit_p99_ms\n"
	"  --max-time T          for each job, after which it is inconclusive\n"
	"  --guest ENGINE        uml (default) or qemu\n"
	"  --out FILE            the results file (default: a dated one in the cache)\n"
	"  --format F            text (default), mail, markdown, html, csv or json\n"
	"  --bisect              exit as \"git bisect run\" expects, and take more time\n"
	"\n"
	"Examples:\n"
	"  contest ab --format mail\n"
	"  contest ab v6.1 HEAD --fs xfs --job commit io_load\n"
	"\n"
	"The exit status is that of \"contest compare\".\n";

/* The files of a scheduler, or of a filesystem outside its own folder, by how their paths start. */
static const struct {
	const char *path;
	const char *name;
} subsystems[] = {
	{ "block/bfq-", "bfq" },
	{ "block/kyber-", "kyber" },
	{ "block/mq-deadline", "mq-deadline" },
	{ "fs/jbd2/", "ext4" },
};

struct ab {
	struct given_options given;
	struct strv command_line; /* with the revisions as hashes, so that it can be repeated */
	const struct kernel_source *sources[2];
	bool bisect;
};

static void ab_free(struct ab *ab)
{
	given_options_free(&ab->given);
	strv_free(&ab->command_line);
}

static const char *value_of(const struct ab *ab, const char *option)
{
	const struct given_option *choice = given_options_find(&ab->given, option);

	return !choice ? NULL : choice->value ? choice->value : "";
}

static void give(struct ab *ab, const char *option, const char *value)
{
	given_options_add(&ab->given,
			  (struct given_option){ .row = run_option(option), .value = value });
}

static void give_default(struct ab *ab, const char *option, const char *value)
{
	if (!value_of(ab, option))
		give(ab, option, value);
}

/* Takes the first choice of that option out, and returns its value. */
static const char *take(struct ab *ab, const char *option)
{
	struct given_option *choice = ab->given.items;
	const char *value;

	while (choice->row != run_option(option))
		choice++;
	value = choice->value;
	memmove(choice, choice + 1,
		(size_t)(ab->given.items + --ab->given.count - choice) * sizeof(*choice));
	return value;
}

/* The next operand, unless it is a load. */
static const char *take_revision(struct ab *ab)
{
	for (size_t i = 0; i < ab->given.count; i++) {
		const char *word = ab->given.items[i].value;

		if (ab->given.items[i].row != &run_loads_row)
			continue;
		word = text_before(word, "+, ");
		return load_find(word) || load_is_group(word) ? NULL : take(ab, "loads");
	}
	return NULL;
}

static const struct kernel_source *source_at(const char *revision, struct error *err)
{
	return kernel_source_find(intern_printf(".@%s", revision), err);
}

static const char *commit_of(const struct kernel_source *source)
{
	return intern_printf("%.12s", source->commit);
}

static const char *revision_of(const struct kernel_source *source)
{
	return source->change_count ? WORKING_TREE : commit_of(source);
}

/* An untracked file alone, such as a reproducer, is no patch: nothing would compile it. */
static bool has_tracked_changes(const struct kernel_source *source)
{
	for (size_t i = 0; i < source->change_count; i++)
		if (!source->changes[i].untracked)
			return true;
	return false;
}

static int choose_sources(struct ab *ab, struct error *err)
{
	const char *base = take_revision(ab);
	const char *new = base ? take_revision(ab) : NULL;

	if (!source_at("HEAD", err))
		return fail_within(err, "ab runs in a kernel's git tree");
	ab->sources[1] = source_at(new ? new : WORKING_TREE, err);
	if (!ab->sources[1])
		return -1;
	if (!new && !has_tracked_changes(ab->sources[1]))
		ab->sources[1] = source_at("HEAD", err);
	if (!base)
		base = ab->sources[1]->change_count ? "HEAD" : "HEAD~1";
	ab->sources[0] = source_at(base, err);
	return ab->sources[0] ? 0 : -1;
}

static void add_subsystem(const char *path, struct strv *filesystems, struct strv *schedulers)
{
	for (size_t i = 0; i < fstypes_count; i++)
		if (text_starts(path, intern_printf("fs/%s/", fstypes[i].name)))
			strv_add_once(filesystems, fstypes[i].name);
	for (size_t i = 0; i < COUNT_OF(subsystems); i++)
		if (text_starts(path, subsystems[i].path))
			strv_add_once(text_starts(path, "fs/") ? filesystems : schedulers,
				      subsystems[i].name);
}

/* Whether some value of the option has this word, as "xfs,ext4:noatime" has "ext4". */
static bool is_given(const struct ab *ab, const char *option, const char *word)
{
	AUTO_STRV struct strv words = { 0 };

	for (size_t i = 0; i < ab->given.count; i++)
		if (ab->given.items[i].row == run_option(option))
			strv_split_trimmed(&words, ab->given.items[i].value, ",:=");
	for (size_t i = 0; i < words.count; i++)
		if (text_names(words.items[i], word))
			return true;
	return false;
}

/* The recorded command names the choice too, so that it needs no diff. */
static void use_touched(struct ab *ab, const char *option, const char *value, const char *name)
{
	fprintf(stderr, "The diff touches %s, so the run uses it.\n", name);
	give(ab, option, value);
	strv_addf(&ab->command_line, "--%s", option);
	strv_add(&ab->command_line, value);
}

static int follow_diff(struct ab *ab, struct error *err)
{
	AUTO_FREE char *diff = ask_git(
		".", intern_printf("diff-tree -r --name-only %s", commit_of(ab->sources[0])),
		commit_of(ab->sources[1]), err);
	AUTO_STRV struct strv paths = { 0 };
	AUTO_STRV struct strv filesystems = { 0 };
	AUTO_STRV struct strv schedulers = { 0 };

	if (!diff)
		return -1;
	strv_split(&paths, diff, "\n");
	for (size_t side = 0; side < COUNT_OF(ab->sources); side++)
		for (size_t i = 0; i < ab->sources[side]->change_count; i++)
			strv_add(&paths, ab->sources[side]->changes[i].path);
	for (size_t i = 0; i < paths.count; i++)
		add_subsystem(paths.items[i], &filesystems, &schedulers);
	if (filesystems.count == 1 && !value_of(ab, "fs"))
		use_touched(ab, "fs", text_intern(filesystems.items[0]), filesystems.items[0]);
	if (filesystems.count > 1 && !value_of(ab, "fs"))
		notice("the diff touches %s; give --fs to measure those",
		       intern_prose(&filesystems));
	if (schedulers.count == 1 && !is_given(ab, "set", "queue.scheduler") &&
	    !is_given(ab, "vary", "queue.scheduler"))
		use_touched(ab, "set", intern_printf("queue.scheduler=%s", schedulers.items[0]),
			    schedulers.items[0]);
	return 0;
}

static void record_command(struct ab *ab)
{
	strv_split(&ab->command_line, "contest ab", " ");
	strv_add(&ab->command_line, revision_of(ab->sources[0]));
	strv_add(&ab->command_line, revision_of(ab->sources[1]));
	for (const struct given_option *choice = ab->given.items;
	     choice < ab->given.items + ab->given.count; choice++) {
		if (choice->row != &run_loads_row && choice->row != run_option("quiet"))
			strv_addf(&ab->command_line, "--%s", choice->row->name);
		if (choice->value)
			strv_add(&ab->command_line, choice->value);
	}
}

static int give_guests(struct ab *ab, struct error *err)
{
	const char *engine = engines[0]->name;

	while (value_of(ab, "guest"))
		engine = take(ab, "guest");
	if (strchr(engine, ':'))
		return fail(err, "ab builds its own guests, so --guest takes just an engine");
	for (size_t i = 0; i < COUNT_OF(ab->sources); i++)
		give(ab, "guest", intern_printf("%s:.@%s", engine, revision_of(ab->sources[i])));
	return 0;
}

/* Neither the results nor the images go into the user's tree. */
static int give_paths(struct ab *ab, struct error *err)
{
	AUTO_FREE char *cache = cache_directory();
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *date = g_date_time_format(now, "%Y%m%d-%H%M%S");
	const char *directory = intern_printf("%s/results", cache ? cache : "");

	if (!cache)
		return fail(err, "ab has no cache for its builds: " NO_CACHE_TEXT);
	if (value_of(ab, "resume") && !value_of(ab, "out"))
		return fail(err, "--resume: name the results file with --out");
	if (value_of(ab, "dry-run") && !file_exists("%s", directory))
		directory = g_get_tmp_dir();
	else if (g_mkdir_with_parents(directory, 0700))
		return fail_errno(err, "cannot make %s", directory);
	give_default(ab, "out", intern_printf("%s/ab-%s-%d.jsonl", directory, date, getpid()));
	if (!value_of(ab, "device"))
		give_default(ab, "workdir", directory);
	return 0;
}

static int give_shipped_plan(struct ab *ab, struct error *err)
{
	/* All steps of a bisection must measure the same thing, whatever their diffs. */
	if (ab->bisect)
		give_default(ab, "max-time", BISECT_MAX_TIME);
	else if (follow_diff(ab, err))
		return -1;
	give(ab, "plan", "ab");
	/* The plan's options for mkfs are ext4's, and would be refused without that. */
	if (value_of(ab, "fs") && !value_of(ab, "mkfs") && !is_given(ab, "fs", "ext4"))
		give(ab, "without", "mkfs");
	/* Without --section, both of the plan's sections would run the given job. */
	if (value_of(ab, "job") || value_of(ab, "command"))
		give_default(ab, "section",
			     text_names(value_of(ab, "job") ?: "", "scan") ? "scan" : "compile");
	return 0;
}

/* The shipped plan's memory is not enough for every engine. */
static void give_least_memory(struct ab *ab, const char *planned)
{
	const struct engine *engine = engine_named(value_of(ab, "guest"));
	uint64_t bytes;

	if (engine && planned && parse_size(planned, &bytes, IGNORED_ERROR) == 0 &&
	    bytes < engine->least_memory_bytes)
		give_default(ab, "memory",
			     text_intern(size_exact(engine->least_memory_bytes).text));
}

/* The caller frees the experiments, which say what the options and the plan come to. */
static int prepare(struct ab *ab, struct experiments *experiments, struct error *err)
{
	const bool shipped = !value_of(ab, "plan");

	if (choose_sources(ab, err))
		return -1;
	record_command(ab);
	if (give_guests(ab, err) || give_paths(ab, err))
		return -1;
	if (shipped && give_shipped_plan(ab, err))
		return -1;
	if (experiments_make(experiments, &ab->given, "", err))
		return -1;
	if (!given_options_find(&experiments->items->choices, "threshold"))
		give(ab, "threshold", "10%");
	if (shipped)
		give_least_memory(ab, experiments->items->args.request.memory);
	return format_for_comparison(experiments->items->args.report.format, err) ? 0 : -1;
}

static enum status compare(const struct run_arguments *args, bool bisect)
{
	const struct compare_request request = { .criteria = RECORDED_CRITERIA,
						 .format = args->report.format,
						 .details = args->report.details,
						 .identities = args->report.identities,
						 .bisect = bisect };
	AUTO_STRV struct strv paths = { 0 };

	strv_add(&paths, args->out);
	return compare_carry_out(&request, &paths);
}

static enum status run_and_compare(struct ab *ab)
{
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	const enum status failed = ab->bisect ? STATUS_BISECT_SKIP : STATUS_FAILED;
	const struct run_arguments *args;
	enum status ran;
	enum status compared;
	struct error err;

	if (prepare(ab, &experiments, &err))
		return refuse(&err);
	args = &experiments.items->args;
	ran = run_as_given(&ab->given, &ab->command_line, false);
	if (ran == STATUS_REFUSED || args->dry_run)
		return ran;
	if (!file_exists("%s", args->out))
		return failed;
	compared = compare(args, ab->bisect);
	return ran && (compared == STATUS_DONE || compared == STATUS_REFUSED) ? failed : compared;
}

enum status command_ab(int argc, char **argv)
{
	__attribute__((cleanup(ab_free))) struct ab ab = { 0 };
	AUTO_STRV struct strv words = { 0 };
	struct error err;

	for (int i = 0; i < argc; i++)
		if (text_is(argv[i], "--bisect"))
			ab.bisect = true;
		else
			strv_add(&words, argv[i]);
	if (strv_has(&words, "--help") || strv_has(&words, "-h")) {
		fputs(help, stdout);
		return STATUS_DONE;
	}
	if (experiments_scan((int)words.count, words.items, &ab.given, &err))
		return refuse(&err);
	return run_and_compare(&ab);
}
