#include "harness/import/input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/import/logs.h"
#include "harness/import/readers.h"
#include "harness/record/jsonl.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define RESULTS_EXTENSION ".jsonl"

struct input {
	struct results *results;
	struct logs logs;
	struct map files_seen;
	size_t others_read; /* logs, mails, and files that were given before */
};

static bool has_extension(const char *name, const char *extension)
{
	const char *own = strrchr(name, '.');

	return own && text_names(own, extension);
}

/* Holds the first line that is not blank. Returns as line_reader_next() does. */
static int skip_blank_lines(struct line_reader *reader, struct error *err)
{
	int got;

	while ((got = line_reader_next(reader, err)) > 0 && reader->end != LINE_END_ZEROS &&
	       !reader->text[strspn(reader->text, " \t")])
		continue;
	reader->held = got > 0;
	return got;
}

/* Where there is no table, records under a title or a comment are the likelier thing meant. */
static int point_at_records(const struct text_lines *lines, const char *name, struct error *err)
{
	for (size_t i = 0; i < lines->count; i++)
		if (text_starts(lines->items[i].text, RECORD_START))
			return fail(err,
				    "%s:%zu: a results file starts here; remove the lines that are "
				    "no records",
				    name, lines->items[i].number);
	return -1;
}

static int read_stream(struct input *input, FILE *in, const char *name, struct error *err)
{
	AUTO_LINE_READER struct line_reader reader = line_reader_of(in, name);
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	const int got = skip_blank_lines(&reader, err);
	const char first = reader.text[strspn(reader.text, " \t")];

	if (got < 0)
		return -1;
	/* A crash may leave nothing of a file, which must not cost its directory the report. */
	if (!got) {
		results_warn(input->results, name, 1, "the file is empty");
		return 0;
	}
	if (first == '{' || !first || (first == '[' && has_extension(name, RESULTS_EXTENSION)))
		return jsonl_read(input->results, &reader, err);
	if (textfile_read_rest(&reader, &lines, err))
		return -1;
	if (logs_name_fits(name) || logs_text_fits(&lines)) {
		if (logs_read(&input->logs, &lines, name, input->results, err))
			return -1;
	} else if (posted_read(input->results, &lines, name, err)) {
		return point_at_records(&lines, name, err);
	}
	input->others_read++;
	return 0;
}

static int read_file(struct input *input, const char *path, struct error *err)
{
	AUTO_FREE char *resolved = realpath(path, NULL);
	FILE *in;
	int result;

	if (resolved && !map_add(&input->files_seen, resolved)) {
		input->others_read++;
		return 0;
	}
	in = fopen(path, "re");
	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = read_stream(input, in, path, err);
	fclose(in);
	return result;
}

/* A FIFO would wait for a writer for ever. What cannot be looked at is kept, to be named. */
static void find_files(const char *directory, const char *extension, struct strv *paths)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xprintf("%s/%s", directory, names.items[i]);
		struct stat st;

		if (has_extension(names.items[i], extension) &&
		    (stat(path, &st) || S_ISREG(st.st_mode)))
			strv_add(paths, path);
	}
}

void input_find_results(const char *directory, struct strv *paths)
{
	find_files(directory, RESULTS_EXTENSION, paths);
}

/* A kernel tree may well hold a build.log too. */
void input_find_logs(const char *directory, struct strv *paths)
{
	AUTO_STRV struct strv found = { 0 };

	find_files(directory, LOG_EXTENSION, &found);
	for (size_t i = 0; i < found.count; i++) {
		const char *path = found.items[i];
		struct stat st;
		AUTO_TEXT_LINES struct text_lines lines = { 0 };

		if (stat(path, &st) == 0 && !st.st_size)
			continue;
		if (logs_name_fits(path) ||
		    (textfile_read(path, &lines, IGNORED_ERROR) == 0 && logs_text_fits(&lines)))
			strv_add(paths, path);
	}
}

static int read_directory(struct input *input, const char *path, struct error *err)
{
	struct results *results = input->results;
	AUTO_STRV struct strv files = { 0 };

	input_find_results(path, &files);
	input_find_logs(path, &files);
	if (!files.count)
		return fail(err,
			    "%s holds no results file (*" RESULTS_EXTENSION
			    ") and no 0.61 log; name a mail or a CSV file by itself",
			    path);
	for (size_t i = 0; i < files.count; i++) {
		if (read_file(input, files.items[i], err) == 0)
			continue;
		if (!results->skip_bad_files || results->too_large || files.count == 1)
			return -1;
		strv_addf(&results->warnings, "%s; the rest of this file is left out", err->text);
		results->bad_files++;
	}
	return 0;
}

static int read_path(struct input *input, const char *path, struct error *err)
{
	const size_t before = input->results->headers_read + input->others_read;
	struct stat st;
	int result;

	if (text_is(path, "-"))
		result = read_stream(input, stdin, "standard input", err);
	else if (stat(path, &st) == 0 && S_ISDIR(st.st_mode))
		result = read_directory(input, path, err);
	else
		result = read_file(input, path, err);
	if (result)
		return -1;
	if (input->results->headers_read + input->others_read == before)
		return fail(err, "%s holds no run that can be read", path);
	return 0;
}

static int finish(struct input *input, int result, struct error *err)
{
	/* An error may quote the file, and goes to a terminal. */
	if (result)
		error_set(err, "%s", intern_printable(err->text));
	else
		logs_import(&input->logs, input->results);
	logs_free(&input->logs);
	map_free(&input->files_seen);
	return result;
}

int input_read(struct results *results, const struct strv *paths, struct error *err)
{
	struct input input = { .results = results };
	int result = 0;

	for (size_t i = 0; i < paths->count && result == 0; i++)
		result = read_path(&input, paths->items[i], err);
	return finish(&input, result, err);
}

int input_read_stream(struct results *results, FILE *in, const char *name, struct error *err)
{
	struct input input = { .results = results };

	return finish(&input, read_stream(&input, in, name, err), err);
}
