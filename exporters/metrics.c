#include "exporters/metrics.h"

#include <inttypes.h>
#include <math.h>

#include "common/text.h"
#include "exporters/json.h"

struct printer {
	FILE *out;
	const struct metric *metric;
	bool introduced;
};

static void print_escaped(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\' || *text == '\n')
			putc('\\', out);
		putc(*text == '\n' ? 'n' : *text, out);
	}
}

static bool is_whole(double value)
{
	return fabs(value) < 0x1p63 && value == floor(value);
}

static void print_metric(void *context, const struct metric *metric)
{
	struct printer *printer = context;

	printer->metric = metric;
	printer->introduced = false;
}

static void print_series(void *context, const struct series *series)
{
	struct printer *printer = context;
	const struct metric *metric = printer->metric;
	FILE *out = printer->out;

	if (!printer->introduced)
		fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", metric->name, metric->help,
			metric->name, metric->type);
	printer->introduced = true;
	fprintf(out, "%s%s", metric->name, series->suffix);
	for (const struct label *label = series->labels; label->name; label++) {
		fprintf(out, "%c%s=\"", label == series->labels ? '{' : ',', label->name);
		print_escaped(out, label->value);
		fputs(label[1].name ? "\"" : "\"}", out);
	}
	if (is_whole(series->value))
		fprintf(out, " %" PRId64 "\n", (int64_t)series->value);
	else
		fprintf(out, " %.15g\n", series->value);
}

void metrics_print(FILE *out, const struct metric_source *source)
{
	struct printer printer = { .out = out };

	metrics_visit(source, &(struct metric_visitor){ print_metric, print_series, &printer });
}

struct builder {
	struct json_object *list;
	const struct metric *metric;
};

static void put_metric(void *context, const struct metric *metric)
{
	struct builder *builder = context;

	builder->metric = metric;
}

static void put_series(void *context, const struct series *series)
{
	const struct builder *builder = context;
	struct json_object *object = must(json_object_new_object());
	struct json_object *labels;
	char name[128];

	TEXT_FORMAT(name, "%s%s", builder->metric->name, series->suffix);
	json_put_text(object, "name", name);
	json_put_text(object, "type", builder->metric->type);
	labels = json_put_object(object, "labels");
	for (const struct label *label = series->labels; label->name; label++)
		json_put_text(labels, label->name, label->value);
	json_put_real(object, "value", series->value, is_whole(series->value) ? 0 : 6);
	json_object_array_add(builder->list, object);
}

struct json_object *metrics_to_json(const struct metric_source *source)
{
	struct json_object *object = must(json_object_new_object());
	struct builder builder = { 0 };

	json_put_integer(object, "schema", 1);
	json_put_text(object, "host", source->report->head.host);
	builder.list = json_put_array(object, "metrics");
	metrics_visit(source, &(struct metric_visitor){ put_metric, put_series, &builder });
	return object;
}
