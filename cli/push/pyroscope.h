/* The default limits of a Pyroscope server. */
#pragma once

enum {
	/*
	 * A tenant's burst budget, in bytes before compression. A larger request is always refused.
	 */
	PYROSCOPE_BURST = 2 << 20,
	PYROSCOPE_BYTES_PER_SECOND = 4 << 20,
	/* A profile with more stacks is refused. */
	PYROSCOPE_STACKS = 16000,
	/*
	 * Beyond these, the server silently drops the inner end of a stack and the start of a name.
	 */
	PYROSCOPE_DEPTH = 1000,
	PYROSCOPE_TEXT = 65535,

	/* A series has up to 30 labels. One is `thread`, and the server adds up to five. */
	PYROSCOPE_FREE_LABELS = 24,
	PYROSCOPE_LABEL_KEY = 1024,
	PYROSCOPE_LABEL_VALUE = 2048
};
