/* Finding out which files of a tree a program opens, and cutting the tree down to them. */
#pragma once

#include "lib/util/program.h"

struct opened;

#define AUTO_OPENED __attribute__((cleanup(opened_free)))

struct opened *opened_new(void);
void opened_free(struct opened **opened);

/*
 * Runs the program to its end, which must be exit status 0, and adds what it and its children
 * open in the directories that lie under `root` at its start.
 */
int opened_by(struct opened *opened, const char *root, const struct invocation *call,
	      struct error *err);
/* Adds every file that lies beside an opened one whose path ends in `suffix`. */
void opened_add_neighbours(struct opened *opened, const char *suffix);
/*
 * Moves `from` to `to`, with only the files that were opened and not created, the links that still
 * lead somewhere, and the directories that hold any of those or that a file was created in.
 */
int opened_move(const struct opened *opened, const char *from, const char *to, struct error *err);
