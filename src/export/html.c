/* The HTML report: the page in web/report/, and the JSON that data.js describes as Summary. */
#include "export/html.h"

#include <inttypes.h>

#include "export/escape.h"
#include "export/formats.h"
#include "export/palette.h"
#include "export/subject.h"
#include "export/walk.h"

extern const char web_report_html[], web_report_css[], web_report_js[];

static void add_string(struct buffer *text, const char *key, const char *value)
{
	buffer_printf(text, "\"%s\":\"", key);
	add_escaped(text, SYNTAX_JSON_IN_XML, value ?: "");
	add_text(text, "\",");
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void add_recording(struct buffer *text, const struct ringtap_export_options *options)
{
	const struct ringtap_recording_facts *info = ringtap_recording_info(options->recording);
	const struct ringtap_health *health = ringtap_recording_health(options->recording);
	const uint64_t date = options->start_time ?: info->date;
	const struct ringtap_warning *warning;

	add_string(text, "date", date ? ringtap_figure_date(date).text : NULL);
	add_string(text, "kernel", info->kernel);
	add_string(text, "cpu", info->cpu);
	buffer_printf(text, "\"noneLost\":%s,\"warnings\":[",
		      truth(health->lost_is_exact && !health->lost && !health->dropped));
	for (uint32_t i = 0; (warning = subject_warning(options, i)); i++) {
		add_text(text, i ? ",\n\"" : "\"");
		add_escaped(text, SYNTAX_JSON_IN_XML, warning->label);
		add_text(text, ": ");
		add_escaped(text, SYNTAX_JSON_IN_XML, warning->text);
		add_text(text, "\"");
	}
	add_text(text, "],\n");
}

static void add_events(struct buffer *text, const struct ringtap_recording *recording)
{
	const struct ringtap_event *event;

	add_text(text, "\"events\":[");
	for (uint32_t i = 0; (event = ringtap_recording_event(recording, i)); i++) {
		const struct ringtap_measure *measure = ringtap_event_measure(event);

		add_text(text, i ? ",{" : "{");
		add_string(text, "name", event->name);
		buffer_printf(text, "\"samples\":%" PRIu64 ",\"isTime\":%s,\"isWaiting\":%s}",
			      event->samples, truth(measure->is_time), truth(measure->has_waits));
	}
	add_text(text, "],\n");
}

static void write_attributes(const struct html_model *model, struct stream_writer *writer)
{
	static const char *const statuses[] = {
		[RINGTAP_STACK_NONE] = "none",		 [RINGTAP_STACK_WHOLE] = "whole",
		[RINGTAP_STACK_JOINED] = "joined",	 [RINGTAP_STACK_CUT] = "cut",
		[RINGTAP_STACK_UNCHECKED] = "unchecked",
	};
	struct buffer *text = &writer->text;

	add_text(text, "\"origins\":[");
	for (uint32_t i = 0; i < model->attribute_sets.entries.count; i++) {
		const struct attributes *attributes = intern_at(&model->attribute_sets, i);

		add_text(text, i ? ",\n{" : "{");
		add_string(text, "comm",
			   node_name(&(struct ringtap_node){ .name = attributes->comm }));
		add_string(text, "stack", statuses[attributes->status]);
		buffer_printf(text, "\"pid\":%d,\"tid\":%d,\"event\":%u,\"isWait\":%s}",
			      attributes->pid, attributes->tid, attributes->event,
			      truth(attributes->is_wait));
		stream_writer_drain(writer);
	}
	add_text(text, "],\n");
}

/* Wraps a function in a node, which is what the palette takes. */
static struct ringtap_node node_of(const struct html_model *model,
				   const struct html_function *function)
{
	struct ringtap_node node = { .kind = function->kind, .name = function->name };

	if (node.kind == RINGTAP_NODE_FUNCTION) {
		node.frame = model->groups.examples.items[function->group];
		node.name = node.frame->function;
	} else if (node.kind != RINGTAP_NODE_COMM) {
		node.name = node.kind == RINGTAP_NODE_CUT ? "[cut]" : "all";
	}
	return node;
}

static void write_functions(const struct html_model *model, struct stream_writer *writer)
{
	struct buffer *text = &writer->text;

	add_text(text, "\"functions\":[");
	for (uint32_t i = 0; i < model->functions.entries.count; i++) {
		struct ringtap_node node = node_of(model, intern_at(&model->functions, i));

		add_text(text, i ? ",\n{" : "{");
		add_string(text, "name", node_name(&node));
		add_string(text, "binary", node.frame ? node.frame->binary : "");
		add_string(text, "kind", frame_kind_name(frame_kind_of(&node)));
		buffer_printf(text, "\"colour\":\"#%06x\"}", frame_colour(&node));
		stream_writer_drain(writer);
	}
	add_text(text, "],\n\"kinds\":{");
	for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++)
		buffer_printf(text, "%s\"%s\":\"#%06x\"", kind ? "," : "", frame_kind_name(kind),
			      frame_kind_colour(kind));
	add_text(text, "},\n");
}

static struct ringtap_error *write_page(const struct html_model *model,
					const struct ringtap_export_options *options,
					struct stream_writer *writer)
{
	struct buffer *text = &writer->text;

	buffer_printf(text, "%s<style>\n%s</style>\n<div id=\"summary-data\" hidden>{",
		      web_report_html, web_report_css);
	add_string(text, "title", options->title);
	buffer_printf(text, "\"event\":%u,", options->event);
	add_recording(text, options);
	add_events(text, options->recording);
	write_attributes(model, writer);
	write_functions(model, writer);
	struct ringtap_error *error = html_write_sites(model, options, writer)
					      ? html_write_annotations(model, options, writer)
					      : error_no_memory();

	if (error)
		return error;
	add_text(text, "}</div>\n<script id=\"sample-data\" type=\"application/octet-stream\">");
	if ((error = html_write_samples(model, writer)))
		return error;
	buffer_printf(text, "</script>\n<script type=\"module\">\n%s</script>\n", web_report_js);
	return NULL;
}

static bool has_every_time(const struct ringtap_profile *profile)
{
	uint64_t samples = 0;

	vector_for_each(bucket, &profile->buckets)
		samples += bucket->cost.samples;
	return samples == profile->timeline.count;
}

struct ringtap_error *export_html(struct ringtap_profile *profile,
				  const struct ringtap_export_options *options, FILE *stream)
{
	if (!options->recording)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "an HTML report needs its recording"),
			"give the recording in the options");
	if (!has_every_time(profile))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "an HTML report needs each sample's time"),
			"call ringtap_profile_keep_times() before adding samples");

	AUTO(html_model_release)
	struct html_model model = { .profile = profile, .has_lines = options->sources };
	struct stream_writer writer = { .stream = stream };
	struct ringtap_error *error = html_model_build(&model)
					      ? write_page(&model, options, &writer)
					      : profile_failure(profile);

	return error_first(stream_writer_finish(&writer), error);
}
