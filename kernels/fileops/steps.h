/* The 25 steps, and sets of them. */
#pragma once

#include "kernels/fileops/actions.h"

#define FILEOPS_STEPS 25

struct fileop {
	const char *key;
	const char *title; /* a "#" stands for its amount */
	const struct action *action;
	struct action_args args; /* at scale 1 */
	uint32_t needs; /* the number of an earlier step, or 0 if it starts on an empty directory */
};

/* Steps are numbered from 1. */
const struct fileop *fileop_numbered(uint32_t number);
uint64_t fileop_amount(const struct fileop *step, double scale);
/* "1 create 30000 files". */
char *fileop_title(uint32_t number, double scale);

static inline bool fileops_has(uint32_t set, uint32_t number)
{
	return set >> number & 1;
}

/* "all", or numbers, ranges and keys such as "1-3,unzip,22". */
int fileops_parse_set(const char *text, uint32_t *set, struct error *err);
char *fileops_set_text(uint32_t set);
/* Adds the steps that these need. */
uint32_t fileops_with_needs(uint32_t set);
