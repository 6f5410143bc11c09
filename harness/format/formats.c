#include "harness/format/formats.h"

#include "harness/import/input.h"
#include "harness/report/choice.h"
#include "harness/report/fields.h"
#include "harness/report/identities.h"
#include "harness/report/sort.h"
#include "harness/stats/cells.h"
#include "harness/stats/metrics.h"
#include "lib/util/text.h"

const struct format formats[] = {
	{ "text", "a block per load and a row per filesystem, with notes", report_text, NULL },
	{ "classic", "the report of contest 0.61, with tabs and no notes", report_classic, NULL },
	{ "mail", "a mail for git send-email, with the finding first", report_mail, NULL },
	{ "csv", "one row per cell, for spreadsheets and scripts", report_csv, NULL },
	{ "json", "the same cells, and the header of each run", report_json, NULL },
	{ "postmark", "PostMark's verbose or terse report", report_postmark, "transactions_per_s" },
	{ "markdown", "tables and findings for GitHub or GitLab", report_markdown, NULL },
	{ "html", "one page with charts, which works offline", report_html, NULL },
};
const size_t formats_count = COUNT_OF(formats);

static const struct format *format_find(const char *name, struct error *err)
{
	for (size_t i = 0; i < formats_count; i++)
		if (!name || text_names(name, formats[i].name))
			return &formats[i];
	error_set(err, "--format: there is no format \"%s\"; there are", name);
	for (size_t i = 0; i < formats_count; i++)
		error_append(err, "%s %s", i ? "," : "", formats[i].name);
	return NULL;
}

static bool has_metric(const struct table *table, const char *key)
{
	for (size_t i = 0; i < json_array_size(table->metrics); i++)
		if (text_is(get_text(json_array_get(table->metrics, i), "key"), key))
			return true;
	return false;
}

/* The layouts that others have fixed, or that hold more than a table, keep their columns. */
static bool takes_columns(const struct format *format)
{
	return format->print == report_text || format->print == report_mail ||
	       format->print == report_markdown || format->print == report_csv ||
	       format->print == report_json || format->print == report_html;
}

static bool shows_timelines(const struct format *format)
{
	return format && (format->print == report_json || format->print == report_html);
}

static bool shows_reference(const struct format *format, const struct summary *summary)
{
	for (size_t i = 0; i < summary->table_count; i++)
		if (table_has_view(&summary->tables[i], VIEW_AGAINST_REFERENCE))
			return true;
	return format->print != report_classic && format->print != report_postmark;
}

static int check_format(const struct format *format, const struct report_request *request,
			const struct summary *summary, struct error *err)
{
	if (request->columns && !takes_columns(format))
		return fail(err,
			    "--columns does not apply to --format %s, whose columns are fixed; it "
			    "does to text, mail, markdown, html, csv and json",
			    format->name);
	for (size_t i = 0; format->needs_metric && i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];
		AUTO_FREE char *job = text_printable(table_job(table)->name);

		if (!has_metric(table, format->needs_metric))
			return fail(err, "--format %s cannot show the job \"%s\"", format->name,
				    job);
	}
	return 0;
}

#define AUTO_REPORT __attribute__((cleanup(report_free)))

static void report_free(struct report *report)
{
	column_choice_free(&report->columns);
}

/* The statistics are done before anything is hidden, so no choice can make a finding. */
static int shape(const struct report_request *request, const struct format *format,
		 const struct results *results, struct summary *summary, struct report *report,
		 struct error *err)
{
	AUTO_CHOICE_NAMES struct choice_names names = choice_names_of(request, summary);
	AUTO_STRV struct strv own_keys = { 0 };

	*report = (struct report){ .summary = summary,
				   .reference = request->reference,
				   .explain = request->explain };
	if (!request->identities)
		identities_hide(&results, 1);
	if (!summary->table_count)
		return check_format(format, request, summary, err);
	if (request->columns || request->sort)
		fields_own_keys(report, &own_keys);
	if (choice_apply(request, &names, summary, err) ||
	    check_format(format, request, summary, err) ||
	    column_choice_parse(request, &own_keys, &report->columns, err) ||
	    sort_apply(request, &own_keys, summary, err))
		return -1;
	return 0;
}

int report_check(const struct report_request *request, const struct results *results,
		 struct error *err)
{
	const struct format *format = format_find(request->format, err);
	AUTO_SUMMARY struct summary summary = summary_of(results);
	AUTO_REPORT struct report report = { 0 };

	return format ? shape(request, format, results, &summary, &report, err) : -1;
}

int report_read(struct results *results, const struct strv *paths, struct error *err)
{
	const int result = input_read(results, paths, err);

	for (size_t i = 0; i < results->warnings.count; i++) {
		AUTO_FREE char *warning = text_printable(results->warnings.items[i]);

		fprintf(stderr, "contest: warning: %s\n", warning);
	}
	return result;
}

/* The classic format has no notes that could say so. */
static void warn_of_unlike_trees(const struct summary *summary)
{
	for (size_t i = 0; i < summary->table_count; i++) {
		for (size_t k = 0; k < summary->tables[i].cell_count; k++) {
			if (!cell_mixes_trees(&summary->tables[i], &summary->tables[i].cells[k]))
				continue;
			fputs("contest: warning: runs are averaged although the job's tree changed "
			      "its size between them; report their files apart\n",
			      stderr);
			return;
		}
	}
}

static int print_results(const struct report_request *request, const struct results *results,
			 struct error *err)
{
	AUTO_SUMMARY struct summary summary = summary_of(results);
	AUTO_REPORT struct report report = { 0 };
	const struct format *format = format_find(request->format, err);

	if (!format || shape(request, format, results, &summary, &report, err))
		return -1;
	if (!summary.table_count)
		fputs("contest: warning: there are no samples to report\n", stderr);
	/* Not refused, since scripts may give one set of options for every format. */
	if (request->reference && !shows_reference(format, &summary))
		fprintf(stderr, "contest: warning: --format %s has no column for --reference\n",
			format->name);
	warn_of_unlike_trees(&summary);
	format->print(&report, stdout);
	return 0;
}

int report_print(const struct report_request *request, const struct strv *paths, struct error *err)
{
	const struct format *format = format_find(request->format, err);
	AUTO_RESULTS struct results results = { .drop_timelines = !shows_timelines(format),
						.skip_bad_files = true };

	if (!format || report_read(&results, paths, err) || print_results(request, &results, err))
		return -1;
	return results.bad_files > 0;
}

int report_print_foreseen(const struct report_request *request, const struct strv *paths,
			  struct error *err)
{
	const struct report_request whole = { .format = request->format,
					      .explain = request->explain,
					      .identities = request->identities };
	AUTO_RESULTS struct results results = { 0 };

	if (report_read(&results, paths, err))
		return -1;
	if (print_results(request, &results, err) == 0)
		return 0;
	fprintf(stderr, "contest: warning: %s; this is the whole report\n", err->text);
	return print_results(&whole, &results, err);
}

void report_preview(const char *path, FILE *out)
{
	AUTO_RESULTS struct results results = { .drop_timelines = true };
	AUTO_SUMMARY struct summary summary = { 0 };
	AUTO_STRV struct strv paths = { 0 };
	struct error ignored;

	strv_add(&paths, path);
	if (input_read(&results, &paths, &ignored))
		return;
	summary = summary_of(&results);
	report_tables(&(struct report){ .summary = &summary }, out);
}
