#include "harness/report/report.h"

#include "harness/report/names.h"
#include "harness/store/input.h"
#include "lib/text.h"

const struct format formats[] = {
	{ "text", "a block per load and a row per filesystem, with notes", report_text, NULL },
	{ "classic", "the report of contest 0.61, with tabs and no notes", report_classic, NULL },
	{ "mail", "a mail for git send-email, with the finding first", report_mail, NULL },
	{ "csv", "one row per cell, for spreadsheets and scripts", report_csv, NULL },
	{ "json", "the same cells, and the header of each run", report_json, NULL },
	{ "html", "one page with charts, which works offline", report_html, NULL },
	{ "postmark", "PostMark's verbose or terse report", report_postmark, "transactions_per_s" },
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

static bool has_metric(const json_t *job, const char *key)
{
	const json_t *view;
	const json_t *metric;
	size_t i;
	size_t k;

	json_array_foreach(json_object_get(job, "views"), i, view)
		json_array_foreach(json_object_get(view, "metrics"), k, metric)
			if (text_is(get_text(metric, "key"), key))
				return true;
	return false;
}

int report_check(const struct report_request *request, const json_t *job, const struct strv *names,
		 struct error *err)
{
	const struct format *format = format_find(request->format, err);
	AUTO_STRV struct strv known = { 0 };
	AUTO_FREE char *list = NULL;

	if (!format)
		return -1;
	if (job && format->needs_metric && !has_metric(job, format->needs_metric))
		return fail(err, "--format %s cannot show the job \"%s\"", format->name,
			    get_text(job, "name"));
	if (!request->reference || !json_object_get(job, "views"))
		return 0;
	for (size_t i = 0; i < names->count; i++) {
		if (text_names(request->reference, names->items[i]))
			return 0;
		strv_add_once(&known, names->items[i]);
	}
	list = strv_join(&known, ", ");
	return fail(err, "--reference: there is no row \"%s\"; there are %s", request->reference,
		    list);
}

static int check_tables(const struct report_request *request, const struct summary *summary,
			struct error *err)
{
	for (size_t i = 0; i < summary->table_count; i++) {
		AUTO_ROW_NAMES struct row_names names = row_names_of(&summary->tables[i]);

		strv_extend(&names.rows, &names.targets);
		if (report_check(request, table_job(&summary->tables[i]), &names.rows, err))
			return -1;
	}
	return 0;
}

int report_read(struct results *results, const struct strv *paths, struct error *err)
{
	const int result = input_read(results, paths, err);

	for (size_t i = 0; i < results->warnings.count; i++)
		fprintf(stderr, "contest: warning: %s\n", results->warnings.items[i]);
	return result;
}

int report_print(const struct report_request *request, const struct strv *paths, struct error *err)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };
	const struct format *format = format_find(request->format, err);

	if (!format || report_read(&results, paths, err))
		return -1;
	summary = summary_of(&results);
	if (check_tables(request, &summary, err))
		return -1;
	if (!summary.table_count)
		fputs("contest: warning: there are no samples to report\n", stderr);
	format->print(&(struct report){ &summary, request->reference, request->explain }, stdout);
	return 0;
}
