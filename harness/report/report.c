#include "harness/report/report.h"

#include "harness/store/input.h"
#include "lib/text.h"

const struct format formats[] = {
	{ "text", "a block per load and a row per filesystem, with notes", report_text },
	{ "classic", "the report of contest 0.61, with tabs and no notes", report_classic },
	{ "csv", "one row per cell, for spreadsheets and scripts", report_csv },
	{ "json", "the same cells, and the header of each run", report_json },
};
const size_t formats_count = COUNT_OF(formats);

const struct format *format_find(const char *name, struct error *err)
{
	for (size_t i = 0; i < formats_count; i++)
		if (!name || text_names(name, formats[i].name))
			return &formats[i];
	error_set(err, "--format: there is no format \"%s\"; there are", name);
	for (size_t i = 0; i < formats_count; i++)
		error_append(err, "%s %s", i ? "," : "", formats[i].name);
	return NULL;
}

int report_read(struct results *results, const struct strv *paths, struct error *err)
{
	const int result = input_read(results, paths, err);

	for (size_t i = 0; i < results->warnings.count; i++)
		fprintf(stderr, "contest: warning: %s\n", results->warnings.items[i]);
	return result;
}

int report_print(const struct format *format, const struct strv *paths, struct error *err)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };

	if (report_read(&results, paths, err))
		return -1;
	summary = summary_of(&results);
	if (!summary.table_count)
		fputs("contest: warning: there are no samples to report\n", stderr);
	format->print(&summary, stdout);
	return 0;
}
