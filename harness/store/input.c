#include "harness/store/input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/store/jsonl.h"
#include "harness/store/logs.h"
#include "harness/store/posted.h"
#include "lib/file.h"
#include "lib/text.h"

#define RESULTS_EXTENSION ".jsonl"

struct input {
	struct results *results;
	struct logs logs;
	struct strv files_seen;
};

/* Takes white space and a byte-order mark from the stream, and says what comes next. */
static int peek(FILE *in, size_t *lines)
{
	int c;

	while ((c = getc(in)) != EOF && c && strchr(" \t\r\n\xef\xbb\xbf", c))
		*lines += c == '\n';
	return c == EOF ? c : ungetc(c, in);
}

static int read_stream(struct input *input, FILE *in, const char *name, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	size_t skipped = 0;

	if (peek(in, &skipped) == '{')
		return jsonl_read(input->results, in, name, skipped, err);
	if (textfile_read_stream(in, name, skipped, &lines, err))
		return -1;
	if (logs_name_fits(name) || logs_text_fits(&lines))
		return logs_read(&input->logs, &lines, name, &input->results->warnings, err);
	return posted_read(input->results, &lines, name, err);
}

static int read_file(struct input *input, const char *path, struct error *err)
{
	AUTO_FREE char *resolved = realpath(path, NULL);
	FILE *in;
	int result;

	if (resolved && strv_has(&input->files_seen, resolved))
		return 0;
	if (resolved)
		strv_add(&input->files_seen, resolved);
	in = fopen(path, "re");
	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = read_stream(input, in, path, err);
	fclose(in);
	return result;
}

static void find_files(const char *directory, const char *extension, struct strv *paths)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *own = strrchr(names.items[i], '.');

		if (own && text_names(own, extension))
			strv_addf(paths, "%s/%s", directory, names.items[i]);
	}
}

/* A kernel tree may well hold a build.log too. */
void input_find_logs(const char *directory, struct strv *paths)
{
	AUTO_STRV struct strv found = { 0 };

	find_files(directory, LOG_EXTENSION, &found);
	for (size_t i = 0; i < found.count; i++) {
		const char *path = found.items[i];
		AUTO_TEXT_LINES struct text_lines lines = { 0 };
		struct error ignored;

		if (logs_name_fits(path) ||
		    (file_is_regular(path) && textfile_read(path, &lines, &ignored) == 0 &&
		     logs_text_fits(&lines)))
			strv_add(paths, path);
	}
}

static int read_path(struct input *input, const char *path, struct error *err)
{
	AUTO_STRV struct strv files = { 0 };
	struct stat st;

	if (text_is(path, "-"))
		return read_stream(input, stdin, "standard input", err);
	if (stat(path, &st) || !S_ISDIR(st.st_mode))
		return read_file(input, path, err);
	find_files(path, RESULTS_EXTENSION, &files);
	input_find_logs(path, &files);
	if (!files.count)
		return fail(err,
			    "%s holds no results file (*" RESULTS_EXTENSION
			    ") and no 0.61 log; name a mail by its file",
			    path);
	for (size_t i = 0; i < files.count; i++)
		if (read_file(input, files.items[i], err))
			return -1;
	return 0;
}

static int finish(struct input *input, int result)
{
	if (result == 0)
		logs_import(&input->logs, input->results);
	logs_free(&input->logs);
	strv_free(&input->files_seen);
	return result;
}

int input_read(struct results *results, const struct strv *paths, struct error *err)
{
	struct input input = { .results = results };
	int result = 0;

	for (size_t i = 0; i < paths->count && result == 0; i++)
		result = read_path(&input, paths->items[i], err);
	return finish(&input, result);
}

int input_read_stream(struct results *results, FILE *in, const char *name, struct error *err)
{
	struct input input = { .results = results };

	return finish(&input, read_stream(&input, in, name, err));
}
