#include "harness/cli/classic_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/format/formats.h"
#include "harness/import/input.h"
#include "harness/import/logs.h"
#include "harness/import/posted_line.h"
#include "harness/record/writer.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

/* Below this, cutting a mean to whole seconds can move a Ratio by more than 3%. */
#define COARSE_BELOW_S 30
#define REPORT_TABS 5

static char *log_path(const struct plan *plan, size_t load)
{
	return xprintf("%s" LOG_EXTENSION, plan->loads[load].load->work.name);
}

int classic_check_logs(const struct plan *plan, struct error *err)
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
	struct posted_layout layout;
	struct error ignored;

	if (textfile_read(path, &lines, &ignored))
		return false;
	for (size_t i = 0; i < lines.count; i++)
		if (!is_report_line(lines.items[i].text))
			return false;
	return !lines.count || (lines.count > 1 &&
				posted_parse_header(lines.items[1].text, &layout) == HEADER_WHOLE);
}

int classic_check_report(const char *report, struct error *err)
{
	struct stat st;

	if (!*report || logs_name_fits(report))
		return fail(err, "-R: \"%s\" cannot be the report's name", report);
	if (writer_check_place(report, "the report", err))
		return fail_within(err, "-R");
	if (lstat(report, &st) == 0 && !(S_ISREG(st.st_mode) && is_report(report)))
		return fail(err,
			    "-R: %s exists and is not a report of contest's, so it is not "
			    "overwritten; give another name",
			    report);
	return 0;
}

int classic_log(const struct plan *plan, const struct sample *sample, struct error *err)
{
	const size_t load = (size_t)sample->load;
	AUTO_FREE char *path = log_path(plan, load);
	AUTO_LOGLINE struct logline line =
		logline_of_sample(plan->label, plan->loads[load].load->work.name, sample);

	/* The logs know one baseline only. */
	if (sample->error || plan->loads[load].load == &budget_baseline)
		return 0;
	return logs_append(path, &line, err);
}

static bool is_coarse(const struct summary *summary)
{
	for (size_t i = 0; i < summary->table_count; i++)
		for (size_t k = 0; k < summary->tables[i].cell_count; k++)
			if (!(summary->tables[i].cells[k].figures.time_s >= COARSE_BELOW_S))
				return true;
	return false;
}

int classic_print_report(FILE *out, bool advise, struct error *err)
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
		fputs("contest: the logs' whole seconds are coarse for so short a build; for exact "
		      "figures, use \"contest report --format classic results\"\n",
		      stderr);
	return 0;
}

/* Whoever watches the file sees the old report or the new one, whole. */
int classic_rewrite_report(const char *report, struct error *err)
{
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *fresh = xprintf("%s" SCRATCH_PREFIX "%d", report, getpid());
	AUTO_CLOSE int fd = -1;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	const int result = classic_print_report(out, false, err);

	fclose(out);
	if (result || classic_check_report(report, err))
		return -1;
	fd = writer_create(fresh);
	if (fd >= 0 && fd_write_all(fd, text, size) == 0 && fdatasync(fd) == 0 &&
	    rename(fresh, report) == 0)
		return 0;
	error_set_errno(err, "cannot write %s", report);
	if (fd >= 0)
		unlink(fresh);
	return -1;
}
