#include "kernels/fileops_steps.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/strv.h"
#include "lib/text.h"
#include "lib/units.h"

#define ENTRIES 30000
#define EVERY_STEP ((UINT32_C(1) << (FILEOPS_STEPS + 1)) - 2)

#define ENTRY_STEPS(first, noun, are_directories)                                            \
	{ "create_" noun,                                                                    \
	  "create # " noun,                                                                  \
	  &action_create_entries,                                                            \
	  { .to = noun, .amount = ENTRIES, .directories = (are_directories) },               \
	  0 },                                                                               \
		{ "find_" noun,                                                              \
		  "look up # " noun,                                                         \
		  &action_look_up_entries,                                                   \
		  { .to = noun, .amount = ENTRIES, .directories = (are_directories) },       \
		  (first) },                                                                 \
	{                                                                                    \
		"delete_" noun, "delete # " noun, &action_delete_entries,                    \
			{ .to = noun, .amount = ENTRIES, .directories = (are_directories) }, \
			(first)                                                              \
	}
#define ZERO_STEPS(first, name, mebibytes)                                                  \
	{ "create_" name,                                                                   \
	  "create a # file",                                                                \
	  &action_create_zeros,                                                             \
	  { .to = "zeros", .amount = (mebibytes)*MIB, .piece_bytes = FILEOPS_PIECE_BYTES }, \
	  0 },                                                                              \
		{ "copy_" name,                                                             \
		  "copy the # file",                                                        \
		  &action_copy_file,                                                        \
		  { .from = "zeros",                                                        \
		    .to = "copy",                                                           \
		    .amount = (mebibytes)*MIB,                                              \
		    .piece_bytes = FILEOPS_PIECE_BYTES },                                   \
		  (first) },                                                                \
	{                                                                                   \
		"read_" name, "read the # file", &action_read_zeros,                        \
			{ .to = "zeros",                                                    \
			  .amount = (mebibytes)*MIB,                                        \
			  .piece_bytes = FILEOPS_PIECE_BYTES },                             \
			(first)                                                             \
	}
#define SPLIT_STEP(kibibytes)                                                                 \
	{                                                                                     \
		"split_" #kibibytes "k", "split # into " #kibibytes "K files", &action_split, \
			{ .from = "whole",                                                    \
			  .to = "pieces",                                                     \
			  .amount = 16 * MIB,                                                 \
			  .piece_bytes = (kibibytes)*KIB },                                   \
			0                                                                     \
	}

static const struct fileop steps[FILEOPS_STEPS] = {
	ENTRY_STEPS(1, "files", false),
	ENTRY_STEPS(4, "directories", true),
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
	ZERO_STEPS(13, "large", 128),
	ZERO_STEPS(16, "medium", 32),
	ZERO_STEPS(19, "small", 8),
	SPLIT_STEP(1),
	SPLIT_STEP(2),
	SPLIT_STEP(4),
	SPLIT_STEP(8),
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
	const char *mark = strchrnul(step->title, '#');
	AUTO_FREE char *text = !*mark		      ? xstrdup("") :
			       step->args.piece_bytes ? xstrdup(size_exact(amount).text) :
							xprintf("%" PRIu64, amount);

	return xprintf("%2" PRIu32 " %.*s%s%s", number, (int)(mark - step->title), step->title,
		       text, *mark ? mark + 1 : "");
}

static int add_range(char *text, uint32_t *set, struct error *err)
{
	char *dash = strchr(text, '-');
	uint64_t first;
	uint64_t last;

	for (uint32_t number = 1; number <= FILEOPS_STEPS; number++) {
		if (text_names(text, "all") || text_names(text, fileop_numbered(number)->key))
			*set |= UINT32_C(1) << number;
		if (text_names(text, fileop_numbered(number)->key) || *set == EVERY_STEP)
			return 0;
	}
	if (dash)
		*dash++ = '\0';
	if (parse_count(text, 1, FILEOPS_STEPS, &first, err) ||
	    parse_count(dash ? dash : text, first, FILEOPS_STEPS, &last, err))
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
	for (size_t i = 0; i < ranges.count; i++) {
		uint32_t more = 0;

		if (add_range(ranges.items[i], &more, err))
			return fail_adding(err, "; write steps as in 1-3,unzip,22");
		*set |= more;
	}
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
