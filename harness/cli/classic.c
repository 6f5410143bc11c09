/* The command line of contest 0.61, translated into one for "contest run". */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "harness/cli/classic_files.h"
#include "harness/cli/run.h"
#include "harness/cli/run_options.h"
#include "harness/plan/planner.h"
#include "harness/plan/record.h"
#include "harness/record/writer.h"
#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/text.h"
#include "loads/loads.h"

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

static const struct option_row rows[] = {
	{ .type = OPTION_HEADING, .help = "Options" },
	{ NULL, 'k', OPTION_TEXT, AT(label), "NAME",
	  "the label in the logs (default: the kernel's release)" },
	{ NULL, 'n', OPTION_TEXT, AT(rounds), "N", "rounds (default 3)" },
	{ NULL, 't', OPTION_TEXT, AT(scratch_file), "FILE",
	  "io_load and read_load work beside this file" },
	{ NULL, 'o', OPTION_TEXT, AT(other_file), "FILE",
	  "io_other works beside this file, and needs it" },
	{ NULL, 'r', OPTION_FLAG, AT(report), NULL,
	  "print the report of the logs here; alone, run nothing" },
	{ NULL, 'R', OPTION_TEXT, AT(report_file), "FILE",
	  "rewrite that report into FILE after every sample" },
	{ NULL, 'c', OPTION_FLAG, AT(warm), NULL, "do not flush the caches" },
	{ NULL, 'p', OPTION_FLAG, AT(keep), NULL, "keep the loads' files" },
	{ NULL, 'b', OPTION_FLAG, AT(bar), NULL, "show a progress bar" },
	{ NULL, 'd', OPTION_FLAG, AT(debug), NULL,
	  "first print the same run as \"contest run\", and its plan" },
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
	size_t option;
	const char *kept_file;
} big_loads[] = {
	{ &read_load, AT(scratch_file), WORKSPACE_KEPT "/file" },
	{ &io_load, AT(scratch_file), WORKSPACE_LAST "/file" },
	{ &io_other, AT(other_file), WORKSPACE_LAST "/file" },
};

static const char *file_of(const struct arguments *args, const struct big_load *big)
{
	return *(const char *const *)((const char *)args + big->option);
}

bool classic_tree_is_here(void)
{
	return file_is_regular(".config") && file_is_regular("Makefile");
}

static bool wants(const struct arguments *args, const struct load *load, bool by_name)
{
	for (size_t i = 0; i < args->loads.count; i++)
		if (load_find(args->loads.items[i]) == load ||
		    (!by_name && load_is_in_group(load, args->loads.items[i])))
			return true;
	return false;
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

	if (!wants(args, big->load, false))
		return;
	strv_addf(words, "--set=%s.size=" SIZE_RAM_OR_LESS, name);
	if (directory)
		strv_addf(words, "--load-dir=%s=%s", name, directory);
}

/* A tree that was built, or holds a kept file, would make each run's archive another one. */
static void add_tar_load(const struct arguments *args, const struct load *load, struct strv *words)
{
	if (wants(args, load, false))
		strv_addf(words, "--set=%s.tree=" TREE_GENERATED, load->work.name);
}

/* The job's environment is an allow-list, and these choose what a tree builds with. */
static void add_make_variables(struct strv *words)
{
	static const char *const names[] = { "ARCH", "CROSS_COMPILE", "LLVM" };
	AUTO_STRV struct strv variables = { 0 };
	AUTO_FREE char *joined = NULL;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (getenv(names[i]))
			strv_addf(&variables, "%s=%s", names[i], getenv(names[i]));
	joined = strv_join_words(&variables);
	if (variables.count)
		strv_addf(words, "--set=kernel.args=%s", joined);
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
	if (args->rounds)
		strv_addf(words, "--runs=%s", args->rounds);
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
	if (wants(args, &io_other, true) && !args->other_file)
		return fail(err, "io_other needs -o FILE, a name on another disk");
	return 0;
}

static int after_sample(const struct plan *plan, const struct sample *sample, const void *arg,
			struct error *err)
{
	const struct arguments *args = arg;

	if (classic_log(plan, sample, err))
		return -1;
	return args->report_file && !sample->error ?
		       classic_rewrite_report(args->report_file, err) :
		       0;
}

/* A link, so that whatever has that name already is left alone. */
static void name_kept_file(const struct arguments *args, const struct big_load *big)
{
	const char *file = file_of(args, big);
	AUTO_FREE char *directory = file ? directory_of(file) : NULL;
	AUTO_FREE char *kept = plan_kept_path(directory ? directory : ".", big->load->work.name);
	AUTO_FREE char *path = xprintf("%s/%s", kept, big->kept_file);
	struct error ignored;

	if (file && wants(args, big->load, false) && link(path, file) == 0)
		tree_remove(kept, NULL, &ignored);
}

static void print_debug(const struct plan *plan, const struct strv *words)
{
	AUTO_FREE char *line = strv_join_words(words);

	fprintf(stderr, "contest %s\n\n", line);
	dry_run_print(plan, NULL, NULL, stderr);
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
	AUTO_STRV struct strv here = { 0 };
	AUTO_PLANS struct plans plans = { 0 };
	struct run_arguments translated = { 0 };
	enum status status;
	struct error err;

	strv_add(&here, ".");
	leftovers_sweep_aloud(&here);
	translate(args, &words);
	if (check_arguments(args, &err) ||
	    options_parse(run_usage(), (int)words.count, words.items, &translated,
			  &translated.request.loads, &err) ||
	    writer_check(NULL, &err) || plans_add(&plans, &translated.request, 0, NULL, &err) ||
	    plans_check_readable(&plans, command_line, &err) ||
	    classic_check_logs(plans.items, &err)) {
		status = refuse(&err);
	} else {
		if (args->debug)
			print_debug(plans.items, &words);
		status = run_carry_out(&plans, &options, NULL);
		for (size_t i = 0; args->keep && i < COUNT_OF(big_loads); i++)
			name_kept_file(args, &big_loads[i]);
	}
	run_arguments_free(&translated);
	return status;
}

static enum status obey(struct arguments *args, const struct strv *command_line)
{
	const bool runs = args->loads.count || !args->report;
	enum status status = STATUS_DONE;
	struct error err;

	if (args->report_file && classic_check_report(args->report_file, &err))
		return refuse(&err);
	if (!args->loads.count)
		strv_add(&args->loads, LOADS_CLASSIC);
	if (runs)
		status = run_loads(args, command_line);
	if (status == STATUS_REFUSED || !args->report)
		return status;
	if (classic_print_report(stdout, true, &err) ||
	    (!runs && args->report_file && classic_rewrite_report(args->report_file, &err))) {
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
	status = parsed ? status_of_parsing(parsed, &err) : obey(&args, &command_line);
	strv_free(&args.loads);
	return status;
}
