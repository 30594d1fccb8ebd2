#include "exporters/prometheus/metrics.h"

#include <math.h>
#include <string.h>

#include "common/base/text.h"
#include "common/json/put.h"
#include "exporters/prometheus/metric_walk.h"

enum {
	CHUNK_BYTES = 16384
};

/* A scrape is some 10,000 short pieces, and a stdio call for each was most of its cost. */
struct printer {
	FILE *out;
	const struct metric *metric;
	size_t name_length; /* 0 until the metric has been introduced */
	size_t used;
	char chunk[CHUNK_BYTES];
};

static void flush(struct printer *printer)
{
	fwrite(printer->chunk, 1, printer->used, printer->out);
	printer->used = 0;
}

static inline void put_bytes(struct printer *printer, const char *bytes, size_t length)
{
	if (length > CHUNK_BYTES - printer->used) {
		flush(printer);
		fwrite(bytes, 1, length, printer->out);
		return;
	}
	memcpy(printer->chunk + printer->used, bytes, length);
	printer->used += length;
}

static inline void put_text(struct printer *printer, const char *text)
{
	put_bytes(printer, text, strlen(text));
}

static void put_escaped(struct printer *printer, const char *text)
{
	size_t used = printer->used;

	for (char next; (next = *text); text++) {
		if (used > CHUNK_BYTES - 2) {
			printer->used = used;
			flush(printer);
			used = 0;
		}
		if (next == '"' || next == '\\' || next == '\n')
			printer->chunk[used++] = '\\';
		printer->chunk[used++] = (char)(next == '\n' ? 'n' : next);
	}
	printer->used = used;
}

static bool is_whole(double value)
{
	return fabs(value) < 0x1p63 && value == (double)(int64_t)value;
}

static void put_number(struct printer *printer, double value)
{
	char digits[32];
	char *first = digits + sizeof(digits);
	uint64_t rest;

	if (!is_whole(value)) {
		snprintf(digits, sizeof(digits), "%.15g", value);
		put_text(printer, digits);
		return;
	}
	rest = (uint64_t)fabs(value);
	do {
		*--first = (char)('0' + rest % 10);
	} while (rest /= 10);
	if (value < 0)
		*--first = '-';
	put_bytes(printer, first, (size_t)(digits + sizeof(digits) - first));
}

static void print_metric(void *context, const struct metric *metric)
{
	struct printer *printer = context;

	printer->metric = metric;
	printer->name_length = 0;
}

static void introduce(struct printer *printer)
{
	const struct metric *metric = printer->metric;
	const char *parts[] = { "# HELP ",    metric->name, " ",
				metric->help, ".\n# TYPE ", metric->name,
				" ",          metric->type, "\n" };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		put_text(printer, parts[i]);
	printer->name_length = strlen(metric->name);
}

static void print_series(void *context, const struct series *series)
{
	struct printer *printer = context;

	if (!printer->name_length)
		introduce(printer);
	put_bytes(printer, printer->metric->name, printer->name_length);
	if (series->suffix[0])
		put_text(printer, series->suffix);
	for (const struct label *label = series->labels; label->name; label++) {
		if (label == series->labels)
			put_text(printer, "{");
		else
			put_text(printer, "\",");
		put_text(printer, label->name);
		put_text(printer, "=\"");
		put_escaped(printer, label->value);
	}
	if (series->labels->name)
		put_text(printer, "\"}");
	put_text(printer, " ");
	put_number(printer, series->value);
	put_text(printer, "\n");
}

void metrics_print_with(FILE *out, metric_walk_fn *walk, const void *source)
{
	struct printer printer = { .out = out };

	walk(source, &(struct metric_visitor){ print_metric, print_series, &printer });
	flush(&printer);
}

static void walk_report(const void *source, const struct metric_visitor *visitor)
{
	metrics_visit(source, visitor);
}

void metrics_print(FILE *out, const struct metric_source *source)
{
	metrics_print_with(out, walk_report, source);
}

struct builder {
	struct json_object *list;
	const struct metric *metric;
};

static void add_metric(void *context, const struct metric *metric)
{
	struct builder *builder = context;

	builder->metric = metric;
}

static void add_series(void *context, const struct series *series)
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
	metrics_visit(source, &(struct metric_visitor){ add_metric, add_series, &builder });
	return object;
}
