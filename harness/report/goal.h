/* The answer to --goal: which settings meet it, which gives the load most, and how to apply it. */
#pragma once

#include "harness/report/document.h"
#include "harness/report/report.h"

/* Puts the goal of "contest report --goal" in place of the runs' own. With NULL, checks those. */
int goal_apply(struct summary *summary, const char *text, struct error *err);
/* Adds the answers as whole sentences. The default goal has one only if a remedy was varied. */
void add_goal_findings(const struct report *report, struct strv *sentences);
/* Adds to a load's main table how each row meets a goal that was given. */
void add_goal_columns(const struct block *block, struct text_table *table, struct strv *legend);
/* Adds the commands that apply the best setting under one load. */
void add_goal(const struct block *block, struct section *section);
