#include "kernels/fileops/steps.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define ENTRIES 30000

#define FILES                                      \
	{                                          \
		.to = "entries", .amount = ENTRIES \
	}
#define DIRECTORIES                                                     \
	{                                                               \
		.to = "entries", .amount = ENTRIES, .directories = true \
	}
#define NOISE(mebibytes)                                                                      \
	{                                                                                     \
		.to = "file", .amount = MIB * (mebibytes), .piece_bytes = FILEOPS_PIECE_BYTES \
	}
#define COPY(mebibytes)                                                    \
	{                                                                  \
		.from = "file", .to = "copy", .amount = MIB * (mebibytes), \
		.piece_bytes = FILEOPS_PIECE_BYTES                         \
	}
#define PIECES(kibibytes)                                            \
	{                                                            \
		.from = "whole", .to = "pieces", .amount = 16 * MIB, \
		.piece_bytes = KIB * (kibibytes)                     \
	}

static const struct fileop steps[FILEOPS_STEPS] = {
	{ "create_files", "create # files", &action_create_entries, FILES, 0 },
	{ "find_files", "look up # files", &action_look_up_entries, FILES, 1 },
	{ "delete_files", "delete # files", &action_delete_entries, FILES, 1 },
	{ "create_directories", "create # directories", &action_create_entries, DIRECTORIES, 0 },
	{ "find_directories", "look up # directories", &action_look_up_entries, DIRECTORIES, 4 },
	{ "delete_directories", "delete # directories", &action_delete_entries, DIRECTORIES, 4 },
	{ "place_archive",
	  "copy a zip archive in",
	  &action_place_archive,
	  { .to = "first.zip" },
	  0 },
	{ "unzip", "unzip it", &action_unzip, { .from = "first.zip", .to = "tree" }, 7 },
	{ "zip", "zip the tree", &action_zip, { .from = "tree", .to = "second.zip" }, 8 },
	{ "copy_tree", "copy the tree", &action_copy_tree, { .from = "tree", .to = "copy" }, 8 },
	{ "delete_tree", "delete the tree", &action_delete_tree, { .to = "tree" }, 8 },
	{ "copy_archive",
	  "copy the archive",
	  &action_copy_file,
	  { .from = "first.zip", .to = "third.zip" },
	  7 },
	{ "create_large", "create a file of #", &action_create_file, NOISE(128), 0 },
	{ "copy_large", "copy the file of #", &action_copy_file, COPY(128), 13 },
	{ "read_large", "read the file of #", &action_read_file, NOISE(128), 13 },
	{ "create_medium", "create a file of #", &action_create_file, NOISE(32), 0 },
	{ "copy_medium", "copy the file of #", &action_copy_file, COPY(32), 16 },
	{ "read_medium", "read the file of #", &action_read_file, NOISE(32), 16 },
	{ "create_small", "create a file of #", &action_create_file, NOISE(8), 0 },
	{ "copy_small", "copy the file of #", &action_copy_file, COPY(8), 19 },
	{ "read_small", "read the file of #", &action_read_file, NOISE(8), 19 },
	{ "split_1k", "split # into 1K files", &action_split, PIECES(1), 0 },
	{ "split_2k", "split # into 2K files", &action_split, PIECES(2), 0 },
	{ "split_4k", "split # into 4K files", &action_split, PIECES(4), 0 },
	{ "split_8k", "split # into 8K files", &action_split, PIECES(8), 0 },
};

const struct fileop *fileop_numbered(uint32_t number)
{
	return &steps[number - 1];
}

/* Bytes come in whole pieces of the largest size, so that all four splits have the same file. */
uint64_t fileop_amount(const struct fileop *step, double scale)
{
	const uint64_t unit = step->args.piece_bytes ? FILEOPS_PIECE_BYTES : 1;

	return max_u64((uint64_t)llround((double)step->args.amount * scale / (double)unit), 1) *
	       unit;
}

char *fileop_title(uint32_t number, double scale)
{
	const struct fileop *step = fileop_numbered(number);
	const uint64_t amount = fileop_amount(step, scale);
	AUTO_FREE char *count = xprintf("%" PRIu64, amount);
	GString *title = g_string_new("");

	g_string_printf(title, "%2" PRIu32 " %s", number, step->title);
	g_string_replace(title, "#", step->args.piece_bytes ? size_about(amount).text : count, 1);
	return g_string_free(title, FALSE);
}

/* Adds the steps of "all", a key, a number or "FIRST-LAST". */
static int add_range(const char *text, uint32_t *set, struct error *err)
{
	const char *dash = strchr(text, '-');
	uint64_t first = 1;
	uint64_t last = FILEOPS_STEPS;

	while (first <= last && !text_names(text, steps[first - 1].key))
		first++;
	if (first <= last)
		last = first;
	else if (text_names(text, "all"))
		first = 1;
	else if (parse_count(text_before(text, "-"), 1, FILEOPS_STEPS, &first, err) ||
		 parse_count(dash ? dash + 1 : text, first, FILEOPS_STEPS, &last, err))
		return -1;
	while (first <= last)
		*set |= UINT32_C(1) << first++;
	return 0;
}

int fileops_parse_set(const char *text, uint32_t *set, struct error *err)
{
	AUTO_STRV struct strv ranges = { 0 };

	*set = 0;
	strv_split(&ranges, text, ", \t");
	for (size_t i = 0; i < ranges.count; i++)
		if (add_range(ranges.items[i], set, err))
			return fail_adding(err, "; write steps as in 1-3,unzip,22");
	return *set ? 0 : fail(err, "no step is named");
}

char *fileops_set_text(uint32_t set)
{
	AUTO_STRV struct strv ranges = { 0 };

	for (uint32_t first = 1, last; first <= FILEOPS_STEPS; first = last + 1) {
		for (last = first; fileops_has(set, last) && fileops_has(set, last + 1);)
			last++;
		if (fileops_has(set, first))
			strv_take(&ranges, first == last ?
						   xprintf("%" PRIu32, first) :
						   xprintf("%" PRIu32 "-%" PRIu32, first, last));
	}
	return strv_join(&ranges, ",");
}

uint32_t fileops_with_needs(uint32_t set)
{
	for (uint32_t number = FILEOPS_STEPS; number > 0; number--)
		if (fileops_has(set, number) && fileop_numbered(number)->needs)
			set |= UINT32_C(1) << fileop_numbered(number)->needs;
	return set;
}
