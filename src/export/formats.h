/* The export formats. Each writes one call tree, and returns false if memory ran out. */
#pragma once

#include <ringtap/profile.h>

#include "export/stream_writer.h"

/* Lines count samples if those weigh alike, and else give their weight: a time in microseconds. */
MUST_CHECK bool export_folded(struct ringtap_profile *profile,
			      const struct ringtap_export_options *options,
			      struct stream_writer *writer);
MUST_CHECK bool export_svg(const struct ringtap_node *root,
			   const struct ringtap_export_options *options,
			   struct stream_writer *writer);
/* It shows every event, and so reads the profile itself. */
MUST_CHECK struct ringtap_error *export_html(struct ringtap_profile *profile,
					     const struct ringtap_export_options *options,
					     FILE *stream);

/* These write the profile's own stacks, with every location apart. */
MUST_CHECK bool export_pprof(struct ringtap_profile *profile,
			     const struct ringtap_export_options *options,
			     struct stream_writer *writer);
MUST_CHECK bool export_firefox(struct ringtap_profile *profile,
			       const struct ringtap_export_options *options,
			       struct stream_writer *writer);
