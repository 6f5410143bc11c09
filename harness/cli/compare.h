/* The part of "contest compare" that "contest ab" ends with. */
#pragma once

#include "harness/cli/commands.h"
#include "harness/stats/comparison.h"

struct compare_request {
	const char *old_choice;
	const char *new_choice;
	struct criteria criteria;
	const char *format;
	bool details;
	bool bisect;
	bool identities;
	struct strv paths;
};

enum status compare_carry_out(const struct compare_request *request);
/* Whether --bisect is given. It is sought before the parser runs, which may stop at an error. */
bool compare_starts_bisecting(int argc, char **argv);
/* To git, the status of a refusal or a failed write would mean that this commit is bad. */
enum status compare_status_for_git(enum status status);
