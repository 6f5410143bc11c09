#include "harness/format/formats.h"

#include "harness/import/input.h"
#include "harness/report/changes.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

/* Each is in a file of its own. The first is the default. */
extern const struct format format_text, format_classic, format_mail, format_csv, format_json,
	format_postmark, format_markdown, format_html, format_folded;
const struct format *const formats[] = { &format_text,	   &format_classic, &format_mail,
					 &format_csv,	   &format_json,    &format_postmark,
					 &format_markdown, &format_html,    &format_folded };
const size_t formats_count = COUNT_OF(formats);

void format_warn(const char *text)
{
	notice("warning: %s", intern_printable(text));
}

static const struct format *format_find(const char *name, bool for_comparison, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < formats_count; i++) {
		if (for_comparison && !formats[i]->draw && !formats[i]->print_changes)
			continue;
		if (!name || text_names(name, formats[i]->name))
			return formats[i];
		strv_add(&names, formats[i]->name);
	}
	error_set(err, "there is no format \"%s\"; there are %s", name, intern_join(&names, ", "));
	error_in_option(err, "format", NULL);
	return NULL;
}

const struct format *format_for_comparison(const char *name, struct error *err)
{
	return format_find(name, true, err);
}

void format_print_comparison(const struct format *format, const struct comparison *comparison,
			     FILE *out)
{
	AUTO_DOCUMENT struct document document = { 0 };

	for_each(table, comparison->old_side->summary->tables)
		table_name_rows(table);
	for_each(table, comparison->new_side->summary->tables)
		table_name_rows(table);
	if (!format->draw) {
		format->print_changes(comparison, out);
		return;
	}
	document = document_of_comparison(comparison);
	format->draw(&document, out);
}

/* The report has its request and its summary. */
static int shape(const struct format *format, const struct results *results, struct report *report,
		 struct error *err)
{
	if (report->request->columns && format->fixed_columns)
		return fail(err, "--columns does not apply to --format %s, whose columns are fixed",
			    format->name);
	if (selection_apply(report, results, err))
		return -1;
	for_each(table, report->summary.tables)
		if (format->needs_metric &&
		    table_measure_named(table, format->needs_metric) == SIZE_MAX)
			return fail(err, "--format %s cannot show the job \"%s\"", format->name,
				    intern_printable(table->job->name));
	return 0;
}

int report_check(const struct report_request *request, const struct results *planned,
		 struct error *err)
{
	const struct format *format = format_find(request->format, false, err);
	AUTO_REPORT struct report report = { request, .summary = summary_planned(planned) };

	return format ? shape(format, planned, &report, err) : -1;
}

int report_read(struct results *results, const struct strv *paths, struct error *err)
{
	const int result = input_read(results, paths, err);

	for_each(warning, results->warnings)
		format_warn(warning);
	return result;
}

/* Warns of what the format cannot show. Scripts may always give --reference: it is no error. */
static void warn(const struct format *format, const struct report *report)
{
	bool shows_reference = !format->fixed_columns;
	bool mixes_trees = false;

	for_each(cell, report->cells) {
		shows_reference |= table_has_view(cell->table, VIEW_AGAINST_REFERENCE);
		mixes_trees |= cell->mixes_trees;
	}
	if (!report->cells.count)
		format_warn("there are no samples to report");
	if (report->request->reference && !shows_reference)
		format_warn(
			intern_printf("--format %s has no column for --reference", format->name));
	if (mixes_trees)
		format_warn("runs are averaged although the job's tree changed its size between "
			    "them; report their files apart");
}

int report_write(const struct report_request *request, const struct results *results, FILE *out,
		 struct error *err)
{
	const struct format *format = format_find(request->format, false, err);
	AUTO_REPORT struct report report = { request, .summary = summary_of(results) };
	AUTO_DOCUMENT struct document document = { 0 };

	summary_add_posted(&report.summary, results);
	if (!format || shape(format, results, &report, err))
		return -1;
	report.medium = format->medium;
	report.brief = format->draw && !request->details && format->medium != MEDIUM_PAGE;
	report_lay_out(&report);
	warn(format, &report);
	if (!format->draw) {
		format->print(&report, out);
		return 0;
	}
	document = document_of_report(&report);
	if (request->reply_to &&
	    mail_reply_headers(request->reply_to, &document.reply_headers, err))
		return -1;
	format->draw(&document, out);
	return 0;
}

/* A mail without a table can be replied to as well. */
static int add_thread(const struct format *format, const char *path, struct strv *paths,
		      struct error *err)
{
	AUTO_RESULTS struct results trial = { 0 };
	AUTO_STRV struct strv headers = { 0 };

	if (format != &format_mail)
		return fail(err, "it goes with --format mail");
	if (!file_is_regular(path))
		return fail(err, "%s is not a file", path);
	if (mail_reply_headers(path, &headers, err))
		return -1;
	if (headers.count == 1)
		format_warn("that mail has no Message-ID, so the reply has only its subject");
	strv_add(paths, path);
	if (input_read(&trial, paths, err)) {
		format_warn(intern_printf("%s; the reply shows none of its rows", err->text));
		strv_free(paths);
	}
	return 0;
}

int report_print(const struct report_request *request, const struct strv *paths, struct error *err)
{
	const struct format *format = format_find(request->format, false, err);
	AUTO_RESULTS struct results results = { .skip_bad_files = true };
	AUTO_STRV struct strv all = { 0 };

	if (!format)
		return -1;
	if (request->reply_to && add_thread(format, request->reply_to, &all, err))
		return fail_within(err, "--reply-to");
	strv_extend(&all, paths);
	results.drop_timelines = !format->reads_timelines;
	if (report_read(&results, &all, err) || report_write(request, &results, stdout, err))
		return -1;
	return results.bad_files > 0;
}

int report_print_planned(const struct report_request *request, const struct strv *paths,
			 struct error *err)
{
	const struct report_request whole = { .format = request->format,
					      .details = request->details,
					      .identities = request->identities };
	AUTO_RESULTS struct results results = { 0 };

	if (report_read(&results, paths, err))
		return -1;
	if (report_write(request, &results, stdout, err) == 0)
		return 0;
	format_warn(intern_printf("%s; this is the whole report", err->text));
	return report_write(&whole, &results, stdout, err);
}

void report_preview(const char *path, FILE *out)
{
	static const struct report_request usual;
	AUTO_RESULTS struct results results = { .drop_timelines = true };
	AUTO_STRV struct strv paths = { 0 };

	strv_add(&paths, path);
	if (input_read(&results, &paths, IGNORED_ERROR) == 0)
		(void)report_write(&usual, &results, out, IGNORED_ERROR);
}
