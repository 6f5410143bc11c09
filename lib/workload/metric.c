#include "lib/workload/metric.h"

#include "lib/util/intern.h"

static const char *const statistics[] = { "mean", "median", "maximum", NULL };

#define METRIC(name, type) MEMBER(struct metric, name, type)
static const struct member metric_members[] = {
	{ METRIC(key, MEMBER_TEXT) },
	{ METRIC(title, MEMBER_TEXT) },
	{ METRIC(of, MEMBER_TEXT) },
	{ METRIC(per, MEMBER_TEXT) },
	{ METRIC(scale, MEMBER_NUMBER) },
	{ METRIC(statistic, MEMBER_CHOICE), WRITE_EMPTY, .choices = statistics },
	{ METRIC(decimals, MEMBER_WHOLE), WRITE_EMPTY },
	{ METRIC(whole, MEMBER_FLAG) },
	{ METRIC(leads, MEMBER_FLAG), OMIT_NONE },
	{ METRIC(most, MEMBER_NUMBER), OMIT_NONE },
	{ METRIC(exceeded_if, MEMBER_TEXT), OMIT_NONE },
	{ METRIC(least, MEMBER_NUMBER), OMIT_NONE },
	{ METRIC(mark, MEMBER_TEXT), OMIT_NONE },
	{ METRIC(explanation, MEMBER_TEXT), OMIT_NONE },
};
static const struct schema metric_schema = SCHEMA_OF(struct metric, metric_members);

static const char *const view_shapes[] = { "rows", "columns", "ratios", NULL };

static const struct member view_members[] = {
	{ MEMBER(struct view, title, MEMBER_TEXT), WRITE_EMPTY },
	{ MEMBER(struct view, shape, MEMBER_CHOICE), WRITE_EMPTY, .choices = view_shapes },
	{ MEMBER_LIST_OF(struct view, metrics, metric_count, metric_schema) },
};
const struct schema view_schema = SCHEMA_OF(struct view, view_members);

void view_add(struct views *views, const char *title, enum view_shape shape,
	      const struct metric *metrics, size_t count)
{
	*ARRAY_PUSH(views->items, views->count) =
		(struct view){ text_intern(title), .shape = shape };
	for (size_t i = 0; i < count; i++)
		view_add_metric(views, metrics[i]);
}

void view_add_metric(struct views *views, struct metric metric)
{
	struct view *view = &views->items[views->count - 1];

	/* Limits that do not apply stay out of the results. */
	metric.most = metric.most > 0 ? metric.most : NAN;
	metric.least = metric.mark ? metric.least : NAN;
	schema_intern_texts(&metric_schema, &metric);
	*ARRAY_PUSH(view->metrics, view->metric_count) = metric;
}

void view_add_of_phase(struct views *views, const char *phase, struct metric metric)
{
	metric.key = intern_printf("%s_%s", phase, metric.key);
	metric.of = intern_printf("%s.%s", phase, metric.of);
	view_add_metric(views, metric);
}
