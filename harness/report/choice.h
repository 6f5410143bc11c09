/* Carries --rename, --reference, --rows and --show-loads out on a summary, for every format. */
#pragma once

#include "harness/report/pattern.h"
#include "harness/report/report.h"

/* Taken before identities are hidden, so that a real host or path still picks its rows. */
struct choice_names {
	struct candidates rows;
	struct candidates loads;
};

#define AUTO_CHOICE_NAMES __attribute__((cleanup(choice_names_free)))

struct choice_names choice_names_of(const struct report_request *request,
				    const struct summary *summary);
void choice_names_free(struct choice_names *names);
int choice_apply(const struct report_request *request, struct choice_names *names,
		 struct summary *summary, struct error *err);
