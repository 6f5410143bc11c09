/* What the user asked for, still as text. Nothing in it has been checked. */
#pragma once

#include "harness/record/settings.h"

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
	bool remake; /* the default, given to take back a plan's no-remake */
	bool keep;

	const char *job;
	const char *command;
	const char *load_command;
	struct strv loads;
	struct strv settings;
	struct strv varies;

	struct settings given; /* these are parsed already */
	struct strv once;
	struct strv labels;
	const char *before;
	const char *after;
	struct strv tags;

	struct strv guests;
	const char *memory;
	const char *guest_config;
	const char *guest_args;
};
