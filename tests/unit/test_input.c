/* Input as people save it and as crashes leave it, and the limits on it. */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "harness/cli/planfile.h"
#include "harness/import/input.h"
#include "kernels/kernel/config.h"
#include "kernels/postmark/settings.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

#define HEADER_OF(run, kernels, loads)                                                  \
	"{\"record\":\"header\",\"format\":1,\"run\":\"" run "\",\"kernels\":[" kernels \
	"],\"plan\":{\"job\":{\"name\":\"j\"},\"loads\":[" loads "],\"targets\":[{}]}}\n"
#define HEADER(run) HEADER_OF(run, "{}", "{\"name\":\"no_load\"}")
#define SAMPLE(run, number, rest)                                                              \
	"{\"record\":\"sample\",\"run\":\"" run "\",\"status\":\"ok\",\"number\":" number      \
	",\"round\":1,\"kernel\":0,\"load\":0,\"target\":0,\"job_target\":0,\"wall_ns\":" rest \
	"}\n"
#define TITLES "io_load:\nKernel [runs] Time CPU% Loads LCPU% Ratio\n"
#define ROW "a 3 10 90 1.5 5 1.25\n"

/* Every kind of token, so that the cut falls inside each. */
static const char first_file[] = HEADER("a") SAMPLE("a", "1", "11")
	SAMPLE("a", "2",
	       "12,\"facts\":{\"x\":[null,true,-1.5e-3,{}],\"y\":\"{\\\"record\\\":} \\u00e9 "
	       "\xc3\xa9\xf0\x9f\x90\xa7\\\\\"}");
static const char second_file[] = HEADER("b") SAMPLE("b", "1", "21");

struct bytes {
	const char *data;
	size_t size;
};

#define BYTES(literal) ((struct bytes){ literal, sizeof(literal) - 1 })

static int read_bytes(struct results *results, struct bytes first, struct bytes second,
		      struct error *err)
{
	FILE *in = must(fmemopen(NULL, first.size + second.size + 1, "w+"));
	int result;

	fwrite(first.data, 1, first.size, in);
	fwrite(second.data, 1, second.size, in);
	assert_int_equal(fseek(in, 0, SEEK_SET), 0);
	result = input_read_stream(results, in, "f.jsonl", err);
	fclose(in);
	return result;
}

/* The samples' times, then "!LINE" for each warning; or else the error. */
static char *outcome_of_two(struct bytes first, struct bytes second)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_STRV struct strv words = { 0 };
	struct error err;

	if (read_bytes(&results, first, second, &err))
		return xstrdup(err.text);
	for (size_t i = 0; i < results.run_count; i++) {
		for (size_t k = 0; k < results.runs[i].sample_count; k++)
			strv_addf(&words, "%d", (int)results.runs[i].samples[k].wall_ns);
		for (size_t k = 0; k < results.runs[i].posted_count; k++)
			strv_add(&words, "row");
	}
	for (size_t i = 0; i < results.warnings.count; i++)
		strv_addf(&words, "!%ld",
			  strtol(strchr(results.warnings.items[i], ':') + 1, NULL, 10));
	return strv_join(&words, " ");
}

static char *outcome(const char *text)
{
	return outcome_of_two((struct bytes){ text, strlen(text) }, BYTES(""));
}

/* `format` for each number from 1 to `count`, with that in place of @, between two texts. */
static char *repeated(const char *before, const char *format, int count, const char *after)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs(before, out);
	for (int i = 1; i <= count; i++) {
		for (const char *c = format; *c; c++) {
			if (*c == '@')
				fprintf(out, "%d", i);
			else
				fputc(*c, out);
		}
	}
	fputs(after, out);
	fclose(out);
	return text;
}

static void assert_refused(char *text, const char *words)
{
	AUTO_FREE char *owned = text;
	AUTO_FREE char *found = outcome(owned);

	if (!strstr(found, words))
		assert_string_equal(found, words);
}

/* What must be left of the first file when it is cut to `size` and followed by other samples. */
static char *left_of_cut(size_t size, const char *others, bool zeros)
{
	const bool within = size && first_file[size] != '\n' && first_file[size - 1] != '\n';
	AUTO_STRV struct strv words = { 0 };
	size_t whole = 0;
	size_t line = 1;

	for (size_t i = 0; i <= size; i++) {
		whole += first_file[i] == '\n';
		line += i < size && first_file[i] == '\n';
	}
	for (size_t i = 1; i < whole; i++)
		strv_addf(&words, "1%zu", i);
	strv_split(&words, others, " ");
	if (within || zeros || (!size && !*others))
		strv_addf(&words, "!%zu", line);
	return strv_join(&words, " ");
}

static void assert_any_cut(struct bytes after, const char *others, bool zeros)
{
	for (size_t size = 0; size < sizeof(first_file); size++) {
		AUTO_FREE char *expected = left_of_cut(size, others, zeros);

		assert_taken_equal(outcome_of_two((struct bytes){ first_file, size }, after),
				   expected);
	}
}

TEST(a_file_cut_at_any_byte_loses_that_record_alone)
{
	assert_any_cut(BYTES(""), "", false);
}

TEST(zeros_after_a_crash_cost_no_more_than_a_cut)
{
	static const char zeros[BUFSIZ + 1];

	assert_any_cut((struct bytes){ zeros, sizeof(zeros) }, "", true);
	assert_any_cut(BYTES("\0\0" HEADER("b") SAMPLE("b", "1", "21")), "21", true);
	assert_taken_equal(outcome_of_two(BYTES(HEADER("a") "\0\0\0_ns\":11}\n"),
					  BYTES(SAMPLE("a", "2", "12"))),
			   "12 !2");
}

TEST(a_cut_file_joined_to_another_loses_only_the_cut_record)
{
	assert_any_cut(BYTES(second_file), "21", false);
	assert_any_cut(BYTES("\xef\xbb\xbf" HEADER("b") SAMPLE("b", "1", "21")), "21", false);
	assert_taken_equal(outcome(HEADER("a") "{\"record\":\"sam\r\n" SAMPLE("a", "2", "12")),
			   "12 !2");
	assert_taken_equal(outcome(HEADER("a") SAMPLE("a", "1", "11,\"later\":{\"record\":1}")),
			   "11");
}

TEST(what_could_be_read_two_ways_is_named_by_its_line)
{
	assert_taken_equal(outcome(HEADER("a") SAMPLE("a", "1", "11") SAMPLE("a", "1", "11")),
			   "11");
	assert_taken_equal(outcome(HEADER("a") SAMPLE("a", "1", "11") SAMPLE("a", "1", "99")),
			   "11 !3");
	assert_taken_equal(
		outcome(HEADER("a") HEADER_OF("a", "{\"label\":\"x\"}", "{\"name\":\"no_load\"}")),
		"!2");
	assert_refused(xstrdup(HEADER("a") SAMPLE("a", "1", "11,")), "f.jsonl:2: damaged record");
	assert_refused(xstrdup(HEADER("a") SAMPLE("a", "1", "11,\"load_passes\":-1")),
		       "f.jsonl:2: the sample's passes are below 0");
	assert_refused(xstrdup(HEADER_OF("a", "{}", "{}")),
		       "f.jsonl:1: load 0 of the header has no");
	assert_refused(xstrdup("# Tuesday\n" HEADER("a")), "f.jsonl:2: a results file starts here");
	assert_refused(xstrdup("\n{\n \"record\": 1\n}\n"), "f.jsonl:2: this JSON is spread over");
	assert_refused(xstrdup("[\n" HEADER("a") "]\n"), "f.jsonl:1: this JSON is an array");
	assert_refused(xstrdup("{\"cells\": [{\n"), "f.jsonl:1: this is a report in JSON");
}

/* The summary stopped at the gap, and then looked for the sample's row beyond its end. */
TEST(a_header_may_have_no_gap_in_its_lists)
{
	assert_refused(xstrdup(HEADER_OF("a", "{},null,{}", "{\"name\":\"no_load\"}")),
		       "f.jsonl:1: the header lacks");
	assert_refused(xstrdup(HEADER_OF("a", "{}", "{\"name\":\"a\"},1,{\"name\":\"b\"}")),
		       "f.jsonl:1: the header lacks");
}

/* "NUMBER:TEXT" for each line, with | between. */
static char *lines_of(const char *command)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	AUTO_STRV struct strv shown = { 0 };
	struct error err;

	shell(command);
	if (textfile_read("f", &lines, &err))
		return xstrdup(err.text);
	for (size_t i = 0; i < lines.count; i++)
		if (*lines.items[i].text)
			strv_addf(&shown, "%zu:%s", lines.items[i].number, lines.items[i].text);
	return strv_join(&shown, "|");
}

TEST(lines_keep_their_numbers_however_they_end)
{
	static const char *const commands[] = {
		"printf 'a b\\n\\nc' >f",
		"printf '\\357\\273\\277a\\302\\240b\\r\\n\\r\\nc\\r\\n' >f",
		"printf 'a b\\r\\rc\\r' >f",
		"printf 'a b\\r\\r\\n\\r\\r\\n\\357\\273\\277c' >f",
		"printf '\\033[01;31m\\033[Ka\\033[m b\\n\\nc' >f",
		"printf '\\376\\377\\0a\\0 \\0b\\0\\n\\0\\n\\0c' >f",
	};

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		assert_taken_equal(lines_of(commands[i]), "1:a b|3:c");
	assert_taken_equal(lines_of("printf '\\377\\376a\\0\\n\\0b' >f"), "1:a");
	assert_taken_equal(lines_of("printf '\\377\\376a\\0\\0\\334b\\0' >f"),
			   "f:1: byte 5 is neither UTF-8 nor UTF-16; save the file as UTF-8");
	assert_taken_equal(lines_of("printf 'a\\240b' >f"), "1:a\xa0"
							    "b");
}

TEST(a_character_or_a_line_end_may_lie_across_two_reads)
{
	for (int blanks = BUFSIZ / 2 - 4; blanks <= BUFSIZ / 2; blanks++) {
		AUTO_FREE char *command =
			xprintf("{ yes '' | head -n %d; printf '\\360\\237\\220\\247\\r\\nb'; } | "
				"iconv -f utf-8 -t utf-16 >f",
				blanks);
		AUTO_FREE char *expected =
			xprintf("%d:\xf0\x9f\x90\xa7|%d:b", blanks + 1, blanks + 2);

		assert_taken_equal(lines_of(command), expected);
	}
}

/* The header of run "a", with `piece` put in `count` times where `mark` first ends. */
static char *header_with(const char *mark, const char *piece, int count)
{
	static const char header[] =
		"{\"record\":\"header\",\"format\":1,\"run\":\"a\",\"kernels\":[{\"label\":\"\"}],"
		"\"plan\":{\"job\":{\"name\":\"j\",\"views\":[{\"metrics\":[{}]}]},\"loads\":[{"
		"\"name\":\"n\"}],\"targets\":[{}]}}\n";
	const char *rest = strstr(header, mark) + strlen(mark);
	AUTO_FREE char *start = must(strndup(header, (size_t)(rest - header)));

	return repeated(start, piece, count, rest);
}

TEST(a_header_is_read_up_to_each_limit_and_refused_past_it)
{
	static const struct {
		const char *mark;
		const char *piece;
		int most;
		const char *words;
	} limits[] = {
		{ "kernels\":[", "{},", 1023, "f.jsonl:1: there are more than 1024 kernels" },
		{ "targets\":[", "{},", 1023, "f.jsonl:1: there are more than 1024 targets" },
		{ "loads\":[", "{\"name\":\"@\"},", 1023,
		  "f.jsonl:1: there are more than 1024 loads" },
		{ "metrics\":[", "{},", 511, "f.jsonl:1: there are more than 512 metrics" },
		{ "label\":\"", "x", 8192, "f.jsonl:1: \"label\" is longer than 8192" },
	};

	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		AUTO_FREE char *fits = header_with(limits[i].mark, limits[i].piece, limits[i].most);

		assert_taken_equal(outcome(fits), "");
		assert_refused(header_with(limits[i].mark, limits[i].piece, limits[i].most + 1),
			       limits[i].words);
	}
	assert_refused(repeated(HEADER("a") "{\"x\":", "[", 100000, "\n"),
		       "f.jsonl:2: damaged record");
}

TEST(a_report_is_refused_past_each_limit)
{
	assert_refused(repeated("",
				HEADER_OF("@", "{\"label\":\"@\"}", "{\"name\":\"n\"}")
					SAMPLE("@", "1", "1"),
				2001, ""),
		       "f.jsonl:4002: there are more than 2000 rows");
	assert_refused(repeated("", "k@ 1 1 1 1 1 no_load 1 1 1 1 1 1\n", 2001, ""),
		       "f.jsonl:2001: there are more than 2000 rows");
	assert_refused(repeated("", "k 1 1 1 1 1 load@ 1 1 1 1 1 1\n", 4001, ""),
		       "f.jsonl:4001: there are more than 4000 settings of job and load");
	assert_refused(repeated(TITLES, ROW, 5001, ""),
		       "f.jsonl:5003: there are more than 5000 rows");
}

TEST(warnings_end_after_a_thousand)
{
	AUTO_FREE char *text =
		repeated(HEADER("a"), "{\"record\":\"x\"}\n", 1100, SAMPLE("a", "1", "11"));
	AUTO_RESULTS struct results results = { 0 };
	struct error err;

	assert_succeeds(
		read_bytes(&results, (struct bytes){ text, strlen(text) }, BYTES(""), &err));
	assert_int_equal(results.runs[0].sample_count, 1);
	assert_int_equal(results.warnings.count, 1001);
	assert_non_null(strstr(results.warnings.items[1000], ":1002: there are more than 1000"));
}

TEST(a_mailbox_may_be_long_and_deep)
{
	AUTO_FREE char *box = repeated("",
				       "From x\nContent-Type: multipart/mixed; boundary=b@.\n\n"
				       "--b@.\nContent-Type: text/html\n\n" ROW
				       "--b@.\n\n" TITLES ROW "--b@.--\n",
				       300, "");
	AUTO_RESULTS struct results results = { 0 };
	struct error err;

	assert_succeeds(read_bytes(&results, (struct bytes){ box, strlen(box) }, BYTES(""), &err));
	assert_int_equal(results.runs[0].posted_count, 300);
	assert_int_equal(results.warnings.count, 0);
	assert_refused(
		repeated("", "Content-Type: multipart/mixed; boundary=b@.\n\n--b@.\n", 5000, ""),
		"no table was found");
}

TEST(a_damaged_row_of_a_mail_is_named_by_its_line_in_the_file)
{
	assert_taken_equal(outcome("Subject: x\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"
				   "Content-Transfer-Encoding: quoted-printable\n\n" TITLES
				   "a 3 10 9=\n0 1.5 5 1.25\nb [3]\n"
				   "--b\nContent-Type: message/rfc822\n\nSubject: y\n\nc [3]\n"
				   "--b\nContent-Transfer-Encoding: base64\n\nCgpkIFszXQo=\n"
				   "--b--\n\ne [3]\n"),
			   "row !11 !17 !21 !24");
}

/* Each run's settings, with | between runs; or else the error. */
static char *runs_of(const char *command)
{
	AUTO_STRV struct strv shown = { 0 };
	struct variants runs = { 0 };
	struct error err;
	int result;

	shell(command);
	result = postmark_read_script("f", &runs, &err);
	for (size_t i = 0; i < runs.count; i++) {
		strv_take(&shown, strv_join(&runs.items[i], " "));
		strv_free(&runs.items[i]);
	}
	free(runs.items);
	return result ? xstrdup(err.text) : strv_join(&shown, "|");
}

TEST(postmark_files_in_any_case_and_with_paths_that_hold_an_equals_sign)
{
	assert_taken_equal(
		runs_of("printf 'SET LOCATION /a=b\\r\\nSet Number=5 # location\\r\\n' >f"),
		"number=5 location=/a=b");
	assert_taken_equal(runs_of("echo set location=/a >a=b; echo LOAD a=b >f"), "location=/a");
	assert_taken_equal(runs_of("printf 'set location +a 2\\nset location +b\\nrun\\n"
				   "set location -a\\nrun\\nset location c\\nrun' >f"),
			   "location=a 2 b 1|location=b|location=c");
}

TEST(postmark_files_are_refused_past_each_limit)
{
	assert_taken_equal(runs_of("mkfifo p; echo load p >f"), "f:1: p is not a file");
	assert_taken_equal(runs_of("yes run | head -n 257 >f"),
			   "f:257: there are more than 256 runs");
	assert_taken_equal(runs_of("printf 'set location %04096d' 0 >f"),
			   "f:1: the line is longer than 4096 bytes");
	assert_taken_equal(runs_of("yes '' | head -n 999 >g; yes load g | head -n 101 >f"),
			   "f:101: there are more than 100000 lines, with those of loaded files");
}

TEST(a_kernel_configuration_is_made_plain_or_refused_by_line)
{
	static const char *const misspelled[] = { "CONFIG_B = y", "config_b=y", "CONFIG_B= y",
						  "CONFIG_B" };
	AUTO_STRV struct strv lines = { 0 };
	struct error err;

	shell("printf ' CONFIG_A=\"a = b\" \\r\\n\\r\\n# CONFIG_B is not set\\r\\nCONFIG_C=' | "
	      "iconv -t utf-16 >f");
	assert_succeeds(config_read("f", &lines, &err));
	assert_taken_equal(strv_join(&lines, "|"),
			   "CONFIG_A=\"a = b\"|# CONFIG_B is not set|CONFIG_C=");
	for (size_t i = 0; i < COUNT_OF(misspelled); i++) {
		AUTO_FREE char *command = xprintf("printf 'CONFIG_A=y\\n%s\\n' >f", misspelled[i]);

		shell(command);
		assert_fails_with(config_read("f", &lines, &err), "f:2: Kconfig would pass");
	}
}

/* Frees `text`. */
static char *plan_error(char *text)
{
	AUTO_FREE char *owned = text;
	AUTO_PLANFILE struct planfile file = { 0 };
	struct error err;

	shell("rm -f f");
	assert_succeeds(file_create("f", owned, &err));
	return xstrdup(planfile_read(&file, "f", "", &err) ? err.text : "");
}

TEST(a_plan_is_refused_past_each_limit)
{
	AUTO_FREE char *wide = repeated("command = ", "x", 65526, "\n");

	assert_taken_equal(plan_error(repeated("runs = 1\n", "[@]\n", 1000, "")), "");
	assert_taken_equal(plan_error(repeated("runs = 1\n", "[@]\n", 1001, "")),
			   "f:1002: there are more than 1000 sections");
	assert_taken_equal(plan_error(repeated("", "tag = @\n", 501, "")),
			   "f:501: there are more than 500 keys in a section");
	assert_taken_equal(plan_error(xprintf(" %s", wide)),
			   "f:1: the line is longer than 65536 bytes");
	assert_taken_equal(
		plan_error(repeated(wide, "[@]\n", 1000, "")),
		"f:129: with the shared keys in every section, the plan is larger than 8M");
}

TEST(a_plan_sets_a_parameter_once_in_a_section)
{
	assert_taken_equal(plan_error(xstrdup("io_load.size = 1G\nset = IO-load.size=2G\n")),
			   "f:2: this parameter is given already, in line 1");
	assert_taken_equal(plan_error(xstrdup("a.b = 1\na.bc = 1\n[x]\na.b = 2\n")), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_cut_at_any_byte_loses_that_record_alone),
		cmocka_unit_test(zeros_after_a_crash_cost_no_more_than_a_cut),
		cmocka_unit_test(a_cut_file_joined_to_another_loses_only_the_cut_record),
		cmocka_unit_test(what_could_be_read_two_ways_is_named_by_its_line),
		cmocka_unit_test(a_header_may_have_no_gap_in_its_lists),
		scratch_test(lines_keep_their_numbers_however_they_end),
		scratch_test(a_character_or_a_line_end_may_lie_across_two_reads),
		cmocka_unit_test(a_header_is_read_up_to_each_limit_and_refused_past_it),
		cmocka_unit_test(a_report_is_refused_past_each_limit),
		cmocka_unit_test(warnings_end_after_a_thousand),
		cmocka_unit_test(a_mailbox_may_be_long_and_deep),
		cmocka_unit_test(a_damaged_row_of_a_mail_is_named_by_its_line_in_the_file),
		scratch_test(postmark_files_in_any_case_and_with_paths_that_hold_an_equals_sign),
		scratch_test(postmark_files_are_refused_past_each_limit),
		scratch_test(a_kernel_configuration_is_made_plain_or_refused_by_line),
		scratch_test(a_plan_is_refused_past_each_limit),
		scratch_test(a_plan_sets_a_parameter_once_in_a_section),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
