/* What the user asked for, still as text. Nothing in it has been checked. */
#pragma once

#include "lib/util/strv.h"

struct request {
	struct strv words; /* all the options as they were given, to suggest a better command */

	struct strv filesystems;
	struct strv mkfs;
	struct strv disks;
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
	struct strv once;
	const char *until;
	const char *until_on;
	const char *max_time;
	bool fairness;
	bool probes;
	bool no_monitors;
	const char *seed;
	const char *timeout;
	struct strv labels;
	const char *before;
	const char *after;
	struct strv tags;

	struct strv guests;
	const char *memory;
};
