/* The subcommands. Each takes its own name as argv[0], and returns the exit status. */
#pragma once

#include "harness/cli/options.h"

enum status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1, /* a sample or the machine failed */
	STATUS_REFUSED = 2, /* bad usage or input; nothing was touched */
	STATUS_REGRESSION = 3,
	/* For "git bisect run". */
	STATUS_BISECT_BAD = 1,
	STATUS_BISECT_SKIP = 125,
	STATUS_BISECT_ABORT = 128,
};

enum status command_run(int argc, char **argv);
enum status command_report(int argc, char **argv);
enum status command_compare(int argc, char **argv);
enum status command_history(int argc, char **argv);
enum status command_list(int argc, char **argv);
enum status command_ab(int argc, char **argv);
enum status command_doctor(int argc, char **argv);
enum status command_clean(int argc, char **argv);
/* Removes what dead runs have left, and says so on standard error. */
void clean_before_run(const struct strv *directories);
/* The command line of contest 0.61, which has no subcommand. */
enum status command_classic(int argc, char **argv);
/* The privacy of an option's value in a recorded command line: "--dir", or 0.61's "-t". */
enum privacy recorded_option_privacy(const char *option);
/* Whether the working directory is the top of a configured kernel tree. */
bool classic_tree_is_here(void);

static inline enum status refuse(const struct error *err)
{
	error_print(err);
	return STATUS_REFUSED;
}

#define refuse_because(...) (notice(__VA_ARGS__), STATUS_REFUSED)

/* The status for anything but PARSED_OK. */
static inline enum status status_of_parsing(enum parsed parsed, const struct error *err)
{
	return parsed == PARSED_HELP ? STATUS_DONE : refuse(err);
}
