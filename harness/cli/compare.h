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
};

enum status compare_carry_out(const struct compare_request *request, const struct strv *paths);
