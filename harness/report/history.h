/* What "contest history" says. */
#pragma once

#include "harness/report/columns.h"
#include "harness/report/document.h"
#include "harness/stats/history.h"

/* With `news_only`, the document has just the steps that are new, and no cell's past. */
struct document document_of_history(const struct history *history, bool news_only,
				    enum medium medium);
struct values history_point_values(const struct history *history, const struct track *track,
				   size_t point);
struct values history_step_values(const struct history *history, const struct track *track,
				  const struct level_step *step);
