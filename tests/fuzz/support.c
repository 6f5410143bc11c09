#include "tests/fuzz/support.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static void print_format(const struct format *format, const struct results *results, FILE *out)
{
	const struct report_request request = { .format = format->name, .details = true };
	struct error err;

	REQUIRE(report_write(&request, results, out, &err) == 0 || format->needs_metric);
}

/* The first kernel against the second, or else against itself. */
static void print_comparison(const struct results *results, FILE *out)
{
	AUTO_SUMMARY struct summary summary = summary_of(results);
	AUTO_SIDES struct sides sides = sides_of(&summary);

	if (sides.count) {
		AUTO_COMPARISON struct comparison comparison = comparison_of(
			sides.items, &sides.items[sides.count > 1], RECORDED_CRITERIA);

		for (size_t i = 0; i < formats_count && comparison.count; i++)
			if (formats[i]->draw || formats[i]->print_changes)
				format_print_comparison(formats[i], &comparison, out);
	}
}

void fuzz_report(const char *name, const uint8_t *data, size_t size)
{
	AUTO_RESULTS struct results results = { 0 };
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
	out = must(fopen("/dev/null", "we"));
	if (choice < formats_count)
		print_format(formats[choice], &results, out);
	else
		print_comparison(&results, out);
	fclose(out);
}
