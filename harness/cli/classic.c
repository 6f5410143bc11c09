/* The command line of contest 0.61, translated for "contest run", with its logs and its report. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "harness/cli/run.h"
#include "harness/format/formats.h"
#include "harness/import/input.h"
#include "harness/import/logs.h"
#include "harness/import/posted_line.h"
#include "harness/record/output.h"
#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/text.h"
#include "loads/loads.h"

/* Below this, cutting a mean to whole seconds can move a Ratio by more than 3%. */
#define COARSE_BELOW_S 30
#define REPORT_TABS 5

struct arguments {
	const char *label;
	const char *rounds;
	const char *scratch_file;
	const char *other_file;
	const char *report_file;
	bool report;
	bool warm;
	bool keep;
	bool bar;
	bool debug;
	struct strv loads;
};

#define AT(member) offsetof(struct arguments, member)

static const struct field rows[] = {
	{ NULL, 'k', FIELD_TEXT, AT(label), "NAME",
	  "the label in the logs (default: the kernel's release)", .privacy = PRIVACY_PUBLIC },
	{ NULL, 'n', FIELD_TEXT, AT(rounds), "N", .help = "rounds (default 3)" },
	{ NULL, 't', FIELD_TEXT, AT(scratch_file), "FILE",
	  "io_load and read_load work beside this file", .privacy = PRIVACY_PATH },
	{ NULL, 'o', FIELD_TEXT, AT(other_file), "FILE",
	  "io_other works beside this file, and needs it", .privacy = PRIVACY_PATH },
	{ NULL, 'r', FIELD_FLAG, AT(report), NULL,
	  .help = "print the report of the logs here; alone, run nothing" },
	{ NULL, 'R', FIELD_TEXT, AT(report_file), "FILE",
	  "rewrite that report into FILE after every sample", .privacy = PRIVACY_PATH },
	{ NULL, 'c', FIELD_FLAG, AT(warm), NULL, .help = "do not flush the caches" },
	{ NULL, 'p', FIELD_FLAG, AT(keep), NULL, .help = "keep the loads' files" },
	{ NULL, 'b', FIELD_FLAG, AT(bar), NULL, .help = "show a progress bar" },
	{ NULL, 'd', FIELD_FLAG, AT(debug), NULL,
	  .help = "first print the same run as \"contest run\", and its plan" },
};

static const struct usage usage = {
	.command = "",
	.synopsis =
		"[OPTION...] [LOAD...]\n\n"
		"As contest 0.61, at the top of a configured kernel tree: builds a copy of the\n"
		"tree under each LOAD (default: all of 0.61's), and adds to LOAD.log.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
};

/* The loads on one large file, which -t and -o place. The first to keep its file gets the name. */
static const struct big_load {
	const struct load *load;
	const char *kept_file;
} big_loads[] = {
	{ &read_load, WORKSPACE_KEPT "/file" },
	{ &io_load, WORKSPACE_LAST "/file" },
	{ &io_other, WORKSPACE_LAST "/file" },
};

static const char *file_of(const struct arguments *args, const struct big_load *big)
{
	return big->load->job_elsewhere ? args->other_file : args->scratch_file;
}

enum privacy recorded_option_privacy(const char *option)
{
	const struct field *row = text_starts(option, "--") ? run_option(option + 2) : NULL;

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (*option == '-' && option[1] == rows[i].letter && !option[2])
			row = &rows[i];
	return row ? row->privacy : PRIVACY_DEFAULT;
}

bool classic_tree_is_here(void)
{
	return file_is_regular(".config") && file_is_regular("Makefile");
}

static char *directory_of(const char *file)
{
	return file_exists("%s/.", file) ? xstrdup(file) : path_parent(file);
}

static void add_big_load(const struct arguments *args, const struct big_load *big,
			 struct strv *words)
{
	const char *name = big->load->work.name;
	const char *file = file_of(args, big);
	AUTO_FREE char *directory = file ? directory_of(file) : NULL;

	if (!load_is_named(big->load, &args->loads, true))
		return;
	strv_addf(words, "--set=%s.size=" SIZE_RAM_OR_LESS, name);
	if (directory)
		strv_addf(words, "--load-dir=%s=%s", name, directory);
}

/* A tree that was built, or holds a kept file, would make each run's archive another one. */
static void add_tar_load(const struct arguments *args, const struct load *load, struct strv *words)
{
	if (load_is_named(load, &args->loads, true))
		strv_addf(words, "--set=%s.tree=" TREE_GENERATED, load->work.name);
}

/* The job's environment is an allow-list, and these choose what a tree builds with. */
static void add_make_variables(struct strv *words)
{
	static const char *const names[] = { "ARCH", "CROSS_COMPILE", "LLVM" };
	AUTO_STRV struct strv variables = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (getenv(names[i]))
			strv_addf(&variables, "%s=%s", names[i], getenv(names[i]));
	if (variables.count)
		strv_addf(words, "--set=kernel.args=%s",
			  text_intern_taken(strv_join_words(&variables)));
}

static void translate(const struct arguments *args, struct strv *words)
{
	struct utsname system = { 0 };
	const char *architecture = getenv("ARCH");

	uname(&system);
	architecture = architecture ? architecture : system.machine;
	strv_split(words,
		   "run --job=kernel --set=kernel.source=. --set=kernel.config=" KERNEL_AS_IS, " ");
	strv_addf(words, "--set=kernel.target=%s",
		  strstr(architecture, "86") ? "bzImage" : "vmlinux");
	add_make_variables(words);
	strv_addf(words, "--label=%s", args->label ? args->label : system.release);
	strv_addf(words, "--cache=%s",
		  args->warm		   ? "warm" :
		  pagecache_can_drop_all() ? "drop" :
					     "evict");
	strv_addf(words, "--runs=%s", args->rounds ? args->rounds : "3");
	if (args->keep)
		strv_add(words, "--keep");
	for (size_t i = 0; i < COUNT_OF(big_loads); i++)
		add_big_load(args, &big_loads[i], words);
	add_tar_load(args, &ctar_load, words);
	add_tar_load(args, &xtar_load, words);
	strv_add(words, "--");
	strv_extend(words, &args->loads);
}

static int check_arguments(const struct arguments *args, struct error *err)
{
	if (!classic_tree_is_here())
		return fail(err, "this is not the top of a configured kernel tree: it lacks a "
				 ".config or a Makefile; \"contest run\" needs neither");
	for (const char *c = args->label; c && *c; c++)
		if (isspace((unsigned char)*c) || iscntrl((unsigned char)*c))
			return fail(err,
				    "-k: a label is one field of a log, so it must be one word");
	for (size_t i = 0; i < COUNT_OF(big_loads); i++) {
		const char *file = file_of(args, &big_loads[i]);

		if (file && file_exists("%s", file) && !file_is_regular(file) &&
		    !file_exists("%s/.", file))
			return fail(err,
				    "%s is neither a file nor a directory; -t and -o take a name "
				    "on the disk to load",
				    file);
	}
	if (load_is_named(&io_other, &args->loads, false) && !args->other_file)
		return fail(err, "io_other needs -o FILE, a name on another disk");
	return 0;
}

static char *log_path(const struct plan *plan, size_t load)
{
	return xprintf("%s" LOG_EXTENSION, plan->loads[load].load->work.name);
}

/* This and check_report() refuse to add to, or replace, a file that contest did not make. */
static int check_logs(const struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->load_count; i++) {
		AUTO_FREE char *path = log_path(plan, i);

		if (logs_check(path, err))
			return -1;
	}
	return 0;
}

static bool is_report_line(const char *line)
{
	const size_t length = strlen(line);
	size_t tabs = 0;

	for (const char *c = line; *c; c++)
		tabs += *c == '\t';
	return tabs == REPORT_TABS ||
	       (length > 1 && !strpbrk(line, " \t") && line[length - 1] == ':');
}

static bool is_report(const char *path)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	struct posted_titles layout;

	if (textfile_read(path, &lines, IGNORED_ERROR))
		return false;
	for (size_t i = 0; i < lines.count; i++)
		if (!is_report_line(lines.items[i].text))
			return false;
	return !lines.count || (lines.count > 1 &&
				posted_parse_header(lines.items[1].text, &layout) == HEADER_WHOLE);
}

static int check_report(const char *report, struct error *err)
{
	struct stat st;

	if (!*report || logs_name_fits(report))
		return fail(err, "-R: \"%s\" cannot be the report's name", report);
	if (output_check_creatable(report, "the report", err))
		return fail_within(err, "-R");
	if (lstat(report, &st) == 0 && !(S_ISREG(st.st_mode) && is_report(report)))
		return fail(err,
			    "-R: %s exists and is not a report of contest's, so it is not "
			    "overwritten; give another name",
			    report);
	return 0;
}

static bool is_coarse(const struct summary *summary)
{
	for_each(table, summary->tables)
		for_each(cell, table->cells)
			if (!(cell_value(cell, MEASURE_TIME) >= COARSE_BELOW_S))
				return true;
	return false;
}

/* Reports the logs alone. With `advise`, says so if their whole seconds are too coarse. */
static int print_report(FILE *out, bool advise, struct error *err)
{
	static const struct report_request request = { .format = "classic", .identities = true };
	AUTO_STRV struct strv paths = { 0 };
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };

	input_find_logs(".", &paths);
	if (!paths.count)
		return fail(err, "there are no logs, such as no_load" LOG_EXTENSION
				 ", in this directory");
	if (report_read(&results, &paths, err) || report_write(&request, &results, out, err))
		return -1;
	summary = summary_of(&results);
	fflush(out);
	if (advise && is_coarse(&summary))
		notice("the logs' whole seconds are coarse for so short a build; for exact "
		       "figures, use \"contest report --format classic results\"");
	return 0;
}

/* Whoever watches the file sees the old report or the new one, whole. */
static int rewrite_report(const char *report, struct error *err)
{
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *fresh = xprintf("%s" SCRATCH_PREFIX "%d", report, getpid());
	AUTO_CLOSE int fd = -1;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	const int result = print_report(out, false, err);

	fclose(out);
	if (result || check_report(report, err))
		return -1;
	fd = output_create(fresh);
	if (fd >= 0 && fd_write_all(fd, text, size) == 0 && fdatasync(fd) == 0 &&
	    rename(fresh, report) == 0)
		return 0;
	error_set_errno(err, "cannot write %s", report);
	if (fd >= 0)
		unlink(fresh);
	return -1;
}

/* A failed sample is not logged, and the logs know one baseline only. */
static int after_sample(const struct plan *plan, const struct sample *sample, const void *arg,
			struct error *err)
{
	const struct arguments *args = arg;
	const struct load *load = plan->loads[sample->load].load;
	AUTO_FREE char *path = log_path(plan, (size_t)sample->load);
	struct logline line = logline_of_sample(plan->label, load->work.name, sample);

	if (sample->error)
		return 0;
	if (load != &budget_baseline && logs_append(path, &line, err))
		return -1;
	return args->report_file ? rewrite_report(args->report_file, err) : 0;
}

/* The kept file gets its name by a link, so that whatever has that name already is left alone. */
static void name_kept_file(const struct arguments *args, const struct big_load *big)
{
	const char *file = file_of(args, big);
	AUTO_FREE char *directory = file ? directory_of(file) : NULL;
	AUTO_FREE char *kept = plan_kept_path(directory ? directory : ".", big->load->work.name);
	AUTO_FREE char *path = xprintf("%s/%s", kept, big->kept_file);

	if (file && load_is_named(big->load, &args->loads, true) && link(path, file) == 0)
		tree_remove(kept, NULL, IGNORED_ERROR);
}

static enum status run_loads(const struct arguments *args, const struct strv *command_line)
{
	const struct run_options options = {
		.command_line = command_line,
		.bar = args->bar,
		.after_sample = after_sample,
		.arg = args,
	};
	AUTO_STRV struct strv words = { 0 };
	AUTO_PLANS struct plans plans = { 0 };
	AUTO_EXPERIMENTS struct experiments translated = { 0 };
	enum status status;
	struct error err;

	translate(args, &words);
	if (check_arguments(args, &err) || experiments_of_words(&translated, &words, &err) ||
	    run_make_plans(&plans, &translated, &options, &err) || check_logs(plans.items, &err))
		return refuse(&err);
	if (args->debug) {
		fprintf(stderr, "contest %s\n\n", text_intern_taken(strv_join_words(&words)));
		dry_run_print(plans.items, NULL, NULL, stderr);
	}
	status = run_carry_out(&plans, &options, NULL);
	for (size_t i = 0; args->keep && i < COUNT_OF(big_loads); i++)
		name_kept_file(args, &big_loads[i]);
	return status;
}

static enum status run_and_report(struct arguments *args, const struct strv *command_line)
{
	const bool runs = args->loads.count || !args->report;
	enum status status = STATUS_DONE;
	struct error err;

	if (args->report_file && check_report(args->report_file, &err))
		return refuse(&err);
	if (!args->loads.count)
		strv_add(&args->loads, LOADS_CLASSIC);
	if (runs)
		status = run_loads(args, command_line);
	if (status == STATUS_REFUSED || !args->report)
		return status;
	if (print_report(stdout, true, &err) ||
	    (!runs && args->report_file && rewrite_report(args->report_file, &err))) {
		error_print(&err);
		return runs ? STATUS_FAILED : STATUS_REFUSED;
	}
	return status;
}

enum status command_classic(int argc, char **argv)
{
	AUTO_STRV struct strv command_line = { 0 };
	struct arguments args = { 0 };
	struct error err;
	enum parsed parsed;
	enum status status;

	for (int i = 0; i < argc; i++)
		strv_add(&command_line, i ? argv[i] : "contest");
	parsed = options_parse(&usage, argc, argv, &args, &args.loads, &err);
	status = parsed ? status_of_parsing(parsed, &err) : run_and_report(&args, &command_line);
	strv_free(&args.loads);
	return status;
}
