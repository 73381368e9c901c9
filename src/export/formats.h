/* The export formats. Each writes one call tree, and returns false if memory ran out. */
#pragma once

#include <ringtap/profile.h>

#include "export/stream_writer.h"

/*
 * Each line has a sample count if all samples weigh the same, or else a weight. Times are in
 * microseconds.
 */
MUST_CHECK bool export_folded(struct ringtap_profile *profile,
			      const struct ringtap_export_options *options,
			      struct stream_writer *writer);
MUST_CHECK bool export_svg(const struct ringtap_profile *profile, const struct ringtap_node *root,
			   const struct ringtap_export_options *options,
			   struct stream_writer *writer);
/* The HTML report shows every event, so it takes the profile instead of a tree. */
MUST_CHECK struct ringtap_error *export_html(struct ringtap_profile *profile,
					     const struct ringtap_export_options *options,
					     FILE *stream);

/* These write the profile's stacks without merging locations by function. */
MUST_CHECK bool export_pprof(struct ringtap_profile *profile,
			     const struct ringtap_export_options *options,
			     struct stream_writer *writer);
MUST_CHECK bool export_firefox(struct ringtap_profile *profile,
			       const struct ringtap_export_options *options,
			       struct stream_writer *writer);
