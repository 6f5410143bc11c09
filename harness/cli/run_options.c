#include "harness/cli/run_options.h"

#include <string.h>

#include "harness/cli/report_options.h"
#include "lib/util/choices.h"
#include "lib/util/text.h"

#define AT(member) offsetof(struct run_arguments, member)

/* Each heading's rows are followed by its settings, which harness/record/settings.c has. */
static const struct field own_rows[] = {
	{ .heading = HEADING_MOST },
	{ "fs", 0, FIELD_TEXTS, AT(request.filesystems), "TYPE[,TYPE...][:MOUNTOPTS]",
	  "a fresh filesystem of each type; repeatable;\n"
	  "needs root or --guest",
	  .privacy = PRIVACY_ARGUMENTS },
	{ "dir", 0, FIELD_TEXTS, AT(request.dirs), "PATH",
	  "an existing directory, as it is (default: this one);\nrepeatable",
	  .privacy = PRIVACY_DIRECTORY },
	{ "guest", 0, FIELD_TEXTS, AT(request.guests), "ENGINE[:PATH]",
	  "run under the kernel uml, uml:PATH or qemu:PATH, or build\n"
	  "uml:TREE@REV; needs no root; repeat to compare kernels",
	  .privacy = PRIVACY_GUEST },
	{ "disk", 0, FIELD_TEXTS, AT(request.disks), "NAME[,NAME...][:KEY=VALUE,...]",
	  .help = "under each --fs: host (default), cached, or a model\n"
		  "such as hdd; a row for each; see \"contest list\"" },
	{ "job", 0, FIELD_TEXT, AT(request.job), "NAME",
	  .help = "what is timed (default: compile); see \"contest list\"" },
	{ "command", 0, FIELD_TEXT, AT(request.command), "CMD", "a shell command as the job",
	  .privacy = PRIVACY_PUBLIC },
	{ "set", 0, FIELD_TEXTS, AT(request.settings), "NAME.KEY=VALUE",
	  "a job's or load's parameter; see \"contest list\"", .privacy = PRIVACY_SETTING },
	{ "vary", 0, FIELD_TEXTS, AT(request.varies), "KEY=V1,V2...",
	  "a row for each value of any --set key, or for a\nseries LOW..HIGH; repeatable",
	  .privacy = PRIVACY_SETTING_VALUES },
	{ "plan", 0, FIELD_TEXT, AT(plan), "FILE",
	  "these options as INI, a section to an experiment", .privacy = PRIVACY_PLAN },
	{ "dry-run", 0, FIELD_FLAG, AT(dry_run), NULL,
	  .help = "print the plan, its space and its steps; touch nothing" },

	{ .heading = HEADING_WHERE },
	{ "mkfs", 0, FIELD_TEXTS, AT(request.mkfs), "TYPE=OPTS",
	  "more mkfs options; each one given makes a row", .privacy = PRIVACY_ARGUMENTS },
	{ "device", 0, FIELD_TEXT, AT(request.device), "DEV",
	  "make the filesystems on this device, not on images", .privacy = PRIVACY_DEVICE },
	{ "wipe", 0, FIELD_FLAG, AT(request.wipe), NULL,
	  .help = "destroy whatever the device holds" },
	{ "remake", 0, FIELD_FLAG, AT(request.remake), NULL,
	  .help = "make each anew in every round, one at a time (default)" },
	{ "workdir", 0, FIELD_TEXT, AT(request.workdir), "PATH",
	  "where images live (default: the working directory)", .privacy = PRIVACY_DIRECTORY },
	{ "size", 0, FIELD_TEXT, AT(request.size), "SIZE",
	  .help = "of each image (default: to be at most half full)" },
	{ "other-dir", 0, FIELD_TEXT, AT(request.other_dir), "PATH",
	  "where the job runs during io_other", .privacy = PRIVACY_DIRECTORY },
	{ "load-dir", 0, FIELD_TEXTS, AT(request.load_dirs), "LOAD=PATH",
	  "that load works there, while the job stays; repeatable",
	  .privacy = PRIVACY_LOAD_DIRECTORY },
	{ "keep", 0, FIELD_FLAG, AT(request.keep), NULL,
	  .help = "leave the loads' files in .contest-kept-LOAD" },
	{ "memory", 0, FIELD_TEXT, AT(request.memory), "SIZE",
	  .help = "of each guest (default 512M)" },
	{ "guest-config", 0, FIELD_TEXT, AT(request.guest_config), "FILE",
	  "Kconfig options to add to a kernel that contest builds", .privacy = PRIVACY_PATH },
	{ "guest-args", 0, FIELD_TEXT, AT(request.guest_args), "TEXT",
	  .help = "more of each guest kernel's command line" },

	{ .heading = HEADING_HOW },
	{ "load-command", 0, FIELD_TEXT, AT(request.load_command), "CMD",
	  "a shell command as the load command_load", .privacy = PRIVACY_PUBLIC },
	{ "once", 0, FIELD_TEXTS, AT(request.once), "LOAD[,LOAD...]",
	  .help = "take these loads in the last round only" },

	{ .heading = "Batches" },
	{ "section", 0, FIELD_TEXTS, AT(sections), "NAME",
	  .help = "only that section; repeatable" },
	{ "without", 0, FIELD_TEXTS, AT(without), "KEY",
	  .help = "leave out that key of the plan; repeatable" },
	{ "resume", 0, FIELD_FLAG, AT(resume), NULL,
	  .help = "take the samples that --out lacks (default: the\nnewest in results/)" },
	{ "shard", 0, FIELD_TEXT, AT(shard), "I/N",
	  .help = "this machine's part of the plan, from 1" },
	{ "before", 0, FIELD_TEXT, AT(request.before), "CMD",
	  "a shell command before each sample, untimed", .privacy = PRIVACY_PUBLIC },
	{ "after", 0, FIELD_TEXT, AT(request.after), "CMD", "the same after it",
	  .privacy = PRIVACY_PUBLIC },
	{ "tag", 0, FIELD_TEXTS, AT(request.tags), "TAG[,TAG...]",
	  "a row for each, with $CONTEST_TAG set for those two", .privacy = PRIVACY_PUBLIC },

	{ .heading = HEADING_WHY },

	{ .heading = "Output" },
	{ "label", 0, FIELD_TEXTS, AT(request.labels), "NAME",
	  "the kernel's name in tables (default: its release);\n"
	  "with several guests, one for each",
	  .privacy = PRIVACY_PUBLIC },
	{ "out", 0, FIELD_TEXT, AT(out), "FILE",
	  "a new results file (default: a dated one in results/)", .privacy = PRIVACY_PATH },
	REPORT_OPTION_ROWS(AT(report)),
	{ "quiet", 'q', FIELD_FLAG, AT(quiet), NULL, .help = "no progress" },
};

static struct usage usage = {
	.command = "run",
	.synopsis =
		"[OPTION...] [LOAD...]\n\n"
		"Times the job with no load and under each LOAD, on each target. With no LOAD,\n"
		"compile and kernel run under ctar_load, xtar_load, io_load and read_load.\n"
		"\"all\" is every load that can run here; \"classic\" is those of contest 0.61.\n",
	.closing =
		"Examples:\n"
		"  contest run --dir /mnt/test io_load\n"
		"  contest run --guest uml --fs ext3,reiserfs,jfs,xfs --disk hdd\n"
		"  contest run --guest qemu:old/linux --guest qemu:new/linux --fs xfs\n"
		"  contest run --fs ext3,ext4,xfs,btrfs --job kernel --set kernel.target=init/\n"
		"  contest run --fs ext4 --fs ext4:data=journal -n 5 xtar_load\n"
		"  contest run --fs ext4,xfs --device /dev/sdX --set io_load.size=ram io_load\n"
		"  contest run --command make --set command.reset='make clean' --format csv "
		"io_load\n"
		"  contest run --plan postmark --out postmark.jsonl\n"
		"\n"
		"Exit status: 0 done; 1 a sample or the machine failed; 2 refused, with nothing\n"
		"touched.\n",
};

const struct usage *run_usage(void)
{
	const char *heading = "";
	struct field *rows = NULL;

	for (size_t i = 0; !usage.rows && i < COUNT_OF(own_rows); i++) {
		const bool last = i + 1 == COUNT_OF(own_rows) || own_rows[i + 1].heading;

		heading = own_rows[i].heading ?: heading;
		*ARRAY_PUSH(rows, usage.row_count) = own_rows[i];
		for (size_t k = 0; last && k < settings_schema.count; k++) {
			struct field setting = settings_schema.members[k];

			setting.offset += AT(request.given);
			if (text_is(setting.heading, heading))
				*ARRAY_PUSH(rows, usage.row_count) = setting;
		}
	}
	usage.rows = usage.rows ?: rows;
	return &usage;
}

const struct field run_loads_row = { "loads", .type = FIELD_TEXTS, .offset = AT(request.loads) };

const struct field *run_option(const char *name)
{
	const struct usage *run = run_usage();

	if (text_names_any(name, "loads load"))
		return &run_loads_row;
	for (size_t i = 0; *name && !name[1] && i < run->row_count; i++)
		if (*name == run->rows[i].letter)
			return &run->rows[i];
	return field_find(run->rows, run->row_count, name, NULL);
}

const struct field *run_option_find(const char *key, struct error *err)
{
	const char *name = key + strspn(key, "-");
	const struct field *row = run_option(name);
	AUTO_STRV struct strv names = { 0 };

	if (row)
		return row;
	strv_add(&names, run_loads_row.name);
	field_find(usage.rows, usage.row_count, name, &names);
	error_set(err, "unknown key \"%s\"; the nearest is \"%s\"", intern_printable(key),
		  choices_nearest(name, &names));
	return NULL;
}

bool run_option_is_per_experiment(const struct field *row)
{
	return row->name && row->offset < AT(request) + sizeof(struct request);
}

void run_arguments_free(struct run_arguments *args)
{
	options_free(run_usage(), args);
	strv_free(&args->request.loads);
	strv_free(&args->request.words);
}
