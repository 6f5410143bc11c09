/*
 * Names for a run's directories and cgroups that say whose they are, so that what a dead run has
 * left can be told from a live run's things and from the user's: contest-PID-START RANDOM CHECK.
 * The check covers the machine and the namespaces in which the process id and its start hold.
 */
#pragma once

#include "lib/util/base.h"

enum owner {
	OWNER_NONE, /* it is no such name, or it was made on another machine or in a container */
	OWNER_LIVE,
	OWNER_DEAD,
};

char *owner_new_name(void);
/* Whose the name is. It may have a dot before it, and a suffix that starts with a hyphen. */
enum owner owner_of(const char *name);
/* Only cgroups get a suffix. A directory with one was renamed by someone who wants it. */
bool owner_name_has_suffix(const char *name);
