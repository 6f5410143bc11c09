#include "kernels/postmark/settings.h"

#include <inttypes.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

#define LARGEST_FILE (512 * MIB)
#define HEAVIEST 10000

static const char *const truth[] = { "false", "true", NULL };
static const char *const generators[] = { "current", "legacy", NULL };
static const char *const reports[] = { "verbose", "terse", NULL };

#define WHOLE(key, value, least, most, text)                                           \
	{                                                                              \
		.name = (key), .type = FIELD_WHOLE, .preset = (value), .min = (least), \
		.max = (most), .help = (text)                                          \
	}
#define BLOCK(key, text)                                                                           \
	{                                                                                          \
		.name = (key), .type = FIELD_SIZE, .preset = "512", .min = 1, .max = LARGEST_FILE, \
		.help = (text)                                                                     \
	}
#define CHOICE(key, value, list, text)                                                     \
	{                                                                                  \
		.name = (key), .type = FIELD_CHOICE, .preset = (value), .choices = (list), \
		.help = (text)                                                             \
	}

const struct field postmark_params[POSTMARK_PARAMS] = {
	[POSTMARK_NUMBER] = WHOLE("number", "500", 1, 1e8, "the files made at the start"),
	[POSTMARK_TRANSACTIONS] = WHOLE("transactions", "500", 1, INT32_MAX,
					"each a read or append, and a create or delete"),
	[POSTMARK_SIZE] = { .name = "size",
			    .preset = "500-10000",
			    .help = "of the files: LOW-HIGH, or one size" },
	[POSTMARK_SEED] = WHOLE("seed", "42", 1, INT32_MAX, "of PostMark's generator"),
	[POSTMARK_SUBDIRECTORIES] =
		WHOLE("subdirectories", "0", 0, 1e6, "that the files are spread over"),
	[POSTMARK_READ] = BLOCK("read", "the block size for reading"),
	[POSTMARK_WRITE] = BLOCK("write", "the block size for writing"),
	[POSTMARK_BUFFERING] =
		CHOICE("buffering", "true", truth, "true for stdio, false for plain system calls"),
	[POSTMARK_BIAS_READ] =
		WHOLE("bias_read", "5", -1, 10, "reads, against appends, in 10; -1 for neither"),
	[POSTMARK_BIAS_CREATE] = WHOLE("bias_create", "5", -1, 10,
				       "creates, against deletes, in 10; -1 for neither"),
	[POSTMARK_LOCATION] = { .name = "location",
				.help = "PATH [WEIGHT]...; one alone is the default --dir, others "
					"become directories of the target",
				.privacy = PRIVACY_DIRECTORIES },
	[POSTMARK_GENERATOR] =
		CHOICE("generator", "current", generators,
		       "current (PostMark 1.5x), or legacy for the counts of earlier versions"),
	[POSTMARK_REPORT] =
		CHOICE("report", "verbose", reports, "verbose or terse, for --format postmark"),
	[POSTMARK_CONFIG] = { .name = "config",
			      .flags = NAMES_SCRIPT,
			      .help = "a PostMark command file; each run in it is measured, and "
				      "--set overrides it",
			      .privacy = PRIVACY_CONFIG },
};

int postmark_parse_sizes(const char *text, struct size_range *sizes, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	uint64_t bounds[2];

	strv_split(&words, text, " \t,:-");
	if (!words.count || words.count > 2 || text[strspn(text, " \t")] == '-' ||
	    (words.count == 1 && strchr(text, '-')))
		return fail(err, "\"%s\" is not LOW-HIGH, or one size", text);
	for (size_t i = 0; i < 2; i++) {
		if (parse_size(words.items[min_u64(i, words.count - 1)], &bounds[i], err))
			return -1;
		if (!bounds[i] || bounds[i] > LARGEST_FILE)
			return fail(err, "\"%s\" is not within 1 and %s", text,
				    size_exact(LARGEST_FILE).text);
	}
	if (bounds[1] < bounds[0])
		return fail(err, "\"%s\" is not LOW-HIGH: the second is the smaller", text);
	*sizes = (struct size_range){ (uint32_t)bounds[0], (uint32_t)bounds[1] };
	return 0;
}

int locations_add(struct locations *locations, const char *path, const char *weight,
		  struct error *err)
{
	uint64_t number = 1;
	size_t at = 0;

	if (weight && parse_count(weight, 1, HEAVIEST, &number, err))
		return fail_within(err, "the weight of %s", path);
	while (at < locations->count && !text_is(locations->items[at].path, path))
		at++;
	if (at == MOST_LOCATIONS)
		return fail(err, "there are more than %d locations", MOST_LOCATIONS);
	locations->count += at == locations->count;
	locations->items[at] = (struct location){ text_intern(path), (uint32_t)number };
	return 0;
}

void locations_remove(struct locations *locations, const char *path)
{
	size_t kept = 0;

	for (size_t i = 0; i < locations->count; i++)
		if (!text_is(locations->items[i].path, path))
			locations->items[kept++] = locations->items[i];
	locations->count = kept;
}

int locations_parse(const char *text, struct locations *locations, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };

	if (strv_split_words(&words, text, err))
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		const char *next = words.items[i + 1];
		const bool weighted = next && !next[strspn(next, "0123456789")];

		if (locations_add(locations, words.items[i], weighted ? next : NULL, err))
			return -1;
		i += weighted;
	}
	return 0;
}

char *locations_text(const struct locations *locations)
{
	AUTO_STRV struct strv words = { 0 };

	for (size_t i = 0; i < locations->count; i++) {
		strv_add(&words, locations->items[i].path);
		if (locations->count > 1)
			strv_addf(&words, "%" PRIu32, locations->items[i].weight);
	}
	return strv_join_words(&words);
}
