/*
 * Finding out which files of a tree a build opens, and cutting the tree down to them.
 * The map `opened` starts empty, and holds what was done to each absolute path.
 */
#pragma once

#include "lib/util/map.h"
#include "lib/util/program.h"

/*
 * Runs the program to its end, which must be exit status 0, and adds what it and its children
 * open in the directories that lie under `root` at its start.
 */
int opened_by(struct map *opened, const char *root, const struct invocation *call,
	      struct error *err);
/*
 * Moves `from` to `to`, with only the files that were opened and not created, the links that still
 * lead somewhere, and the directories that hold any of those or that a file was created in.
 */
int opened_move(const struct map *opened, const char *from, const char *to, struct error *err);
