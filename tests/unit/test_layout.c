/* Tables in a mail, and the letters beside their rows. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/format/layout.h"
#include "harness/report/parts.h"
#include "lib/util/text.h"
#include "tests/unit/made_results.h"
#include "tests/unit/support.h"

#define MOST_ROWS 8
#define MOST_COLUMNS 14

static int between(GRand *random, int low, int high)
{
	return g_rand_int_range(random, low, high + 1);
}

/* A word of about that length, which starts with its row and column. */
static char *cell_text(size_t y, size_t x, int length)
{
	AUTO_FREE char *filler = g_strnfill((size_t)length, 'x');

	return xprintf("%c%zu.%s", (int)('A' + y), x, filler);
}

static int random_length(GRand *random, int usual)
{
	return between(random, 0, between(random, 0, 19) ? usual : 150);
}

static struct text_column random_column(GRand *random, size_t x, bool of_main_table)
{
	return (struct text_column){ .left = !x || (x > 1 && !between(random, 0, 5)),
				     .follows = x > 1 && !between(random, 0, 3),
				     .bracketed = x == 1 && of_main_table };
}

static struct text_table random_table(GRand *random)
{
	const size_t rows = (size_t)between(random, 2, MOST_ROWS);
	const size_t count = (size_t)between(random, 2, MOST_COLUMNS);
	struct text_table table = { .main = g_rand_boolean(random) };

	for (size_t x = 0; x < count; x++)
		*ARRAY_PUSH(table.columns, table.column_count) =
			random_column(random, x, table.main);
	for (size_t y = 0; y < rows; y++) {
		struct strv *cells = text_table_add_row(&table);

		for (size_t x = 0; x < count; x++)
			strv_take(cells,
				  x == 1 && table.main ?
					  xstrdup(y ? "5" : "Runs") :
					  cell_text(y, x, random_length(random, x ? 5 : 40)));
		if (y && table.main)
			strv_add(&table.remarks, between(random, 0, 5) ? "" : "2 failed");
	}
	return table;
}

/* Asserts that the word is the cell, or stands for it. */
static void assert_stands_for(const struct layout *layout, const char *word, const char *cell)
{
	const char *mark = strchr(word, '~');

	assert_string_equal(mark ? layout->abbreviated.items[strtol(mark + 1, NULL, 10) - 1] : word,
			    cell);
}

/* Returns how many of the row's cells the lines have, each in its order and beside the row's name.
 */
static size_t count_cells(const struct layout *layout, const struct strv *row, size_t y)
{
	size_t next = 1;

	for (size_t i = 0; i < layout->lines.count; i++) {
		AUTO_STRV struct strv words = { 0 };

		if (text_starts(layout->lines.items[i], "Remarks:") ||
		    *layout->lines.items[i] == '~')
			break;
		strv_split(&words, layout->lines.items[i], " ");
		if (!words.count || *words.items[0] != (char)('A' + y))
			continue;
		assert_stands_for(layout, words.items[0], row->items[0]);
		for (size_t k = 1; k < words.count && next < row->count; k++, next++)
			assert_stands_for(layout, words.items[k],
					  text_is(row->items[next], "Runs") ? "[runs]" :
									      row->items[next]);
	}
	return next;
}

TEST(no_table_is_wider_than_a_mail_or_loses_a_cell)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(PROPERTY_SEED);
	size_t abbreviated = 0;

	for (size_t n = 0; n < PROPERTY_CASES; n++) {
		AUTO_TEXT_TABLE struct text_table table = random_table(random);
		AUTO_LAYOUT struct layout layout = { .width = MAIL_WIDTH,
						     .table_width = MAIL_WIDTH,
						     .ascii = true };

		layout_table(&layout, &table);
		for (size_t i = 0; i < layout.lines.count; i++)
			assert_in_range(strlen(layout.lines.items[i]), 0, MAIL_WIDTH);
		for (size_t y = 0; y < table.row_count; y++)
			assert_int_equal(count_cells(&layout, &table.rows[y], y),
					 table.column_count);
		abbreviated += layout.abbreviated.count > 0;
	}
	assert_in_range(abbreviated, PROPERTY_CASES / 10, PROPERTY_CASES * 9 / 10);
}

TEST(shared_keys_move_to_the_title_before_a_name_is_cut)
{
	AUTO_TEXT_TABLE struct text_table table = text_table_new("lrr");
	AUTO_LAYOUT struct layout layout = { .width = MAIL_WIDTH, .table_width = MAIL_WIDTH };
	AUTO_FREE char *wide = g_strnfill(34, '1');

	table.main = table.columns[1].bracketed = true;
	text_table_add(&table, "Filesystem", "Runs", "Time");
	text_table_add(&table, "ext4 dirty_background_ratio=20 age=0", "5", wide);
	text_table_add(&table, "xfs dirty_background_ratio=2 age=10", "5", wide);
	layout_table(&layout, &table);
	assert_true(text_starts(layout.lines.items[0], "fs,dirty_"));
	assert_true(text_starts(layout.lines.items[1], "ext4,20,0  "));
	assert_true(text_starts(layout.lines.items[2], "xfs,2,10  "));
}

TEST(rows_share_a_letter_just_where_they_cannot_be_told_apart)
{
	static const struct report_request request;
	g_autoptr(GRand) random = g_rand_new_with_seed(PROPERTY_SEED);
	size_t overlaps = 0;

	for (size_t n = 0; n < PROPERTY_CASES / 10; n++) {
		AUTO_RESULTS struct results results = { 0 };
		AUTO_REPORT struct report report = { .request = &request };
		AUTO_STRV struct strv letters = { 0 };
		AUTO_TEXT_TABLE struct text_table column = { 0 };
		struct cell **cells;

		add_run(&results, "a b c d e f g", "no_load");
		for (size_t row = 0; row < 7; row++) {
			const double seconds = g_rand_double_range(random, 10, 14);
			const double noise = g_rand_double_range(random, 0.1, 1.5);

			for (size_t round = 1; round <= 5; round++)
				add_sample(&results, row, 0, round,
					   seconds + g_rand_double_range(random, -noise, noise));
		}
		report.summary = summary_of(&results);
		report_lay_out(&report);
		cells = report.tables.items[0]->shown.items;
		add_letters(report.tables.items[0]->shown_blocks.items[0], &column);
		for (size_t i = 1; i < column.row_count; i++)
			strv_extend(&letters, &column.rows[i]);
		assert_int_equal(letters.count, 7);
		for (size_t i = 0; i < letters.count; i++) {
			overlaps += strlen(letters.items[i]) > 1;
			for (size_t k = 0; k < i; k++)
				assert_int_equal(!strpbrk(letters.items[i], letters.items[k]),
						 cells_differ(cells[i], cells[k], MEASURE_TIME));
		}
	}
	assert_true(overlaps > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_table_is_wider_than_a_mail_or_loses_a_cell),
		cmocka_unit_test(shared_keys_move_to_the_title_before_a_name_is_cut),
		cmocka_unit_test(rows_share_a_letter_just_where_they_cannot_be_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
