#include "harness/cli/resume.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

/* These two may be given for one sitting, beside the file's own options. */
static bool is_for_sitting(const struct option_row *row)
{
	return text_is(row->name, "wipe") || text_is(row->name, "max-time");
}

static bool describes_run(const struct option_row *row)
{
	return run_option_is_per_experiment(row) || text_is(row->name, "plan") ||
	       text_is(row->name, "section") || text_is(row->name, "without") ||
	       text_is(row->name, "shard");
}

static bool is_bare(const struct choices *given)
{
	for (size_t i = 0; i < given->count; i++)
		if (describes_run(given->items[i].row) && !is_for_sitting(given->items[i].row))
			return false;
	return true;
}

/* The file's command line may hold shell commands, and this may be root. */
static int check_owner(const struct resume_request *resume, struct error *err)
{
	const char *invoker = getenv("SUDO_UID");
	AUTO_FREE char *owner = NULL;
	struct stat st;

	if (fstat(resume->resumption.writer.fd, &st))
		return fail_errno(err, "cannot read %s", resume->path);
	owner = xprintf("%u", st.st_uid);
	if (st.st_uid == geteuid() || (invoker && text_is(invoker, owner)))
		return 0;
	return fail(err, "%s is another user's, so its command is not run; give the run's options",
		    resume->path);
}

static int recall_words(struct resume_request *resume, struct error *err)
{
	const struct results *results = &resume->resumption.results;
	const struct header *header = results->run_count ? &results->runs[0].header : NULL;

	if (header)
		strv_extend(&resume->words,
			    header->given.count ? &header->given : &header->command);
	if (resume->words.count < 2 || !text_is(resume->words.items[1], "run"))
		return fail(err,
			    "%s has no command line of \"contest run\"; give the run's options",
			    resume->path);
	return check_owner(resume, err);
}

static int recall_experiments(struct resume_request *resume, struct experiments *experiments,
			      const struct choices *given, struct error *err)
{
	const struct option_row *wipe = run_option_find("wipe", err);
	AUTO_CHOICES struct choices recorded = { 0 };
	AUTO_CHOICES struct choices merged = { 0 };

	if (recall_words(resume, err))
		return -1;
	if (experiments_scan((int)resume->words.count - 1, resume->words.items + 1, &recorded, err))
		return fail_within(err, "the command line in %s", resume->path);
	for (size_t i = 0; i < recorded.count; i++)
		if (describes_run(recorded.items[i].row) && recorded.items[i].row != wipe)
			*ARRAY_PUSH(merged.items, merged.count) = recorded.items[i];
	/* The device may have been put to use since, so leave to wipe it is never carried over. */
	*ARRAY_PUSH(merged.items, merged.count) = (struct choice){ .row = wipe, .off = true };
	for (size_t i = 0; i < given->count; i++)
		*ARRAY_PUSH(merged.items, merged.count) = given->items[i];
	experiments_free(experiments);
	return experiments_make(experiments, &merged,
				resume->resumption.results.runs[0].header.plan_file, err);
}

int resume_start(struct resume_request *resume, struct experiments *experiments,
		 const struct choices *given, struct strv *command_line, struct error *err)
{
	const struct run_arguments *args = &experiments->items[0].args;
	AUTO_FREE char *path = NULL;

	if (!args->resume)
		return 0;
	path = args->out ? xstrdup(args->out) : writer_newest();
	if (!path || !file_exists("%s", path)) {
		if (is_bare(given))
			return fail(err,
				    "--resume: there is no %s; name the results file with --out",
				    path ? path : "file in results/");
		fputs("contest: there is nothing to resume, so the run starts anew\n", stderr);
		return 0;
	}
	resume->path = xstrdup(path);
	if (resume_open(&resume->resumption, path, err))
		return -1;
	if (!is_bare(given))
		return 0;
	if (recall_experiments(resume, experiments, given, err))
		return -1;
	strv_free(command_line);
	strv_extend(command_line, &resume->words);
	return 0;
}

void resume_request_free(struct resume_request *resume)
{
	resume_close(&resume->resumption);
	strv_free(&resume->words);
	free(resume->path);
}
