#include "harness/import/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/record/bounds.h"
#include "harness/record/output.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define LOGGED_JOB "kernel"

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t")];
}

bool logs_name_fits(const char *path)
{
	AUTO_FREE char *stem = xstrdup(basename(path));
	char *extension = strrchr(stem, '.');

	if (!extension || !text_names(extension, LOG_EXTENSION))
		return false;
	*extension = '\0';
	return load_find(stem);
}

static bool parses(const char *text)
{
	struct logline line;

	return logline_parse(text, &line, IGNORED_ERROR) == 0;
}

bool logs_text_fits(const struct text_lines *lines)
{
	size_t first = 0;
	size_t end = lines->count;

	while (first < end && is_blank(lines->items[first].text))
		first++;
	while (first < end && is_blank(lines->items[end - 1].text))
		end--;
	return first < end &&
	       (parses(lines->items[first].text) || parses(lines->items[end - 1].text));
}

static struct log_source *source_of(struct logs *logs, const char *name)
{
	const char *parent =
		file_exists("%s", name) ? text_intern_taken(path_parent(name)) : text_intern(name);
	AUTO_FREE char *resolved = realpath(parent, NULL);
	const struct log_source source = { parent, .resolved = text_intern(resolved ?: parent) };

	for (size_t i = 0; i < logs->count; i++)
		if (logs->sources[i].resolved == source.resolved)
			return &logs->sources[i];
	*ARRAY_PUSH(logs->sources, logs->count) = source;
	return &logs->sources[logs->count - 1];
}

static int add_line(struct log_source *source, struct logline line, struct results *results,
		    struct error *err)
{
	AUTO_FREE char *row = xprintf("%s %s", source->resolved, line.label);

	*ARRAY_PUSH(source->lines, source->count) = line;
	if (max_u64(strlen(line.label), strlen(line.load)) > LONGEST_NAME_BYTES)
		return fail(err, "the label or the load's name is longer than %d bytes",
			    LONGEST_NAME_BYTES);
	return bounds_count_cell(results, row, line.load, err);
}

int logs_read(struct logs *logs, const struct text_lines *lines, const char *name,
	      struct results *results, struct error *err)
{
	struct log_source *source = source_of(logs, name);

	for (size_t i = 0; i < lines->count; i++) {
		const struct text_line *text = &lines->items[i];
		struct logline line;
		int result;

		if (is_blank(text->text))
			continue;
		result = logline_parse(text->text, &line, err);
		if (result && i && i + 1 == lines->count && lines->cut)
			results_warn(results, name, text->number,
				     "the last line is cut off, and is left out");
		else if (result || add_line(source, line, results, err))
			return fail_within(err, "%s:%zu", name, text->number);
	}
	return 0;
}

/* How often each line would be in the logs, had every sample of the results files been logged. */
static struct map lines_of_results(const struct results *results)
{
	struct map counts = { 0 };

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];

		for (size_t k = 0; k < run->sample_count; k++) {
			const struct sample *sample = &run->samples[k];
			struct logline line = logline_of_sample(
				run->header.kernels[sample->kernel].label,
				run->header.plan.loads[sample->load].name, sample);
			AUTO_FREE char *text = logline_text(&line);

			if (!sample->error)
				map_put(&counts, text, strlen(text),
					max_i64(map_get(&counts, text, strlen(text)), 0) + 1);
		}
	}
	return counts;
}

static bool take_twin(struct map *counts, const struct logline *line)
{
	AUTO_FREE char *bytes = logline_text(line);
	AUTO_FREE char *text = text_utf8(bytes);
	const int64_t count = map_get(counts, text, strlen(text));

	if (count > 0)
		map_put(counts, text, strlen(text), count - 1);
	return count > 0;
}

/* Rounds were the outer loop, so a label's Nth line in each log is of its Nth round. */
static void number_round(struct sample *sample, struct map *rounds, const char *source,
			 const struct logline *line)
{
	const int64_t key[] = { sample->load, sample->kernel };

	sample->round = max_i64(map_get(rounds, key, sizeof(key)), 0) + 1;
	map_put(rounds, key, sizeof(key), sample->round);
	sample->session = digest_bytes(digest_bytes(DIGEST_START, source, strlen(source) + 1),
				       line->label, strlen(line->label));
}

static void import_lines(struct run *run, const struct log_source *source)
{
	const struct logline *const end = source->lines + source->count;
	AUTO_MAP struct map rounds = { 0 };
	AUTO_STRV struct strv labels = { 0 };

	for (const struct logline *line = source->lines; line < end; line++)
		strv_add_once(&labels, line->label);
	strv_sort(&labels);
	for (size_t i = 0; i < labels.count; i++)
		imported_kernel(run, labels.items[i], "", 1);
	for (size_t rank = 0; rank <= all_loads_count; rank++) {
		for (const struct logline *line = source->lines; line < end; line++) {
			struct sample sample;

			if (load_rank(line->load) != rank)
				continue;
			sample = logline_to_sample(line);
			sample.number = (int64_t)run->sample_count + 1;
			sample.target = sample.job_target = 0;
			sample.load = (int64_t)imported_load(run, line->load, "");
			sample.kernel = (int64_t)imported_kernel(run, line->label, "", 1);
			number_round(&sample, &rounds, source->resolved, line);
			*ARRAY_PUSH(run->samples, run->sample_count) = sample;
		}
	}
}

void logs_import(struct logs *logs, struct results *results)
{
	AUTO_MAP struct map twins = logs->count ? lines_of_results(results) : (struct map){ 0 };

	for (size_t i = 0; i < logs->count; i++) {
		struct log_source rest = logs->sources[i];

		rest.count = 0;
		for (size_t k = 0; k < logs->sources[i].count; k++)
			if (!take_twin(&twins, &rest.lines[k]))
				rest.lines[rest.count++] = rest.lines[k];
		import_lines(results_add_imported(results, ORIGIN_LOGS, rest.name, LOGGED_JOB),
			     &rest);
	}
}

void logs_free(struct logs *logs)
{
	for (size_t i = 0; i < logs->count; i++)
		free(logs->sources[i].lines);
	free(logs->sources);
}

static int check_contents(const char *path, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	AUTO_RESULTS struct results results = { 0 };
	struct logs logs = { 0 };
	const int result =
		textfile_read(path, &lines, err) || logs_read(&logs, &lines, path, &results, err);

	logs_free(&logs);
	if (result)
		return -1;
	if (lines.utf16)
		return fail(err, "%s is UTF-16", path);
	return results.warnings.count ? fail(err, "%s: its last line is cut off", path) : 0;
}

int logs_check(const char *path, struct error *err)
{
	struct stat st;

	if (lstat(path, &st) && errno == ENOENT)
		return 0;
	if (!file_is_regular(path))
		return fail(err, "%s is not a file; move it away", path);
	if (check_contents(path, err))
		return fail_adding(
			err, "; contest adds only to a sound log, so mend it or move it away");
	return access(path, W_OK) ? fail_errno(err, "cannot write %s", path) : 0;
}

int logs_append(const char *path, const struct logline *line, struct error *err)
{
	AUTO_CLOSE int fd = output_create(path);
	AUTO_FREE char *text = logline_text(line);
	AUTO_FREE char *whole = NULL;
	char last = '\n';
	off_t size;

	if (fd < 0 && errno == EEXIST)
		fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (fd < 0 || (size = lseek(fd, 0, SEEK_END)) < 0 ||
	    (size && pread(fd, &last, 1, size - 1) < 0))
		return fail_errno(err, "cannot write %s", path);
	whole = xprintf("%s%s\n", last == '\n' ? "" : "\n", text);
	if (fd_write_all(fd, whole, strlen(whole)) || fdatasync(fd))
		return fail_errno(err, "cannot write %s", path);
	return 0;
}
