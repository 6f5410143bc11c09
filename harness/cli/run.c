/* contest run */
#include "harness/cli/run.h"

#include "harness/cli/dry_run.h"
#include "harness/cli/report_foresee.h"
#include "harness/cli/report_options.h"
#include "harness/store/writer.h"

#define AT(member) offsetof(struct run_arguments, member)
#define HEADING(text)                                  \
	{                                              \
		.type = OPTION_HEADING, .help = (text) \
	}

static const struct option_row rows[] = {
	HEADING("Where (default: the working directory)"),
	{ "fs", 0, OPTION_LIST, AT(request.filesystems), "TYPE[,TYPE...][:MOUNTOPTS]",
	  "a fresh filesystem of each type; repeatable;\n"
	  "needs root or --guest" },
	{ "mkfs", 0, OPTION_LIST, AT(request.mkfs), "TYPE=OPTS",
	  "more mkfs options; each one given makes a row" },
	{ "dir", 0, OPTION_LIST, AT(request.dirs), "PATH",
	  "an existing directory, as it is; repeatable" },
	{ "device", 0, OPTION_TEXT, AT(request.device), "DEV",
	  "make the filesystems on this device, not on images" },
	{ "wipe", 0, OPTION_FLAG, AT(request.wipe), NULL, "destroy whatever the device holds" },
	{ "remake", 0, OPTION_FLAG, AT(request.remake), NULL,
	  "make every image anew in each round, one at a time" },
	{ "workdir", 0, OPTION_TEXT, AT(request.workdir), "PATH",
	  "where images live (default: the working directory)" },
	{ "size", 0, OPTION_TEXT, AT(request.size), "SIZE",
	  "of each image (default: to be at most half full)" },
	{ "other-dir", 0, OPTION_TEXT, AT(request.other_dir), "PATH",
	  "where the job runs during io_other" },
	{ "load-dir", 0, OPTION_LIST, AT(request.load_dirs), "LOAD=PATH",
	  "that load works there, while the job stays; repeatable" },
	{ "keep", 0, OPTION_FLAG, AT(request.keep), NULL,
	  "leave the loads' files in .contest-kept-LOAD" },

	HEADING("Under another kernel (needs no root)"),
	{ "guest", 0, OPTION_LIST, AT(request.guests), "ENGINE[:PATH]",
	  "uml, uml:PATH or qemu:PATH; repeat to compare kernels" },
	{ "memory", 0, OPTION_TEXT, AT(request.memory), "SIZE", "of each guest (default 512M)" },

	HEADING("What"),
	{ "job", 0, OPTION_TEXT, AT(request.job), "NAME",
	  "compile (default), kernel, postmark, scan, fileops\nor command" },
	{ "command", 0, OPTION_TEXT, AT(request.command), "CMD", "a shell command as the job" },
	{ "load-command", 0, OPTION_TEXT, AT(request.load_command), "CMD",
	  "a shell command as the load command_load" },
	{ "set", 0, OPTION_LIST, AT(request.settings), "NAME.KEY=VALUE",
	  "a job's or load's parameter; see \"contest list\"" },

	HEADING("How"),
	{ "runs", 'n', OPTION_TEXT, AT(request.runs), "N", "rounds (default 3; 5 for fileops)" },
	{ "until", 0, OPTION_TEXT, AT(request.until), "PCT",
	  "add rounds until every 95% interval is within PCT" },
	{ "until-on", 0, OPTION_TEXT, AT(request.until_on), "WHAT", "ratio (default) or stretch" },
	{ "max-time", 0, OPTION_TEXT, AT(request.max_time), "T",
	  "start no round that would end after this" },
	{ "cache", 0, OPTION_TEXT, AT(request.cache), "METHOD",
	  "how a sample starts cold: remount (default with --fs),\n"
	  "evict (default with a directory), drop, or warm" },
	{ "warmup", 0, OPTION_TEXT, AT(request.warmup), "T",
	  "the load's head start (default: until steady, up to 3s)" },
	{ "jobs", 'j', OPTION_TEXT, AT(request.make_jobs), "N", "make's jobs (default 4 x CPUs)" },
	{ "cpus", 0, OPTION_TEXT, AT(request.cpus), "N",
	  "confine job and load to N CPUs; a guest's CPUs" },
	{ "timeout", 0, OPTION_TEXT, AT(request.timeout), "T",
	  "void a sample whose job takes longer" },
	{ "seed", 0, OPTION_TEXT, AT(request.seed), "N", "for the order and the data (default 1)" },

	HEADING("Why"),
	{ "fairness", 0, OPTION_FLAG, AT(request.fairness), NULL,
	  "after each sample, time the load alone for a moment" },
	{ "probes", 0, OPTION_FLAG, AT(request.probes), NULL,
	  "time small reads and fsyncs, which adds to the I/O" },
	{ "no-monitors", 0, OPTION_FLAG, AT(request.no_monitors), NULL,
	  "record no pressure, threads, delays or timeline" },

	HEADING("Output"),
	{ "label", 0, OPTION_LIST, AT(request.labels), "NAME",
	  "the kernel's name in tables (default: its release);\n"
	  "with several guests, one for each" },
	{ "out", 0, OPTION_TEXT, AT(out), "FILE",
	  "a new results file (default: a dated one in results/)" },
	REPORT_OPTION_ROWS(AT(report)),
	{ "dry-run", 0, OPTION_FLAG, AT(dry_run), NULL,
	  "print the plan, its space and its steps; touch nothing" },
	{ "quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "no progress" },
};

static const struct usage usage = {
	.command = "run",
	.synopsis =
		"[OPTION...] [LOAD...]\n\n"
		"Times the job with no load and under each LOAD, on each target. With no LOAD,\n"
		"compile and kernel run under ctar_load, xtar_load, io_load and read_load.\n"
		"\"all\" is every load that can run here; \"classic\" is those of contest 0.61.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing =
		"Examples:\n"
		"  contest run --dir /mnt/test io_load\n"
		"  contest run --guest uml --fs ext3,reiserfs,jfs,xfs\n"
		"  contest run --guest qemu:old/linux --guest qemu:new/linux --fs xfs\n"
		"  contest run --fs ext3,ext4,xfs,btrfs --job kernel --set kernel.target=init/\n"
		"  contest run --fs ext4 --fs ext4:data=journal -n 5 xtar_load\n"
		"  contest run --fs ext4,xfs --device /dev/sdX --set io_load.size=ram io_load\n"
		"  contest run --command make --set command.reset='make clean' --format csv "
		"io_load\n"
		"\n"
		"Exit status: 0 done; 1 a sample or the machine failed; 2 refused, with nothing\n"
		"touched.\n",
};

enum parsed run_parse(int argc, char **argv, struct run_arguments *args, struct error *err)
{
	for (int i = 1; i < argc; i++)
		strv_add(&args->request.words, argv[i]);
	return options_parse(&usage, argc, argv, args, &args->request.loads, err);
}

enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report)
{
	const struct run_outcome outcome = runner_run(plans, options);
	AUTO_STRV struct strv paths = { 0 };
	struct error err;

	if (!outcome.path)
		return STATUS_FAILED;
	strv_take(&paths, outcome.path);
	if (report && report_print(report, &paths, &err)) {
		error_print(&err);
		return STATUS_FAILED;
	}
	fflush(stdout);
	if (!options->quiet)
		fprintf(stderr, "The samples are in %s\n", outcome.path);
	if (outcome.void_samples)
		fprintf(stderr, "contest: %zu sample%s failed\n", outcome.void_samples,
			outcome.void_samples == 1 ? "" : "s");
	return outcome.failed || outcome.void_samples ? STATUS_FAILED : STATUS_DONE;
}

static enum status plan_and_run(const struct run_arguments *args)
{
	AUTO_STRV struct strv command_line = { 0 };
	const struct run_options options = { .out = args->out,
					     .command_line = &command_line,
					     .quiet = args->quiet };
	AUTO_PLANS struct plans plans = { 0 };
	struct error err;

	strv_split(&command_line, "contest run", " ");
	strv_extend(&command_line, &args->request.words);
	if (writer_check(args->out, &err) || plans_make(&plans, &args->request, &err) ||
	    report_foresee(&args->report, &plans, &err))
		return refuse(&err);
	if (!args->dry_run)
		return run_carry_out(&plans, &options, &args->report);
	for (size_t i = 0; i < plans.count; i++) {
		fputs(i ? "\n" : "", stdout);
		dry_run_print(&plans.items[i], args->out, stdout);
	}
	return STATUS_DONE;
}

enum status command_run(int argc, char **argv)
{
	struct run_arguments args = { 0 };
	struct error err;
	const enum parsed parsed = run_parse(argc, argv, &args, &err);
	const enum status status = parsed ? status_of_parsing(parsed, &err) : plan_and_run(&args);

	request_free(&args.request);
	report_request_free(&args.report);
	return status;
}
