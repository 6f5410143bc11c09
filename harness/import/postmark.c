/* PostMark's verbose and terse reports, as it prints them and as mails carry them. */
#include "harness/import/readers.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/jobs.h"
#include "kernels/postmark/settings.h"
#include "lib/util/text.h"

#define MOST_REPORT_LINES 48
#define LONGEST_LINE 1000
#define LONGEST_LABEL 60
#define TERSE_FIELDS 13
/* Of the job's tables, a report has the rates of operations and of bytes, but no latencies. */
#define REPORTED_VIEWS 2
#define FEWEST_SOUND_SECONDS 10
#define NUMBER "([0-9]+(?:\\.[0-9]+)?)"
#define RATE "\\(" NUMBER " per second\\) ?"
#define DATA NUMBER " (bytes|kilobytes|megabytes|gigabytes) "

/* The figures of a report in either layout, numbered as the groups of VERBOSE_REPORT. */
enum figure {
	SECONDS = 1,
	TRANSACTIONS_S,
	TRANSACTION_RATE,
	CREATED,
	CREATED_ALONE,
	CREATION_RATE,
	CREATED_MIXED,
	READ,
	APPENDED,
	DELETED,
	DELETED_ALONE,
	DELETION_RATE,
	DELETED_MIXED,
	DATA_READ,
	DATA_WRITTEN = DATA_READ + 2,
	TRANSACTIONS = DATA_WRITTEN + 2, /* no report states it, so it has no group */
	FIGURES,
};

#define ASIDE "\\([^)]*\\) ?"
#define PROGRESS                                                               \
	"[-=_*~ ]*|Time:|run( \\S*[./]\\S*)?|quit|show|set .*|.*\\.\\. ?Done|" \
	"PostMark v[0-9].*|Reading configuration .*"
/* What the command "show" prints. */
#define SHOWN                                                                                  \
	"Current configuration is:|The base number of files .*|Transactions: [0-9]+|"          \
	"Files .* in size|Working director.*|.*\\(weight=[0-9]+\\)|.* subdirectories will be " \
	"used|"                                                                                \
	"(Block sizes|Biases) are:.*|.*using Unix buffered .*|Random number .*|Report format .*"
/* An attribution or a mail's header. */
#define ABOUT_PEOPLE ".* wrote:?|(From|To|Cc|Date):.*|.*\\w@[-\\w]+[.: ].*"
/* A shell's prompt, or a command whose prompt was taken for quoting. */
#define TYPED                                                                                    \
	"(.*([$#❯]|\\D%|[\\w/~]>)|[%➜])( .*)?|(sudo )?(cd|cat|mount|umount|mkfs\\S*) .*/.*|" \
	"(sudo |time )?(\\S*[/$#%>])?postmark( ?<.*| \\S*[./].*)?"
/* A line that cannot be the name of a row. */
#define NO_HEADING "^(" PROGRESS "|" SHOWN "|" ABOUT_PEOPLE "|" TYPED ")$"
#define OWN_HEADING "^On (.*), ([a-z_+]+)(?: \\((.*)\\))?: mean of ([0-9]{1,9}) runs?(?:; (.*))?$"
#define VERBOSE_START "^(Time: ?)?[0-9.]+ +seconds +total"
#define VERBOSE_REPORT                                                                          \
	"^(?:Time: ?)?" NUMBER " seconds total " NUMBER " seconds of transactions " RATE        \
	"(?:Files: ?)?" NUMBER " created " ASIDE "Creation alone: " NUMBER " files " RATE       \
	"Mixed with transactions: " NUMBER " files " ASIDE NUMBER " read " ASIDE NUMBER         \
	" appended " ASIDE NUMBER " deleted " ASIDE "Deletion alone: " NUMBER " files " RATE    \
	"Mixed with transactions: " NUMBER " files " ASIDE "(?:Data: ?" DATA "read " ASIDE DATA \
	"written " ASIDE ")?"
#define SAYS_FILES "[0-9]k? +files|files *[:=] *[0-9]|number[ =:]+[0-9]"
#define SAYS_TRANSACTIONS "[0-9]k? +transactions|transactions[ =:]+[0-9]"
#define COUNT "[0-9]+(,[0-9]{3}(?![0-9]))*k?"

/* How a "set" command or "show" states a parameter: one or two values, each with any unit. */
#define AMOUNT "(-?[0-9.]+) ?(bytes|kilobytes|megabytes)?"
static const char *const statements[POSTMARK_PARAMS] = {
	[POSTMARK_SIZE] =
		"^(?:set size|Files range between|Files are) " AMOUNT "(?: ?(?:and )?" AMOUNT ")?",
	[POSTMARK_SEED] = "^(?:set|Random number generator) seed (?:is )?" AMOUNT,
	[POSTMARK_SUBDIRECTORIES] = "^(?:set subdirectories |(?=.* subdirectories will))" AMOUNT,
	[POSTMARK_READ] = "^(?:set read |Block sizes are: read=)" AMOUNT,
	[POSTMARK_WRITE] = "^(?:set write |Block sizes .* write=)" AMOUNT,
	[POSTMARK_BUFFERING] =
		"^(?:set buffering |(?=.*using Unix buffered))(true|false|not|using)",
	[POSTMARK_BIAS_READ] = "^(?:set bias read |Biases are: read/append=)" AMOUNT,
	[POSTMARK_BIAS_CREATE] = "^(?:set bias create |Biases .*/delete=)" AMOUNT,
};

/* Interned, and NULL where nothing states one. */
struct stated {
	const char *values[POSTMARK_PARAMS];
};

struct scanner {
	struct posted_runs *runs;
	struct text_lines *lines;
	size_t at;
	/* Interned: the line above, and the last ones that gave each number, or all parameters. */
	const char *heading;
	const char *claims[2];
	const char *job_params;
	struct stated stated;
	/* The settings at each "run" of the last commands, for the following reports in turn. */
	struct stated *queue;
	size_t queue_count;
	size_t reports;
};

/* Returns a line with single spaces, and without its quoting. */
static char *line_at(const struct scanner *scanner, size_t index)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_FREE char *text =
		must(strndup(prose_unquoted(scanner->lines->items[index].text), LONGEST_LINE));

	text_replace(&text, text_utf8(text));
	strv_split(&words, text, " \t");
	return strv_join(&words, " ");
}

/* `pattern` is a literal, and is compiled only once. `match` may be NULL. */
static bool matches(const char *pattern, const char *text, GMatchInfo **match)
{
	static struct map indexes; /* by the pattern's address */
	static GRegex **compiled;
	static size_t count;
	const size_t index = map_number(&indexes, &pattern, sizeof(pattern));

	if (index >= count)
		*ARRAY_PUSH(compiled, count) =
			must(g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
	return g_regex_match(compiled[index], text, 0, match);
}

static const char *group_of(const GMatchInfo *match, int group)
{
	return text_intern_taken(g_match_info_fetch(match, group));
}

/* Early versions had 1,000 kilobytes to a megabyte. Only contest's own report says which it is. */
static double in_bytes(const struct scanner *scanner, double amount, const char *unit)
{
	if (*unit == 'm' && strstr(scanner->job_params, "generator=legacy"))
		return amount * 1024000;
	return amount * pow(1024, *unit == 'b' ? 0 : *unit == 'k' ? 1 : *unit == 'm' ? 2 : 3);
}

/* A mailer may have wrapped any line, so they are read as one. Returns how many it takes up. */
static size_t read_verbose(const struct scanner *scanner, double *values)
{
	g_autoptr(GString) text = g_string_new("");
	g_autoptr(GMatchInfo) match = NULL;
	size_t ends[MOST_REPORT_LINES];
	size_t count = 0;
	size_t used = 1;
	int end;

	for (; count < MOST_REPORT_LINES && scanner->at + count < scanner->lines->count; count++) {
		AUTO_FREE char *line = line_at(scanner, scanner->at + count);

		g_string_append_printf(text, "%s%s", line, *line ? " " : "");
		ends[count] = text->len;
	}
	if (!matches(VERBOSE_REPORT, text->str, &match))
		return 0;
	for (int i = 1; i < TRANSACTIONS; i++)
		values[i] = *group_of(match, i) ? strtod(group_of(match, i), NULL) : NAN;
	values[DATA_READ] = in_bytes(scanner, values[DATA_READ], group_of(match, DATA_READ + 1));
	values[DATA_WRITTEN] =
		in_bytes(scanner, values[DATA_WRITTEN], group_of(match, DATA_WRITTEN + 1));
	/* PostMark counts no append to a largest file, and no create in a full table. */
	values[TRANSACTIONS] = fmax(values[READ] + values[APPENDED],
				    values[CREATED_MIXED] + values[DELETED_MIXED]);
	g_match_info_fetch_pos(match, 0, NULL, &end);
	while (used < count && ends[used - 1] < (size_t)end)
		used++;
	return used;
}

struct rounded {
	double value;
	double error;
};

/* PostMark works its rates out from whole seconds, which are thus exact. */
static struct rounded rounded_of(const char *word)
{
	const char *point = strchr(word, '.');

	return (struct rounded){ strtod(word, NULL),
				 point ? 0.5 * pow(10, -(double)strlen(point + 1)) : 0 };
}

static struct rounded product_of(struct rounded a, struct rounded b)
{
	return (struct rounded){ a.value * b.value, a.value * b.error + b.value * a.error };
}

/* The roundest number within the count's error. */
static double count_of(struct rounded count)
{
	for (int digits = 9; digits > 0; digits--) {
		const double step = pow(10, digits);

		if (count.value >= step / 2 && fabs(remainder(count.value, step)) <= count.error)
			return round(count.value / step) * step;
	}
	return round(count.value);
}

/* A terse report has only seconds and rates, in the verbose order. It deletes all it creates. */
static bool parse_terse(const char *text, double *values)
{
	static const struct {
		enum figure figure;
		size_t rate;
		size_t seconds;
	} counts[] = { { CREATED, 3, 0 },      { READ, 6, 1 },		 { APPENDED, 7, 1 },
		       { DELETED, 8, 0 },      { DELETED_MIXED, 10, 1 }, { DATA_READ, 11, 0 },
		       { DATA_WRITTEN, 12, 0 } };
	AUTO_STRV struct strv words = { 0 };
	struct rounded fields[TERSE_FIELDS];
	struct rounded created;
	struct rounded mixed;

	strv_split(&words, text, " ");
	if (words.count != TERSE_FIELDS || text[strspn(text, "0123456789. ")] ||
	    !text_is(words.items[3], words.items[8]))
		return false;
	for (size_t i = 0; i < TERSE_FIELDS; i++)
		fields[i] = rounded_of(words.items[i]);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		values[counts[i].figure] =
			round(fields[counts[i].rate].value * fields[counts[i].seconds].value);
	created = product_of(fields[3], fields[0]);
	mixed = product_of(fields[5], fields[1]);
	values[CREATED_ALONE] = count_of(
		(struct rounded){ created.value - mixed.value, created.error + mixed.error });
	values[TRANSACTIONS] = count_of(product_of(fields[2], fields[1]));
	values[SECONDS] = fields[0].value;
	values[TRANSACTIONS_S] = fields[1].value;
	values[CREATION_RATE] = fields[4].value;
	values[DELETED_ALONE] = values[DELETED] - values[DELETED_MIXED];
	values[DELETION_RATE] = fields[9].value;
	return values[TRANSACTIONS_S] <= values[SECONDS] && values[CREATED_ALONE] > 0 &&
	       values[TRANSACTIONS] > 0;
}

/* Returns how many lines it takes up. */
static size_t read_terse(struct scanner *scanner, const char *line, double *values)
{
	const char *colon = strrchr(line, ':');
	AUTO_FREE char *joined = NULL;

	if (colon && parse_terse(colon + 1, values)) {
		const char *name = intern_printf("%.*s", (int)(colon - line), line);

		scanner->heading = matches(NO_HEADING, name, NULL) ? scanner->heading : name;
		return 1;
	}
	if (parse_terse(line, values))
		return 1;
	if (!g_ascii_isdigit(*line) || scanner->at + 1 == scanner->lines->count)
		return 0;
	joined = line_at(scanner, scanner->at + 1);
	text_replace(&joined, xprintf("%s %s", line, joined));
	return parse_terse(joined, values) ? 2 : 0;
}

/* Adds the figures under the names that contest's own job gives them. */
static void add_figures(struct posted_row *row, const double *values)
{
	const struct posted_figure figures[] = {
		{ "wall_ns", 1e9 * values[SECONDS] },
		{ "creation.wall_ns", 1e9 * values[CREATED_ALONE] / values[CREATION_RATE] },
		{ "transactions.wall_ns", 1e9 * values[TRANSACTIONS_S] },
		{ "deletion.wall_ns", 1e9 * values[DELETED_ALONE] / values[DELETION_RATE] },
		{ "transactions", values[TRANSACTIONS] },
		{ "created", values[CREATED] },
		{ "created_alone", values[CREATED_ALONE] },
		{ "read", values[READ] },
		{ "appended", values[APPENDED] },
		{ "deleted", values[DELETED] },
		{ "deleted_alone", values[DELETED_ALONE] },
		{ "read_bytes", round(values[DATA_READ]) },
		{ "written_bytes", round(values[DATA_WRITTEN]) },
	};

	row->figures[POSTED_TIME] = values[SECONDS];
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		posted_add_figure(row, figures[i].name, figures[i].value);
}

/* A line that names several sizes contradicts none of them. */
static bool contradicts(const char *claim, double count)
{
	g_autoptr(GMatchInfo) match = NULL;

	matches(COUNT, claim, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autoptr(GString) digits = g_string_new(group_of(match, 0));
		const double unit = g_ascii_isdigit(digits->str[digits->len - 1]) ? 1 : 1000;

		g_string_replace(digits, ",", "", 0);
		if (unit * strtod(digits->str, NULL) == count)
			return false;
	}
	return *claim;
}

/* The line above a report names its row. In contest's own reports it names the load too. */
static void take_heading(const struct scanner *scanner, struct posted_row *row,
			 struct posted_work *work, struct strv *remarks)
{
	const char *heading = scanner->heading;
	g_autoptr(GMatchInfo) match = NULL;
	const glong length = g_utf8_strlen(heading, -1) - text_ends(heading, ":");

	row->label = *heading ? text_intern_taken(
					g_utf8_substring(heading, 0, MIN(length, LONGEST_LABEL))) :
				"unknown";
	if (!matches(OWN_HEADING, heading, &match))
		return;
	row->label = group_of(match, 1);
	row->of_filesystem = true;
	work->load = group_of(match, 2);
	work->load_details = group_of(match, 3);
	row->runs = (uint32_t)strtoul(group_of(match, 4), NULL, 10);
	if (*group_of(match, 5))
		strv_add(remarks, group_of(match, 5));
}

/* The parameters of the next report: its own counts, and whatever the text above it has set. */
static const char *params_of(struct scanner *scanner, const double *values)
{
	const struct stated *stated =
		scanner->queue_count ? &scanner->queue[scanner->reports % scanner->queue_count] :
				       &scanner->stated;
	AUTO_STRV struct strv params = { 0 };

	strv_addf(&params, "%s, number=%.0f, transactions=%.0f", scanner->job_params,
		  values[CREATED_ALONE], values[TRANSACTIONS]);
	for (size_t i = 0; i < POSTMARK_PARAMS; i++)
		if (stated->values[i])
			strv_addf(&params, "%s=%s", postmark_params[i].name, stated->values[i]);
	scanner->reports++;
	return intern_join(&params, ", ");
}

static int add_row(struct scanner *scanner, const double *values, struct error *err)
{
	struct posted_row row = posted_blank_row();
	struct posted_work work = { .job = postmark_job.work.name,
				    .job_params = params_of(scanner, values),
				    .load = BASELINE_LOAD,
				    .load_details = "" };
	AUTO_STRV struct strv remarks = { 0 };
	struct workload_record *job;
	struct run *run;

	take_heading(scanner, &row, &work, &remarks);
	if (contradicts(scanner->claims[0], values[CREATED_ALONE]))
		strv_addf(&remarks, "it counts %.0f files, unlike its heading",
			  values[CREATED_ALONE]);
	if (contradicts(scanner->claims[1], values[TRANSACTIONS]))
		strv_addf(&remarks, "it counts %.0f transactions, unlike its heading",
			  values[TRANSACTIONS]);
	if (values[TRANSACTIONS_S] < FEWEST_SOUND_SECONDS &&
	    values[TRANSACTIONS_S] == floor(values[TRANSACTIONS_S]))
		strv_add(&remarks, "rough, as its seconds are whole");
	/* What a row's own name says holds for no other. */
	for (size_t i = 0; i < COUNT_OF(scanner->claims); i++)
		if (scanner->claims[i] == scanner->heading)
			scanner->claims[i] = "";
	row.remark = intern_join(&remarks, "; ");
	add_figures(&row, values);
	run = posted_runs_add(scanner->runs, &work, row, err);
	if (!run)
		return -1;
	job = &run->header.plan.job;
	for (size_t i = job->view_count; i < REPORTED_VIEWS; i++)
		*ARRAY_PUSH(job->views, job->view_count) = posted_view_of(work.job, i);
	return 0;
}

/* "show" rounds 10000 bytes to 9.77 kilobytes. */
static double amount_of(const struct scanner *scanner, const GMatchInfo *match, int group)
{
	const struct rounded amount = rounded_of(group_of(match, group));
	const double unit =
		*group_of(match, group + 1) ? in_bytes(scanner, 1, group_of(match, group + 1)) : 1;

	return amount.value == floor(amount.value) ?
		       amount.value * unit :
		       count_of((struct rounded){ amount.value * unit, amount.error * unit });
}

/* Returns a setting as contest's own job spells it, so that the rows can share its table. */
static const char *stated_value(const struct scanner *scanner, size_t param,
				const GMatchInfo *match)
{
	const double low = amount_of(scanner, match, 1);
	const char *text = intern_printf("%.0f", low);
	struct param_value value = { 0 };

	if (param == POSTMARK_SIZE)
		return intern_printf("%s-%.0f", text, fmax(low, amount_of(scanner, match, 3)));
	if (param == POSTMARK_BUFFERING)
		return text_names_any(group_of(match, 1), "true using") ? "true" : "false";
	return param_parse(&postmark_params[param], text, &value, IGNORED_ERROR) ? text :
										   value.text;
}

static void take_command(struct scanner *scanner, const char *line)
{
	const bool run = text_names(line, "run") || text_starts(line, "run ");
	const bool restart = text_names(line, "quit") || text_starts(line, "PostMark v");
	bool fresh = run;
	bool any = false;

	for (size_t i = 0; i < POSTMARK_PARAMS; i++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (statements[i] && matches(statements[i], line, &match)) {
			scanner->stated.values[i] = stated_value(scanner, i, match);
			fresh = true;
		}
		any = any || scanner->stated.values[i];
	}
	if (fresh && scanner->reports)
		scanner->queue_count = scanner->reports = 0;
	/* Settings that lack a "run" hold for the next start of PostMark. */
	if (run || (restart && any && !scanner->queue_count))
		*ARRAY_PUSH(scanner->queue, scanner->queue_count) = scanner->stated;
	if (restart)
		scanner->stated = (struct stated){ 0 };
}

static void take_prose(struct scanner *scanner, const char *line)
{
	static const char lead[] = "Job: postmark (";

	if (!*line)
		return;
	if (text_starts(line, lead)) {
		scanner->job_params = text_before(line + strlen(lead), ")");
		scanner->claims[0] = scanner->claims[1] = "";
		scanner->stated = (struct stated){ 0 };
		scanner->queue_count = 0;
	}
	if (matches(SAYS_FILES, line, NULL))
		scanner->claims[0] = text_intern(line);
	if (matches(SAYS_TRANSACTIONS, line, NULL))
		scanner->claims[1] = text_intern(line);
	if (matches(NO_HEADING, line, NULL))
		take_command(scanner, line);
	else
		scanner->heading = text_intern(line);
}

static int scan(struct scanner *scanner, struct error *err)
{
	for (; scanner->at < scanner->lines->count; scanner->at++) {
		AUTO_FREE char *line = line_at(scanner, scanner->at);
		const size_t number = scanner->lines->items[scanner->at].number;
		const bool verbose = matches(VERBOSE_START, line, NULL);
		double values[FIGURES] = { 0 };
		const size_t used =
			verbose ? read_verbose(scanner, values) : read_terse(scanner, line, values);

		if (used && values[SECONDS] > 0) {
			if (add_row(scanner, values, err))
				return fail_within(err, "%s:%zu", scanner->runs->name, number);
		} else if (verbose) {
			results_warn(
				scanner->runs->results, scanner->runs->name, number,
				"this report of PostMark lacks some of its lines, and is left out");
		} else {
			take_prose(scanner, line);
		}
		for (size_t i = 0; i < used; i++)
			*scanner->lines->items[scanner->at + i].text = '\0';
	}
	return 0;
}

int postmark_take_reports(struct posted_runs *runs, struct text_lines *lines, struct error *err)
{
	struct scanner scanner = {
		.runs = runs, .lines = lines, .heading = "", .claims = { "", "" }, .job_params = ""
	};
	const int result = scan(&scanner, err);

	free(scanner.queue);
	posted_runs_end(runs, true);
	return result;
}
