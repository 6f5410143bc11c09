#include "tests/fuzz/support.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/format/changes.h"
#include "harness/format/formats.h"
#include "harness/import/input.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"

/* As in main(): libsmartcols measures text by the locale. */
__attribute__((constructor)) static void use_utf8(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

void fuzz_require(bool holds, const char *claim, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, claim);
	abort();
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[64];
	static int fd = -1;

	close_at(&fd);
	fd = memfd_create("input", MFD_CLOEXEC);
	REQUIRE(fd >= 0 && fd_write_all(fd, data, size) == 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static void print_format(const struct format *format, const struct results *results,
			 const struct summary *summary, FILE *out)
{
	const struct report_request request = { .format = format->name };
	struct error ignored;

	if (!format->needs_metric || report_check(&request, results, &ignored) == 0)
		format->print(&(struct report){ .summary = summary, .explain = true }, out);
}

/* The first kernel against the second, or else against itself. */
static void print_comparison(const struct summary *summary, FILE *out)
{
	struct side first = { 0 };
	struct side second = { 0 };
	struct error ignored;

	if (side_choose(&first, summary, "#1", "--old", &ignored) == 0) {
		const bool two = side_choose(&second, summary, "#2", "--new", &ignored) == 0;
		AUTO_COMPARISON struct comparison comparison =
			comparison_of(&first, two ? &second : &first, 0.05);

		if (comparison.count) {
			changes_print_text(&comparison, out);
			changes_print_csv(&comparison, out);
			changes_print_json(&comparison, out);
		}
	}
	side_free(&first);
	side_free(&second);
}

void fuzz_report(const char *name, const uint8_t *data, size_t size)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };
	FILE *in = must(fopen(fuzz_file(data, size), "re"));
	struct error err;
	const int result = input_read_stream(&results, in, name, &err);
	const size_t choice = digest_bytes(DIGEST_START, data, size) % (formats_count + 1);
	FILE *out;

	fclose(in);
	for (size_t i = 0; i < results.warnings.count; i++)
		REQUIRE(text_starts(results.warnings.items[i], name));
	if (result) {
		REQUIRE(text_starts(err.text, name));
		return;
	}
	summary = summary_of(&results);
	out = must(fopen("/dev/null", "we"));
	if (choice < formats_count)
		print_format(&formats[choice], &results, &summary, out);
	else
		print_comparison(&summary, out);
	fclose(out);
}
