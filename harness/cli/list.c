/* contest list */
#include <string.h>

#include "harness/cli/commands.h"
#include "harness/disk/model.h"
#include "harness/format/formats.h"
#include "harness/plan/plan.h"
#include "harness/report/columns.h"
#include "harness/target/ageing.h"
#include "harness/target/fstype.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define KEYS_PER_LINE 4
#define LIST_WIDTH 76
#define NAME_COLUMN 16
#define PARAM_COLUMN 8

static const struct usage usage = {
	.command = "list",
	.synopsis =
		"\n\nNames the jobs and loads with their parameters, the filesystem types, the\n"
		"disks, the formats and their columns.\n",
};

static void print_named(const char *name, const char *help)
{
	print_help_entry(intern_printf("  %s", name), NAME_COLUMN, help);
}

static void print_params(const char *owner, const struct field *params, size_t count)
{
	for (const struct field *param = params; param < params + count; param++)
		print_help_entry(
			intern_printf("    %s.%s=%s", owner, param->name, param->preset ?: ""),
			PARAM_COLUMN, param->help);
}

static void print_workload(const struct workload *work)
{
	print_named(work->name, work->summary);
	print_params(work->name, work->params, work->param_count);
}

static void print_model(const struct disk_model *model)
{
	AUTO_FREE char *text = disk_model_text(model);
	AUTO_STRV struct strv keys = { 0 };

	printf("  %-14sa model of %s", model->name, model->summary);
	strv_split(&keys, text, ",");
	for (size_t i = 0; i < keys.count; i++)
		printf("%s%s", i % KEYS_PER_LINE ? " " : "\n        ", keys.items[i]);
	putchar('\n');
}

/* Columns that share a line of help stand together. */
static void print_columns(void)
{
	const char *help = "";
	size_t width = 0;

	for (size_t i = 0; i < columns_count; i++) {
		if (columns[i].help)
			width = (size_t)printf("  %s", columns[i].key);
		else if (width + strlen(columns[i].key) > LIST_WIDTH)
			width = (size_t)printf(",\n  %s", columns[i].key);
		else
			width += (size_t)printf(", %s", columns[i].key);
		help = columns[i].help ?: help;
		if (i + 1 == columns_count || columns[i + 1].help)
			printf("\n        %s\n", help);
	}
}

enum status command_list(int argc, char **argv)
{
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, NULL, NULL, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	puts("Jobs (--job), with their parameters (--set) and defaults:");
	for (size_t i = 0; i < all_jobs_count; i++)
		print_workload(&all_jobs[i]->work);
	puts("\nLoads:");
	for (size_t i = 0; i < all_loads_count; i++)
		print_workload(&all_loads[i]->work);
	print_named(LOADS_ALL, "every load that can run here");
	print_named(LOADS_CLASSIC, "those of them that contest 0.61 had");
	puts("\nFor any load (LOAD.KEY), and but for the last two for the job (job.KEY):");
	for (size_t i = 0; i < CONTROLS; i++)
		print_named(control_params[i].name, control_params[i].help);
	fputs("\nFilesystems (--fs); any other TYPE is made with mkfs.TYPE:\n ", stdout);
	for (size_t i = 0; i < fstypes_count; i++) {
		printf(" %s", fstypes[i].name);
		if (fstypes[i].alias)
			printf(" (or %s)", fstypes[i].alias);
	}
	putchar('\n');
	print_params("fs", ageing_params, COUNT_OF(ageing_params));
	puts("\nDisks (--disk); a model with the keys that change it:");
	print_named(DISK_HOST_NAME, "an image, past the host's page cache");
	print_named(DISK_CACHED_NAME, "an image, through that cache");
	for (size_t i = 0; i < disk_models_count; i++)
		print_model(&disk_models[i]);
	puts("\nFormats (--format):");
	for (size_t i = 0; i < formats_count; i++)
		print_named(formats[i]->name, formats[i]->summary);
	puts("\nColumns (CSV, JSON, --columns); _lo and _hi are the ends of a 95% interval:");
	print_columns();
	return STATUS_DONE;
}
