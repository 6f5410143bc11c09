#include "lib/workload/metric.h"

const char *const statistic_names[STATISTICS] = {
	[STATISTIC_MEAN] = "mean",
	[STATISTIC_MEDIAN] = "median",
	[STATISTIC_MAXIMUM] = "maximum",
};

const char *const view_shape_names[VIEW_SHAPES] = {
	[VIEW_ROW_PER_TARGET] = "rows",
	[VIEW_COLUMN_PER_TARGET] = "columns",
	[VIEW_AGAINST_REFERENCE] = "ratios",
};

json_t *view_add(json_t *views, const char *title, enum view_shape shape)
{
	json_t *view = append_object(views);

	put_text(view, "title", title);
	put_text(view, "shape", view_shape_names[shape]);
	put_array(view, "metrics");
	return view;
}

void view_add_metric(json_t *view, const struct metric *metric)
{
	json_t *object = append_object(json_object_get(view, "metrics"));

	put_text(object, "key", metric->key);
	put_text(object, "title", metric->title);
	put_text(object, "of", metric->of);
	put_text(object, "per", metric->per);
	put_figure(object, "scale", metric->scale);
	put_text(object, "statistic", statistic_names[metric->statistic]);
	put_counter(object, "decimals", metric->decimals);
	put_flag(object, "whole", metric->whole);
	if (metric->most > 0)
		put_figure(object, "most", metric->most);
	if (metric->exceeded_if)
		put_text(object, "exceeded_if", metric->exceeded_if);
	if (metric->mark) {
		put_figure(object, "least", metric->least);
		put_text(object, "mark", metric->mark);
		put_text(object, "explanation", metric->explanation);
	}
}
