# Checks the includes of the C files given, by their paths from the repository's root.
# A layer of src/ includes only itself and earlier layers. Other files include no layer.

BEGIN {
	order = "base format ring event binary process unwind symbol runtime tracepoint source schema recording target counters capture recorder profile interval query compare annotation export libperf"
	for (i = split(order, names); i > 0; i--)
		rank[names[i]] = i
}

function complain(message) {
	printf "%s:%d: %s\n", FILENAME, FNR, message
	status = 1
}

FNR == 1 {
	split(FILENAME, path, "/")
	layer = path[1] == "src" ? path[2] : ""
	if (layer != "" && !(layer in rank)) {
		complain("src/" layer " has no place in the order of scripts/layers.awk")
		nextfile
	}
}

/^#[ \t]*include/ {
	split($0, quoted, /["<>]/)
	if (split(quoted[2], header, "/") < 2)
		next
	if (header[1] == ".." || header[1] == "src")
		complain("include a header as LAYER/NAME.h, not as " quoted[2])
	else if (!(header[1] in rank))
		next
	else if (layer == "")
		complain(quoted[2] " is private to the library")
	else if (rank[header[1]] > rank[layer])
		complain(layer " may not include " quoted[2] ", which is in a later layer")
}

END {
	exit status
}
