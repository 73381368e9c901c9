#include "base/options.h"
#include "compare/diff.h"
#include "export/formats.h"
#include "profile/profile.h"

static struct ringtap_error *export_flame_graph(struct ringtap_profile *profile,
						const struct ringtap_export_options *options,
						struct stream_writer *writer)
{
	if (options->diff)
		return export_svg(profile, diff_root(options->diff), options, writer)
			       ? NULL
			       : error_no_memory();

	struct ringtap_tree *tree;
	struct ringtap_error *error =
		ringtap_tree_new(profile, options->event, RINGTAP_TREE_CALLERS_FIRST, &tree);

	if (error)
		return error;

	bool complete = export_svg(profile, ringtap_tree_root(tree), options, writer);

	ringtap_tree_free(tree);
	return complete ? NULL : error_no_memory();
}

static struct ringtap_error *export_as_asked(struct ringtap_profile *profile,
					     const struct ringtap_export_options *options,
					     struct stream_writer *writer)
{
	switch (options->format) {
	case RINGTAP_EXPORT_FOLDED:
		return export_folded(profile, options, writer) ? NULL : profile_failure(profile);
	case RINGTAP_EXPORT_SVG:
		return export_flame_graph(profile, options, writer);
	case RINGTAP_EXPORT_PPROF:
		return export_pprof(profile, options, writer) ? NULL : error_no_memory();
	case RINGTAP_EXPORT_FIREFOX:
		if (!profile->keeps_times)
			return error_advise(
				error_new(RINGTAP_ERROR_INVALID, "the profile has no times"),
				"call ringtap_profile_keep_times() before adding samples");
		return export_firefox(profile, options, writer) ? NULL : error_no_memory();
	default:
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "there is no export format %d",
					      (int)options->format),
				    "choose one of enum ringtap_export_format");
	}
}

struct ringtap_error *ringtap_profile_export(struct ringtap_profile *profile,
					     const struct ringtap_export_options *options,
					     FILE *stream)
{
	struct ringtap_export_options chosen;
	struct ringtap_error *error = options_import(&chosen, options);
	struct stream_writer writer = { .stream = stream };

	if (error || (error = profile_check(profile, chosen.event)))
		return error;
	if (chosen.format == RINGTAP_EXPORT_HTML && chosen.gzip)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "a browser cannot open a gzipped report"),
			"write it as a plain .html file");
	if (chosen.format == RINGTAP_EXPORT_HTML)
		return export_html(profile, &chosen, stream);
	if (chosen.gzip && !stream_writer_compress(&writer))
		return error_no_memory();
	error = export_as_asked(profile, &chosen, &writer);
	return error_first(stream_writer_finish(&writer), error);
}
