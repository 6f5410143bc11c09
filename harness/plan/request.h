/* What the user asked for, still as text. Nothing in it has been checked. */
#pragma once

#include "lib/strv.h"

struct request {
	struct strv words; /* all the options as they were given, to suggest a better command */

	struct strv filesystems;
	struct strv mkfs;
	struct strv dirs;
	const char *device;
	const char *other_dir;
	struct strv load_dirs;
	const char *workdir;
	const char *size;
	bool wipe;
	bool remake;
	bool keep;

	const char *job;
	const char *command;
	const char *load_command;
	struct strv loads;
	struct strv settings;

	const char *cache;
	const char *warmup;
	const char *make_jobs;
	const char *cpus;
	const char *runs;
	const char *until;
	const char *until_on;
	const char *max_time;
	bool fairness;
	bool probes;
	bool no_monitors;
	const char *seed;
	const char *timeout;
	struct strv labels;

	struct strv guests;
	const char *memory;
};

static inline void request_free(struct request *request)
{
	strv_free(&request->words);
	strv_free(&request->filesystems);
	strv_free(&request->mkfs);
	strv_free(&request->dirs);
	strv_free(&request->load_dirs);
	strv_free(&request->loads);
	strv_free(&request->settings);
	strv_free(&request->labels);
	strv_free(&request->guests);
}
