#include "lib/workload/metric.h"

#include "lib/util/text.h"

static const char *const statistics[] = { "mean", "median", "maximum", NULL };

#define METRIC(name, type) MEMBER(struct metric, name, type)
static const struct field metric_members[] = {
	{ METRIC(key, FIELD_TEXT) },
	{ METRIC(title, FIELD_TEXT) },
	{ METRIC(of, FIELD_TEXT) },
	{ METRIC(per, FIELD_TEXT) },
	{ METRIC(scale, FIELD_NUMBER) },
	{ METRIC(statistic, FIELD_CHOICE), WRITE_EMPTY, .choices = statistics },
	{ METRIC(decimals, FIELD_WHOLE), WRITE_EMPTY },
	{ METRIC(whole, FIELD_FLAG) },
	{ METRIC(leads, FIELD_FLAG), OMIT_NONE },
	{ METRIC(most, FIELD_NUMBER), OMIT_NONE },
	{ METRIC(exceeded_if, FIELD_TEXT), OMIT_NONE },
	{ METRIC(least, FIELD_NUMBER), OMIT_NONE },
	{ METRIC(mark, FIELD_TEXT), OMIT_NONE },
	{ METRIC(explanation, FIELD_TEXT), OMIT_NONE },
};
static const struct schema metric_schema = SCHEMA_OF(struct metric, metric_members);

static const char *const view_shapes[] = { "rows", "columns", "ratios", NULL };

static const struct field view_members[] = {
	{ MEMBER(struct view, title, FIELD_TEXT), WRITE_EMPTY },
	{ MEMBER(struct view, shape, FIELD_CHOICE), WRITE_EMPTY, .choices = view_shapes },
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
